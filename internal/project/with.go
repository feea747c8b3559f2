package project

import (
	"slices"

	"github.com/reconsim/reconsim/scenarios"
)

// takeFrom adds the samples of the file that --with names. If the operator has CRDs and the
// file only built-in objects, such as Secrets, they go with the samples that are found.
// Otherwise they are as if --samples had named them.
func (s *sampler) takeFrom(with string) error {
	if with == "" {
		return nil
	}
	objects, err := scenarios.IncludedSamples(with)
	isCustom := func(o scenarios.Object) bool { return !s.cluster.isBuiltIn(o.GroupVersionKind()) }
	replace := len(objects) > 0 && (len(s.own) == 0 || slices.ContainsFunc(objects, isCustom))
	s.named = s.named || replace
	for _, o := range objects {
		c := &sample{object: o.Unstructured, path: o.Pos.File}
		if s.all = append(s.all, c); !replace {
			s.provided = append(s.provided, c)
		}
	}
	return err
}

// addProvided comes before anything is made for the subjects, so that nothing is made in its place.
func (s *sampler) addProvided() {
	for _, c := range s.provided {
		s.add(&s.chosen.support, c)
	}
}
