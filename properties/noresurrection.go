package properties

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["no-resurrection"] = noResurrection }

// noResurrection demands that no reconcile of an object that a user made, and that has been
// deleted, creates it again. An object with an owner is a child that only has its name.
func noResurrection(r *Run) (violations []trace.Violation) {
	t := r.Trace
	users, removed := map[types.UID]bool{}, map[trace.Ref]trace.Change{}
	for _, c := range t.Changes {
		ref, step := trace.RefOf(c.Object()), t.Steps[c.Step]
		switch {
		case c.New == nil && users[c.Old.GetUID()]:
			removed[ref] = c
		case c.Old != nil:
		case step.Role == trace.User:
			users[c.New.GetUID()] = true
			delete(removed, ref)
		default:
			gone, wasUsers := removed[ref]
			reconcile := t.ReconcileOf(step)
			if !wasUsers || reconcile == nil || reconcile.Object.Key() != ref.Key() || len(c.New.GetOwnerReferences()) > 0 {
				continue
			}
			if deletion := deletedByUser(t, gone); deletion != nil && !hasNamesake(t, c) {
				delete(removed, ref)
				violations = append(violations, trace.Violation{
					Message: fmt.Sprintf("%s created %s again, after the user had deleted it", doer(step), ref),
					Details: []string{fmt.Sprintf("it was gone at step %d; a create-or-update takes that for a reason to create it", gone.At)},
					Object:  ref, Step: c.Step, Evidence: []int{deletion.Index, gone.Step, reconcile.Index, c.Step}, Cause: ref.Kind + " by " + controller(step),
				})
			}
		}
	}
	return violations
}

// deletedByUser returns the user's step that began the deletion of an object, or nil.
func deletedByUser(t *trace.Trace, gone trace.Change) *trace.Step {
	for _, c := range t.Changes {
		if c.Old != nil && c.Old.GetUID() == gone.Old.GetUID() && (c.New == nil || c.New.GetDeletionTimestamp() != nil) {
			if step := t.Steps[c.Step]; step.Role == trace.User {
				return step
			}
			break
		}
	}
	return nil
}

// hasNamesake reports whether the user has an object of another kind with the same key.
// The reconcile may then be that one's, which supplies what the user no longer does.
func hasNamesake(t *trace.Trace, made trace.Change) bool {
	ref := trace.RefOf(made.New)
	for _, o := range t.Objects(made.At) {
		if other := trace.RefOf(o); other != ref && other.Key() == ref.Key() && len(o.GetOwnerReferences()) == 0 {
			return true
		}
	}
	return false
}
