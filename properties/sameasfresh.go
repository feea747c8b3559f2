package properties

import (
	"fmt"
	"iter"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["same-as-fresh"] = sameAsFresh }

// sameAsFresh warns where what operators have made, after the user's edits and deletions,
// is not what they make of the same specs in a fresh install. The reference run has the same
// past, so same-outcome cannot see that.
func sameAsFresh(r *Run) []trace.Violation {
	t := r.Trace
	if r.Fresh == nil {
		return r.abstain("workloads never become ready, so an edit may never be finished")
	}
	if !cameToRest(t) {
		return r.abstain(restless)
	}
	for _, point := range r.outcome().FreshPoints() {
		var violations []trace.Violation
		for _, relic := range outcome.CompareFresh(r.outcome(), point, r.freshInstalls(point)) {
			if at := slices.IndexFunc(violations, func(v trace.Violation) bool { return v.Object == relic.Object }); at < 0 {
				violations = append(violations, explainRelic(t, point, relic))
			} else if v := &violations[at]; len(v.Details) < maxFields {
				v.Details = append(v.Details, relic.String())
			}
		}
		if len(violations) > 0 {
			return violations
		}
	}
	return nil
}

// freshInstalls yields runs that were given the specs which this one has after a step.
func (r *Run) freshInstalls(step int) iter.Seq[*outcome.Run] {
	return func(yield func(*outcome.Run) bool) {
		specs, err := outcome.Specs(r.history(), step)
		if err != nil || r.Fresh == nil {
			return
		}
		for fresh := range r.Fresh(specs) {
			if fresh == nil {
				yield(nil)
				return
			}
			if !yield(fresh.outcome()) {
				return
			}
		}
	}
}

func explainRelic(t *trace.Trace, point int, relic outcome.Relic) trace.Violation {
	v := trace.Violation{Object: relic.Object, Step: point, Cause: relic.Field(), Warning: true}
	switch {
	case relic.Path != "":
		v.Message = fmt.Sprintf("%s is unlike in a fresh install of the same specs: %s", relic.Object, relic)
	case relic.Writer != nil:
		v.Message, v.Cause = fmt.Sprintf("%s is left over: a fresh install of the same specs does not have it", relic.Object), v.Cause+"left over"
	default:
		v.Message, v.Cause = fmt.Sprintf("%s is missing: a fresh install of the same specs has it", relic.Object), v.Cause+"missing"
	}
	if relic.Writer != nil {
		v.Details, v.Evidence = append(v.Details, fmt.Sprintf("%s last wrote to it at step %d", doer(relic.Writer), relic.Writer.Index)), []int{relic.Writer.Index}
	}
	for _, c := range slices.Backward(t.Changes) {
		if step := t.Steps[c.Step]; c.At <= point && step.Role == trace.User {
			v.Details, v.Evidence = append(v.Details, fmt.Sprintf("the user's last change was %q", step.Action)), append(v.Evidence, c.Step)
			break
		}
	}
	return v
}
