package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// covered says what a run tested. scenario has the steps that it played.
func (r *Runner) covered(played attempt, scenario *scenarios.Scenario) (c coverage.Coverage) {
	one := coverage.Coverage{Exercised: coverage.Of(played.Trace, played.Controllers, r.scenario.Steps)}
	e := one.Exercised
	e.Asserts = e.Asserts || r.subject.Body != nil || len(r.subject.Operators) == 0 || len(r.subject.Properties)+len(scenario.Rules) > 0
	e.VaryingServers = played.Varying
	for _, l := range played.Lacks {
		switch l.Kind {
		case lack.Host:
			e.RefusedHosts = append(e.RefusedHosts, l.Name)
		case lack.APICall, lack.Resource: // The trace shows the former, and the latter is no call.
		default:
			e.UnservedCalls = append(e.UnservedCalls, l.String())
		}
	}
	one.NotJudged = slices.DeleteFunc(played.gaps, func(gap coverage.Gap) bool {
		return slices.ContainsFunc(played.violations, func(v trace.Violation) bool { return v.Property == gap.Property })
	})
	c.Add(one)
	return c
}
