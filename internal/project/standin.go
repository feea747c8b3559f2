package project

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// standIn is a CRD that accepts anything, for a kind of another project.
type standIn struct {
	kind          schema.GroupKind
	versions      []string
	plural, scope string
}

// AddStandIn installs a CRD that accepts anything, for another project's kind that the
// operator asks for. It reports false if the kind is there already, or cannot be a CRD's.
func (p *Project) AddStandIn(kind schema.GroupVersionKind) bool {
	for _, v := range p.versions() {
		if v.crds.of(kind.GroupKind()) != nil || v.cluster.isBuiltIn(kind) || v.cluster.isBuiltInGroup(kind.Group) {
			return false
		}
	}
	next := &standIn{kind: kind.GroupKind()}
	i := slices.IndexFunc(p.standIns, func(s *standIn) bool { return s.kind == next.kind })
	if i >= 0 {
		*next = *p.standIns[i]
	} else {
		next.plural, next.scope = p.now.namesOf(next.kind)
	}
	if slices.Contains(next.versions, kind.Version) {
		return false
	}
	next.versions = append(slices.Clone(next.versions), kind.Version)
	for _, v := range p.versions() {
		if _, err := v.cluster.store(next.object()); err != nil {
			return false
		}
	}
	if i >= 0 {
		p.standIns[i] = next
	} else {
		p.standIns = append(p.standIns, next)
	}
	return true
}

var (
	usuallyClusterWide = regexp.MustCompile(`^Cluster[A-Z]|Class\.|\.(config|user|security|console)\.openshift\.io$`)
	takesIES           = regexp.MustCompile(`[^aeiou]y$`)
	takesES            = regexp.MustCompile(`(s|x|ch|sh)$`)
)

// namesOf returns the plural and the scope of a kind: those of a CRD in the repository,
// or what the operator's roles and the kind's name suggest.
func (in *installation) namesOf(kind schema.GroupKind) (plural, scope string) {
	for _, f := range in.tree.files {
		if !f.kinds[kind.Kind] {
			continue
		}
		if crd := definitionsIn(f.of(crdKind)).of(kind); crd != nil && crd.Spec.Scope != "" {
			return crd.Spec.Names.Plural, string(crd.Spec.Scope)
		}
	}
	scope = "Namespaced"
	if usuallyClusterWide.MatchString(kind.String()) {
		scope = "Cluster"
	}
	singular := strings.ToLower(kind.Kind)
	plural = singular + "s"
	if takesIES.MatchString(singular) {
		plural = strings.TrimSuffix(singular, "y") + "ies"
	} else if takesES.MatchString(singular) {
		plural = singular + "es"
	}
	// A plural keeps all but the last two letters, as in shelves, indices and analyses.
	spelt := regexp.MustCompile("^" + regexp.QuoteMeta(singular[:max(len(singular)-2, 0)]) + "[a-z]{1,4}$")
	for _, o := range in.manifests.objects() {
		for _, rule := range mappings(o.Object["rules"]) {
			for _, resource := range texts(rule["resources"]) {
				if slices.Contains(texts(rule["apiGroups"]), kind.Group) && resource == plural {
					return plural, scope
				} else if slices.Contains(texts(rule["apiGroups"]), kind.Group) && spelt.MatchString(resource) {
					plural = resource
				}
			}
		}
	}
	return plural, scope
}

func (s *standIn) object() *object {
	var versions []any
	for i, name := range s.versions {
		v := parse(`{served: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`).Object
		v["name"], v["storage"] = name, i == 0
		versions = append(versions, v)
	}
	crd := newObject("apiextensions.k8s.io/v1", crdKind, "", s.plural+"."+s.kind.Group)
	if strings.HasSuffix(crd.GetName(), ".k8s.io") || strings.HasSuffix(crd.GetName(), ".kubernetes.io") {
		crd.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved, a stand-in"})
	}
	crd.Object["spec"] = map[string]any{
		"group": s.kind.Group, "scope": s.scope, "versions": versions, "names": map[string]any{"kind": s.kind.Kind, "plural": s.plural},
	}
	return crd
}
