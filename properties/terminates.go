package properties

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// terminates demands that after teardown every object that was deleted is gone.
// It blames the objects at the end of the chain of what waits for what.
func terminates(r *Run) []trace.Violation {
	t := r.Trace
	if !t.Complete {
		return nil
	}
	stuck := stuckObjects(r)
	var violations []trace.Violation
	blamed := map[trace.Ref]bool{}
	for _, o := range stuck {
		blamed[trace.RefOf(o)] = true
	}
	roots := slices.DeleteFunc(slices.Clone(stuck), func(o *unstructured.Unstructured) bool {
		return slices.ContainsFunc(stuck, func(other *unstructured.Unstructured) bool { return waitsFor(o, other) })
	})
	if len(roots) == 0 {
		roots = stuck // They wait for each other.
	}
	for _, o := range roots[:min(len(roots), maxExplained)] {
		violations = append(violations, explainStuck(r, o, stuck))
	}
	for _, f := range t.Failures {
		if f.Stuck && !blamed[f.Object] {
			violations = append(violations, trace.Violation{Message: f.Message, Object: f.Object, Step: f.Step, Cause: f.Object.Kind + " " + gist(f.Message)})
		}
	}
	return violations
}

// maxExplained bounds the objects that one property explains, each of which costs
// a pass over the trace.
const maxExplained = 200

// stuckObjects returns what is still terminating at the end. In a run that never
// became quiet, what was made during the last wait is only on its way out.
func stuckObjects(r *Run) []*unstructured.Unstructured {
	t, passing := r.Trace, map[types.UID]bool{}
	if last := len(t.Settles) - 1; last >= 0 && t.Settles[last].End != trace.Quiet {
		for _, c := range t.Changes {
			if c.Old == nil && c.At > t.Settles[last].From {
				passing[c.New.GetUID()] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.left()), func(o *unstructured.Unstructured) bool {
		return objects.Marks(o) == 0 || !trace.RefOf(o).IsState() || passing[o.GetUID()]
	})
}

// waitsFor reports whether Kubernetes itself keeps o until other has gone.
func waitsFor(o, other *unstructured.Unstructured) bool {
	switch ref := trace.RefOf(o); {
	case o == other:
		return false
	case ref.Group == "" && ref.Kind == "Namespace":
		return other.GetNamespace() == ref.Name
	case ref.Kind == "CustomResourceDefinition":
		group, _, _ := unstructured.NestedString(o.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
		return trace.RefOf(other).Group == group && other.GetKind() == kind
	default:
		return slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) && ownedBy(other, o)
	}
}

func ownedBy(o, owner *unstructured.Unstructured) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
}

// life is what happened to one stuck object.
type life struct {
	marked  *trace.Step
	addedBy map[string]*trace.Step
	// firstRefused and lastRefused are operators' writes to it after the mark.
	firstRefused, lastRefused *trace.Step
	reconciled                *trace.Step
	reborn                    []*trace.Step // creations of dependents after the mark
}

func lifeOf(t *trace.Trace, o *unstructured.Unstructured) life {
	l, ref := life{addedBy: map[string]*trace.Step{}}, trace.RefOf(o)
	for _, c := range t.Changes {
		switch {
		case c.New == nil:
		case c.New.GetUID() == o.GetUID():
			if l.marked == nil && objects.Marks(c.New) > 0 {
				l.marked = t.Steps[c.Step]
			}
			for _, finalizer := range c.New.GetFinalizers() {
				if c.Old == nil || !slices.Contains(c.Old.GetFinalizers(), finalizer) {
					l.addedBy[finalizer] = t.Steps[c.Step]
				}
			}
		case l.marked != nil && c.Old == nil && ownedBy(c.New, o):
			l.reborn = append(l.reborn, t.Steps[c.Step])
		}
	}
	knows := map[string]bool{}
	for _, s := range t.Steps {
		knows[s.Actor] = knows[s.Actor] || slices.Contains(s.Saw, trace.Sighting{UID: o.GetUID()})
		switch {
		case s.Index <= l.marked.Index:
		case s.Kind == trace.Reconcile && s.Object.Key() == ref.Key() && knows[s.Actor]:
			if l.reconciled == nil || s.Error != "" || l.reconciled.Error == "" || s.Actor == l.reconciled.Actor {
				l.reconciled = s
			}
		case s.Kind == trace.Request && s.Object == ref && s.Fault == "" && s.Call.Verb != "get":
			if s.Error == "" && s.Call.Subresource == "" {
				l.firstRefused, l.lastRefused = nil, nil
			} else if s.Error != "" && s.Call.Code != 409 {
				if l.lastRefused == nil || l.lastRefused.Error != s.Error {
					l.firstRefused = s
				}
				l.lastRefused = s
			}
		}
	}
	return l
}

func explainStuck(r *Run, o *unstructured.Unstructured, stuck []*unstructured.Unstructured) trace.Violation {
	t, ref := r.Trace, trace.RefOf(o)
	l := lifeOf(t, o)
	finalizers := o.GetFinalizers()
	v := trace.Violation{Object: ref, Step: l.marked.Index, Evidence: []int{l.marked.Index}}
	holder := fmt.Sprintf("finalizer %s holds it", quoted(finalizers))
	if len(finalizers) > 1 {
		holder = fmt.Sprintf("finalizers %s hold it", quoted(finalizers))
	} else if len(finalizers) == 0 {
		holder = "the control plane cannot finish deleting it"
	}
	for _, finalizer := range finalizers {
		if adder := l.addedBy[finalizer]; adder.Role == trace.Operator {
			v.Details = append(v.Details, fmt.Sprintf("%q was added by %s%s", finalizer, doer(adder), versionNote(t, adder)))
			v.Evidence = append(v.Evidence, adder.Index)
		}
	}
	why, evidence := whyStuck(t, o, l)
	if words := ownWords(r, o); words != "" && !strings.Contains(why, words) && l.lastRefused == nil {
		why += "; it says: " + words
	}
	v.Message = fmt.Sprintf("%s is never deleted: %s; %s", ref, holder, why)
	v.Cause = fmt.Sprintf("%s %s %s", ref.Kind, slices.Sorted(slices.Values(finalizers)), causeOfStuck(l))
	v.Evidence = append(v.Evidence, evidence...)
	for _, other := range stuck {
		if waitsFor(other, o) {
			v.Details = append(v.Details, fmt.Sprintf("%s waits for it in turn", trace.RefOf(other)))
		}
	}
	return v
}

func causeOfStuck(l life) string {
	switch {
	case l.lastRefused != nil:
		return gist(l.lastRefused.Error)
	case l.reconciled != nil:
		return gist(l.reconciled.Error)
	default:
		return ""
	}
}

func whyStuck(t *trace.Trace, o *unstructured.Unstructured, l life) (why string, evidence []int) {
	switch {
	case l.lastRefused != nil && removesFinalizer(l.lastRefused, o):
		return fmt.Sprintf("%s tried to remove it and was refused: %s", doer(l.lastRefused), l.lastRefused.Error), withCalls(t, l.firstRefused)
	case l.lastRefused != nil:
		return fmt.Sprintf("nobody tries to remove it, and the last write, by %s, was refused: %s",
			doer(l.lastRefused), l.lastRefused.Error), withCalls(t, l.firstRefused)
	case len(l.reborn) > 1:
		last := l.reborn[len(l.reborn)-1]
		return fmt.Sprintf("%s makes its dependent %s again each time it is collected", doer(last), last.Object), []int{l.reborn[0].Index}
	case l.reconciled != nil && l.reconciled.Error != "" && l.reconciled.Requeue == 0:
		return fmt.Sprintf("%s gives up before it removes it: %s", l.reconciled.Actor, l.reconciled.Error), withCalls(t, l.reconciled)
	case l.reconciled != nil && l.reconciled.Error != "":
		return fmt.Sprintf("%s keeps failing before it removes it: %s", l.reconciled.Actor, l.reconciled.Error), withCalls(t, l.reconciled)
	case l.reconciled != nil && l.reconciled.Requeue > 0:
		return fmt.Sprintf("%s looks at it every %s and never removes it", l.reconciled.Actor, l.reconciled.Requeue), withCalls(t, l.reconciled)
	case l.reconciled != nil:
		return fmt.Sprintf("%s reconciled it after the deletion and returned without removing it", l.reconciled.Actor), withCalls(t, l.reconciled)
	}
	for _, s := range slices.Backward(t.Steps) {
		if s.Role == trace.ControlPlane && s.Error != "" {
			return fmt.Sprintf("the %s cannot %s: %s", s.Actor, s.Action, s.Error), withCalls(t, s)
		}
	}
	return "no controller has reconciled it since the deletion", nil
}

// removesFinalizer reports whether a write asked for one of o's finalizers to go.
func removesFinalizer(write *trace.Step, o *unstructured.Unstructured) bool {
	body := write.Call.Request
	var sent struct{ Metadata struct{ Finalizers []string } }
	if write.Call.Subresource != "" || (write.Call.Verb == "patch" && !bytes.Contains(body, []byte("finalizers"))) {
		return false
	}
	if err := json.Unmarshal(body, &sent); err != nil && write.Call.Verb == "patch" {
		return bytes.Contains(body, []byte(`"remove"`))
	} else if err != nil {
		return slices.ContainsFunc(o.GetFinalizers(), func(f string) bool { return !bytes.Contains(body, []byte(f)) })
	}
	return slices.ContainsFunc(o.GetFinalizers(), func(f string) bool { return !slices.Contains(sent.Metadata.Finalizers, f) })
}

// versionNote says so if the version that took a step was later replaced.
func versionNote(t *trace.Trace, step *trace.Step) string {
	operator, _, _ := strings.Cut(step.Actor, "/")
	var then, now string
	for _, s := range t.Steps {
		if s.Kind == trace.Start && s.Actor == operator {
			if now = strings.TrimPrefix(s.Action, "start "); s.Index < step.Index {
				then = now
			}
		}
	}
	if then == now {
		return ""
	}
	return fmt.Sprintf(" as %s, which %s has replaced", then, now)
}

// ownWords returns what the operator last said is wrong with an object, in a warning
// or in a condition that is not true. Warnings alone would mislead, since a
// namespace that is being deleted takes no new Events.
func ownWords(r *Run, o *unstructured.Unstructured) string {
	uid, standing := string(o.GetUID()), complaint(o)
	for _, c := range slices.Backward(r.Trace.Changes) {
		switch {
		case c.New == nil:
		case c.New.GetKind() == "Event" && c.New.Object["type"] == "Warning" &&
			(text(c.New, "involvedObject", "uid") == uid || text(c.New, "regarding", "uid") == uid):
			return cmp.Or(text(c.New, "message"), text(c.New, "note"))
		case standing != "" && c.New.GetUID() == o.GetUID() && c.Old != nil && complaint(c.Old) != standing:
			return standing
		}
	}
	return standing
}

// complaint returns the message of an object's first condition that is not true. A
// Namespace's conditions are faults, so there it is the first that is.
func complaint(o *unstructured.Unstructured) string {
	faults := o.GetKind() == "Namespace"
	conditions, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, c := range conditions {
		if condition, _ := c.(map[string]any); (condition["status"] == "True") == faults {
			if message, _ := condition["message"].(string); message != "" {
				return message
			}
		}
	}
	return ""
}

func text(o *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

func quoted(names []string) string {
	return `"` + strings.Join(names, `", "`) + `"`
}
