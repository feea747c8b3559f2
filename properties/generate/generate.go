// Package generate draws lifecycles for a scenario's sample objects: what users
// might create, copy, edit, delete and create again, and what others do behind
// their backs, while operators restart and upgrade.
//
// A lifecycle is one that a correct operator survives. It never ends with a live
// object pointing at nothing, and its edits keep to the CRD's schema and away
// from fields that name other things or switch clean-up off. A step that an
// operator may choose not to cope with is marked Unusual.
package generate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/scenarios"
)

// Steps generates the steps that follow s.Steps: the creation of s.Explore's
// samples, perhaps with a copy of one, then at most MaxSteps others, not counting
// settles. Without Explore, it generates no steps.
func Steps(s *scenarios.Scenario) *rapid.Generator[[]scenarios.Step] {
	if s.Explore == nil || len(s.Explore.Samples) == 0 {
		return rapid.Just[[]scenarios.Step](nil)
	}
	return rapid.Custom(newWorld(s).lifecycle)
}

// ForSeed returns the lifecycle that a seed stands for. That of seed 0, which other runs
// are compared with, has no unusual step.
func ForSeed(s *scenarios.Scenario, seed int64) []scenarios.Step {
	if seed == 0 && s.Explore != nil && len(s.Explore.Samples) > 0 {
		return rapid.Custom(func(t *rapid.T) []scenarios.Step { return newWorld(s).tell(t, comingAndGoing) }).Example(0)
	}
	return Steps(s).Example(int(seed))
}

// Edit generates patch steps that change one field of sample, within the schema
// of its CRD among s.Install, or one label or annotation, or change it back. The
// steps are optional, since a CEL rule or a webhook may refuse what the schema allows.
func Edit(s *scenarios.Scenario, sample scenarios.Object) *rapid.Generator[scenarios.Step] {
	edited := newSample(sample, subject, definitionsOf(s).find(sample), interest{})
	fields := slices.Concat(edited.fields(), edited.marks())
	return rapid.Custom(func(t *rapid.T) scenarios.Step {
		e := pick(t, "field", fields).draw(t, sample)
		return pick(t, "direction", []scenarios.Step{e.do, e.do, e.undo})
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
