package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/sim/trace"
)

// depth says how far a violation is from the root cause. It orders violations before
// their time does.
type depth int

const (
	outage depth = iota // An operator that is down explains anything else.
	cause               // Most violations.
	result              // A wrong result follows from whatever else went wrong.
	claim               // And an assertion fails because of the result.
)

// traits is what running needs to know of a property.
type traits struct {
	depth depth
	// patience is what a run must have had before a violation counts.
	patience engine.Patience
	// ofTeardown is true if a violation says nothing against the run before teardown.
	ofTeardown bool
	// compares is true if it holds a run against the reference run.
	compares bool
	// probes is true if it looks only at what the last step has left.
	probes bool
	// safety is true if a violation is the operator's doing even where it could not reach
	// its backend.
	safety bool
}

var builtinTraits = map[string]traits{
	"stays-up":          {depth: outage},
	"no-lost-finalizer": {depth: cause, safety: true},
	"no-resurrection":   {depth: cause, safety: true},
	"no-duplicates":     {depth: cause, compares: true},
	"terminates":        {depth: cause, ofTeardown: true},
	"settles":           {depth: cause},
	"no-missed-wakeup":  {depth: cause, patience: engine.AfterTheSteps, probes: true},
	"no-leaks":          {depth: cause, patience: engine.AtTheEnd, ofTeardown: true, safety: true},
	"same-outcome":      {depth: result, patience: engine.AfterTheSteps, compares: true},
	"same-as-fresh":     {depth: result, patience: engine.AfterTheSteps},
	"assert":            {depth: claim},
}

func traitsOf(property string) traits {
	if t, builtin := builtinTraits[property]; builtin {
		return t
	}
	return traits{depth: cause, patience: engine.AfterTheSteps}
}

func depthOf(v trace.Violation) depth { return traitsOf(v.Property).depth }

func anyCompares(violations []trace.Violation) bool {
	return slices.ContainsFunc(violations, func(v trace.Violation) bool { return traitsOf(v.Property).compares })
}

// patienceOf says how patient a run must be before one of its violations counts. A
// user's property that breaks in teardown needs no longer wait before it.
func patienceOf(v trace.Violation, t *trace.Trace) engine.Patience {
	needed := traitsOf(v.Property).patience
	if _, builtin := builtinTraits[v.Property]; !builtin && v.Step > t.Outcome && t.Steps[min(v.Step, t.Last())].Phase == trace.Teardown {
		return min(needed, engine.AtTheEnd)
	}
	if depthOf(v) == result && v.Step < t.Outcome {
		return engine.Throughout // It is a result between two steps.
	}
	return needed
}

// patienceFor says how patient a run must be before these violations count.
func patienceFor(violations []trace.Violation) engine.Patience {
	needed := engine.Hasty
	for _, v := range violations {
		needed = max(needed, traitsOf(v.Property).patience)
	}
	return needed
}
