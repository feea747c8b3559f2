package fakeremote

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// document is a JSON object of any shape. Numbers are json.Number.
type document map[string]any

// text returns a field as a query parameter would give it.
func (d document) text(field string) (string, bool) {
	value, ok := d[field]
	return fmt.Sprint(value), ok && value != nil
}

// collection is a Collection, with its defaults filled in, and what it holds.
type collection struct {
	Collection
	segments []string
	parent   *collection
	// resources is in order of creation. It keeps deleted ones, which lagging reads
	// still see.
	resources []*resource
}

type resource struct {
	// dir is the collection's path with its wildcards filled in.
	dir, id  string
	parent   *resource
	versions []version
}

// version is one write. A deletion has no body.
type version struct {
	at   time.Time
	body document
}

func (r *resource) path() string { return r.dir + "/" + url.PathEscape(r.id) }

// current is nil for a resource that is deleted or never was.
func (r *resource) current() document {
	if r == nil {
		return nil
	}
	return r.versions[len(r.versions)-1].body
}

// visible is what a read sees.
func (r *resource) visible(lag time.Duration) document {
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

// write stores a version, which reads see that much later than others.
func (r *resource) write(body document, later time.Duration) {
	r.versions = append(r.versions, version{at: time.Now().Add(later), body: body})
}

func (c *collection) find(dir, id string) *resource {
	for _, r := range c.resources {
		if r.dir == dir && r.id == id {
			return r
		}
	}
	return nil
}

// findParent returns the parent that a request's path names, or nil. Where the
// path extends the parent's own, all of that prefix counts; elsewhere the ID does.
func (c *collection) findParent(segments []string) *resource {
	at := slices.Index(c.segments, parentSegment)
	if sameShape(c.segments[:at], c.parent.segments) {
		return c.parent.find(join(segments[:at]), segments[at])
	}
	for _, r := range c.parent.resources {
		if r.id == segments[at] && r.current() != nil {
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
