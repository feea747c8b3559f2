package openapi

import (
	"maps"
	"net/http"
	"slices"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// spot is a path at a place, with the resource that it lies under, if any.
type spot struct {
	*place
	path   template
	parent *store.Resource
}

// view is how a call sees a resource: reads lag, and writes see the truth.
type view func(*store.Resource) store.Document

func (c *call) view() view {
	if c.Method != http.MethodGet {
		return (*store.Resource).Current
	}
	return func(r *store.Resource) store.Document {
		if r == nil {
			return nil
		}
		return r.Visible(c.model.Collections[r.Kind].ReadLag)
	}
}

// locate finds a path's parent. It reports false if that is missing.
func (b *Backend) locate(p *place, path template, see view) (spot, bool) {
	s := spot{place: p, path: path}
	if p.Parent == none {
		return s, true
	}
	above := b.model.Places[p.Parent]
	if outer, ok := b.locate(above, path[:len(above.Path)], see); ok {
		s.parent = b.find(outer, see)
	}
	return s, s.parent != nil
}

// scopeOf returns the list at a spot, or the one that the resource there is in. It is the same
// whichever path led to the parent.
func (b *Backend) scopeOf(s spot, kind int) store.Scope {
	rest, scope := s.path, store.Scope{Kind: kind}
	if s.Key != "" {
		rest = rest.dir()
	}
	if s.parent != nil {
		rest, scope.Place = rest[len(b.model.Places[s.Parent].Path):], s.parent.Name
	}
	scope.Place += rest.escaped()
	return scope
}

// members returns all that is or was reached from a spot.
func (b *Backend) members(s spot) (all []*store.Resource) {
	if len(s.In) == 1 && s.Own != none {
		return b.In(b.scopeOf(s, s.Own))
	}
	for _, kind := range s.In {
		for _, r := range b.OfKind(kind) {
			if b.reaches(s, r) {
				all = append(all, r)
			}
		}
	}
	return all
}

func (b *Backend) reaches(s spot, r *store.Resource) bool {
	if r.Kind == s.Own {
		return r.Scope == b.scopeOf(s, s.Own)
	}
	return slices.Contains(s.In, r.Kind) && (s.parent == nil || r.Within(s.parent))
}

// find returns the one resource at a spot, or nil.
func (b *Backend) find(s spot, see view) *store.Resource {
	is := func(r *store.Resource) bool {
		body := see(r)
		return body != nil && (s.Key == "" || textOf(body, s.Key) == s.path.last())
	}
	named := b.Get(s.path.escaped())
	if is(named) && b.reaches(s, named) {
		return named
	}
	members := b.members(s)
	if i := slices.IndexFunc(members, is); i >= 0 {
		return members[i]
	}
	if s.Key == "" && b.model.Collections[s.Own].Form == settings && named.Current() == nil {
		return b.presume(s, nil)
	}
	if named != nil {
		return nil // It has been deleted.
	}
	for _, h := range b.model.Holds {
		if h.Path.isItem() && b.model.Places[h.Place] == s.place && h.Path.matches(s.path) {
			return b.presume(s, h.Fields)
		}
	}
	if s.Key != "" {
		b.miss(s.path.escaped(), s.In)
	}
	return nil
}

// presume makes a resource that was there all along, so it is no news to the inventory.
func (b *Backend) presume(s spot, fields store.Document) *store.Resource {
	r := b.seed(s, fields)
	r.Unlisted = true
	return r
}

// hold makes a resource that exists from the start, and those that it lies under.
func (b *Backend) hold(index int, path template, fields store.Document) *store.Resource {
	p := b.model.Places[index]
	s, ok := b.locate(p, path[:len(p.Path)], (*store.Resource).Current)
	if !ok {
		s.parent = b.hold(p.Parent, path[:len(b.model.Places[p.Parent].Path)], nil)
	}
	if len(path) > len(p.Path) {
		fields = b.model.Collections[p.In[0]].keyed(fields, "", path.last())
	}
	return b.seed(s, fields)
}

func (b *Backend) seed(s spot, fields store.Document) *store.Resource {
	kind := s.In[0]
	c := b.model.Collections[kind]
	if s.Key != "" {
		fields = c.keyed(fields, s.Key, s.path.last())
	}
	// Reads see it at once.
	return b.add(s, kind, b.complete(s, c, fields), -c.ReadLag)
}

// missing notes what clients have asked for in vain.
type missing struct {
	asked map[string]*miss
	// added has the collections that a client has tried to add to.
	added map[int]bool
}

type miss struct {
	times int
	kinds []int
}

// insistent is how often a client asks for a thing that it cannot do without.
const insistent = 3

func (m *missing) miss(name string, kinds []int) {
	if m.asked == nil {
		m.asked = map[string]*miss{}
	}
	if m.asked[name] == nil {
		m.asked[name] = &miss{kinds: kinds}
	}
	m.asked[name].times++
}

func (m *missing) adding(kind int) {
	if m.added == nil {
		m.added = map[int]bool{}
	}
	m.added[kind] = true
}

// Wanted returns what a client has kept asking for in vain, of a kind that it never tried to make.
// It expects such a thing to be there already.
func (b *Backend) Wanted() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.asked)), func(name string) bool {
		return b.asked[name].times < insistent || slices.ContainsFunc(b.asked[name].kinds, func(kind int) bool { return b.added[kind] })
	})
}
