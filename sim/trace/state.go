package trace

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Ref names an object.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// RefOf returns the name of an object.
func RefOf(o *unstructured.Unstructured) Ref {
	gvk := o.GroupVersionKind()
	return Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Key returns "namespace/name", or whichever of the two is set.
func (r Ref) Key() string {
	if r.Namespace == "" || r.Name == "" {
		return r.Namespace + r.Name
	}
	return r.Namespace + "/" + r.Name
}

// String returns "Kind namespace/name".
func (r Ref) String() string {
	key := r.Key()
	if r.Kind == "" || key == "" {
		return r.Kind + key
	}
	return r.Kind + " " + key
}

// Compare orders references by group, kind, namespace and name.
func (r Ref) Compare(o Ref) int {
	return cmp.Or(cmp.Compare(r.Group, o.Group), cmp.Compare(r.Kind, o.Kind),
		cmp.Compare(r.Namespace, o.Namespace), cmp.Compare(r.Name, o.Name))
}

// IsState is false for Events and Leases, which no property counts as state.
func (r Ref) IsState() bool {
	switch r.Kind {
	case "Event":
		return r.Group != "" && r.Group != "events.k8s.io"
	case "Lease":
		return r.Group != "coordination.k8s.io"
	default:
		return true
	}
}

// Last returns the index of the last step.
func (t *Trace) Last() int { return len(t.Steps) - 1 }

// Objects returns the cluster as it stood after a step, sorted.
func (t *Trace) Objects(step int) []*unstructured.Unstructured {
	state := map[Ref]*unstructured.Unstructured{}
	for _, c := range t.Changes {
		if c.At > step {
			break
		}
		if c.New == nil {
			delete(state, RefOf(c.Old))
		} else {
			state[RefOf(c.New)] = c.New
		}
	}
	objects := make([]*unstructured.Unstructured, 0, len(state))
	for _, ref := range slices.SortedFunc(maps.Keys(state), Ref.Compare) {
		objects = append(objects, state[ref])
	}
	return objects
}

// Inventory returns what the remotes held after a step: each name, as
// "host: name", with the step that made it.
func (t *Trace) Inventory(step int) map[string]int {
	held := map[string]int{}
	for _, s := range t.Steps[:step+1] {
		for _, name := range s.Removed {
			delete(held, name)
		}
		for _, name := range s.Made {
			held[name] = s.Index
		}
	}
	return held
}

// ReconcileOf returns the reconcile during which a step was taken, or nil.
func (t *Trace) ReconcileOf(s *Step) *Step {
	for s.Kind == Request || s.Kind == Remote || s.Kind == Webhook {
		s = t.Steps[s.Cause]
	}
	if s.Kind != Reconcile {
		return nil
	}
	return s
}
