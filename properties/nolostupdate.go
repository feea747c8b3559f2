package properties

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["no-lost-update"] = noLostUpdate }

// noLostUpdate warns of a write without a version check that takes back a change which its
// reconcile cannot have read.
func noLostUpdate(r *Run) (violations []trace.Violation) {
	t := r.Trace
	for _, l := range r.history().Lives {
		for i, c := range l.Changes {
			write := t.Steps[c.Step]
			if i < 2 || c.New == nil || c.Routine || write.Role != trace.Operator || write.Kind != trace.Request || checksVersion(write.Call) {
				continue
			}
			if v, lost := lostUpdate(t, l, i); lost && !slices.ContainsFunc(violations, func(seen trace.Violation) bool { return seen.Cause == v.Cause }) {
				violations = append(violations, v)
			}
		}
	}
	return violations
}

// lostUpdate holds one change of an object against those before it that its writer had not seen.
func lostUpdate(t *trace.Trace, l *lineage.Life, i int) (trace.Violation, bool) {
	c := l.Changes[i]
	write := t.Steps[c.Step]
	for j := i - 1; j > 0; j-- {
		earlier := l.Changes[j]
		other := t.Steps[earlier.Step]
		if t.ReconcileOf(other) == t.ReconcileOf(write) || couldKnow(t, write, other) {
			break
		}
		// An operator is meant to undo what others do to its children.
		if other.Role == trace.ControlPlane || (other.Role == trace.User && l.Maker.Role != trace.User) {
			continue
		}
		for _, d := range objects.FieldChanges(earlier.Old, earlier.New) {
			if strings.HasPrefix(d.Path, "metadata.finalizers") || !undoes(c, d) {
				continue
			}
			if other.Role == trace.User && setsAgain(t, l.Changes[:j], write, d) {
				continue
			}
			if other.Role == trace.Operator && controller(other) == controller(write) && !isRedone(t, l.Changes[i+1:], other, d) {
				continue
			}
			return trace.Violation{
				Message: fmt.Sprintf("%s undid a change to %s by %s that it had not seen (%s)", doer(write), l.Ref, doer(other), d),
				Details: []string{"the write names no resourceVersion; use an optimistic lock"},
				Object:  l.Ref, Step: c.Step, Evidence: []int{earlier.Step, c.Step}, Warning: true,
				Cause: l.Kind + " by " + controller(write),
			}, true
		}
	}
	return trace.Violation{}, false
}

// undoes reports whether a change puts a field back as it was before a difference came about,
// or takes from a list an element that came with it.
func undoes(c trace.Change, d objects.Difference) bool {
	return slices.ContainsFunc(objects.FieldChanges(c.Old, c.New), func(back objects.Difference) bool {
		if back.Path != d.Path {
			return false
		}
		return (objects.Difference{Old: back.New, New: d.Old}).Trivial() ||
			slices.ContainsFunc(elements(d.New), func(e any) bool { return !holds(d.Old, e) && holds(back.Old, e) && !holds(back.New, e) })
	})
}

func elements(value any) []any {
	list, _ := value.([]any)
	return list
}

// holds reports whether a list has an element, or another state of it.
func holds(list, element any) bool {
	identity := func(e any) any {
		fields, _ := e.(map[string]any)
		for _, key := range []string{"uid", "name", "type", "key"} {
			if fields[key] != nil {
				return fields[key]
			}
		}
		return e
	}
	return slices.ContainsFunc(elements(list), func(e any) bool { return reflect.DeepEqual(identity(e), identity(element)) })
}

// setsAgain reports whether a field is one that a write's controller had set itself, and so keeps as it wants it.
func setsAgain(t *trace.Trace, before []trace.Change, write *trace.Step, d objects.Difference) bool {
	return slices.ContainsFunc(before, func(c trace.Change) bool {
		return c.Old != nil && controller(t.Steps[c.Step]) == controller(write) &&
			slices.ContainsFunc(objects.FieldChanges(c.Old, c.New), func(own objects.Difference) bool { return own.Path == d.Path })
	})
}

// isRedone reports whether a controller that took back its own change made it once more, with
// no fault and no step of the user's in between. So it had not changed its mind.
func isRedone(t *trace.Trace, later []trace.Change, first *trace.Step, d objects.Difference) bool {
	for _, c := range later {
		if c.New == nil {
			break
		}
		for _, next := range objects.FieldChanges(c.Old, c.New) {
			if next.Path == d.Path {
				from := first.Index
				if reconcile := t.ReconcileOf(first); reconcile != nil {
					from = reconcile.Index
				}
				return (objects.Difference{Old: next.New, New: d.New}).Trivial() && !slices.ContainsFunc(t.Steps[from:c.Step], func(s *trace.Step) bool {
					return s.Role == trace.User || (s.Role == trace.Operator && s.Call != nil && s.Fault != "" && s.Error != "")
				})
			}
		}
	}
	return false
}
