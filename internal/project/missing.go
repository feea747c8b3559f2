package project

import (
	"cmp"
	"slices"
)

// missingDefinitions finds the operator's CRDs that a set lacks: those whose kind its
// code declares. If that leaves it with none, it is those that the repository ships, and
// last of all those among its examples and tests.
func (t *tree) missingDefinitions(set sources, main mainPackage) sources {
	files := slices.DeleteFunc(slices.Clone(t.files), func(f *file) bool { return !f.kinds[crdKind] || f.isProse() || isPatch(f.path) })
	rank := func(f *file) int {
		return 2*t.remoteness(f.path, main) + points(1, !t.under(f.path, []string{"crd", "crds"}) || t.inChart(f.path))
	}
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Or(rank(a)-rank(b), depth(a.path)-depth(b.path)) })
	have := map[string]bool{}
	for _, o := range set.objects() {
		if o.GetKind() == crdKind {
			have[definedKind(o)] = true
		}
	}
	var found sources
	collect := func(wanted func(f *file, kind string) bool) {
		for _, f := range files {
			lacking := func(o *object) bool {
				return o.GetKind() == crdKind && definedKind(o) != "" && !have[definedKind(o)] && wanted(f, definedKind(o))
			}
			mayHold := false
			for kind := range f.kinds {
				mayHold = mayHold || kind != crdKind && !have[kind] && wanted(f, kind)
			}
			if !mayHold || !slices.ContainsFunc(f.all(), lacking) {
				continue
			}
			if s, err := (source{Path: f.path}).installed(); err == nil {
				kept := sources{s}.without(func(o *object) bool { return !lacking(o) })
				for _, o := range kept.objects() {
					have[definedKind(o)] = true
				}
				found = append(found, kept...)
			}
		}
	}
	collect(func(f *file, kind string) bool { return main.declares(kind) && !t.isAside(f.path) })
	if slices.ContainsFunc(set.objects(), func(o *object) bool { return o.GetKind() == crdKind }) {
		// A set that has some CRDs may lack the others on purpose.
		return found.without(func(crd *object) bool { return !hasRuleFor(crd, set.objects()) })
	}
	if len(have) == 0 {
		collect(func(f *file, _ string) bool { return !t.isAside(f.path) })
	}
	if len(have) == 0 {
		found = t.chartDefinitions(main)
	}
	if len(found) == 0 {
		collect(func(_ *file, kind string) bool { return main.declares(kind) })
	}
	return found
}

// chartDefinitions returns the CRDs of a chart that has nothing else to do.
func (t *tree) chartDefinitions(main mainPackage) sources {
	for _, chart := range t.charts {
		if t.isAside(chart) || !slices.ContainsFunc(t.files, func(f *file) bool { return f.kinds[crdKind] && within(chart, f.path) }) {
			continue
		}
		s := sourceAt(chart, main)
		s.Only = []string{crdKind}
		if s, err := s.installed(); err == nil {
			return sources{s}
		}
	}
	return nil
}

// hasRuleFor reports whether some role names a CRD's resource.
func hasRuleFor(crd *object, objects []*object) bool {
	names := func(value any, name string) bool {
		return slices.Contains(texts(value), name) || slices.Contains(texts(value), "*")
	}
	return slices.ContainsFunc(objects, func(o *object) bool {
		return slices.ContainsFunc(mappings(o.Object["rules"]), func(rule map[string]any) bool {
			return names(rule["apiGroups"], textAt(crd.Object, "spec", "group")) && names(rule["resources"], textAt(crd.Object, "spec", "names", "plural"))
		})
	})
}

func definedKind(crd *object) string { return textAt(crd.Object, "spec", "names", "kind") }
