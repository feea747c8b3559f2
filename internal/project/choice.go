package project

import (
	"cmp"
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
	subjects := slices.Clone(s.chosen.subjects)
	for _, subject := range subjects {
		s.addCompanions(subject)
	}
	s.addData(subjects)
	for _, kind := range s.watched {
		s.addWatched(kind, subjects)
	}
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

// pickSubjects takes the best sample of each kind, with those that it names, and then
// some more that are as good.
func (s *sampler) pickSubjects() {
	first, count := map[schema.GroupKind]*sample{}, map[schema.GroupKind]int{}
	var take func(c *sample)
	take = func(c *sample) {
		skips := 0
		for _, k := range s.skipped {
			skips += points(1, k.kind() == c.kind())
		}
		if len(s.chosen.subjects) >= maxSubjects || skips >= maxSkips || !s.add(&s.chosen.subjects, c) {
			return
		}
		first[c.kind()] = cmp.Or(first[c.kind()], c)
		count[c.kind()]++
		names := s.mentions(c)
		for _, sameFile := range []bool{true, false} {
			for _, other := range s.all {
				isNear := other.path == c.path || !sameFile && filepath.Dir(other.path) == filepath.Dir(c.path)
				if c.path != "" && isNear && names[other.GetName()] && other.kind() != c.kind() && count[other.kind()] < maxPerKind {
					take(other)
				}
			}
		}
	}
	for _, c := range s.all {
		if first[c.kind()] == nil {
			take(c)
		}
	}
	for _, c := range s.all {
		if f := first[c.kind()]; f != nil && c.rank == f.rank && c.rank < inDocuments && count[c.kind()] < maxPerKind && len(s.chosen.subjects) < fewSubjects {
			take(c)
		}
	}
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

// companionKinds are taken from beside a sample that names them.
var companionKinds = []string{"Secret", "ConfigMap", "Service", "ServiceAccount", "PersistentVolumeClaim", "Deployment", "StatefulSet", "Namespace"}

// addCompanions adds the built-in objects that a sample names, from its file or its folder.
func (s *sampler) addCompanions(subject *sample) {
	if s.named || subject.path == "" {
		return
	}
	names := s.mentions(subject)
	for _, sameFile := range []bool{true, false} {
		for _, f := range s.tree.files {
			if (f.path == subject.path) != sameFile || filepath.Dir(f.path) != filepath.Dir(subject.path) {
				continue
			}
			for _, o := range f.of(companionKinds...) {
				c := s.newSample(o, f.path)
				switch {
				case c.GetKind() != "Namespace" && names[c.GetName()]:
					s.add(&s.chosen.support, c)
				case c.GetKind() == "Namespace" && (names[c.GetName()] || c.GetName() == subject.GetNamespace()) && !s.hasNamespace(c.GetName()):
					s.add(&s.chosen.support, c)
				}
			}
		}
	}
}

// home returns the namespace in which a subject looks for what it names without one.
func (s *sampler) home(subject *sample) string {
	if !s.cluster.isNamespaced(subject.object) && s.operator != nil {
		return s.operator.namespace()
	}
	return subject.GetNamespace()
}

func (s *sampler) references(kind string, subjects []*sample) []reference {
	var all []reference
	for _, subject := range subjects {
		for _, r := range referencesTo(kind, s.fields(subject)) {
			r.namespace = cmp.Or(r.namespace, s.home(subject))
			all = append(all, r)
		}
	}
	return merged(all)
}

// addData makes the Secrets and ConfigMaps that the subjects name.
func (s *sampler) addData(subjects []*sample) {
	for _, r := range slices.Concat(s.references("Secret", subjects), s.references("ConfigMap", subjects)) {
		s.add(&s.chosen.support, &sample{object: r.object()})
	}
}

// addNamespaces makes those that samples name or live in, and picks one for the rest.
func (s *sampler) addNamespaces() {
	c := s.chosen
	tied := false
	for _, used := range slices.Concat(c.subjects, c.support) {
		var names []string
		if s.cluster.isNamespaced(used.object) && used.GetNamespace() != "" {
			names = append(names, used.GetNamespace())
		}
		for _, r := range referencesTo("Namespace", s.fields(used)) {
			names = append(names, r.name)
		}
		for _, name := range names {
			if tied = true; !s.hasNamespace(name) {
				s.add(&c.standing, &sample{object: newNamespace(name)})
			}
		}
	}
	if c.namespace = s.watchedNamespace(); c.namespace == "" && !tied {
		c.namespace = ownNamespace
	}
}
