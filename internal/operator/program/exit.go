package program

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// explain says why a turn failed.
func (l *life) explain(err error) *process.Exit {
	ours := func(format string, args ...any) *process.Exit {
		return &process.Exit{Ours: true, Err: fmt.Errorf("the program %s "+format, append([]any{l.Spec.Name}, args...)...)}
	}
	var end *ended
	if errors.As(err, &end) && l.Told() && !end.hung {
		return &process.Exit{} // Nobody asks why.
	}
	if !errors.As(err, &end) {
		return ours("cannot start: %v", err)
	}
	what, dump, fatal := callsite.Fatal(end.printed)
	switch {
	case end.hung:
		_, stacks, _ := strings.Cut(end.printed, "SIGQUIT")
		frames := l.framesIn(stacks, "running", "syscall")
		exit := ours("ran for 30s without blocking, at %s: an endless loop, or a system call that the simulator cannot schedule", callsite.Innermost(frames))
		exit.Hung, exit.Frames = true, frames
		return exit
	case end.status.Signaled():
		return ours("was ended by a signal (%v); it may have run out of memory", end.status.Signal())
	case fatal && end.status.ExitStatus() == 2:
		frames := l.framesIn(dump, "")
		if what == build.SecondThread {
			return ours("needs a second thread, at %s; %s", callsite.Innermost(frames), what)
		}
		return &process.Exit{Err: errors.New(what), Panic: true, Frames: frames}
	}
	words := fmt.Sprintf("exit status %d", end.status.ExitStatus())
	if last := lastWords(end.printed); last != "" {
		words += ": " + last
	}
	return &process.Exit{Err: errors.New(words), Status: end.status.ExitStatus()}
}

// framesIn returns the stack of the first goroutine in a dump that is in one of some states.
func (l *life) framesIn(dump string, states ...string) (frames []callsite.Frame) {
	for _, g := range callsite.Parse(dump) {
		for _, f := range g.Frames {
			if frame, shown := l.frame(f); shown {
				frames = append(frames, frame)
			}
		}
		if frames != nil && slices.ContainsFunc(states, func(state string) bool { return strings.HasPrefix(g.State, state) }) {
			return frames
		}
		frames = nil
	}
	return nil
}

// frame marks a frame of the program's own module, and hides Go's and the guest's.
func (l *life) frame(f callsite.Frame) (_ callsite.Frame, shown bool) {
	rest, own := strings.CutPrefix(f.File, cmp.Or(l.cfg.Binary.Source, l.cfg.Binary.Module)+"/")
	f.Main = own && !strings.HasPrefix(rest, "vendor/")
	host, _, _ := strings.Cut(f.Package(), "/")
	return f, f.Main || (strings.Contains(host, ".") && !strings.HasSuffix(host, ".invalid"))
}

var (
	// stamp is the time at the start of a line of zap, klog, logrus or Go's own loggers.
	stamp = regexp.MustCompile(`^(?:\d{4}[-/]\d\d[-/]\d\d[T ][\d:.]+Z?|\d\.\d+e\+09|time="?[\dTZ:.-]+"?|([IWEF])\d{4} [\d:.]+ +\d+)\s+`)
	// stampField and stackField are the same, and a stack, in a line of JSON.
	stampField = regexp.MustCompile(`"(?:ts|time|timestamp)":("[^"]*"|[\d.e+]+),?`)
	stackField = regexp.MustCompile(`,?"stack(?:trace)?":"(?:[^"\\]|\\.)*"`)
	usage      = regexp.MustCompile(`(?m)^Usage( of .*)?:`)
	complaint  = regexp.MustCompile(`(?i)^[EF] |err|fatal|fail|unable|cannot|invalid|missing|must|require`)
)

// logLines returns what a program printed, less times and stacks.
func logLines(printed string) (lines []string) {
	all := strings.Split(printed, "\n")
	for i, line := range all {
		inStack := strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "goroutine ") || (i+1 < len(all) && strings.HasPrefix(all[i+1], "\t") && !stamp.MatchString(line))
		line = stackField.ReplaceAllString(stampField.ReplaceAllString(stamp.ReplaceAllString(line, "$1 "), ""), "")
		if line = strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")); line != "" && !inStack {
			lines = append(lines, line)
		}
	}
	return lines
}

// lastWords returns the line that best says why a program has exited: the last complaint
// among its last few. A help text often follows that.
func lastWords(printed string) string {
	if at := usage.FindStringIndex(printed); at != nil && strings.TrimSpace(printed[:at[0]]) != "" {
		printed = printed[:at[0]]
	}
	lines := logLines(printed)
	if len(lines) == 0 {
		return ""
	}
	last := lines[len(lines)-1]
	for _, line := range lines[max(len(lines)-3, 0):] {
		if complaint.MatchString(line) {
			last = line
		}
	}
	return objects.Shorten(last, 600)
}
