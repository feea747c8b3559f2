package properties

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["spares-others"] = sparesOthers }

// sparesOthers warns where an operator takes over or deletes what is someone else's, or
// deletes stored data that a living owner still wants.
func sparesOthers(r *Run) (violations []trace.Violation) {
	h := r.history()
	add := func(v trace.Violation, found bool) {
		if v.Warning = true; found && !slices.ContainsFunc(violations, func(seen trace.Violation) bool { return seen.Cause == v.Cause }) {
			violations = append(violations, v)
		}
	}
	for _, l := range h.Lives {
		add(takenOver(h, l))
		add(deletedForAnother(h, l))
		add(dataLost(h, l))
	}
	made := map[string]*trace.Step{}
	for _, s := range r.Trace.Steps {
		for _, name := range s.Removed {
			add(resourceLost(h, name, made[name], s))
		}
		for _, name := range s.Made {
			made[name] = s
		}
	}
	return violations
}

// isForeign reports whether a user's step made an object that is no subject of any operator's.
func isForeign(l *lineage.Life) bool {
	return l.Maker.Role == trace.User && l.Maker.Object == l.Ref && (l.Maker.Actor == lineage.Stranger || !objects.IsCustom(l.Group))
}

// takenOver finds a write that takes an object from a living controller, or that makes a foreign
// one its own and overwrites it. To do only one of those two is a common way to use an input,
// unless the object has merely come to be where the operator wants a child.
func takenOver(h *lineage.History, l *lineage.Life) (trace.Violation, bool) {
	var adopted, overwritten *trace.Step
	for _, c := range l.Changes[1:] {
		write := h.Trace.Steps[c.Step]
		if write.Role != trace.Operator || c.New == nil {
			continue
		}
		v := trace.Violation{Object: l.Ref, Step: c.Step, Evidence: []int{l.Maker.Index, c.Step}, Cause: l.Kind + " taken by " + controller(write)}
		before, now := metav1.GetControllerOfNoCopy(c.Old), metav1.GetControllerOfNoCopy(c.New)
		if before != nil && now != nil && before.UID != now.UID && before.Kind == now.Kind && h.Life(before.UID).Lives(c.At) {
			v.Message = fmt.Sprintf("%s took %s from its controller, %s %s, which still exists", doer(write), l.Ref, before.Kind, before.Name)
			return v, true
		}
		if !isForeign(l) || h.SubjectOf(write) == l {
			continue
		}
		if len(c.New.GetOwnerReferences()) > len(c.Old.GetOwnerReferences()) {
			adopted = write
		}
		if slices.ContainsFunc(objects.FieldChanges(c.Old, c.New), func(d objects.Difference) bool {
			return d.Old != nil && !strings.HasPrefix(d.Path, "metadata") && !strings.HasPrefix(d.Path, "status")
		}) {
			overwritten = write
		}
		inTheWay := l.Maker.Actor == lineage.Stranger
		switch {
		case adopted != nil && overwritten != nil:
			v.Message = fmt.Sprintf("%s took over %s, which someone else had made: it overwrote it and gave it an owner", doer(write), l.Ref)
		case adopted != nil && inTheWay:
			v.Message = fmt.Sprintf("%s gave an owner to %s, which someone else had made, so that it is deleted with that owner", doer(write), l.Ref)
		case overwritten != nil && inTheWay:
			v.Message = fmt.Sprintf("%s overwrote %s, which someone else had made", doer(write), l.Ref)
		default:
			continue
		}
		return v, true
	}
	return trace.Violation{}, false
}

func holdsData(ref trace.Ref) bool {
	return lineage.IsVolume(ref) || (ref.Group == "" && (ref.Kind == "Secret" || ref.Kind == "Namespace"))
}

// deletedForAnother finds a foreign object that an operator's clean-up for a deleted subject took
// along. At other times, deleting the user's objects may be what an operator is for.
func deletedForAnother(h *lineage.History, l *lineage.Life) (trace.Violation, bool) {
	c, deleted := l.Deletion()
	write := h.Trace.Steps[c.Step]
	if !deleted || !isForeign(l) || write.Role != trace.Operator {
		return trace.Violation{}, false
	}
	subject, first := h.SubjectOf(write), l.Changes[0].New
	marked := len(first.GetOwnerReferences())+len(first.GetAnnotations()) > 0 || (len(first.GetLabels()) > 0 && l.Kind != "Namespace")
	cleansUp := subject != nil && subject != l && !subject.Lives(c.At) && !marked && (holdsData(l.Ref) || l.Kind == "ConfigMap")
	return trace.Violation{
		Message: fmt.Sprintf("%s deleted %s, which someone else had made", doer(write), l.Ref),
		Object:  l.Ref, Step: c.Step, Evidence: []int{l.Maker.Index, c.Step}, Cause: l.Kind + " deleted by " + controller(write),
	}, cleansUp || l.Maker.Actor == lineage.Stranger
}

// dataLost finds stored data that went although an owner wanted it all along: it was made again
// for an object that had lived, with the same spec, since before.
func dataLost(h *lineage.History, l *lineage.Life) (trace.Violation, bool) {
	c, deleted := l.Deletion()
	write := h.Trace.Steps[c.Step]
	if !deleted || !holdsData(l.Ref) || l.Maker.Role != trace.Operator || write.Role == trace.User {
		return trace.Violation{}, false
	}
	at := slices.IndexFunc(h.Lives, func(next *lineage.Life) bool { return next.Ref == l.Ref && next.Maker.Index > c.Step })
	if at < 0 {
		return trace.Violation{}, false
	}
	again, madeFor := h.Lives[at], h.OwnerOf(l)
	wanter := h.OwnerOf(again)
	var lost bool
	if wanter == madeFor {
		// A Secret may be replaced to rotate it. A disk never is.
		lost = write.Role == trace.Operator && unchanged(wanter, l.Maker.Index, again.Maker.Index) && (l.Kind != "Secret" || h.SubjectOf(write) != wanter)
	} else {
		lost = wasInUse(wanter, madeFor, again.Maker.Index)
	}
	if !lost {
		return trace.Violation{}, false
	}
	return trace.Violation{
		Message: fmt.Sprintf("%s deleted %s, which %s still wanted: it was made again, without its data", doer(write), l.Ref, wanter.Ref),
		Object:  l.Ref, Step: c.Step, Evidence: []int{l.Maker.Index, c.Step, again.Maker.Index}, Cause: l.Kind + " lost by " + controller(write),
	}, true
}

// unchanged reports whether an object lived from one step to another, and kept its generation.
func unchanged(l *lineage.Life, from, to int) bool {
	return l.Lives(from) && l.Lives(to) && l.At(from).GetGeneration() == l.At(to).GetGeneration()
}

// wasInUse reports whether one object was Ready when another was deleted, and has not changed by a step.
func wasInUse(survivor, gone *lineage.Life, step int) bool {
	if gone == nil {
		return false
	}
	deletion, deleted := gone.Deletion()
	readiness, generation := lineage.ReadinessOf(survivor.At(deletion.At))
	return deleted && readiness == lineage.Ready && unchanged(survivor, deletion.At, step) &&
		(generation == 0 || generation == survivor.At(step).GetGeneration())
}

// resourceLost finds a remote resource that an operator's clean-up removed although the user had
// made it, or another object was using it.
func resourceLost(h *lineage.History, name string, maker, remover *trace.Step) (trace.Violation, bool) {
	subject := h.SubjectOf(remover)
	if maker == nil || remover.Role != trace.Operator || remover.Kind != trace.Remote || subject == nil || subject.Lives(remover.Index) {
		return trace.Violation{}, false
	}
	v := trace.Violation{
		Message: fmt.Sprintf("%s deleted %s, which someone else had made", doer(remover), name),
		Object:  trace.Ref{Name: name}, Step: remover.Index, Evidence: []int{maker.Index, remover.Index}, Cause: hostOf(name) + " deleted by " + controller(remover),
	}
	if maker.Role == trace.User {
		return v, maker.Index > 0
	}
	for _, s := range h.Trace.Steps[remover.Index:] {
		if !slices.Contains(s.Made, name) {
			continue
		}
		if wanter := h.SubjectOf(s); wanter != subject && wasInUse(wanter, subject, s.Index) {
			v.Message, v.Evidence = fmt.Sprintf("%s deleted %s with %s, although %s still wanted it", doer(remover), name, subject.Ref, wanter.Ref), append(v.Evidence, s.Index)
			return v, true
		}
	}
	return v, false
}
