package project

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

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
				switch isData := c.GetKind() == "Secret" || c.GetKind() == "ConfigMap"; {
				case c.GetName() == subject.GetName() && !isData && c.GetKind() != "Namespace":
					// The operator may want that name for a child.
				case c.GetKind() != "Namespace" && names[c.GetName()]:
					s.add(&s.chosen.support, c)
				case c.GetKind() == "Namespace" && (names[c.GetName()] || c.GetName() == subject.GetNamespace()) && !s.hasNamespace(c.GetName()):
					s.add(&s.chosen.support, c)
				}
			}
		}
	}
}

// addMarkedNamespace gives a subject's namespace the labels of the operator's API group
// that a Namespace has in the same file. Such labels usually opt a namespace in.
func (s *sampler) addMarkedNamespace(subject *sample) {
	i := slices.IndexFunc(s.tree.files, func(f *file) bool { return f.path == subject.path })
	if i < 0 || s.named || s.hasNamespace(subject.GetNamespace()) || subject.kind().Group == "" {
		return
	}
	for _, shown := range s.tree.files[i].of("Namespace") {
		marks := shown.GetLabels()
		maps.DeleteFunc(marks, func(key, _ string) bool { return !strings.Contains(key, subject.kind().Group) })
		if len(marks) > 0 {
			namespace := newNamespace(subject.GetNamespace())
			namespace.SetLabels(marks)
			s.add(&s.chosen.standing, &sample{object: namespace})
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

// addData makes the Secrets and ConfigMaps that the subjects name, but for the
// operator's own certificates.
func (s *sampler) addData(subjects []*sample) {
	for _, r := range slices.Concat(s.references("Secret", subjects), s.references("ConfigMap", subjects)) {
		// The repository may show such an object for another namespace.
		for _, shown := range s.chosen.support {
			if shown.path != "" && shown.GetKind() == r.kind && shown.GetName() == r.name && len(r.keys) == 0 {
				for _, data := range slices.Concat(mappings(shown.Object["data"]), mappings(shown.Object["stringData"])) {
					r.keys = slices.AppendSeq(r.keys, maps.Keys(data))
				}
			}
		}
		if s.operator == nil || !s.operator.mounts(r) {
			s.add(&s.chosen.support, &sample{object: r.object()})
		}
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
