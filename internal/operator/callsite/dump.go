package callsite

import (
	"regexp"
	"strconv"
	"strings"
)

// Goroutine is one entry of a stack dump.
type Goroutine struct {
	// State is the text in brackets, such as "chan receive (durable), synctest bubble 3".
	State  string
	Frames []Frame
}

var (
	// From Go 1.27 on, a goroutine's profiler labels follow its state.
	headerLine = regexp.MustCompile(`^goroutine \d+ .*?\[(.*?)\](?: \{.*\})?:$`)
	fileLine   = regexp.MustCompile(`^\t(.+):(\d+)( .*)?$`)
	fatalLine  = regexp.MustCompile(`(?m)^(?:panic|fatal error): (.*?)(?: \[recovered.*\])?$`)
)

// Fatal finds the panic or fatal error in what a Go process has printed. dump is the
// output from there on.
func Fatal(output string) (what, dump string, found bool) {
	at := fatalLine.FindStringSubmatchIndex(output)
	if at == nil {
		return "", "", false
	}
	return output[at[2]:at[3]], output[at[0]:], true
}

// Parse reads what runtime.Stack, a panic or a fatal error prints.
func Parse(dump string) []Goroutine {
	var all []Goroutine
	function := ""
	for line := range strings.Lines(dump) {
		line = strings.TrimRight(line, "\r\n")
		if m := headerLine.FindStringSubmatch(line); m != nil {
			all = append(all, Goroutine{State: m[1]})
		} else if m := fileLine.FindStringSubmatch(line); m != nil && len(all) > 0 && !strings.HasPrefix(function, "created by ") {
			number, _ := strconv.Atoi(m[2]) // The pattern allows only digits.
			last := &all[len(all)-1]
			last.Frames = append(last.Frames, Frame{Function: function, File: m[1], Line: number})
		} else if at := strings.LastIndex(line, "("); at > 0 && strings.HasSuffix(line, ")") {
			function = line[:at]
		} else {
			function = line
		}
	}
	return all
}
