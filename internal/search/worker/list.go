package worker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/callsite"
)

// Listed is what a test binary said when it was asked for its harnesses.
type Listed struct {
	Harnesses []Announcement
	// Failures describes the tests that failed on the way. They may have had harnesses
	// that they never reached.
	Failures []string
}

var (
	testBegins = regexp.MustCompile(`(?m)=== (?:RUN|CONT) +(\S+)$`)
	testFails  = regexp.MustCompile(`(?m)^--- FAIL: (\S+)`)
	testsEnd   = regexp.MustCompile(`(?m)^FAIL$`)
)

// List runs the tests that match a pattern only to hear which harnesses they have.
// If one of them ends the process, it starts again without that test. An empty ID
// stands for Listing.
func (c Command) List(pattern string) (Listed, error) {
	var listed Listed
	var skipped []string
	c.ID = cmp.Or(c.ID, Listing)
	// With one test at a time, the last to begin is the one that ended the process.
	args := append(slices.Clone(c.Args), "-test.run="+pattern, "-test.v", "-test.parallel=1", "-test.paniconexit0")
	for {
		c.Args = append(args, "-test.skip="+strings.Join(skipped, "|"))
		ended, err := c.hear(&listed)
		if err != nil || ended.state.Success() {
			return listed, err
		}
		if testsEnd.MatchString(ended.output) {
			for _, match := range testFails.FindAllStringSubmatch(ended.output, -1) {
				listed.Failures = append(listed.Failures, match[1]+" failed")
			}
			return listed, nil
		}
		begun := testBegins.FindAllStringSubmatchIndex(ended.output, -1)
		if len(begun) == 0 {
			return listed, fmt.Errorf("the test binary ended outside any test: %s", ended.summary())
		}
		last := begun[len(begun)-1]
		test := ended.output[last[2]:last[3]]
		if slices.Contains(skipped, TestPattern(test)) {
			return listed, fmt.Errorf("the test binary ends at %s, even when told to skip it: %s", test, ended.summary())
		}
		skipped = append(skipped, TestPattern(test))
		_, dump, _ := callsite.Fatal(ended.output)
		fatal, _, _ := strings.Cut(dump, "\n")
		listed.Failures = append(listed.Failures, test+" ended the process with "+cmp.Or(fatal, ended.summary()))
	}
}

// hear runs the binary to its end, and adds the harnesses that are new.
func (c Command) hear(listed *Listed) (*death, error) {
	started, err := c.start()
	if err != nil {
		return nil, err
	}
	for m := range started.messages {
		if m.Harness != nil && !slices.ContainsFunc(listed.Harnesses, func(a Announcement) bool { return a.ID == m.Harness.ID }) {
			listed.Harnesses = append(listed.Harnesses, *m.Harness)
		}
	}
	return &death{state: started.cmd.ProcessState, output: started.output.take()}, nil
}
