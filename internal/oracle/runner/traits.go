package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/sim/trace"
)

func traitsOf(property string) builtin.Traits {
	traits, _ := builtin.Lookup(property)
	return traits
}

var patienceToRest = map[builtin.Rest]engine.Patience{
	builtin.NoRest: engine.Hasty, builtin.RestAtTheEnd: engine.AtTheEnd, builtin.RestAfterTheSteps: engine.AfterTheSteps,
}

func depthOf(v trace.Violation) builtin.Depth { return traitsOf(v.Property).Depth }

func anyCompares(violations []trace.Violation) bool {
	return slices.ContainsFunc(violations, func(v trace.Violation) bool { return traitsOf(v.Property).Compares })
}

// patienceOf says how patient a run must be before one of its violations counts. A
// user's property that breaks in teardown needs no longer wait before it.
func patienceOf(v trace.Violation, t *trace.Trace) engine.Patience {
	traits, ours := builtin.Lookup(v.Property)
	needed := patienceToRest[traits.Needs]
	if !ours && v.Step > t.Outcome && t.Steps[min(v.Step, t.Last())].Phase == trace.Teardown {
		return min(needed, engine.AtTheEnd)
	}
	if depthOf(v) == builtin.Result && v.Step < t.Outcome {
		return engine.Throughout // It is a result between two steps.
	}
	return needed
}

// patienceFor says how patient a run must be before these violations count.
func patienceFor(violations []trace.Violation) engine.Patience {
	needed := engine.Hasty
	for _, v := range violations {
		needed = max(needed, patienceToRest[traitsOf(v.Property).Needs])
	}
	return needed
}
