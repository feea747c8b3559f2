package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/internal/remote/store"
)

// Correction changes what was inferred about a collection. Its JSON form is what a scenario writes.
type Correction struct {
	Path      string          `json:"path"`
	IDs       string          `json:"ids"`
	IDField   string          `json:"idField"`
	Unique    *string         `json:"unique"`
	Defaults  json.RawMessage `json:"defaults"`
	Owner     string          `json:"owner"`
	Cascade   *bool           `json:"cascade"`
	PutMerges bool            `json:"putMerges"`
	Inventory *bool           `json:"inventory"`
	PageSize  int             `json:"pageSize"`
	ReadLag   metav1.Duration `json:"readLag"`
}

// Operation says what a call does. Its JSON form is what a scenario writes.
type Operation struct {
	Call    string          `json:"call"`
	Status  int             `json:"status"`
	Headers json.RawMessage `json:"headers"`
	Body    json.RawMessage `json:"body"`
	Deletes bool            `json:"deletes"`
	Sets    json.RawMessage `json:"sets"`
}

// Model returns the model as JSON, which Parse reads.
func (dr *Draft) Model() json.RawMessage {
	// A path's parent is held before it.
	slices.SortStableFunc(dr.model.Holds, func(a, b holding) int { return len(a.Path) - len(b.Path) })
	data, _ := json.Marshal(dr.model) // All in it came from JSON.
	return data
}

// Parse reads what Draft.Model returned.
func Parse(data []byte) (*Model, error) {
	m := &Model{}
	return m, store.Decode(data, m)
}

// Ignore names a query parameter that changes nothing.
func (dr *Draft) Ignore(parameter string) { dr.model.Ignored = append(dr.model.Ignored, parameter) }

func (dr *Draft) siteAt(path string) (*site, error) {
	if s := dr.byPath[split(path).starred()]; s != nil {
		return s, nil
	}
	var known []string
	for _, s := range dr.sites {
		known = append(known, s.Path.starred())
	}
	return nil, fmt.Errorf("the document has no path %s%s", path, suggestion(split(path).starred(), known))
}

func suggestion(path string, known []string) string {
	near := nearest.Suggest(path, known)
	if i := slices.IndexFunc(known, func(other string) bool { return strings.HasSuffix(other, path) || strings.HasSuffix(path, other) }); i >= 0 {
		near = cmp.Or(near, known[i])
	}
	if near == "" {
		return ""
	}
	return "; did you mean " + near + "?"
}

// collectionAt returns the collection of a list or an item. One that the document only lets a client read is made.
func (dr *Draft) collectionAt(s *site) (*collection, error) {
	if len(s.In) == 0 && !s.isList && !s.creates() {
		return nil, fmt.Errorf("%s is no collection: the document can neither list it nor add to it", s.Path.starred())
	}
	if len(s.In) == 0 {
		s.own(dr.addCollection(s, dr.collectionOf(s, nil)))
		for method, op := range s.Operations {
			if op.Does == "" {
				s.Operations[method] = dr.operationOf(s, method, dr.verbOf(s, method))
			}
		}
	}
	return dr.model.Collections[s.In[0]], nil
}

func objectIn(data json.RawMessage, what string) (fields store.Document, err error) {
	if data != nil && store.Decode(data, &fields) != nil {
		return nil, fmt.Errorf("%s must be a mapping", what)
	}
	return fields, nil
}

// Correct applies a correction.
func (dr *Draft) Correct(fix Correction) error {
	s, err := dr.siteAt(fix.Path)
	if err != nil {
		return err
	}
	c, err := dr.collectionAt(s)
	if err != nil {
		return err
	}
	defaults, err := objectIn(fix.Defaults, "defaults")
	switch {
	case err != nil:
		return err
	case fix.IDs != "" && fix.IDs != "server" && fix.IDs != "client":
		return fmt.Errorf("ids is %q; it must be server or client", fix.IDs)
	case fix.PageSize < 0:
		return errors.New("pageSize must not be negative")
	case fix.PageSize > 0 && (s.Operations[http.MethodGet] == nil || s.Operations[http.MethodGet].Paging == nil):
		return fmt.Errorf("the document has no paging for GET %s", s.Path.starred())
	}
	if fix.IDField != "" {
		for _, item := range dr.sites {
			if item.Key != "" && item.Path.starred() == c.Item.starred() {
				item.Key = fix.IDField
			}
		}
		if c.Key = fix.IDField; strings.HasSuffix(leaf(c.Key), "id") {
			c.ID = c.Key
		}
	}
	if fix.IDs == "server" {
		c.ID = c.Key
	} else if fix.IDs == "client" && c.ID == c.Key {
		c.ID = ""
	}
	if fix.Unique != nil {
		c.Unique = cmp.Or(s.resource.named(squash(*fix.Unique)), *fix.Unique)
	}
	if fix.Cascade != nil {
		c.HoldsBack = !*fix.Cascade
	}
	if fix.Inventory != nil {
		c.Unlisted = !*fix.Inventory
	}
	c.Defaults, c.Owner, c.PutMerges = over(defaults, c.Defaults), cmp.Or(fix.Owner, c.Owner), c.PutMerges || fix.PutMerges
	c.PageSize, c.ReadLag = cmp.Or(fix.PageSize, c.PageSize), cmp.Or(fix.ReadLag.Duration, c.ReadLag)
	return nil
}

// Hold adds a resource that exists from the start.
func (dr *Draft) Hold(path string, fields json.RawMessage) error {
	h := holding{Path: split(path)}
	var err error
	if h.Fields, err = objectIn(fields, "a resource"); err != nil {
		return err
	}
	if h.Place = dr.model.route(h.Path, func(p *place) bool { return dr.model.isOne(p) }); h.Place == none && len(h.Path) > 0 {
		if h.Place = dr.model.route(h.Path.dir(), func(p *place) bool { return !dr.model.isOne(p) }); h.Place != none {
			_, err = dr.collectionAt(dr.sites[h.Place])
		}
	}
	if h.Place == none {
		return fmt.Errorf("the document has no resource at %s", path)
	}
	if at := slices.IndexFunc(h.Path, isParameter); at >= 0 && (at < len(h.Path)-1 || dr.sites[h.Place].Key == "") {
		return errors.New("* can stand only for the ID that ends the path of a resource")
	}
	dr.model.Holds = append(dr.model.Holds, h)
	return err
}

// Explain says what a call does. A zero Draft takes fixed replies.
func (dr *Draft) Explain(o Operation) error {
	method, path, _ := strings.Cut(o.Call, " ")
	if path = strings.TrimSpace(path); !slices.Contains(methods, method) && method != http.MethodHead || !strings.HasPrefix(path, "/") || strings.ContainsAny(path, "? ") {
		return fmt.Errorf("call must be a method and a path with no query, such as GET /v1/things/*, not %q", o.Call)
	}
	if o.Status != 0 && (o.Status < 200 || o.Status > 599) {
		return fmt.Errorf("status must be from 200 to 599, not %d", o.Status)
	}
	if !o.Deletes && o.Sets == nil {
		return dr.addReply(reply{Method: method, Path: split(path), Status: cmp.Or(o.Status, http.StatusOK)}, o)
	}
	if dr.d == nil || o.Deletes && o.Sets != nil || o.Body != nil || o.Headers != nil {
		return errors.New(`"deletes" and "sets" need "openapi", and go neither with each other nor with a body or headers`)
	}
	s, err := dr.siteAt(path)
	if err != nil {
		return err
	}
	if !s.has(method) || s.Parent == none {
		return fmt.Errorf("%s is not a call of the document under the path of a resource", o.Call)
	}
	op := dr.operationOf(s, method, deleteParent)
	if op.Status = cmp.Or(o.Status, op.Status); o.Sets != nil {
		op.Does = editParent
	}
	s.Operations[method] = op
	op.Set, err = objectIn(o.Sets, "sets")
	return err
}

func (dr *Draft) addReply(r reply, o Operation) error {
	headers, err := objectIn(o.Headers, "headers")
	r.Headers = map[string]string{}
	for name, value := range headers {
		r.Headers[name], _ = store.Text(value)
	}
	if o.Body != nil {
		err = cmp.Or(err, store.Decode(o.Body, &r.Body))
	}
	dr.model.Replies = append(dr.model.Replies, r)
	return err
}
