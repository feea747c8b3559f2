package fakeremote

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/reconsim/reconsim/fakeremote/internal/limit"
	"github.com/reconsim/reconsim/internal/play/faults"
)

// readBody returns an empty document for a request without a body.
func readBody(r *http.Request) (document, error) {
	if r.Body == nil || r.Method == http.MethodGet || r.Method == http.MethodDelete {
		return document{}, nil
	}
	return decode(r.Body)
}

func decode(r io.Reader) (document, error) {
	body := document{}
	decoder := json.NewDecoder(r)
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
	if parent := c.collection.parent; parent != nil && c.parent.visible(parent.ReadLag.Duration) == nil {
		return c.notFound()
	}
	filters := c.URL.Query()
	filters.Del("page")
	var items []document
	for _, r := range c.collection.resources {
		if body := r.visible(c.collection.ReadLag.Duration); r.dir == c.dir && body != nil && matches(body, filters) {
			items = append(items, body)
		}
	}
	items, err := limit.Page(items, cmp.Or(faults.ViewOf(c.Context()).PageSize, c.collection.PageSize), absoluteURL(c.Request), c.replyHeader)
	if err != nil {
		return failure(http.StatusBadRequest, "%v", err)
	}
	return reply{http.StatusOK, document{c.collection.ListField: items}}
}

func matches(body document, filters url.Values) bool {
	for field := range filters {
		if value, ok := body.text(field); !ok || value != filters.Get(field) {
			return false
		}
	}
	return true
}

func (c call) get() reply {
	body := c.collection.find(c.dir, c.id).visible(c.collection.ReadLag.Duration)
	if body == nil {
		return c.notFound()
	}
	return reply{http.StatusOK, body}
}

func (b *Backend) create(c call, body document) reply {
	if c.collection.IDs != clientIDs {
		b.lastID++
		c.id = strconv.Itoa(b.lastID)
		return c.save(body)
	}
	var ok bool
	if c.id, ok = body.text(c.collection.IDField); !ok || c.id == "" {
		return failure(http.StatusBadRequest, "the field %s is required", c.collection.IDField)
	}
	if c.collection.find(c.dir, c.id).current() != nil {
		return failure(http.StatusConflict, "%s/%s already exists", c.dir, c.id)
	}
	return c.save(body)
}

func (c call) put(body document) reply {
	if c.collection.IDs != clientIDs && c.collection.find(c.dir, c.id).current() == nil {
		return c.notFound()
	}
	return c.save(body)
}

func (c call) patch(patch document) reply {
	current := c.collection.find(c.dir, c.id).current()
	if current == nil {
		return c.notFound()
	}
	// Both were decoded from JSON, so they encode.
	currentJSON, _ := json.Marshal(current)
	patchJSON, _ := json.Marshal(patch)
	merged, err := jsonpatch.MergePatch(currentJSON, patchJSON)
	if err == nil {
		current, err = decode(bytes.NewReader(merged))
	}
	if err != nil {
		return failure(http.StatusBadRequest, "the patch does not apply: %v", err)
	}
	return c.save(current)
}

// save creates or replaces the resource that the call names.
func (c call) save(body document) reply {
	if c.collection.parent != nil && c.parent.current() == nil {
		return c.notFound()
	}
	if field := c.collection.IDField; c.collection.NumericIDs {
		body[field] = json.Number(c.id)
	} else if id, ok := body.text(field); !ok || id != c.id || c.collection.IDs != clientIDs {
		body[field] = c.id
	}
	if value, ok := body.text(c.collection.Unique); ok {
		for _, other := range c.collection.resources {
			if taken, ok := other.current().text(c.collection.Unique); ok && taken == value && other.dir == c.dir && other.id != c.id {
				return failure(http.StatusConflict, "%s already has %s %q", other.path(), c.collection.Unique, value)
			}
		}
	}
	r, status := c.collection.find(c.dir, c.id), http.StatusOK
	if r.current() == nil {
		status = http.StatusCreated
	}
	if r == nil {
		r = &resource{dir: c.dir, id: c.id}
		c.collection.resources = append(c.collection.resources, r)
	}
	r.parent = c.parent
	r.write(body, faults.ViewOf(c.Context()).Hidden)
	return reply{status, body}
}

func (b *Backend) delete(c call) reply {
	target := c.collection.find(c.dir, c.id)
	if target.current() == nil {
		return c.notFound()
	}
	doomed := []*resource{target}
	for i := 0; i < len(doomed); i++ {
		for _, children := range b.collections {
			for _, child := range children.resources {
				if child.parent != doomed[i] || child.current() == nil {
					continue
				}
				if !children.Cascade {
					return failure(http.StatusConflict, "%s still has %s", doomed[i].path(), children.Name)
				}
				doomed = append(doomed, child)
			}
		}
	}
	for _, r := range doomed {
		r.write(nil, faults.ViewOf(c.Context()).Hidden)
	}
	return reply{status: http.StatusNoContent}
}
