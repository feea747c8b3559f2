package project

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Every sample makes each run longer, so there are few.
const (
	maxPerKind = 2
	// fewSubjects is the number up to which a kind gets more than one sample.
	fewSubjects = 4
	maxSubjects = 20
	// maxSkips is how many of a kind trial runs may refuse before no other is offered.
	maxSkips = 3
	// ownNamespace holds the samples where nothing ties them to another. Unlike
	// "default", it can be deleted.
	ownNamespace = "samples"
)

// choice is what the scenarios apply.
type choice struct {
	// subjects are what the operator reconciles, and support what they name or select.
	subjects, support []*sample
	// standing objects are in place from the start, and stay.
	standing []*sample
	// namespace is for those that name none. It is empty for "default".
	namespace string
}

func (c *choice) size() int { return len(c.subjects) + len(c.support) + len(c.standing) }

func (c *choice) has(o *object) bool {
	return slices.ContainsFunc(slices.Concat(c.subjects, c.support, c.standing), func(s *sample) bool { return s.is(o) })
}

func (s *sampler) choose() {
	s.chosen = &choice{}
	if s.named {
		s.takeNamed()
	} else {
		s.pickSubjects()
	}
	s.addProvided()
	subjects := slices.Clone(s.chosen.subjects)
	for _, subject := range subjects {
		s.addCompanions(subject)
		s.addMarkedNamespace(subject)
	}
	s.addData(subjects)
	for _, kind := range s.watched {
		s.addWatched(kind, subjects)
	}
	for _, kind := range s.listed {
		s.addListed(kind, subjects)
	}
	s.addOptedIn(subjects)
	s.addNamespaces()
}

// add puts a sample on one of the choice's lists, if it is new and can be used.
func (s *sampler) add(to *[]*sample, c *sample) bool {
	if s.chosen.has(c.object) || s.has(reference{kind: c.GetKind(), namespace: c.GetNamespace(), name: c.GetName()}) || !s.accepts(c) {
		return false
	}
	*to = append(*to, c)
	return true
}

func (s *sampler) takeNamed() {
	isCustom := func(c *sample) bool { return s.crds.of(c.kind()) != nil }
	anyCustom := slices.ContainsFunc(s.all, func(c *sample) bool { return !s.cluster.isBuiltIn(c.GroupVersionKind()) })
	for _, c := range s.all {
		if isCustom(c) || !anyCustom {
			s.add(&s.chosen.subjects, c)
		} else {
			s.add(&s.chosen.support, c)
		}
	}
}

// pickSubjects takes the best sample of each kind, and then some more that are as good.
// A kind gets one from its schema if it has none.
func (s *sampler) pickSubjects() {
	found := slices.DeleteFunc(slices.Clone(s.all), func(c *sample) bool { return c.path == "" || slices.Contains(s.provided, c) })
	for _, c := range found {
		if len(s.subjectsOf(c.kind())) == 0 {
			s.take(c)
		}
	}
	for _, crd := range s.own {
		if len(s.subjectsOf(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind})) == 0 {
			s.take(s.example(crd))
		}
	}
	for _, c := range found {
		have := s.subjectsOf(c.kind())
		if len(have) > 0 && len(have) < maxPerKind && c.rank == have[0].rank && c.rank < inDocuments && len(s.chosen.subjects) < fewSubjects {
			s.take(c)
		}
	}
}

func (s *sampler) subjectsOf(kind schema.GroupKind) []*sample {
	return slices.DeleteFunc(slices.Clone(s.chosen.subjects), func(c *sample) bool { return c.kind() != kind })
}

// take adds a subject, after those that it names from its file or its folder.
func (s *sampler) take(c *sample) {
	skips := 0
	for _, k := range s.skipped {
		skips += points(1, k.kind() == c.kind())
	}
	if len(s.chosen.subjects) >= maxSubjects || skips >= maxSkips || !s.add(&s.chosen.subjects, c) {
		return
	}
	names := s.mentions(c)
	for _, sameFile := range []bool{true, false} {
		for _, other := range s.all {
			isNear := other.path == c.path || !sameFile && filepath.Dir(other.path) == filepath.Dir(c.path)
			if c.path != "" && other.path != "" && isNear && names[other.GetName()] && other.kind() != c.kind() && len(s.subjectsOf(other.kind())) < maxPerKind {
				s.take(other)
			}
		}
	}
	s.chosen.subjects = append(slices.DeleteFunc(s.chosen.subjects, func(other *sample) bool { return other == c }), c)
}

func (s *sampler) fields(c *sample) []field { return fieldsOf(c.stored, s.crds.shapeOf(c.object)) }

// mentions returns every text in a sample that could name another object.
func (s *sampler) mentions(c *sample) map[string]bool {
	names := map[string]bool{}
	for _, f := range s.fields(c) {
		for _, text := range texts(f.value) {
			names[text[strings.LastIndex(text, "/")+1:]] = !f.isOutput()
		}
	}
	return names
}
