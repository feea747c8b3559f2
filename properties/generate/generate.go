// Package generate draws lifecycles for a scenario's sample objects: what a user
// might create, edit, delete and create again, while operators restart and
// upgrade.
//
// A lifecycle is one that a correct operator survives. It never leaves a live
// object pointing at nothing, and its edits keep to the CRD's schema and away
// from fields that name other things or switch clean-up off.
package generate

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/scenarios"
)

// Steps generates the steps that follow s.Steps: the creation of s.Explore's
// samples, then at most MaxSteps others, not counting settles. Without Explore,
// it generates no steps.
func Steps(s *scenarios.Scenario) *rapid.Generator[[]scenarios.Step] {
	if s.Explore == nil || len(s.Explore.Samples) == 0 {
		return rapid.Just[[]scenarios.Step](nil)
	}
	return rapid.Custom(newWorld(s).lifecycle)
}

// ForSeed returns the lifecycle that a seed stands for.
func ForSeed(s *scenarios.Scenario, seed int64) []scenarios.Step {
	return Steps(s).Example(int(seed))
}

// Edit generates patch steps that change one field of sample, within the schema
// of its CRD among s.Install, or change it back. An object with no such field
// gets an annotation. The steps are optional, since a CEL rule or a webhook may
// refuse what the schema allows.
func Edit(s *scenarios.Scenario, sample scenarios.Object) *rapid.Generator[scenarios.Step] {
	return edit(sample, definitionsOf(s).find(sample))
}

func edit(sample scenarios.Object, crd *definition) *rapid.Generator[scenarios.Step] {
	var fields [][]map[string]any
	if crd != nil {
		fields = editsOf(sample.Object, crd.schema)
	}
	fields = append(fields, annotationEdits())
	return rapid.Custom(func(t *rapid.T) scenarios.Step {
		patch, err := json.Marshal(pick(t, "value", pick(t, "field", fields)))
		if err != nil {
			t.Fatalf("%s has no JSON form: %v", sample.Target(), err)
		}
		return scenarios.Step{
			Verb: scenarios.Patch, Pos: sample.Pos, Optional: true,
			Target: sample.Target(), PatchType: types.MergePatchType, Patch: patch,
		}
	})
}

// Delete generates steps that delete sample, with any propagation policy.
func Delete(sample scenarios.Object) *rapid.Generator[scenarios.Step] {
	return rapid.Map(Propagation(), func(policy metav1.DeletionPropagation) scenarios.Step {
		return deletion(sample, policy)
	})
}

// Propagation generates each propagation policy, and shrinks to Background.
func Propagation() *rapid.Generator[metav1.DeletionPropagation] {
	return rapid.SampledFrom([]metav1.DeletionPropagation{
		metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan,
	})
}

func deletion(sample scenarios.Object, policy metav1.DeletionPropagation) scenarios.Step {
	return scenarios.Step{Verb: scenarios.Delete, Pos: sample.Pos, Target: sample.Target(), Propagation: policy}
}

// pick draws one of options with about equal odds. rapid's own numbers favour
// small values, which would starve the options at the end; its bits do not.
func pick[T any](t *rapid.T, label string, options []T) T {
	index := 0
	for span := 1; span < 8*len(options); span *= 2 {
		index *= 2
		if rapid.Bool().Draw(t, label) {
			index++
		}
	}
	return options[index%len(options)]
}
