package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/remote/store"
)

func (c *call) perform() result {
	if c.op.Does == issueToken {
		return c.issueToken()
	}
	if c.op.Does == create || c.op.Creates {
		c.adding(c.place.Own)
	}
	s, ok := c.locate(c.place, c.path, c.view())
	if !ok {
		return c.notFound()
	}
	sent := c.body
	if inner := at(c.body, c.op.Sent); inner != nil {
		sent = inner
	}
	switch c.op.Does {
	case list:
		return c.list(s)
	case create:
		return c.create(s, sent)
	case link, unlink, relink:
		return c.relate(s, sent)
	case deleteParent:
		return c.remove(s.parent)
	case editParent:
		return c.patch(s.parent, c.op.Set)
	}
	switch r := c.find(s, c.view()); {
	case r == nil && c.op.Creates:
		return c.create(s, sent)
	case r == nil:
		return c.notFound()
	case c.op.Does == get:
		return c.success(c.shown(r, c.view()(r)))
	case c.op.Does == remove:
		return c.remove(r)
	case c.op.Does == patch || c.model.Collections[r.Kind].PutMerges:
		return c.patch(r, sent)
	default:
		return c.put(r, sent)
	}
}

func (c *call) hidden() time.Duration { return faults.ViewOf(c.Context()).Hidden }

// fieldsOf takes no body for an empty one.
func fieldsOf(sent any) (store.Document, bool) {
	fields, ok := sent.(store.Document)
	return over(fields, nil), ok || sent == nil
}

const notAnObject = "its body is not a JSON object"

// keyed returns a resource with the value of a key, which by default is the collection's.
func (c *collection) keyed(fields store.Document, key, value string) store.Document {
	if key = cmp.Or(key, c.Key); textOf(fields, key) == value {
		return fields
	}
	if n, err := strconv.Atoi(value); err == nil && c.IDStyle == numericID && strings.HasSuffix(leaf(key), "id") {
		return withField(fields, key, json.Number(strconv.Itoa(n)))
	}
	return withField(fields, key, value)
}

func (c *call) create(s spot, sent any) result {
	col := c.model.Collections[s.Own]
	fields, ok := fieldsOf(sent)
	if !ok {
		return result{unmodelled: notAnObject}
	}
	if s.Key != "" {
		fields = col.keyed(fields, s.Key, s.path.last())
	} else if col.ID != "" {
		fields = withoutField(fields, col.ID)
	}
	if col.Form == "" && col.Key != col.ID && textOf(fields, col.Key) == "" {
		return result{unmodelled: fmt.Sprintf("its body has no %s, by which the resource would be found; correct ids or idField", col.Key)}
	}
	if conflict, ok := c.conflict(c.scopeOf(s, s.Own), nil, fields); ok {
		return conflict
	}
	r := c.add(s, s.Own, c.complete(s, col, fields), c.hidden())
	if col.Item != nil {
		location := c.url()
		c.replyHeader.Set("Location", location.Scheme+"://"+location.Host+col.nameOf(s, r.Current()))
	}
	return c.success(c.shown(r, r.Current()))
}

// conflict refuses a resource whose key or unique field another has in its list.
func (c *call) conflict(scope store.Scope, self *store.Resource, fields store.Document) (result, bool) {
	col := c.model.Collections[scope.Kind]
	for _, field := range []string{col.Key, col.Unique} {
		value := textOf(fields, field)
		if value == "" || field == col.ID || value == textOf(self.Current(), field) {
			continue
		}
		for _, other := range c.In(scope) {
			if other != self && textOf(other.Current(), field) == value {
				return c.failure(http.StatusConflict, "%s already exists with %s %q", other.Name, field, value), true
			}
		}
	}
	return result{}, false
}

// complete adds what the server gives a new resource.
func (b *Backend) complete(s spot, c *collection, fields store.Document) store.Document {
	b.lastID++
	id := strconv.Itoa(b.lastID)
	if c.ID != "" && textOf(fields, c.ID) == "" {
		if c.IDStyle == uuidID {
			id = fmt.Sprintf("00000000-0000-4000-8000-%012d", b.lastID)
		}
		fields = c.keyed(fields, c.ID, id)
	}
	var given store.Document
	for _, field := range c.Secrets {
		given = withField(given, field, fmt.Sprintf("secret-%d", b.lastID))
	}
	for _, field := range c.Created {
		given = withField(given, field, time.Now().UTC().Format(time.RFC3339))
	}
	if c.ParentLink != "" && s.parent != nil {
		given = withField(given, "relationships."+c.ParentLink+".data", store.Document{"type": c.ParentType, "id": s.path[len(b.model.Places[s.Parent].Path)-1]})
	}
	return over(fields, over(given, c.Defaults))
}

// nameOf returns the path at which a resource that is made at a spot is found.
func (c *collection) nameOf(s spot, fields store.Document) string {
	switch {
	case s.Key != "" && s.Key == c.Key, c.Form == single, c.Form == settings:
		return s.path.escaped()
	case c.Item == nil:
		return append(slices.Clip(s.path), textOf(fields, c.Key)).escaped()
	}
	path := slices.Clone(c.Item)
	for i, segment := range path.dir() {
		if isParameter(segment) && i < len(s.path) {
			path[i] = s.path[i]
		}
	}
	path[len(path)-1] = textOf(fields, c.Key)
	return path.escaped()
}

func (b *Backend) add(s spot, kind int, fields store.Document, later time.Duration) *store.Resource {
	c := b.model.Collections[kind]
	name := c.nameOf(s, fields)
	if b.Get(name).Current() != nil { // One that has been renamed keeps its first name in the inventory.
		name += "~" + strconv.Itoa(b.lastID)
	}
	r := b.Add(name, b.scopeOf(s, kind), b.ownersOf(s, c, fields)...)
	r.Unlisted = c.Unlisted
	if c.ID != "" {
		b.byID[textOf(fields, c.ID)] = r
	}
	b.Write(r, fields, later)
	return r
}

// ownersOf returns the resources whose deletion takes a new one along.
func (b *Backend) ownersOf(s spot, c *collection, fields store.Document) []*store.Resource {
	owners := []*store.Resource{s.parent}
	switch related, _ := fields["relationships"].(store.Document); {
	case c.Owner != "":
		owners = append(owners, b.byID[textOf(fields, c.Owner)])
	case c.Form == links:
		owners = append(owners, b.byID[textOf(fields, "id")])
	case s.parent == nil:
		for _, name := range slices.Sorted(maps.Keys(related)) {
			id, _ := store.Text(at(related[name], []string{"data", "id"}))
			owners = append(owners, b.byID[id])
		}
	}
	return owners
}

func (c *call) put(r *store.Resource, sent any) result {
	fields, ok := fieldsOf(sent)
	if !ok {
		return result{unmodelled: notAnObject}
	}
	col := c.model.Collections[r.Kind]
	kept := col.Defaults
	for _, field := range slices.Concat([]string{col.Key, "relationships." + col.ParentLink}, col.Secrets, col.Created) {
		if value := at(r.Current(), dotted(field)); value != nil {
			kept = withField(kept, field, value)
		}
	}
	return c.save(r, over(fields, kept))
}

func (c *call) patch(r *store.Resource, sent any) result {
	var changed store.Document
	var err error
	if fields, ok := fieldsOf(sent); ok {
		changed, err = store.Merged(r.Current(), fields)
	} else {
		changed, err = patched(r.Current(), sent)
	}
	if err != nil || changed == nil {
		return c.failure(http.StatusBadRequest, "the patch does not apply: %v", err)
	}
	return c.save(r, changed)
}

// patched applies a JSON patch.
func patched(current store.Document, operations any) (changed store.Document, err error) {
	// Both were decoded from JSON, so they encode.
	data, _ := json.Marshal(current)
	text, _ := json.Marshal(operations)
	patch, err := jsonpatch.DecodePatch(text)
	if err == nil {
		data, err = patch.Apply(data)
	}
	if err == nil {
		err = store.Decode(data, &changed)
	}
	return changed, err
}

// save writes a resource that exists. Its ID stays as it is.
func (c *call) save(r *store.Resource, fields store.Document) result {
	col := c.model.Collections[r.Kind]
	if id := at(r.Current(), dotted(col.ID)); id != nil {
		fields = withField(fields, col.ID, id)
	}
	if textOf(fields, col.Key) == "" && textOf(r.Current(), col.Key) != "" {
		fields = withField(fields, col.Key, at(r.Current(), dotted(col.Key)))
	}
	if conflict, ok := c.conflict(r.Scope, r, fields); ok {
		return conflict
	}
	c.Store.Write(r, fields, c.hidden())
	return c.success(c.shown(r, fields))
}

func (c *call) remove(r *store.Resource) result {
	last := c.shown(r, r.Current())
	if child, owner := c.Delete(r, c.hidden(), func(child *store.Resource) bool { return c.model.Collections[child.Kind].HoldsBack }); child != nil {
		return c.failure(http.StatusConflict, "%s still has %s", owner.Name, child.Name)
	}
	return c.success(last)
}

// relate changes a set of links. Each is known by its ID, or else by its name.
func (c *call) relate(s spot, sent any) result {
	elements, ok := sent.([]any)
	if !ok && sent != nil {
		return result{unmodelled: "its body is not a list"}
	}
	var given []store.Document
	for _, element := range elements {
		fields, isObject := element.(store.Document)
		if !isObject {
			fields = store.Document{"id": element}
		}
		id := cmp.Or(textOf(fields, "id"), textOf(fields, "name"), textOf(fields, "attributes.name"), textOf(fields, "key"), textOf(fields, "attributes.key"))
		if id == "" || !isObject && c.place.Operations[http.MethodGet] != nil {
			return result{unmodelled: "an element of its body has no id, name or key"}
		}
		given = append(given, withField(fields, "id", id))
	}
	names := func(r *store.Resource) func(store.Document) bool {
		return func(fields store.Document) bool { return textOf(fields, "id") == textOf(r.Current(), "id") }
	}
	for _, r := range c.members(s) {
		isGiven := slices.ContainsFunc(given, names(r))
		if r.Current() != nil && (c.op.Does == unlink && (isGiven || sent == nil) || c.op.Does == relink && !isGiven) {
			c.Store.Write(r, nil, c.hidden())
		}
	}
	left := []any{}
	for _, fields := range given {
		members := c.members(s)
		if i := slices.IndexFunc(members, func(r *store.Resource) bool { return names(r)(fields) }); i >= 0 {
			c.Store.Write(members[i], fields, c.hidden())
		} else if c.op.Does != unlink {
			c.add(s, s.Own, fields, c.hidden())
		}
	}
	for _, r := range c.members(s) {
		if r.Current() != nil {
			left = append(left, c.shown(r, r.Current()))
		}
	}
	return c.success(left)
}
