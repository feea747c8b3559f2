package discovery

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// AggregatedType is the content type of discovery that has every resource in one document.
const AggregatedType = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

const gitVersion = "v1.34.3+reconsim"

// Document is a shared, read-only reply.
type Document struct {
	ContentType string
	Body        []byte
}

type documentKey struct {
	path       string
	aggregated bool
}

// Document returns what is served at a discovery or OpenAPI path, or nil.
func (c *Catalog) Document(path string, aggregated bool) (*Document, error) {
	path = strings.Trim(path, "/")
	key := documentKey{path, aggregated && (path == "api" || path == "apis")}
	if known, ok := c.documents.Load(key); ok {
		return known.(*Document), nil
	}
	document, err := c.render(key)
	if document != nil && err == nil {
		c.documents.Store(key, document)
	}
	return document, err
}

func (c *Catalog) render(key documentKey) (*Document, error) {
	parts := strings.Split(key.path, "/")
	switch {
	case key.aggregated:
		document, err := encode(c.aggregate(key.path == "api"))
		document.ContentType = AggregatedType
		return document, err
	case parts[0] == "openapi":
		return c.renderOpenAPI(key.path)
	case key.path == "version":
		return encode(version.Info{Major: "1", Minor: "34", GitVersion: gitVersion})
	case key.path == "api":
		return encode(metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}})
	case key.path == "apis":
		return encode(metav1.APIGroupList{TypeMeta: header("APIGroupList"), Groups: c.groups()[1:]})
	case key.path == "api/v1":
		return c.resourceList(schema.GroupVersion{Version: "v1"})
	case parts[0] == "apis" && len(parts) == 3 && parts[1] != "":
		return c.resourceList(schema.GroupVersion{Group: parts[1], Version: parts[2]})
	case parts[0] == "apis" && len(parts) == 2:
		for _, group := range c.groups() {
			if group.Name == parts[1] {
				group.TypeMeta = header("APIGroup")
				return encode(group)
			}
		}
	}
	return nil, nil
}

func encode[T any](value T) (*Document, error) {
	body, err := json.Marshal(value)
	return &Document{ContentType: runtime.ContentTypeJSON, Body: slices.Clip(body)}, err
}

func header(kind string) metav1.TypeMeta { return metav1.TypeMeta{Kind: kind, APIVersion: "v1"} }

// groups returns the core group, the other built-in ones, and those of CRDs by name.
func (c *Catalog) groups() (groups []metav1.APIGroup) {
	builtins := 0
	for _, t := range c.index().types {
		i := slices.IndexFunc(groups, func(g metav1.APIGroup) bool { return g.Name == t.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, metav1.APIGroup{Name: t.Group})
		}
		if !t.Custom {
			builtins = len(groups)
		}
		v := metav1.GroupVersionForDiscovery{GroupVersion: t.GroupVersion().String(), Version: t.Version}
		if !slices.Contains(groups[i].Versions, v) {
			groups[i].Versions = append(groups[i].Versions, v)
		}
	}
	slices.SortFunc(groups[builtins:], func(a, b metav1.APIGroup) int { return cmp.Compare(a.Name, b.Name) })
	for i := range groups {
		slices.SortFunc(groups[i].Versions, func(a, b metav1.GroupVersionForDiscovery) int {
			return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		groups[i].PreferredVersion = groups[i].Versions[0]
	}
	return groups
}

func (c *Catalog) typesIn(gv schema.GroupVersion) (types []*resource.Type) {
	for _, t := range c.index().types {
		if t.GroupVersion() == gv {
			types = append(types, t)
		}
	}
	return types
}

func (c *Catalog) resourceList(gv schema.GroupVersion) (*Document, error) {
	list := metav1.APIResourceList{TypeMeta: header("APIResourceList"), GroupVersion: gv.String()}
	for _, t := range c.typesIn(gv) {
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: t.Resource, SingularName: t.Singular, Namespaced: t.Namespaced, Kind: t.Kind,
			Verbs: c.verbs(t), ShortNames: t.ShortNames, Categories: t.Categories,
		})
		for _, sub := range t.Subresources {
			entry := metav1.APIResource{Name: t.Resource + "/" + sub.Name, Namespaced: t.Namespaced, Kind: cmp.Or(sub.Kind.Kind, t.Kind), Verbs: sub.Verbs}
			if sub.Kind.Group != "" {
				entry.Group, entry.Version = sub.Kind.Group, sub.Kind.Version
			}
			list.APIResources = append(list.APIResources, entry)
		}
	}
	if len(list.APIResources) == 0 {
		return nil, nil
	}
	return encode(list)
}

func (c *Catalog) aggregate(core bool) apidiscoveryv2.APIGroupDiscoveryList {
	list := apidiscoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{Kind: "APIGroupDiscoveryList", APIVersion: "apidiscovery.k8s.io/v2"}}
	for _, group := range c.groups() {
		if (group.Name == "") != core {
			continue
		}
		item := apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: group.Name}}
		for _, v := range group.Versions {
			entry := apidiscoveryv2.APIVersionDiscovery{Version: v.Version, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent}
			for _, t := range c.typesIn(schema.GroupVersion{Group: group.Name, Version: v.Version}) {
				entry.Resources = append(entry.Resources, c.describe(t))
			}
			item.Versions = append(item.Versions, entry)
		}
		list.Items = append(list.Items, item)
	}
	return list
}

func (c *Catalog) describe(t *resource.Type) apidiscoveryv2.APIResourceDiscovery {
	kind := metav1.GroupVersionKind{Kind: t.Kind}
	if t.Custom {
		kind = metav1.GroupVersionKind(t.GVK())
	}
	entry := apidiscoveryv2.APIResourceDiscovery{
		Resource: t.Resource, ResponseKind: &kind, Scope: apidiscoveryv2.ScopeCluster, SingularResource: t.Singular,
		Verbs: c.verbs(t), ShortNames: t.ShortNames, Categories: t.Categories,
	}
	if t.Namespaced {
		entry.Scope = apidiscoveryv2.ScopeNamespace
	}
	for _, sub := range t.Subresources {
		answers := cmp.Or(metav1.GroupVersionKind(sub.Kind), kind)
		entry.Subresources = append(entry.Subresources, apidiscoveryv2.APISubresourceDiscovery{
			Subresource: sub.Name, ResponseKind: &answers, Verbs: sub.Verbs,
		})
	}
	return entry
}
