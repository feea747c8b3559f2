package properties

import (
	"fmt"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["settles"] = settles }

// settles demands that with faults paused writes stop, and that in the end
// reconcile errors do too.
func settles(r *Run) []trace.Violation {
	t := r.Trace
	var violations []trace.Violation
	add := func(v trace.Violation) {
		if !slices.ContainsFunc(violations, func(seen trace.Violation) bool { return seen.Cause == v.Cause && seen.Object == v.Object }) {
			violations = append(violations, v)
		}
	}
	for _, wait := range t.Settles {
		switch {
		case len(wait.Running) > 0 && !wroteLately(t, wait):
			step := t.Steps[wait.Running[0]]
			add(trace.Violation{
				Message: fmt.Sprintf("%s's reconcile of %s has not returned after %s", step.Actor, step.Object, wait.Waited.Round(time.Minute)),
				Object:  step.Object, Step: step.Index, Evidence: withCalls(t, step), Cause: controller(step) + " hangs",
			})
		case wait.End != trace.Quiet:
			add(explainUnrest(t, wait))
		}
		for _, index := range wait.Failing[:min(len(wait.Failing), maxExplained)] {
			add(explainFailing(t, wait, t.Steps[index]))
		}
	}
	return violations
}

func wroteLately(t *trace.Trace, wait trace.Settle) bool {
	lately := t.Steps[wait.From].At + wait.Waited - time.Minute
	return slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return !c.Routine && c.At <= wait.To && t.Steps[c.At].At > lately }) ||
		slices.ContainsFunc(t.Steps[:wait.To+1], func(s *trace.Step) bool { return changedRemote(s) && s.At > lately })
}

func explainFailing(t *trace.Trace, wait trace.Settle, last *trace.Step) trace.Violation {
	first, count := last, 0
	for _, s := range slices.Backward(t.Steps[:last.Index+1]) {
		if s.Kind == trace.Reconcile && s.Actor == last.Actor && s.Object == last.Object {
			if s.Error != last.Error {
				break
			}
			first, count = s, count+1
		}
	}
	object, state := last.Object, "gone"
	for _, o := range t.Objects(wait.To) {
		if ref := trace.RefOf(o); ref.Key() == last.Object.Key() && sawObject(t, last.Actor, trace.Sighting{UID: o.GetUID()}) && (object.Kind == "" || len(o.GetOwnerReferences()) == 0) {
			object, state = ref, []string{"live", "terminating"}[objects.Marks(o)]
		}
	}
	return trace.Violation{
		Message: fmt.Sprintf("%s fails for ever on %s: %s", last.Actor, object, last.Error),
		Details: []string{fmt.Sprintf("it has failed in this way %d times, with no fault in the last %s", count, wait.Waited.Round(time.Minute))},
		Object:  object, Step: first.Index, Evidence: withCalls(t, first), Cause: controller(last) + " " + state + " " + gist(last.Error),
	}
}

func sawObject(t *trace.Trace, actor string, sighting trace.Sighting) bool {
	return slices.ContainsFunc(t.Steps, func(s *trace.Step) bool { return s.Actor == actor && slices.Contains(s.Saw, sighting) })
}
