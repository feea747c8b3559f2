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

	"github.com/reconsim/reconsim/fakeremote/internal/limit"
)

// Backend serves a declared API from memory. It starts no goroutine and reads the
// time from time.Now, so it follows a virtual clock.
type Backend struct {
	mu          sync.Mutex
	auth        *Auth
	window      *limit.Window
	collections []*collection
	lastID      int
}

// New returns an empty backend, or the error of Validate.
func New(api API) (*Backend, error) {
	if err := api.Validate(); err != nil {
		return nil, err
	}
	b := &Backend{auth: api.Auth}
	if api.RateLimit != nil {
		b.window = &limit.Window{Requests: api.RateLimit.Requests, Per: api.RateLimit.Per.Duration}
	}
	for _, c := range api.Collections {
		c.IDField, c.ListField = cmp.Or(c.IDField, "id"), cmp.Or(c.ListField, "items")
		b.collections = append(b.collections, &collection{Collection: c, segments: split(c.Path)})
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
	var paths []string
	for _, c := range b.collections {
		for _, r := range c.resources {
			if r.current() != nil {
				paths = append(paths, r.path())
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// reply is a status and a JSON body, which may be nil.
type reply struct {
	status int
	body   document
}

func failure(status int, format string, args ...any) reply {
	return reply{status, document{"error": fmt.Sprintf(format, args...)}}
}

// call is a request and the collection or resource that it names.
type call struct {
	*http.Request
	replyHeader http.Header
	collection  *collection
	parent      *resource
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
	if b.auth != nil {
		if got := r.Header.Get(b.auth.Header); got == "" || b.auth.Value != "" && got != b.auth.Value {
			return failure(http.StatusUnauthorized, "the header %s is missing or wrong", b.auth.Header)
		}
	}
	if b.window != nil && !b.window.Allow(header) {
		return failure(http.StatusTooManyRequests, "the rate limit is exceeded")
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
		return b.create(c, body)
	case c.id != "" && r.Method == http.MethodGet:
		return c.get()
	case c.id != "" && r.Method == http.MethodPut:
		return c.put(body)
	case c.id != "" && r.Method == http.MethodPatch:
		return c.patch(body)
	case c.id != "" && r.Method == http.MethodDelete:
		return b.delete(c)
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
			found := call{Request: r, replyHeader: header, collection: c, dir: join(segments[:length])}
			if length < len(segments) {
				found.id = segments[length]
			}
			if c.parent != nil {
				found.parent = c.findParent(segments)
			}
			return found
		}
	}
	return call{}
}
