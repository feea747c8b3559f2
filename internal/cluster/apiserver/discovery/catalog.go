// Package discovery knows which resources a server serves, and writes the
// discovery and OpenAPI documents that describe them.
package discovery

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/custom"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Catalog is the built-in resources and a set of CRDs. It is immutable, and
// servers that install the same CRDs in the same order share one, with its documents.
type Catalog struct {
	definitions map[string]Entry
	index       func() *index
	documents   sync.Map
}

// Entry is a served CRD. The zero Entry is none.
type Entry struct {
	*custom.Definition
	// Terminating takes the verbs that write out of discovery.
	Terminating bool
}

type index struct {
	types      []*resource.Type
	stored     []*resource.Type
	byResource map[schema.GroupVersionResource]*resource.Type
	byKind     map[schema.GroupVersionKind]*resource.Type
}

// Builtin is the catalog of a server that has no CRDs.
var Builtin = newCatalog(map[string]Entry{})

func newCatalog(definitions map[string]Entry) *Catalog {
	c := &Catalog{definitions: definitions}
	c.index = sync.OnceValue(c.buildIndex)
	return c
}

func (c *Catalog) buildIndex() *index {
	x := &index{
		types:      slices.Clone(builtin.Types),
		byResource: map[schema.GroupVersionResource]*resource.Type{},
		byKind:     map[schema.GroupVersionKind]*resource.Type{},
	}
	for _, t := range builtin.Types {
		if t.Storage == t && t.Allows("delete") {
			x.stored = append(x.stored, t)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.definitions)) {
		if d := c.definitions[name]; len(d.Served) > 0 {
			x.types, x.stored = append(x.types, d.Served...), append(x.stored, d.Preferred())
		}
	}
	// Backwards, so that a CRD cannot take the place of a built-in resource.
	for _, t := range slices.Backward(x.types) {
		x.byResource[t.GroupVersionResource], x.byKind[t.GVK()] = t, t
	}
	slices.SortFunc(x.stored, func(a, b *resource.Type) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return x
}

type step struct {
	from       *Catalog
	name       string
	definition Entry
}

var steps = memo.New[step, *Catalog](512)

// With returns the catalog in which the named CRD has this entry.
func (c *Catalog) With(name string, definition Entry) *Catalog {
	if c.definitions[name] == definition {
		return c
	}
	key := step{c, name, definition}
	next, ok := steps.Get(key)
	if !ok {
		definitions := maps.Clone(c.definitions)
		definitions[name] = definition
		if definition.Definition == nil {
			delete(definitions, name)
		}
		next = newCatalog(definitions)
		steps.Put(key, next)
	}
	return next
}

// Definition returns the served CRD of that name, or nil.
func (c *Catalog) Definition(name string) *custom.Definition { return c.definitions[name].Definition }

var terminatingVerbs = []string{"delete", "deletecollection", "get", "list", "watch"}

func (c *Catalog) verbs(t *resource.Type) []string {
	if t.Custom && c.definitions[t.Resource+"."+t.Group].Terminating {
		return terminatingVerbs
	}
	return t.Verbs
}

// Resource returns a served resource, or nil.
func (c *Catalog) Resource(gvr schema.GroupVersionResource) *resource.Type {
	return c.index().byResource[gvr]
}

// Kind returns the served resource of a kind, or nil.
func (c *Catalog) Kind(gvk schema.GroupVersionKind) *resource.Type { return c.index().byKind[gvk] }

// Stored returns one served version of each stored resource, sorted. It is read-only.
func (c *Catalog) Stored() []*resource.Type { return c.index().stored }

// IsBuiltin reports whether an API group is one of Kubernetes' own.
func IsBuiltin(group string) bool {
	return slices.ContainsFunc(builtin.Types, func(t *resource.Type) bool { return t.Group == group })
}
