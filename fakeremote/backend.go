package fakeremote

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/reconsim/reconsim/internal/remote/limit"
	"github.com/reconsim/reconsim/internal/remote/store"
)

// Backend serves a declared API from memory. It starts no goroutine and reads the
// time from time.Now, so it follows a virtual clock.
type Backend struct {
	mu          sync.Mutex
	guard       limit.Guard
	store       store.Store
	collections []*collection
	lastID      int
}

// New returns an empty backend, or the error of Validate.
func New(api API) (*Backend, error) {
	if err := api.Validate(); err != nil {
		return nil, err
	}
	b := &Backend{}
	if api.Auth != nil {
		b.guard.Header, b.guard.Value = api.Auth.Header, api.Auth.Value
	}
	if api.RateLimit != nil {
		b.guard.Window = limit.Window{Requests: api.RateLimit.Requests, Per: api.RateLimit.Per.Duration}
	}
	for i, c := range api.Collections {
		c.IDField, c.ListField = cmp.Or(c.IDField, "id"), cmp.Or(c.ListField, "items")
		b.collections = append(b.collections, &collection{Collection: c, kind: i, segments: split(c.Path)})
	}
	for _, c := range b.collections {
		if c.Parent != "" {
			c.parent = b.collections[api.index(c.Parent)]
		}
	}
	return b, nil
}

// Inventory returns the sorted paths of the resources that exist, whether or not
// reads see them yet.
func (b *Backend) Inventory() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.store.Inventory()
}

// Content returns the fields of a resource in the inventory, or nil. They must not be modified.
func (b *Backend) Content(name string) any {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.store.Content(name)
}

// Changed returns the names of the resources that have been made, written or deleted since
// its last call. A run calls it for the backends that it uses.
func (b *Backend) Changed() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.store.Changed()
}

// reply is a status and a JSON body, which may be nil.
type reply struct {
	status int
	body   store.Document
}

func failure(status int, format string, args ...any) reply {
	return reply{status, store.Document{"error": fmt.Sprintf(format, args...)}}
}

// call is a request and the collection or resource that it names.
type call struct {
	*Backend
	*http.Request
	replyHeader http.Header
	collection  *collection
	parent      *store.Resource
	dir         string
	// id is empty for a request to the collection.
	id string
}

// ServeHTTP implements http.Handler.
func (b *Backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := b.answer(r, w.Header())
	if answer.body == nil {
		w.WriteHeader(answer.status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer.body) // fails only if the client has gone
}

func (b *Backend) answer(r *http.Request, header http.Header) reply {
	// Read before locking: a slow client must not hold up the others.
	body, bodyErr := readBody(r)
	b.mu.Lock()
	defer b.mu.Unlock()
	if status, message := b.guard.Refuse(r, header); status != 0 {
		return failure(status, "%s", message)
	}
	c := b.route(r, header)
	switch {
	case c.collection == nil:
		return failure(http.StatusNotFound, "no collection is declared at %s", r.URL.Path)
	case bodyErr != nil:
		return failure(http.StatusBadRequest, "the body must be a JSON object: %v", bodyErr)
	case c.id == "" && r.Method == http.MethodGet:
		return c.list()
	case c.id == "" && r.Method == http.MethodPost:
		return c.create(body)
	case c.id != "" && r.Method == http.MethodGet:
		return c.get()
	case c.id != "" && r.Method == http.MethodPut:
		return c.put(body)
	case c.id != "" && r.Method == http.MethodPatch:
		return c.patch(body)
	case c.id != "" && r.Method == http.MethodDelete:
		return c.delete()
	default:
		return failure(http.StatusMethodNotAllowed, "%s is not allowed on %s", r.Method, r.URL.Path)
	}
}

// route prefers a collection's own path to a resource of another collection.
func (b *Backend) route(r *http.Request, header http.Header) call {
	segments := split(strings.TrimSuffix(r.URL.EscapedPath(), "/"))
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // EscapedPath is always well formed
	}
	for _, length := range []int{len(segments), len(segments) - 1} {
		for _, c := range b.collections {
			if !slices.EqualFunc(c.segments, segments[:length], func(want, got string) bool { return want == got || isWildcard(want) }) {
				continue
			}
			found := call{Backend: b, Request: r, replyHeader: header, collection: c, dir: join(segments[:length])}
			if length < len(segments) {
				found.id = segments[length]
			}
			if c.parent != nil {
				found.parent = b.findParent(c, segments)
			}
			return found
		}
	}
	return call{}
}
