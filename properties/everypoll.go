package properties

import (
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// creation is an object or a remote resource, and the step that made it.
type creation struct {
	step *trace.Step
	// object has no kind for a remote resource.
	object trace.Ref
	// recipe is the same for two that were asked for in the same way.
	recipe string
}

// madeAtEveryPoll finds a key that makes one more of a thing whenever it is reconciled. Its
// timer excuses that from the other properties, but the probe reconciles it early.
func madeAtEveryPoll(t *trace.Trace) []trace.Violation {
	early := func(s *trace.Step) bool { return s.Phase == trace.Probe && s.Role == trace.Operator }
	if !slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return c.Old == nil && !c.Routine && early(t.Steps[c.Step]) }) &&
		!slices.ContainsFunc(t.Steps[t.Outcome:], func(s *trace.Step) bool { return len(s.Made) > 0 && early(s) }) {
		return nil
	}
	living := livingAfterProbe(t)
	for _, twin := range living {
		reconcile := t.ReconcileOf(twin.step)
		if !early(twin.step) || reconcile == nil {
			continue
		}
		last := reconcileBefore(t, reconcile)
		if last == nil || reconcile.At >= last.At+last.Requeue {
			continue
		}
		at := slices.IndexFunc(living, func(c creation) bool { return c.recipe == twin.recipe && t.ReconcileOf(c.step) == last })
		if at < 0 {
			continue
		}
		return []trace.Violation{{
			Message: fmt.Sprintf("%s makes one more like %s at every reconcile of %s, whether or not its timer is due", doer(twin.step), living[at].object, reconcile.Object),
			Details: []string{fmt.Sprintf("%s was made at step %d, and %s at step %d", living[at].object.Name, living[at].step.Index, twin.object.Name, twin.step.Index)},
			Object:  twin.object, Step: twin.step.Index, Evidence: []int{living[at].step.Index, twin.step.Index},
			Cause: "every reconcile " + twin.object.Kind + " by " + controller(twin.step),
		}}
	}
	return nil
}

func reconcileBefore(t *trace.Trace, reconcile *trace.Step) *trace.Step {
	for _, s := range slices.Backward(t.Steps[:reconcile.Index]) {
		if s.Kind == trace.Reconcile && sameKey(s, reconcile) {
			return s
		}
	}
	return nil
}

// livingAfterProbe returns the creations that are there when the probe ends.
func livingAfterProbe(t *trace.Trace) (living []creation) {
	end := t.Outcome
	for end < t.Last() && t.Steps[end+1].Phase == trace.Probe {
		end++
	}
	there := map[trace.Ref]bool{}
	for _, o := range t.Objects(end) {
		there[trace.RefOf(o)] = objects.Marks(o) == 0
	}
	for _, c := range t.Changes {
		if c.Old == nil && !c.Routine && there[trace.RefOf(c.New)] {
			nameless := c.New.DeepCopy()
			nameless.SetName("")
			living = append(living, creation{t.Steps[c.Step], trace.RefOf(c.New), fmt.Sprint(objects.Fingerprint(nameless))})
		}
	}
	held := t.Inventory(end)
	for _, s := range t.Steps[:end+1] {
		for _, name := range s.Made {
			if s.Kind == trace.Remote && held[name] == s.Index {
				living = append(living, creation{s, trace.Ref{Name: name}, s.Call.URL + objects.Timeless(string(s.Call.Request))})
			}
		}
	}
	return living
}
