// Package variables knows the names of reconsim's environment variables, so that a
// misspelt one is refused and not ignored.
package variables

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/internal/search/worker"
)

const prefix = "RECONSIM_"

// known are the names that a user may set, without the prefix.
var known = []string{
	"SEED", "RUNS", "REPORT", "JSON", "SHRINK", "WORKERS", "IN_PROCESS", "SERIAL", "STRICT", "REPLAY", "BREAK", "EXEC",
}

// foreign matches what Kubernetes sets for a Service that is called reconsim, and the
// name by which a CI job usually pins a tool.
var foreign = regexp.MustCompile(`_(SERVICE_HOST|SERVICE_PORT|PORT|VERSION)(_|$)`)

// Check returns an error for each variable that looks like reconsim's and is not for
// a user to set. After it, [worker.Variable] is set only in a real worker.
func Check() error {
	var problems error
	for _, setting := range os.Environ() {
		name, value, _ := strings.Cut(setting, "=")
		short, ours := strings.CutPrefix(name, prefix)
		switch {
		case !ours || value == "" || slices.Contains(known, short) || foreign.MatchString(name):
		case (name == worker.Variable || name == worker.Supervised) && os.Getenv(worker.Supervised) != "":
		default:
			problems = errors.Join(problems, fmt.Errorf("%s is not a variable that you can set; %s", name, hint(short)))
		}
	}
	return problems
}

func hint(short string) string {
	if meant := nearest.Suggest(short, known); meant != "" {
		return "did you mean " + prefix + meant + "?"
	}
	return "those are " + prefix + " and one of " + strings.Join(known, ", ")
}
