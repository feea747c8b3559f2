package fakeremote

import (
	"net/url"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// collection is a Collection with its defaults filled in.
type collection struct {
	Collection
	// kind is its place among the backend's collections.
	kind     int
	segments []string
	parent   *collection
}

// find returns the resource of a collection that is or was at a path, or nil.
func (b *Backend) find(c *collection, path string) *store.Resource {
	if r := b.store.Get(path); r != nil && r.Kind == c.kind {
		return r
	}
	return nil
}

// findParent returns the parent that a request's path names, or nil. Where the
// path extends the parent's own, all of that prefix counts; elsewhere the ID does.
func (b *Backend) findParent(c *collection, segments []string) *store.Resource {
	at := slices.Index(c.segments, parentSegment)
	if sameShape(c.segments[:at], c.parent.segments) {
		return b.find(c.parent, join(segments[:at+1]))
	}
	ending := join(segments[at : at+1])
	for _, r := range b.store.OfKind(c.parent.kind) {
		if strings.HasSuffix(r.Name, ending) && r.Current() != nil {
			return r
		}
	}
	return nil
}

func join(segments []string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}
