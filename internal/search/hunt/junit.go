package hunt

import (
	"io"
	"strings"

	"github.com/reconsim/reconsim/internal/output/ci"
)

// WriteJUnit writes one test case for each scenario, so that a dashboard sees the
// same cases in every hunt. A lack of verdict is an error, and not a failure.
func WriteJUnit(w io.Writer, results []*Result) error {
	suite := ci.Suite{Name: "reconsim"}
	for _, r := range results {
		var text strings.Builder
		_ = WriteText(&text, []*Result{r}) // A Builder does not fail.
		c := ci.Case{Name: r.Scenario, Classname: "reconsim", File: r.File, Line: r.FileLine, Time: ci.Seconds(r.took)}
		switch r.Trouble() {
		case None:
			c.Output = text.String()
		case NoVerdict:
			c.Error = &ci.Problem{Type: "no verdict", Message: r.doubt(), Text: text.String()}
		case Unexpected:
			c.Failure = &ci.Problem{Type: "expect", Message: r.unmet(), Text: text.String()}
			if r.Plan.Expect == "" {
				commonest := append(r.fresh(), r.Findings...)[0]
				c.Failure.Type, c.Failure.Message = commonest.Property, commonest.Message
			}
		}
		suite.Cases = append(suite.Cases, c)
	}
	return ci.WriteJUnit(w, suite)
}
