package properties

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

// mayFollowFromTimer reports whether a step of the probe, or a write before it, is work
// that a timer was there to do.
func mayFollowFromTimer(t *trace.Trace, step *trace.Step) bool {
	timed := func(s *trace.Step) bool { return s.Phase == trace.Probe && leftToTimer(t, t.ReconcileOf(s)) }
	return timed(step) ||
		slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return c.Step < step.Index && !c.Routine && timed(t.Steps[c.Step]) }) ||
		slices.ContainsFunc(t.Steps[t.Outcome:step.Index], func(s *trace.Step) bool { return changedRemote(s) && timed(s) })
}

// leftToTimer reports whether a reconcile did what its key's timer was there to do. The probe
// forces only the keys whose timer is far off. Such a timer does not excuse catching up
// with someone else's change.
func leftToTimer(t *trace.Trace, reconcile *trace.Step) bool {
	if reconcile == nil {
		return false
	}
	last := previous(t, reconcile)
	if last == nil || last.Requeue == 0 || freedByRestart(t, reconcile, last) {
		return false
	}
	return reconcile.Trigger != trace.Forced || !changedByOthersSince(t, last) || !catchesUp(t, reconcile)
}

// freedByRestart reports whether the first reconcile after a restart went ahead with an object
// that had been polled in vain: it is Ready by the end of the probe, or has got its first child.
// What held it up was in the operator's memory.
func freedByRestart(t *trace.Trace, reconcile, last *trace.Step) bool {
	if reconcile.Trigger != trace.Event || last.Trigger != trace.Timer || !slices.ContainsFunc(t.Steps[t.Outcome:reconcile.Index], func(s *trace.Step) bool { return s.Kind == trace.Start }) {
		return false
	}
	h := lineage.Of(t)
	subject, end := h.SubjectOf(reconcile), reconcile.Index
	for end < t.Last() && t.Steps[end+1].Phase == trace.Probe {
		end++
	}
	before, _ := lineage.ReadinessOf(subject.At(reconcile.Index))
	after, _ := lineage.ReadinessOf(subject.At(end))
	first := slices.IndexFunc(h.Lives, func(l *lineage.Life) bool { return subject != nil && h.OwnerOf(l) == subject })
	return (before != lineage.Ready && after == lineage.Ready) || (first >= 0 && t.ReconcileOf(h.Lives[first].Maker) == reconcile)
}

func sameKey(a, b *trace.Step) bool {
	return a != nil && b != nil && controller(a) == controller(b) && a.Object == b.Object
}

func changedByOthersSince(t *trace.Trace, last *trace.Step) bool {
	foreign := func(s *trace.Step) bool {
		return s.Index > last.Index && s.Index <= t.Outcome && !sameKey(t.ReconcileOf(s), last)
	}
	return slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return !c.Routine && foreign(t.Steps[c.Step]) }) ||
		slices.ContainsFunc(t.Steps, func(s *trace.Step) bool { return changedRemote(s) && foreign(s) })
}

// catchesUp reports whether a forced reconcile changed something that the key's reconciles
// after the restart left alone. What is redone every time, or counts time down, is not overdue.
func catchesUp(t *trace.Trace, forced *trace.Step) bool {
	restart := slices.IndexFunc(t.Steps[forced.Index:], func(s *trace.Step) bool { return s.Kind == trace.Start })
	once, again := map[string]bool{}, map[string]bool{}
	note := func(s *trace.Step, what string) {
		if reconcile := t.ReconcileOf(s); reconcile == forced {
			once[what] = true
		} else if restart >= 0 && s.Index > forced.Index+restart && s.Phase == trace.Probe && sameKey(reconcile, forced) {
			again[what] = true
		}
	}
	written := map[types.UID]trace.Change{}
	for _, c := range t.Changes {
		earlier := written[c.Object().GetUID()]
		if written[c.Object().GetUID()] = c; c.Step < forced.Index || c.Routine {
			continue
		}
		if c.Old == nil || c.New == nil {
			note(t.Steps[c.Step], c.Object().GetKind())
			continue
		}
		for _, d := range objects.Changes(c.Old, c.New) {
			if !objects.Measured(t, earlier, c, d) {
				note(t.Steps[c.Step], outcome.StableRef(c.New).String()+" "+d.Path)
			}
		}
	}
	for _, s := range t.Steps[forced.Index:] {
		for _, name := range slices.Concat(s.Made, s.Removed) {
			note(s, hostOf(name))
		}
	}
	for what := range once {
		if !again[what] {
			return true
		}
	}
	return false
}

// byOwnClock returns a test for the effects of timers that the run cannot see, such as a
// ticker's: nothing forced them, and their doer has done such work on a schedule.
func byOwnClock(t *trace.Trace) func(effect) bool {
	type work struct{ doer, kind string }
	scheduled, regular := schedule.Steps(t, schedule.Rest(t)), map[work]bool{}
	for _, c := range t.Changes {
		if scheduled[c.Step] && !c.Routine {
			regular[work{controller(t.Steps[c.Step]), c.Object().GetKind()}] = true
		}
	}
	for i, s := range t.Steps {
		if scheduled[i] && changedRemote(s) {
			regular[work{doer: controller(s)}] = true
		}
	}
	return func(e effect) bool {
		reconcile := t.ReconcileOf(e.step)
		return regular[work{controller(e.step), e.object.Kind}] && (reconcile == nil || reconcile.Trigger == trace.Event)
	}
}
