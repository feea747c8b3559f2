package project

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// dropForeignWebhooks leaves out the webhook configurations that another workload of the
// manifests answers. That one does not run, so they would refuse every sample.
func (in *installation) dropForeignWebhooks() {
	objects := in.manifests.objects()
	in.manifests = in.manifests.without(func(o *object) bool {
		other := ""
		for _, hook := range mappings(o.Object["webhooks"]) {
			behind := workloadsBehind(textAt(hook, "clientConfig", "service", "name"), objects)
			if len(behind) == 0 || slices.ContainsFunc(behind, func(w workload) bool { return w.object == in.operator.object }) {
				return false
			}
			other = label(behind[0].object)
		}
		if other != "" {
			in.notes.add("%s is not installed: %s answers it, and does not run.", label(o), other)
		}
		return other != ""
	})
}

// workloadsBehind returns those whose Pods a Service selects.
func workloadsBehind(service string, objects []*object) []workload {
	i := slices.IndexFunc(objects, func(o *object) bool { return o.GetKind() == "Service" && o.GetName() == service })
	if i < 0 {
		return nil
	}
	selector, _, _ := unstructured.NestedStringMap(objects[i].Object, "spec", "selector")
	return slices.DeleteFunc(workloadsIn(objects), func(w workload) bool {
		pod, _, _ := unstructured.NestedStringMap(w.Object, "spec", "template", "metadata", "labels")
		return !labels.SelectorFromSet(selector).Matches(labels.Set(pod))
	})
}
