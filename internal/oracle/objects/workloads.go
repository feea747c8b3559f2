package objects

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/sim/trace"
)

// OfWorkloads reports whether a step is a move of the controllers of workloads, Services and volumes.
func OfWorkloads(s *trace.Step) bool { return s.Role == trace.ControlPlane && s.Actor == "workloads" }

// ClaimsOf returns the names of the PersistentVolumeClaims that an object mounts, if it is a Pod.
func ClaimsOf(o *unstructured.Unstructured) (names []string) {
	if o.GetKind() != "Pod" {
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "volumes")
	volumes, _ := field.([]any)
	for _, v := range volumes {
		volume, _ := v.(map[string]any)
		if name, found, _ := unstructured.NestedString(volume, "persistentVolumeClaim", "claimName"); found {
			names = append(names, name)
		}
	}
	return names
}

// StartsRollout reports whether a change gives a workload another Pod template.
func StartsRollout(c trace.Change) bool {
	template := func(o *unstructured.Unstructured) any {
		field, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "template")
		return field
	}
	return c.Old != nil && c.New != nil && c.New.GetAPIVersion() == "apps/v1" && c.Old.GetGeneration() != c.New.GetGeneration() &&
		!reflect.DeepEqual(template(c.Old), template(c.New))
}

// HasWorkloads reports whether a run has such a move. The trace may be nil.
func HasWorkloads(t *trace.Trace) bool { return t != nil && slices.ContainsFunc(t.Steps, OfWorkloads) }

// IsFitting reports whether an object is one that every namespace has, and that no request has
// written to. A scenario that speaks of all ConfigMaps does not mean that one.
func IsFitting(o *unstructured.Unstructured) bool {
	kind, name := o.GetKind(), o.GetName()
	return ((kind == "ConfigMap" && name == "kube-root-ca.crt") || (kind == "ServiceAccount" && name == "default")) && len(o.GetManagedFields()) == 0
}
