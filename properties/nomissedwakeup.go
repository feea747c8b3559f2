package properties

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["no-missed-wakeup"] = noMissedWakeup }

// effect is a lasting change that the probe brought about.
type effect struct {
	step   *trace.Step
	object trace.Ref
	// what names it in terms that hold across runs.
	what    string
	details []string
}

// noMissedWakeup demands that in a quiet cluster, reconciling everything again and
// restarting change nothing but timestamps. If they do, the operator had work to
// do and nothing would have woken it.
func noMissedWakeup(r *Run) []trace.Violation {
	t := r.Trace
	if !slices.ContainsFunc(t.Steps, func(s *trace.Step) bool { return s.Phase == trace.Probe }) {
		return r.abstain(restless)
	}
	effects := probeEffects(t)
	if len(effects) == 0 {
		return nil
	}
	if empty := baseline(r.Empty); empty != nil {
		// Some operators redo work at every start, such as making a certificate.
		routine := probeEffects(empty.Trace)
		effects = slices.DeleteFunc(effects, func(e effect) bool {
			return slices.ContainsFunc(routine, func(other effect) bool { return e.what == other.what })
		})
	}
	effects = slices.DeleteFunc(effects, byOwnClock(t))
	if len(effects) == 0 || mayFollowFromTimer(t, effects[0].step) {
		return nil
	}
	first := effects[0]
	v := trace.Violation{
		Object: first.object, Step: first.step.Index, Evidence: []int{first.step.Index}, Details: first.details,
		Cause: controller(first.step) + " " + first.object.Kind,
	}
	how := "a forced reconcile"
	if slices.ContainsFunc(t.Steps[t.Outcome+1:first.step.Index], func(s *trace.Step) bool { return s.Kind == trace.Start }) {
		how = "a restart"
	}
	if reconcile := t.ReconcileOf(first.step); reconcile != nil {
		v.Details = append(v.Details, unheard(t, reconcile, &v)...)
	}
	v.Message = fmt.Sprintf("all was quiet, yet after %s %s had work to do: %s", how, doer(first.step), first.step.Action)
	if len(first.details) > 0 {
		v.Message += " (" + first.details[0] + ")"
		v.Details = v.Details[1:]
	}
	return []trace.Violation{v}
}

// probeEffects lists what the operators left changed, in the order of their first writes.
func probeEffects(t *trace.Trace) []effect {
	type span struct {
		step          *trace.Step
		before, after *unstructured.Unstructured
		// next is the object after the first write.
		next *unstructured.Unstructured
	}
	spans := map[trace.Ref]*span{}
	ordered := userReorders(t)
	for _, c := range t.Changes {
		if step := t.Steps[c.Step]; step.Phase == trace.Probe && (!c.Routine || (ordered && onlyReorders(c))) {
			ref := trace.RefOf(c.Object())
			if spans[ref] == nil {
				spans[ref] = &span{step: step, before: c.Old, next: c.New}
			}
			spans[ref].after = c.New
		}
	}
	var effects []effect
	for _, ref := range slices.SortedFunc(maps.Keys(spans), trace.Ref.Compare) {
		s := spans[ref]
		if s.step.Role != trace.Operator || (s.before == nil && s.after == nil) {
			continue
		}
		e := effect{step: s.step, object: ref, what: outcome.StableRef(trace.Change{Old: s.before, New: s.after}.Object()).String()}
		if s.before != nil && s.after != nil {
			if e.details = fieldChanges(s.before, s.after, ordered); len(e.details) == 0 {
				continue
			}
			if s.next != nil { // Later writes may be someone else's.
				e.details = fieldChanges(s.before, s.next, ordered)
			}
		}
		effects = append(effects, e)
	}
	effects = append(effects, remoteEffects(t)...)
	slices.SortStableFunc(effects, func(a, b effect) int { return a.step.Index - b.step.Index })
	return effects
}

func remoteEffects(t *trace.Trace) []effect {
	var effects []effect
	for _, s := range t.Steps[t.Outcome:] {
		if s.Phase != trace.Probe || s.Kind != trace.Remote {
			continue
		}
		for verb, names := range map[string][]string{"made ": s.Made, "removed ": s.Removed} {
			for _, name := range names {
				// A resource that comes and goes within the probe leaves no change.
				if at := slices.IndexFunc(effects, func(e effect) bool { return e.object.Name == name }); at >= 0 {
					effects = slices.Delete(effects, at, at+1)
				} else {
					effects = append(effects, effect{step: s, object: trace.Ref{Name: name}, what: gist(name), details: []string{verb + name}})
				}
			}
		}
	}
	slices.SortFunc(effects, func(a, b effect) int { return a.object.Compare(b.object) })
	return effects
}

// maxFields is how many differing fields an explanation lists.
const maxFields = 5

func fieldChanges(before, after *unstructured.Unstructured, ordered bool) []string {
	differences := objects.Changes(before, after)
	if len(differences) == 0 && ordered {
		differences = objects.Reorderings(before, after)
	}
	var lines []string
	for _, d := range differences[:min(len(differences), maxFields)] {
		lines = append(lines, d.String())
	}
	return lines
}

// userReorders reports whether the user has shown that the order of a list has a meaning,
// with a write that changes nothing else.
func userReorders(t *trace.Trace) bool {
	return slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return t.Steps[c.Step].Role == trace.User && onlyReorders(c) })
}

func onlyReorders(c trace.Change) bool {
	return c.Old != nil && c.New != nil && trace.RefOf(c.New).IsState() &&
		objects.Fingerprint(c.Old) == objects.Fingerprint(c.New) && len(objects.Reorderings(c.Old, c.New)) > 0
}

// previous returns the last reconcile of the same key before the probe.
func previous(t *trace.Trace, reconcile *trace.Step) *trace.Step {
	for _, s := range slices.Backward(t.Steps[:t.Outcome+1]) {
		if s.Kind == trace.Reconcile && sameKey(s, reconcile) {
			return s
		}
	}
	return nil
}

// unheard says what changed after a key's last reconcile without waking it.
func unheard(t *trace.Trace, reconcile *trace.Step, v *trace.Violation) []string {
	last := previous(t, reconcile)
	if last == nil {
		return []string{fmt.Sprintf("%s had never reconciled %s", reconcile.Actor, reconcile.Object)}
	}
	v.Evidence = append(v.Evidence, last.Index)
	line := fmt.Sprintf("its last reconcile of %s began at step %d and asked for no other", reconcile.Object, last.Index)
	if last.Requeue > 0 {
		line += " for " + last.Requeue.Round(time.Minute).String()
	}
	for _, c := range slices.Backward(t.Changes) {
		if c.At > last.Index && c.At <= t.Outcome && !c.Routine {
			v.Evidence = append(v.Evidence, c.Step)
			return []string{line, fmt.Sprintf("step %d, %s by %s, came later and did not wake it", c.Step, t.Steps[c.Step].Action, doer(t.Steps[c.Step]))}
		}
	}
	return []string{line}
}
