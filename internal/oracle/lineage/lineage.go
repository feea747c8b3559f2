// Package lineage tells from a trace who made each object and each remote resource, and
// for whom.
package lineage

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// Stranger is the actor of a tamper step's deed.
const Stranger = "someone-else"

// Life is one object, from its creation on. The methods of a nil Life find nothing.
type Life struct {
	trace.Ref
	UID types.UID
	// Maker is the step that created it.
	Maker *trace.Step
	// Changes begin with its creation.
	Changes []trace.Change
}

// At returns the object as it stood after a step, or nil.
func (l *Life) At(step int) *unstructured.Unstructured {
	if l == nil {
		return nil
	}
	after, _ := slices.BinarySearchFunc(l.Changes, step+1, func(c trace.Change, at int) int { return c.At - at })
	if after == 0 {
		return nil
	}
	return l.Changes[after-1].New
}

// Lives reports whether the object exists after a step, and has not been deleted.
func (l *Life) Lives(step int) bool {
	o := l.At(step)
	return o != nil && objects.Marks(o) == 0
}

// Deletion returns the change that marked or removed the object.
func (l *Life) Deletion() (trace.Change, bool) {
	at := slices.IndexFunc(l.Changes, func(c trace.Change) bool { return c.New == nil || objects.Marks(c.New) > 0 })
	if at < 0 {
		return trace.Change{}, false
	}
	return l.Changes[at], true
}

// History has the life of every object that counts as state.
type History struct {
	Trace *trace.Trace
	// Lives are in the order of creation.
	Lives []*Life

	byUID map[types.UID]*Life
	byKey map[string][]*Life
}

// Of reads a trace.
func Of(t *trace.Trace) *History {
	h := &History{Trace: t, byUID: map[types.UID]*Life{}, byKey: map[string][]*Life{}}
	for _, c := range t.Changes {
		uid := c.Object().GetUID()
		if l := h.byUID[uid]; l != nil {
			l.Changes = append(l.Changes, c)
		} else if ref := trace.RefOf(c.Object()); ref.IsState() {
			l = &Life{ref, uid, t.Steps[c.Step], []trace.Change{c}}
			h.Lives, h.byUID[uid], h.byKey[ref.Key()] = append(h.Lives, l), l, append(h.byKey[ref.Key()], l)
		}
	}
	return h
}

// Life returns the life of the object with a UID, or nil.
func (h *History) Life(uid types.UID) *Life { return h.byUID[uid] }

// SubjectOf returns the object whose reconcile a step is or belongs to, or nil. A reconcile
// knows only a key, so of several kinds a custom one is taken, and first the user's.
func (h *History) SubjectOf(step *trace.Step) (subject *Life) {
	reconcile := h.Trace.ReconcileOf(step)
	if reconcile == nil {
		return nil
	}
	best := 1
	for _, l := range h.byKey[reconcile.Object.Key()] {
		rank := 0
		if objects.IsCustom(l.Group) {
			rank += 2
		}
		if l.Maker.Role == trace.User {
			rank++
		}
		if rank >= best && l.Changes[0].At < reconcile.Index {
			subject, best = l, rank
		}
	}
	return subject
}

// OwnerOf returns the object for which an operator made another, or nil.
func (h *History) OwnerOf(l *Life) *Life {
	if l.Maker.Role != trace.Operator {
		return nil
	}
	if controller := metav1.GetControllerOfNoCopy(l.Changes[0].Object()); controller != nil {
		return h.byUID[controller.UID]
	}
	// A reconcile that is behind works for an object that has gone, and may say which.
	for _, leaf := range objects.Leaves(l.Changes[0].Object().Object["metadata"]) {
		if text, _ := leaf.Value.(string); h.byUID[types.UID(text)] != nil && text != string(l.UID) {
			return h.byUID[types.UID(text)]
		}
	}
	return h.SubjectOf(l.Maker)
}

// Polls reports whether, by a step, an object has come to be reconciled at intervals with nothing to do.
func (h *History) Polls(subject *Life, step int) bool {
	type round struct {
		last  *trace.Step
		alike bool
	}
	rounds := map[string]round{}
	for _, s := range h.Trace.Steps[:step+1] {
		if s.Kind == trace.Reconcile && s.Object.Key() == subject.Key() {
			before := rounds[s.Actor].last
			rounds[s.Actor] = round{s, before != nil && s.Error == "" && before.Error == "" && s.Requeue > before.Requeue/2 && before.Requeue > s.Requeue/2}
		}
	}
	for _, r := range rounds {
		if r.alike && !slices.ContainsFunc(h.Trace.Steps[r.last.Index:step+1], func(s *trace.Step) bool {
			return s.Cause == r.last.Index && (Refused(s) || len(s.Made)+len(s.Removed) > 0)
		}) {
			return true
		}
	}
	return false
}

// IsPassing reports whether an object does one piece of work or records one, so that it is
// neither replaced when it goes nor removed when the spec moves on.
func IsPassing(o *unstructured.Unstructured) bool {
	switch o.GetKind() {
	case "Job", "ControllerRevision", "ReplicaSet", "CertificateSigningRequest":
		return !objects.IsCustom(o.GroupVersionKind().Group)
	case "Pod":
		policy, _, _ := unstructured.NestedString(o.Object, "spec", "restartPolicy")
		return policy == "Never" || policy == "OnFailure"
	default:
		return false
	}
}

// IsVolume reports whether an object stands for a disk, which operators rightly keep.
func IsVolume(ref trace.Ref) bool {
	return ref.Group == "" && (ref.Kind == "PersistentVolumeClaim" || ref.Kind == "PersistentVolume")
}
