package fakeremote

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/remote/limit"
	"github.com/reconsim/reconsim/internal/remote/store"
)

// readBody returns an empty document for a request without a body.
func readBody(r *http.Request) (store.Document, error) {
	if r.Body == nil || r.Method == http.MethodGet || r.Method == http.MethodDelete {
		return store.Document{}, nil
	}
	body := store.Document{}
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if body == nil {
		return nil, errors.New("it is null")
	}
	return body, nil
}

func (c call) notFound() reply { return failure(http.StatusNotFound, "%s is not found", c.URL.Path) }

func (c call) list() reply {
	if parent := c.collection.parent; parent != nil && c.parent.Visible(parent.ReadLag.Duration) == nil {
		return c.notFound()
	}
	filters := c.URL.Query()
	filters.Del("page")
	var items []store.Document
	for _, r := range c.store.In(c.scope()) {
		if body := r.Visible(c.collection.ReadLag.Duration); body != nil && matches(body, filters) {
			items = append(items, body)
		}
	}
	items, err := limit.Page(items, cmp.Or(faults.ViewOf(c.Context()).PageSize, c.collection.PageSize), absoluteURL(c.Request), c.replyHeader)
	if err != nil {
		return failure(http.StatusBadRequest, "%v", err)
	}
	return reply{http.StatusOK, store.Document{c.collection.ListField: items}}
}

func matches(body store.Document, filters url.Values) bool {
	for field := range filters {
		if value, ok := store.Text(body[field]); !ok || value != filters.Get(field) {
			return false
		}
	}
	return true
}

func (c call) get() reply {
	body := c.named().Visible(c.collection.ReadLag.Duration)
	if body == nil {
		return c.notFound()
	}
	return reply{http.StatusOK, body}
}

func (c call) create(body store.Document) reply {
	if c.collection.IDs != clientIDs {
		c.lastID++
		c.id = strconv.Itoa(c.lastID)
		return c.save(body)
	}
	var ok bool
	if c.id, ok = store.Text(body[c.collection.IDField]); !ok || c.id == "" {
		return failure(http.StatusBadRequest, "the field %s is required", c.collection.IDField)
	}
	if c.named().Current() != nil {
		return failure(http.StatusConflict, "%s/%s already exists", c.dir, c.id)
	}
	return c.save(body)
}

func (c call) put(body store.Document) reply {
	if c.collection.IDs != clientIDs && c.named().Current() == nil {
		return c.notFound()
	}
	return c.save(body)
}

func (c call) patch(patch store.Document) reply {
	if c.named().Current() == nil {
		return c.notFound()
	}
	merged, err := store.Merged(c.named().Current(), patch)
	if err != nil {
		return failure(http.StatusBadRequest, "the patch does not apply: %v", err)
	}
	return c.save(merged)
}

// save creates or replaces the resource that the call names.
func (c call) save(body store.Document) reply {
	if c.collection.parent != nil && c.parent.Current() == nil {
		return c.notFound()
	}
	if field := c.collection.IDField; c.collection.NumericIDs {
		body[field] = json.Number(c.id)
	} else if id, ok := store.Text(body[field]); !ok || id != c.id || c.collection.IDs != clientIDs {
		body[field] = c.id
	}
	r, status := c.named(), http.StatusOK
	if value, ok := store.Text(body[c.collection.Unique]); ok {
		for _, other := range c.store.In(c.scope()) {
			if taken, ok := store.Text(other.Current()[c.collection.Unique]); ok && taken == value && other != r {
				return failure(http.StatusConflict, "%s already has %s %q", other.Name, c.collection.Unique, value)
			}
		}
	}
	if r.Current() == nil {
		r, status = c.store.Add(c.name(), c.scope(), c.parent), http.StatusCreated
	}
	c.store.Write(r, body, faults.ViewOf(c.Context()).Hidden)
	return reply{status, body}
}

func (c call) delete() reply {
	if c.named().Current() == nil {
		return c.notFound()
	}
	holdsBack := func(child *store.Resource) bool { return !c.collections[child.Kind].Cascade }
	if child, owner := c.store.Delete(c.named(), faults.ViewOf(c.Context()).Hidden, holdsBack); child != nil {
		return failure(http.StatusConflict, "%s still has %s", owner.Name, c.collections[child.Kind].Name)
	}
	return reply{status: http.StatusNoContent}
}

func (c call) name() string { return c.dir + "/" + url.PathEscape(c.id) }

func (c call) named() *store.Resource { return c.find(c.collection, c.name()) }

func (c call) scope() store.Scope { return store.Scope{Kind: c.collection.kind, Place: c.dir} }
