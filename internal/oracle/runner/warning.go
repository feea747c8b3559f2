package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Expects reports whether a violation is the one that a scenario documents.
func Expects(scenario *scenarios.Scenario, v trace.Violation) bool {
	want := scenario.Expect
	return want != nil && v.Property == want.Violation && Mentions(v, want.Message)
}

// split takes out the warnings that do not fail a run.
func split(scenario *scenarios.Scenario, all []trace.Violation) (violations, warnings []trace.Violation) {
	for _, v := range all {
		if v.Warning && v.Waiver == "" && !scenario.Strict && !Expects(scenario, v) {
			warnings = append(warnings, v)
		} else {
			violations = append(violations, v)
		}
	}
	return violations, warnings
}

func fails(scenario *scenarios.Scenario, all []trace.Violation) bool {
	violations, _ := split(scenario, all)
	return Outcome{Violations: violations}.Failed()
}

// levelOf orders violations before warnings, and both before what is waived.
func levelOf(v trace.Violation) int {
	switch {
	case v.Waiver != "":
		return 2
	case v.Warning:
		return 1
	default:
		return 0
	}
}

// excuseAftermath makes warnings of what follows when an operator stays down for a reason
// that is itself a warning. What the user demands in so many words stays a violation.
func excuseAftermath(t *trace.Trace, violations []trace.Violation) {
	at := slices.IndexFunc(violations, func(v trace.Violation) bool {
		return v.Warning && depthOf(v) == builtin.Outage && stillExits(t, t.Steps[v.Step].Actor)
	})
	if at < 0 {
		return
	}
	for i, v := range violations {
		traits, ours := builtin.Lookup(v.Property)
		if ours && traits.Depth != builtin.Outage && traits.Depth != builtin.Claim && (traits.OfTeardown || v.Step > violations[at].Step) {
			v.Warning, v.Cause, v.Details = true, v.Cause+" while an operator is down", append(v.Details, "by then, "+violations[at].Message)
			violations[i] = v
		}
	}
}

func stillExits(t *trace.Trace, actor string) bool {
	return len(t.Settles) > 0 && slices.ContainsFunc(t.Steps[t.Settles[len(t.Settles)-1].From:], func(s *trace.Step) bool {
		return s.Kind == trace.Exit && s.Actor == actor
	})
}
