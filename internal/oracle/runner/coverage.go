package runner

import (
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// covered says what a run tested. scenario has the steps that it played.
func (r *Runner) covered(played *engine.Played, scenario *scenarios.Scenario, violations []trace.Violation) (c coverage.Coverage) {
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
	for _, property := range r.properties {
		if reason := r.whyNotJudged(property.Name, played, scenario, violations); reason != "" {
			one.NotJudged = append(one.NotJudged, coverage.Gap{Property: property.Name, Reason: reason})
		}
	}
	c.Add(one)
	return c
}

func (r *Runner) whyNotJudged(property string, played *engine.Played, scenario *scenarios.Scenario, violations []trace.Violation) string {
	traits, t := traitsOf(property), played.Trace
	broke := func(name string) bool {
		return slices.ContainsFunc(violations, func(v trace.Violation) bool { return v.Property == name })
	}
	switch {
	case broke(property):
		return ""
	case engine.Hinder(played.Lacks) && !traits.safety:
		return "the operator lacked " + ListLacks(played.Lacks)
	case traits.ofTeardown && !t.Complete:
		return "the run was cut short"
	case (property == "no-leaks" || property == "same-outcome") && broke("terminates"):
		return "an object is stuck"
	case property == "same-outcome" && !scenario.SameOutcome && (r.subject.Body != nil || !sequential(scenario)):
		return "the steps race, so more than one outcome is right"
	case property == "same-outcome" && !scenario.SameOutcome && r.awaitsPods(played):
		return "the operator looks for the Pods of its workloads, and those have none here"
	case property == "no-missed-wakeup" && !slices.ContainsFunc(t.Steps, func(s *trace.Step) bool { return s.Phase == trace.Probe }):
		return "the run never came to rest with the operator at work"
	default:
		return ""
	}
}
