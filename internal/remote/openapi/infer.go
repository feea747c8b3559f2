package openapi

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// Draft is a Model that can still be corrected.
type Draft struct {
	model  Model
	d      *document
	sites  []*site
	byPath map[string]*site
	// makers has, for each collection, the site whose path is the collection's.
	makers []*site
}

// site is a place with what the document says of it.
type site struct {
	*place
	*documented
	index int
	// resource is the shape of what is here, and wrapped where a reply about one has it.
	resource *shape
	wrapped  []string
	// isList says that GET gives a list.
	isList bool
}

func (s *site) has(methods ...string) bool {
	return s != nil && slices.ContainsFunc(methods, func(method string) bool { return s.endpoints[method] != nil })
}

// Infer reads a document that has no aliases. basePath, if not empty, replaces the document's.
func Infer(root *yaml.Node, basePath string) (*Draft, *Mistake) {
	d := open(root)
	dr := &Draft{d: d, byPath: map[string]*site{}}
	dr.model.TokenPaths = tokenPaths(cmp.Or(d.node("securityDefinitions"), d.node("components", "securitySchemes")))
	for i, p := range d.paths(split(cmp.Or(basePath, d.basePath()))) {
		s := &site{place: &place{Path: p.path, Parent: none, Own: none}, documented: p, index: i}
		dr.sites, dr.byPath[p.path.starred()], dr.model.Places = append(dr.sites, s), s, append(dr.model.Places, s.place)
	}
	for _, pass := range []func(*site){dr.describe, dr.addCreated, dr.addNested, dr.addItem, dr.addOther, dr.findParent, dr.addOperations} {
		for _, s := range dr.sites {
			if d.err == nil {
				pass(s)
			}
		}
	}
	return dr, d.err
}

// itemOf returns the site of one resource of a list, or nil.
func (dr *Draft) itemOf(s *site) *site {
	if s.Path.isItem() {
		return nil
	}
	return dr.byPath[append(slices.Clip(s.Path), "*").starred()]
}

func (dr *Draft) listOf(item *site) *site {
	if s := dr.byPath[item.Path.dir().starred()]; s != nil && !s.Path.isItem() {
		return s
	}
	return nil
}

// describe finds the shape of a site's resources.
func (dr *Draft) describe(s *site) {
	noun := s.Path.noun()
	if read := s.endpoints[http.MethodGet]; read != nil {
		isPlural := !s.Path.isItem() && (dr.itemOf(s) != nil || s.has(http.MethodPost) && !s.has(http.MethodPut, http.MethodPatch))
		if _, element, ok := unwrapList(read.reply, noun, isPlural && dr.itemOf(s) != nil); ok || read.reply == nil && isPlural {
			s.resource, s.isList = element, true
		} else {
			s.wrapped, s.resource = unwrap(read.reply, noun, nil)
		}
	}
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch} {
		if e := s.endpoints[method]; e != nil {
			for _, body := range []*shape{e.reply, e.request} {
				if path, resource := unwrap(body, noun, nil); s.resource.names() == nil && resource.names() != nil {
					s.wrapped, s.resource = path, resource
				}
			}
		}
	}
}

func (dr *Draft) addCollection(maker *site, c *collection) int {
	dr.makers, dr.model.Collections = append(dr.makers, maker), append(dr.model.Collections, c)
	return len(dr.makers) - 1
}

func (s *site) own(collection int) {
	if s != nil {
		s.Own, s.In = collection, append(s.In, collection)
	}
}

// takesList reports whether a write's body is a list.
func (s *site) takesList(method string) bool {
	if !s.has(method) {
		return false
	}
	_, _, ok := unwrapList(s.endpoints[method].request, "", false)
	return ok
}

func (s *site) creates() bool {
	return !s.Path.isItem() && s.has(http.MethodPost) && !s.takesList(http.MethodPost) && !s.issuesTokens()
}

// addCreated finds the plain case: POST /things, and /things/{id}.
func (dr *Draft) addCreated(s *site) {
	if item := dr.itemOf(s); s.creates() && item != nil {
		s.own(dr.addCollection(s, dr.collectionOf(s, item)))
		item.own(s.Own)
		item.Key = dr.model.Collections[s.Own].Key
	}
}

// addNested finds what is made in one place and found in another: POST /teams/{id}/things, and /things/{id}.
func (dr *Draft) addNested(s *site) {
	if s.Own != none || !s.creates() {
		return
	}
	var home *site
	for _, item := range dr.sites {
		if !item.Path.isItem() || !item.has(http.MethodGet, http.MethodDelete) || !s.Path.leadsTo(item.Path) {
			continue
		}
		sameNoun, sameShape := item.Path.noun() == s.Path.noun(), s.resource.name() != "" && s.resource.name() == item.resource.name()
		if sameNoun && (sameShape || item.Own == none) || home == nil && sameShape && s.isList {
			home = item
		}
	}
	if home == nil && !s.isList {
		return
	}
	c := dr.collectionOf(s, home)
	if s.own(dr.addCollection(s, c)); home != nil {
		home.In, home.Key = append(home.In, s.Own), cmp.Or(home.Key, c.Key)
	}
}

// addItem explains a path that ends in an ID, and has no POST beside it.
func (dr *Draft) addItem(s *site) {
	if !s.Path.isItem() || s.Own != none || s.isList {
		return
	}
	listing, write := dr.listOf(s), cmp.Or(s.endpoints[http.MethodPut], s.endpoints[http.MethodPost])
	if write != nil && !write.hasBody && !s.has(http.MethodGet) && s.has(http.MethodDelete) {
		s.own(dr.addCollection(s, &collection{Path: s.Path.dir(), Item: s.Path, Form: links, Key: "id"}))
		s.Key = "id"
	} else if dr.findElsewhere(s, listing != nil); len(s.In) == 0 && (listing != nil || s.has(http.MethodGet) || write != nil && s.has(http.MethodDelete)) {
		c := dr.collectionOf(cmp.Or(listing, s), s)
		if c.Path = s.Path.dir(); write != nil && c.Key == c.ID {
			c.ID = ""
		}
		s.own(dr.addCollection(s, c))
		s.Key = c.Key
	}
	// What was made elsewhere is known to be in a list only if that lies under nothing.
	if listing != nil && listing.isList && (s.Own != none || !slices.ContainsFunc(listing.Path, isParameter)) {
		listing.Own, listing.In = s.Own, s.In
	}
}

// findElsewhere makes a site another way to the resources of other collections.
func (dr *Draft) findElsewhere(s *site, isListed bool) {
	if s.resource.name() == "" {
		return
	}
	for i, maker := range dr.makers {
		if c := dr.model.Collections[i]; maker.creates() && maker.resource.name() == s.resource.name() && (!isListed || maker.Path.noun() == s.Path.noun()) {
			s.Key = cmp.Or(s.Key, keyOf(s.Path, s.resource))
			if !slices.Contains(s.In, i) {
				s.In = append(s.In, i)
			}
			// A resource is best named by what cannot change.
			if s.Key == c.ID && c.Key != c.ID && s.has(http.MethodDelete) && c.Path.leadsTo(s.Path) && maker.Path.noun() == s.Path.noun() {
				c.Item, c.Unique, c.Key = s.Path, c.Key, c.ID
			}
		}
	}
}

// addOther explains sets of links, and resources that are alone at their path.
func (dr *Draft) addOther(s *site) {
	switch c := (&collection{Path: s.Path, Key: "id", Form: links}); {
	case len(s.In) > 0:
	case slices.ContainsFunc(methods, s.takesList) && (s.isList || s.has(http.MethodDelete)):
		s.own(dr.addCollection(s, c))
	case s.Path.isItem() || s.isList:
	case s.has(http.MethodDelete) && s.has(http.MethodPut, http.MethodPatch, http.MethodPost), s.has(http.MethodGet) && s.has(http.MethodPut, http.MethodPatch):
		c = dr.collectionOf(s, nil)
		if c.Form, c.Unique = single, ""; !s.has(http.MethodDelete) {
			c.Form, c.Unlisted = settings, true
		}
		if s.resource.named("id") == "" {
			c.ID = ""
		}
		s.own(dr.addCollection(s, c))
	}
}

func (dr *Draft) findParent(s *site) {
	for path := s.Path; len(path) > 0 && s.Parent == none; {
		path = path.dir()
		if parent := dr.byPath[path.starred()]; parent != nil && parent.Key != "" {
			s.Parent = parent.index
		}
	}
	if s.Own == none || s.Parent == none || !s.resource.isJSONAPI() {
		return
	}
	c, parent := dr.model.Collections[s.Own], dr.sites[s.Parent].Path
	for _, name := range s.resource.at("relationships").names() {
		if isPluralOf(parent.noun(), squash(name)) {
			c.ParentLink, c.ParentType = name, parent.dir().last()
		}
	}
}

// keyOf returns the field that the last parameter of a path stands for.
func keyOf(item template, resource *shape) string {
	parameter := strings.Trim(item.last(), "{}")
	word, id := squash(parameter), resource.named("id uuid uid")
	endsInID := strings.HasSuffix(word, "id") || strings.HasSuffix(word, "identifier")
	if field := resource.named(word); field != "" && (!endsInID || id == "" || word == "uuid") {
		return field
	}
	for _, ending := range []string{"name", "slug", "key", "alias"} {
		if strings.HasSuffix(word, ending) && (resource.named(ending) != "" || resource.names() == nil) {
			return cmp.Or(resource.named(ending), ending)
		}
	}
	if endsInID {
		return cmp.Or(id, "id")
	}
	if resource.names() == nil {
		return parameter // With no schema, nothing else can name the field.
	}
	return cmp.Or(id, resource.named("name"), "id")
}

// collectionOf describes the resources that are made at one site and found at another, which may be nil.
func (dr *Draft) collectionOf(maker, item *site) *collection {
	resource := maker.resource
	if item != nil && item.resource.names() != nil {
		resource = item.resource
	}
	c := &collection{Path: maker.Path, ID: resource.named("id uuid uid")}
	if c.Key = cmp.Or(c.ID, "id"); item != nil {
		c.Item, c.Key = item.Path, keyOf(item.Path, resource)
	}
	if strings.HasSuffix(leaf(c.Key), "id") {
		c.ID = c.Key
	}
	if post := maker.endpoints[http.MethodPost]; post != nil {
		_, sent := unwrap(post.request, maker.Path.noun(), resource)
		// One schema often serves both ways, and then requires the ID for the sake of replies.
		if id := sent.at(c.Key); c.Key == c.ID && sent.requires(c.Key) && id != nil && !id.readOnly && sent.name() != resource.name() {
			c.ID = ""
		}
		if slices.Contains(post.statuses, http.StatusConflict) {
			noun := maker.Path.noun()
			c.Unique = cmp.Or(resource.find(func(name string) bool {
				return name != leaf(c.ID) && (isPluralOf(noun, strings.TrimSuffix(name, "id")) || isPluralOf(noun, strings.TrimSuffix(name, "name")))
			}), resource.named("name slug key alias"))
		}
	}
	switch id := resource.at(dotted(c.ID)...); {
	case id.is("integer"), id.is("number"):
		c.IDStyle = numericID
	case id != nil && id.format == "uuid":
		c.IDStyle = uuidID
	}
	if resource.is(object) {
		c.Defaults, _ = resource.blank(maxDepth).(store.Document)
	}
	for _, name := range resource.ownFields() {
		field := resource.at(dotted(name)...)
		switch c.Fields = append(c.Fields, leaf(name)); {
		case field == nil:
		case field.writeOnly:
			c.WriteOnly = append(c.WriteOnly, name)
		case field.is("string") && among(leaf(name), "token secret apikey clientsecret"):
			c.Secrets = append(c.Secrets, name)
		case field.format == "date-time" && strings.HasPrefix(leaf(name), "creat"):
			c.Created = append(c.Created, name)
		}
	}
	return c
}
