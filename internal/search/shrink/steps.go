package shrink

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/scenarios"
)

func dropSteps(size int) pass {
	return func(c Case) (cases []Case) {
		for _, fewer := range without(c.Steps, size) {
			cases = append(cases, Case{fewer, c.Departures})
		}
		return cases
	}
}

// dropStepAndRecount is for a step whose calls a departure has counted, as in "the 8th patch".
func dropStepAndRecount(c Case) (cases []Case) {
	earlier := recounted(c.Departures)
	for _, fewer := range without(c.Steps, 1) {
		for _, departures := range earlier {
			cases = append(cases, Case{fewer, departures})
		}
	}
	return cases
}

// withObjects returns a case in which one step has other objects.
func withObjects(c Case, step int, objects []scenarios.Object) Case {
	c.Steps = slices.Clone(c.Steps)
	c.Steps[step].Objects = objects
	return c
}

func applies(step scenarios.Step) bool { return step.Verb == scenarios.Apply && step.Refused == "" }

func dropObjects(c Case) (cases []Case) {
	for i, step := range slices.Backward(c.Steps) {
		for size := len(step.Objects) / 2; size > 0 && applies(step); size /= 2 {
			for _, fewer := range without(step.Objects, size) {
				cases = append(cases, withObjects(c, i, fewer))
			}
		}
	}
	return cases
}

// dropFields takes away a field of an object's spec, or its labels or annotations. The fields
// within one come after it, and are not tried if it goes.
func dropFields(c Case) (cases []Case) {
	for i, step := range c.Steps {
		for j, o := range step.Objects {
			if !applies(step) || o.GetKind() == "CustomResourceDefinition" {
				continue
			}
			for _, path := range slices.Concat(pathsIn(o.Object, "spec"), [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}) {
				if _, has, _ := unstructured.NestedFieldNoCopy(o.Object, path...); has {
					objects := slices.Clone(step.Objects)
					objects[j].Unstructured = o.DeepCopy()
					unstructured.RemoveNestedField(objects[j].Object, path...)
					cases = append(cases, withObjects(c, i, objects))
				}
			}
		}
	}
	return cases
}

// deepestField bounds the paths that are tried.
const deepestField = 3

func pathsIn(object map[string]any, path ...string) (paths [][]string) {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	fields, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		inner := append(slices.Clip(path), name)
		if paths = append(paths, inner); len(inner) < deepestField {
			paths = append(paths, pathsIn(object, inner...)...)
		}
	}
	return paths
}
