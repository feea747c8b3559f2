package objects

import (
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
