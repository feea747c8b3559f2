// Package store keeps the resources of a fake API: their versions, for reads that lag,
// who owns whom, and which have changed.
package store

import (
	"slices"
	"time"
)

// Store is empty as it is. It is not safe for concurrent use.
type Store struct {
	byName map[string]*Resource
	// These are in order of creation. They keep deleted resources, which lagging reads still see.
	byKind  map[int][]*Resource
	byScope map[Scope][]*Resource
	changed []string
}

// Scope is one list: the resources of one kind, in one place.
type Scope struct {
	Kind  int
	Place string
}

// Resource is a name, and all that has been written under it. Methods that read accept nil.
type Resource struct {
	Name string
	Scope
	// Unlisted keeps it out of the inventory.
	Unlisted bool

	owners, dependents []*Resource
	versions           []version
}

// version is one write. A deletion has no body.
type version struct {
	at   time.Time
	body Document
}

// Get returns the resource of a name, even a deleted one, or nil.
func (s *Store) Get(name string) *Resource { return s.byName[name] }

// In returns a scope's resources, oldest first, with the deleted ones.
func (s *Store) In(scope Scope) []*Resource { return s.byScope[scope] }

// OfKind is In for all the scopes of a kind.
func (s *Store) OfKind(kind int) []*Resource { return s.byKind[kind] }

// Add returns the resource of a name, which exists from its next Write on, and goes with any
// of its owners. An owner may be nil.
func (s *Store) Add(name string, scope Scope, owners ...*Resource) *Resource {
	if s.byName == nil {
		s.byName, s.byKind, s.byScope = map[string]*Resource{}, map[int][]*Resource{}, map[Scope][]*Resource{}
	}
	r := s.byName[name]
	if r == nil || r.Scope != scope {
		r = &Resource{Name: name, Scope: scope}
		s.byName[name], s.byKind[scope.Kind], s.byScope[scope] = r, append(s.byKind[scope.Kind], r), append(s.byScope[scope], r)
	}
	r.owners = nil
	for _, owner := range owners {
		if owner != nil && owner != r {
			r.owners, owner.dependents = append(r.owners, owner), append(owner.dependents, r)
		}
	}
	return r
}

// Write stores a version, which reads see that much later than others. A nil body deletes.
// The body must not change afterwards.
func (s *Store) Write(r *Resource, body Document, later time.Duration) {
	r.versions = append(r.versions, version{at: time.Now().Add(later), body: body})
	s.changed = append(s.changed, r.Name)
}

// Current is nil for a resource that is deleted or never was.
func (r *Resource) Current() Document {
	if r == nil || len(r.versions) == 0 {
		return nil
	}
	return r.versions[len(r.versions)-1].body
}

// Visible is what a read sees.
func (r *Resource) Visible(lag time.Duration) Document {
	if r == nil {
		return nil
	}
	for _, v := range slices.Backward(r.versions) {
		if time.Since(v.at) >= lag {
			return v.body
		}
	}
	return nil
}

// Within reports whether a resource belongs to another, directly or not.
func (r *Resource) Within(other *Resource) bool {
	for seen, i := []*Resource{r}, 0; i < len(seen); i++ {
		for _, owner := range seen[i].owners {
			if owner == other {
				return true
			} else if !slices.Contains(seen, owner) {
				seen = append(seen, owner)
			}
		}
	}
	return false
}

// Delete deletes a resource and all that belongs to it. If one of those holds its owner back,
// it deletes nothing and returns that one and its owner.
func (s *Store) Delete(target *Resource, later time.Duration, holdsBack func(*Resource) bool) (kept, owner *Resource) {
	doomed, seen := []*Resource{target}, map[*Resource]bool{target: true}
	for i := 0; i < len(doomed); i++ {
		for _, child := range doomed[i].dependents {
			if seen[child] || child.Current() == nil || !slices.Contains(child.owners, doomed[i]) {
				continue
			}
			if holdsBack(child) {
				return child, doomed[i]
			}
			doomed, seen[child] = append(doomed, child), true
		}
	}
	for _, r := range doomed {
		s.Write(r, nil, later)
	}
	return nil, nil
}

// Inventory returns the sorted names of what exists, whether or not reads see it yet.
func (s *Store) Inventory() (names []string) {
	for name := range s.byName {
		if s.Content(name) != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Content returns the Document of a name in the inventory, or nil.
func (s *Store) Content(name string) any {
	if r := s.byName[name]; r.Current() != nil && !r.Unlisted {
		return r.Current()
	}
	return nil
}

// Changed returns the names that have been written since it was last called.
func (s *Store) Changed() (names []string) {
	names, s.changed = s.changed, nil
	return names
}
