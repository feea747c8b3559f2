package openapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/reconsim/reconsim/internal/remote/store"
	"github.com/reconsim/reconsim/internal/remote/unmodelled"
)

// Backend serves a Model from memory. It is not safe for concurrent use.
type Backend struct {
	store.Store
	model  *Model
	lastID int
	// byID has each resource under the ID that the server gave it.
	byID map[string]*store.Resource
	missing
}

// firstID is large, so that no number in a request is an ID by chance.
const firstID = 700001

// New returns a backend with what the model holds from the start.
func New(model *Model) *Backend {
	b := &Backend{model: model, lastID: firstID - 1, byID: map[string]*store.Resource{}}
	for _, h := range model.Holds {
		if !h.Path.isItem() {
			b.hold(h.Place, h.Path, h.Fields)
		}
	}
	return b
}

// route returns the place that fits a path best, of those that a test accepts.
func (m *Model) route(path template, accepts func(*place) bool) int {
	best := none
	for i, p := range m.Places {
		if p.Path.matches(path) && accepts(p) && (best == none || p.Path.beats(m.Places[best].Path)) {
			best = i
		}
	}
	return best
}

// isOne reports whether a place is that of one resource.
func (m *Model) isOne(p *place) bool {
	return p.Key != "" || p.Own != none && (m.Collections[p.Own].Form == single || m.Collections[p.Own].Form == settings)
}

// Reply writes the fixed reply to a request, and reports whether there is one.
func (m *Model) Reply(w http.ResponseWriter, r *http.Request) bool {
	path := segmentsOf(r.URL)
	i := slices.IndexFunc(m.Replies, func(fixed reply) bool { return fixed.Method == r.Method && fixed.Path.matches(path) })
	if i >= 0 {
		for name, value := range m.Replies[i].Headers {
			w.Header().Set(name, value)
		}
		write(w, result{status: m.Replies[i].Status, body: m.Replies[i].Body}, "")
	}
	return i >= 0
}

// Pages reports whether a request is for a list whose replies say if more follows.
func (m *Model) Pages(r *http.Request) bool {
	i := m.route(segmentsOf(r.URL), func(p *place) bool { return p.Operations[r.Method] != nil })
	if i == none {
		return false
	}
	paging := m.Places[i].Operations[r.Method].Paging
	return paging != nil && paging.Announced
}

type outsiderKey struct{}

// AsOutsider marks the request of someone who may have ways that the document lacks: to
// patch or delete any resource by its name in the inventory.
func AsOutsider(ctx context.Context) context.Context {
	return context.WithValue(ctx, outsiderKey{}, true)
}

// call is a request, and what the model says of it.
type call struct {
	*Backend
	*http.Request
	replyHeader http.Header
	path        template
	// body is decoded, or nil.
	body  any
	place *place
	op    *operation
}

// result is a reply, or else says why the call is not modelled.
type result struct {
	status     int
	body       any
	unmodelled string
}

// ServeHTTP implements http.Handler.
func (b *Backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Backend: b, Request: r, replyHeader: w.Header(), path: segmentsOf(r.URL), op: &operation{}}
	switch answer := c.answer(); {
	case answer.unmodelled == "":
		write(w, answer, c.op.MediaType)
	case c.place != nil:
		unmodelled.Refuse(w, c.place.Path.starred(), answer.unmodelled)
	default:
		unmodelled.Refuse(w, unmodelled.Generalize(r.URL), answer.unmodelled)
	}
}

func write(w http.ResponseWriter, answer result, mediaType string) {
	text, isText := answer.body.(string)
	if answer.body != nil && w.Header().Get("Content-Type") == "" {
		if isText {
			mediaType = "text/plain; charset=utf-8"
		}
		w.Header().Set("Content-Type", cmp.Or(mediaType, "application/json"))
	}
	// A write fails only if the client has gone.
	if w.WriteHeader(answer.status); isText {
		_, _ = io.WriteString(w, text)
	} else if answer.body != nil {
		_ = json.NewEncoder(w).Encode(answer.body)
	}
}

func (c *call) answer() result {
	bodyErr := c.readBody()
	if i := c.model.route(c.path, func(p *place) bool { return p.Operations[c.Method] != nil }); i != none {
		c.place, c.op = c.model.Places[i], c.model.Places[i].Operations[c.Method]
	}
	named := c.Get(c.path.escaped())
	switch isOutsider := c.Context().Value(outsiderKey{}) != nil && c.op.Does == "" && named.Current() != nil; {
	case c.op.Does != issueToken && c.asksForToken():
		c.op = oauth
	case isOutsider && c.Method == http.MethodDelete:
		c.op = &operation{Status: http.StatusNoContent}
		return c.remove(named)
	case isOutsider && c.Method == http.MethodPatch:
		c.op = &operation{Status: http.StatusOK, Reply: &envelope{}}
		return c.patch(named, c.body)
	case c.place == nil:
		return result{unmodelled: c.unknown()}
	case c.op.Does == "":
		return result{unmodelled: "the document does not show what it does"}
	case bodyErr != nil && !strings.Contains(cmp.Or(c.Header.Get("Content-Type"), "json"), "json"):
		return result{unmodelled: "its body is neither JSON nor a form"}
	case bodyErr != nil:
		return c.failure(http.StatusBadRequest, "the body is not valid: %v", bodyErr)
	}
	return c.perform()
}

// unknown says why no place has a call.
func (c *call) unknown() string {
	if len(c.model.Places) == 0 {
		return "the remote has no document"
	}
	for n := 1; n < len(c.path); n++ {
		if c.model.route(c.path[n:], func(p *place) bool {
			return p.Operations[c.Method] != nil && len(p.Path) > 1 && !isParameter(p.Path[0])
		}) != none {
			return fmt.Sprintf("it is not in the document, unless basePath is %s", c.path[:n])
		}
	}
	return "it is not in the document"
}

func (c *call) readBody() error {
	if c.Body == nil {
		return nil
	}
	data, err := io.ReadAll(c.Body)
	if err != nil || len(strings.TrimSpace(string(data))) == 0 {
		return err
	}
	if !strings.HasPrefix(c.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return store.Decode(data, &c.body)
	}
	form, err := url.ParseQuery(string(data))
	fields := store.Document{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	c.body = fields
	return err
}

func (c *call) failure(status int, format string, args ...any) result {
	message := fmt.Sprintf(format, args...)
	if c.op.Failure == nil {
		return result{status: status, body: store.Document{"error": message}}
	}
	return result{status: status, body: c.op.Failure.around(nil, map[role]any{messageRole: message, statusRole: status, statusText: strconv.Itoa(status)})}
}

func (c *call) notFound() result {
	return c.failure(http.StatusNotFound, "%s is not found", c.URL.Path)
}

func (c *call) success(content any) result {
	if c.op.Reply == nil {
		return result{status: c.op.Status}
	}
	return result{status: c.op.Status, body: c.op.Reply.around(content, nil)}
}

// url is the request's, with its scheme and host.
func (c *call) url() url.URL {
	u := *c.URL
	u.Scheme, u.Host = cmp.Or(u.Scheme, "http"), cmp.Or(u.Host, c.Host)
	return u
}
