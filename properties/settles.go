package properties

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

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
	return slices.ContainsFunc(t.Changes, func(c trace.Change) bool {
		return !c.Routine && c.At <= wait.To && t.Steps[c.At].At > t.Steps[wait.From].At+wait.Waited-time.Minute
	})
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

// recentWrites is how many of a wait's last writes are enough to show a pattern.
const recentWrites = 24

// explainUnrest names the object that keeps changing, its writers and the fields.
func explainUnrest(t *trace.Trace, wait trace.Settle) trace.Violation {
	var recent []trace.Change
	tally, events := map[trace.Ref]int{}, 0
	var busiest trace.Ref
	for _, c := range slices.Backward(t.Changes) {
		ref := stableRef(c.Object())
		if c.At > wait.To || c.At <= wait.From || ref.Kind == "Lease" || (c.Routine && wait.End != trace.Looping) {
			continue
		}
		if !ref.IsState() {
			events++
		} else if tally[ref]++; tally[ref] > tally[busiest] || (tally[ref] == tally[busiest] && ref.Compare(busiest) < 0) {
			busiest = ref
		}
		if recent = append(recent, c); len(recent) == recentWrites {
			break
		}
	}
	if len(recent) == 0 {
		return trace.Violation{Message: fmt.Sprintf("the run is still busy after %s", wait.Waited.Round(time.Minute)), Step: wait.To, Cause: "busy"}
	}
	p := patternOf(t, slices.DeleteFunc(recent, func(c trace.Change) bool { return len(tally) > 0 && stableRef(c.Object()) != busiest }))
	v := trace.Violation{Object: p.object, Step: wait.To, Evidence: p.evidence, Details: p.details, Cause: p.object.Kind + " unrest"}
	writers := strings.Join(p.writers, " and ")
	switch {
	case len(tally) == 0:
		v.Message = fmt.Sprintf("an event storm: each Event from %s leads to another", writers)
	case len(p.fields) == 0:
		v.Message = fmt.Sprintf("objects like %s are created or deleted without end, by %s", p.object, writers)
	case len(p.writers) > 1:
		v.Message = fmt.Sprintf("%s fight over %s of %s", writers, strings.Join(p.fields, ", "), p.object)
	case wait.End == trace.Looping && events >= tally[busiest]/2 && events > 0:
		v.Message = fmt.Sprintf("an event storm: Events and writes by %s to %s of %s feed each other", writers, strings.Join(p.fields, ", "), p.object)
	case wait.End == trace.Looping:
		v.Message = fmt.Sprintf("a hot loop: each write by %s to %s of %s wakes the next", writers, strings.Join(p.fields, ", "), p.object)
	default:
		v.Message = fmt.Sprintf("%s still changes %s of %s after %s", writers, strings.Join(p.fields, ", "), p.object, wait.Waited.Round(time.Minute))
	}
	return v
}

// pattern is what the last writes to one object have in common.
type pattern struct {
	object          trace.Ref
	writers, fields []string
	details         []string
	evidence        []int
}

func patternOf(t *trace.Trace, newestFirst []trace.Change) pattern {
	p := pattern{object: trace.RefOf(newestFirst[0].Object())}
	for _, c := range newestFirst {
		step := t.Steps[c.Step]
		known := slices.ContainsFunc(p.evidence, func(i int) bool { return t.Steps[i].Actor == step.Actor })
		if !known {
			p.writers, p.evidence = append(p.writers, doer(step)), append(p.evidence, c.Step)
		}
		if c.Old == nil || c.New == nil {
			continue
		}
		for i, d := range objects.Diff(c.Old, c.New) {
			if !slices.Contains(p.fields, d.Path) && len(p.fields) < 3 {
				p.fields = append(p.fields, d.Path)
			}
			if !known && i < 2 {
				p.details = append(p.details, step.Actor+" writes "+d.String())
			}
		}
	}
	slices.Sort(p.writers)
	return p
}
