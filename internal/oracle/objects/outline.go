package objects

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Marks returns 1 for an object that has a deletion mark, and otherwise 0.
func Marks(o *unstructured.Unstructured) int {
	if o == nil {
		return 0
	}
	if metadata, _ := o.Object["metadata"].(map[string]any); metadata["deletionTimestamp"] == nil {
		return 0
	}
	return 1
}

// StableName returns an object's name without the part that was generated.
func StableName(o *unstructured.Unstructured) string {
	return cmp.Or(o.GetGenerateName(), o.GetName())
}

// Outline hashes where an object stands in its life: its name, generation,
// finalizers and deletion mark, which fields of status are set, and what its
// conditions say. It leaves out whatever differs from seed to seed by chance. That
// of nil is 0.
func Outline(o *unstructured.Unstructured) uint64 {
	if o == nil {
		return 0
	}
	sum := Mix(Mix(Hash(o.GetKind()), Hash(StableName(o))), uint64(o.GetGeneration())<<1|uint64(Marks(o)))
	for _, finalizer := range o.GetFinalizers() {
		sum = Mix(sum, Hash(finalizer))
	}
	status, _ := o.Object["status"].(map[string]any)
	for field := range status {
		sum += Hash(field)
	}
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		var said uint64
		for _, field := range []string{"type", "status", "reason"} {
			text, _ := condition[field].(string)
			said = Mix(said, Hash(text))
		}
		sum += said
	}
	return Mix(sum, 0)
}
