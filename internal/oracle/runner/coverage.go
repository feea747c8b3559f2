package runner

import (
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// covered says what a run tested. scenario has the steps that it played.
func (r *Runner) covered(played attempt, scenario *scenarios.Scenario) (c coverage.Coverage) {
	one := coverage.Coverage{Exercised: coverage.Of(played.Trace, played.Controllers, r.scenario.Steps)}
	e := one.Exercised
	e.Asserts = e.Asserts || r.subject.Body != nil || len(r.subject.Operators) == 0 || len(r.subject.Properties)+len(scenario.Rules) > 0
	for _, lack := range played.Lacks {
		if host, isHost := strings.CutPrefix(lack.What, "the host "); isHost {
			host, _, _ = strings.Cut(host, " ") // A remark may follow.
			e.RefusedHosts = append(e.RefusedHosts, host)
		} else if !strings.HasPrefix(lack.What, "the API call ") { // The trace shows those.
			e.UnservedCalls = append(e.UnservedCalls, lack.What)
		}
	}
	one.NotJudged = slices.DeleteFunc(played.gaps, func(gap coverage.Gap) bool {
		return slices.ContainsFunc(played.violations, func(v trace.Violation) bool { return v.Property == gap.Property })
	})
	c.Add(one)
	return c
}
