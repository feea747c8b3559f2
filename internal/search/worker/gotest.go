package worker

import (
	"flag"
	"regexp"
	"strings"
)

// TestArgs returns the arguments that make a test binary run just the named test.
func TestArgs(test string) []string {
	return []string{"-test.run=" + TestPattern(test), "-test.timeout=0"}
}

// TestPattern returns the value of -run that matches just the named test.
func TestPattern(test string) string {
	levels := strings.Split(test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

// RunPattern returns this test binary's -run.
func RunPattern() string { return flag.Lookup("test.run").Value.String() }

// InheritedArgs returns those of this test binary's flags that a worker needs as
// well: the user's own, and where coverage data goes, so that what workers run
// is counted.
func InheritedArgs() []string {
	var args []string
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || f.Name == "test.gocoverdir" || f.Name == "test.short" {
			args = append(args, "-"+f.Name+"="+f.Value.String())
		}
	})
	return args
}
