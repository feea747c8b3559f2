package properties

import (
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["same-outcome"] = sameOutcome }

// sameOutcome demands that the state after the last step, and before each deletion, is
// the reference run's, apart from what depends on chance and on the way there.
func sameOutcome(r *Run) []trace.Violation {
	t := r.Trace
	switch {
	case len(stuckObjects(r)) > 0:
		return r.abstain(isStuck) // An operator that has halted is terminates' to report, and to waive.
	case !r.Sequential:
		return r.abstain("the steps race, so more than one outcome is right")
	case !cameToRest(t):
		return r.abstain(restless)
	}
	reference := baseline(r.Reference)
	if reference == nil {
		return r.abstain("the plain order goes wrong itself, so there is nothing to compare with")
	}
	step, departures := outcome.Compare(reference.outcome(), r.outcome(), r.repeats)
	when := "ends up"
	if step != t.Outcome {
		when = "is, before the next deletion,"
	}
	var violations []trace.Violation
	byObject := map[trace.Ref]int{}
	for _, d := range departures {
		if at, seen := byObject[d.Object]; seen {
			if v := &violations[at]; len(v.Details) < maxFields {
				v.Details = append(v.Details, d.String())
			}
			continue
		}
		byObject[d.Object] = len(violations)
		violations = append(violations, trace.Violation{
			Message: fmt.Sprintf("%s %s unlike in the reference run: %s", d.Object, when, d),
			Object:  d.Object, Step: step, Evidence: lastWrite(t, d.Object, step), Cause: d.Field(),
		})
	}
	// A Secret's values are hidden, so any other object says more.
	hidden := map[string]int{"Secret": 1}
	slices.SortStableFunc(violations, func(a, b trace.Violation) int {
		return hidden[a.Object.Kind] - hidden[b.Object.Kind]
	})
	return violations
}

// cameToRest reports whether a run got to the end of its steps, and was quiet after each wait.
func cameToRest(t *trace.Trace) bool {
	return t.Outcome > 0 && !slices.ContainsFunc(t.Settles, func(s trace.Settle) bool { return s.To <= t.Outcome && s.End != trace.Quiet })
}

// repeats yields the pairs of runs that noise is learnt from.
func (r *Run) repeats(yield func(first, again *outcome.Run) bool) {
	pairs := r.Repeats
	if pairs == nil {
		pairs = func(yield func(first, again *Baseline) bool) { yield(baseline(r.Reference), baseline(r.Variant)) }
	}
	for first, again := range pairs {
		if first != nil && again != nil && !yield(first.outcome(), again.outcome()) {
			return
		}
	}
}

func lastWrite(t *trace.Trace, object trace.Ref, step int) []int {
	for _, c := range slices.Backward(t.Changes) {
		if c.At <= step && !c.Routine && outcome.StableRef(c.Object()) == object {
			return []int{c.Step}
		}
	}
	return nil
}
