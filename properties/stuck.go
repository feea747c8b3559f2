package properties

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

const claimProtection = "kubernetes.io/pvc-protection"

// isKubernetes reports whether a finalizer is one that the control plane removes.
func isKubernetes(finalizer string) bool {
	return slices.Contains([]string{
		metav1.FinalizerDeleteDependents, metav1.FinalizerOrphanDependents, apiextensionsv1.CustomResourceCleanupFinalizer,
		claimProtection, "kubernetes.io/pv-protection",
	}, finalizer)
}

func heldByKubernetesAlone(o *unstructured.Unstructured) bool {
	return !slices.ContainsFunc(o.GetFinalizers(), func(finalizer string) bool { return !isKubernetes(finalizer) })
}

// life is what happened to one stuck object.
type life struct {
	marked  *trace.Step
	addedBy map[string]*trace.Step
	// firstRefused and lastRefused are writes to it after the mark, for a reason that still stands.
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
	knows, outages := map[string]bool{}, outagesOf(t)
	var latest []*trace.Step // each controller's last reconcile of it
	for _, s := range t.Steps {
		knows[s.Actor] = knows[s.Actor] || slices.Contains(s.Saw, trace.Sighting{UID: o.GetUID()})
		switch {
		case s.Index <= l.marked.Index:
		case s.Kind == trace.Reconcile && s.Object.Key() == ref.Key() && knows[s.Actor]:
			latest = append(slices.DeleteFunc(latest, func(before *trace.Step) bool { return controller(before) == controller(s) }), s)
		case s.Kind == trace.Request && s.Object == ref && s.Fault == "" && s.Call.Verb != "get":
			if s.Error == "" && s.Call.Subresource == "" {
				l.firstRefused, l.lastRefused = nil, nil
			} else if s.Error != "" && s.Call.Code != 409 && !outages.struck(s) {
				if l.lastRefused == nil || l.lastRefused.Error != s.Error {
					l.firstRefused = s
				}
				l.lastRefused = s
			}
		}
	}
	for _, s := range latest {
		if l.reconciled == nil || s.Error != "" || l.reconciled.Error == "" {
			l.reconciled = s
		}
		// A server that was away, as a webhook is while its operator restarts, is to blame only if it still is.
		if refused := l.lastRefused; refused != nil && unavailable(refused) && controller(refused) == controller(s) &&
			s.Index > refused.Index && !strings.Contains(s.Error, refused.Error) {
			l.firstRefused, l.lastRefused = nil, nil
		}
	}
	return l
}

func neverDeleted(o *unstructured.Unstructured) string {
	holder := "the control plane cannot finish deleting it"
	if finalizers := o.GetFinalizers(); len(finalizers) > 1 {
		holder = fmt.Sprintf("finalizers %s hold it", quoted(finalizers))
	} else if len(finalizers) == 1 {
		holder = fmt.Sprintf("finalizer %s holds it", quoted(finalizers))
	}
	return fmt.Sprintf("%s is never deleted: %s", trace.RefOf(o), holder)
}

func explainStuck(r *Run, o *unstructured.Unstructured, l life) trace.Violation {
	t, ref, finalizers := r.Trace, trace.RefOf(o), o.GetFinalizers()
	v := trace.Violation{Object: ref, Step: l.marked.Index, Evidence: []int{l.marked.Index}}
	for _, finalizer := range finalizers {
		if adder := l.addedBy[finalizer]; adder.Role == trace.Operator && !isKubernetes(finalizer) {
			v.Details = append(v.Details, fmt.Sprintf("%q was added by %s%s", finalizer, doer(adder), versionNote(t, adder)))
			v.Evidence = append(v.Evidence, adder.Index)
		}
	}
	why, evidence := whyOperatorsKeep(t, o, l)
	if heldByKubernetesAlone(o) {
		why, evidence = whyKubernetesKeeps(r, o, l)
	}
	if words := ownWords(r, o); words != "" && !strings.Contains(why, words) && l.lastRefused == nil {
		why += "; it says: " + words
	}
	v.Message = neverDeleted(o) + "; " + why
	v.Cause = fmt.Sprintf("%s %s %s", ref.Kind, slices.Sorted(slices.Values(finalizers)), causeOfStuck(o, l))
	v.Evidence = append(v.Evidence, evidence...)
	return v
}

func causeOfStuck(o *unstructured.Unstructured, l life) string {
	switch {
	case heldByKubernetesAlone(o):
		return ""
	case l.lastRefused != nil:
		return gist(l.lastRefused.Error)
	case l.reconciled != nil:
		return gist(l.reconciled.Error)
	default:
		return ""
	}
}

func whyOperatorsKeep(t *trace.Trace, o *unstructured.Unstructured, l life) (why string, evidence []int) {
	switch {
	case l.lastRefused != nil && removesFinalizer(l.lastRefused, o):
		return fmt.Sprintf("%s tried to remove it and was refused: %s", doer(l.lastRefused), l.lastRefused.Error), withCalls(t, l.firstRefused)
	case l.lastRefused != nil:
		return fmt.Sprintf("nobody tries to remove it, and the last write, by %s, was refused: %s",
			doer(l.lastRefused), l.lastRefused.Error), withCalls(t, l.firstRefused)
	case len(l.reborn) > 1:
		return l.rebirths()
	case l.reconciled != nil && l.reconciled.Error != "" && l.reconciled.Requeue == 0:
		return fmt.Sprintf("%s gives up before it removes it: %s", l.reconciled.Actor, l.reconciled.Error), withCalls(t, l.reconciled)
	case l.reconciled != nil && l.reconciled.Error != "":
		return fmt.Sprintf("%s keeps failing before it removes it: %s", l.reconciled.Actor, l.reconciled.Error), withCalls(t, l.reconciled)
	case l.reconciled != nil && l.reconciled.Requeue > 0:
		return fmt.Sprintf("%s looks at it every %s and never removes it", l.reconciled.Actor, l.reconciled.Requeue), withCalls(t, l.reconciled)
	case l.reconciled != nil:
		return fmt.Sprintf("%s reconciled it after the deletion and returned without removing it", l.reconciled.Actor), withCalls(t, l.reconciled)
	default:
		return "no controller has reconciled it since the deletion", nil
	}
}

func (l life) rebirths() (why string, evidence []int) {
	last := l.reborn[len(l.reborn)-1]
	return fmt.Sprintf("%s makes its dependent %s again each time it is collected", doer(last), last.Object), []int{l.reborn[0].Index}
}

// whyKubernetesKeeps explains an object that no operator's finalizer holds, so that
// what operators do with the object itself is beside the point.
func whyKubernetesKeeps(r *Run, o *unstructured.Unstructured, l life) (why string, evidence []int) {
	t := r.Trace
	awaited := slices.DeleteFunc(slices.Clone(r.left()), func(other *unstructured.Unstructured) bool {
		toOrphan := slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents) && ownedBy(other, o)
		return !waitsFor(o, other) && !toOrphan
	})
	about := func(s *trace.Step, o *unstructured.Unstructured) bool {
		return strings.HasSuffix(s.Action, " "+trace.RefOf(o).String())
	}
	tried := map[[2]string]bool{} // Only the last attempt at each move counts.
	for _, s := range slices.Backward(t.Steps[l.marked.Index:]) {
		move := [2]string{s.Actor, s.Action}
		if s.Role != trace.ControlPlane || tried[move] {
			continue
		}
		tried[move] = true
		if s.Error != "" && (about(s, o) || slices.ContainsFunc(awaited, func(other *unstructured.Unstructured) bool { return about(s, other) })) {
			return fmt.Sprintf("the %s cannot %s: %s", s.Actor, s.Action, s.Error), withCalls(t, s)
		}
	}
	switch {
	case len(l.reborn) > 1:
		return l.rebirths()
	case len(awaited) > 0:
		return fmt.Sprintf("Kubernetes waits for %s to go", trace.RefOf(awaited[0])), nil
	default:
		return "Kubernetes has not finished with it", nil
	}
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
// namespace that is being deleted takes no new Events. What it said of an outage is left out.
func ownWords(r *Run, o *unstructured.Unstructured) string {
	uid, standing := string(o.GetUID()), complaint(o)
	outages := outagesOf(r.Trace)
	ofAnOutage := func(c trace.Change) bool { return outages.disturbed(r.Trace, trace.RefOf(o), c.Step) }
	for _, c := range slices.Backward(r.Trace.Changes) {
		switch {
		case c.New == nil:
		case c.New.GetKind() == "Event" && c.New.Object["type"] == "Warning" &&
			(text(c.New, "involvedObject", "uid") == uid || text(c.New, "regarding", "uid") == uid) && !ofAnOutage(c):
			return cmp.Or(text(c.New, "message"), text(c.New, "note"))
		case standing != "" && c.New.GetUID() == o.GetUID() && c.Old != nil && complaint(c.Old) != standing:
			if !ofAnOutage(c) {
				return standing
			}
			standing = ""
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
