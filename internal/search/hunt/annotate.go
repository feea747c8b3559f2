package hunt

import (
	"io"
	"strings"

	"github.com/reconsim/reconsim/internal/output/ci"
)

// Annotate writes a GitHub Actions error for each thing that is not as expected, and
// passes the warnings on. It points at the scenario, if that is a file in the workspace.
func Annotate(w io.Writer, results []*Result, workspace string) {
	var all []ci.Annotation
	for _, r := range results {
		annotate := func(warning bool, title, message string) {
			all = append(all, ci.Annotation{Warning: warning, File: r.File, Line: r.FileLine, Title: r.Scenario + ": " + title, Message: message})
		}
		list := func(warning bool, findings []*Finding) {
			for _, f := range findings {
				if !f.Known {
					annotate(warning, f.Property, r.summary(f))
				}
			}
		}
		switch r.Trouble() {
		case None:
		case NoVerdict:
			annotate(false, "no verdict", strings.Join(r.doubts(), "\n"))
		case Unexpected:
			if unmet := r.unmet(); unmet != "" {
				annotate(false, "not found", unmet)
			}
			list(false, r.Findings)
		}
		list(true, r.tolerated())
	}
	ci.Annotate(w, all, workspace)
}
