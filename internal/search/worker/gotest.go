package worker

import (
	"flag"
	"regexp"
	"strings"
)

// TestArgs returns the arguments that make a test binary run just the named test.
func TestArgs(test string) []string {
	levels := strings.Split(test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return []string{"-test.run=" + strings.Join(levels, "/"), "-test.timeout=0"}
}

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
