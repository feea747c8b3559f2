package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/remote/store"
)

const (
	// harmless are the query parameters that leave a list's members as they are.
	harmless = "sort sortby sortorder order orderby direction include expand embed fields select exact exactmatch brief briefrepresentation apiversion pretty"
	searches = "q query search searchname namecontains"
)

func (c *call) list(s spot) result {
	var all []listed
	see := c.view()
	for _, r := range c.members(s) {
		body := see(r)
		item := listed{key: r.Name[strings.LastIndexByte(r.Name, '/')+1:]}
		if body != nil {
			item.body = c.shown(r, body)
		}
		all = append(all, item)
	}
	paging, col := cmp.Or(c.op.Paging, &paging{}), c.model.Collections[s.In[0]]
	query := c.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		stem, _, _ := strings.Cut(name, "[")
		if query.Get(name) == "" || parameterRoles.of(name) != "" || among(stem, harmless) || slices.Contains(c.model.Ignored, name) {
			continue
		}
		if !filter(all, col, name, query[name]) {
			return result{unmodelled: fmt.Sprintf("its parameter %s is no field of the resources", name)}
		}
		if among(strings.TrimPrefix(name, "filter"), "name names") && !slices.ContainsFunc(all, func(item listed) bool { return item.body != nil }) {
			c.miss(fmt.Sprintf("%s/ID with the name %q", s.path.escaped(), query.Get(name)), s.In)
		}
	}
	most := col.PageSize
	if paging.Announced {
		most = cmp.Or(faults.ViewOf(c.Context()).PageSize, most)
	}
	page, err := paging.cut(all, c.url(), most, c.replyHeader)
	if err != nil {
		return c.failure(http.StatusBadRequest, "%v", err)
	}
	return result{status: c.op.Status, body: c.op.Reply.around(page.items, page.values)}
}

// filter hides what a query parameter leaves out. It reports false if it cannot tell what that is.
func filter(all []listed, c *collection, parameter string, values []string) bool {
	field := squash(strings.TrimPrefix(parameter, "filter"))
	has := func(field string) bool {
		return slices.Contains(c.Fields, field) || slices.ContainsFunc(all, func(item listed) bool { return valuesOf(item.body, field) != nil })
	}
	var keeps func(store.Document) bool
	switch singular := strings.TrimSuffix(field, "s"); {
	case has(field) || has(singular):
		if !has(field) {
			field = singular
		}
		wanted := slices.Concat(values, strings.Split(values[0], ","))
		keeps = func(body store.Document) bool {
			found := valuesOf(body, field)
			return slices.ContainsFunc(found, func(text string) bool { return slices.Contains(wanted, text) }) || found == nil && values[0] == "false"
		}
	case among(field, searches):
		keeps = func(body store.Document) bool {
			found := slices.Concat(valuesOf(body, "name"), valuesOf(body, leaf(c.Key)), valuesOf(body, leaf(c.Unique)))
			return slices.ContainsFunc(found, func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(values[0])) })
		}
	default:
		// Whatever it means, nothing is left of nothing.
		return !slices.ContainsFunc(all, func(item listed) bool { return item.body != nil })
	}
	for i, item := range all {
		if item.body != nil && !keeps(item.body) {
			all[i].body = nil
		}
	}
	return true
}

// shown is a resource as a reply has it. A link shows the resource that it leads to.
func (b *Backend) shown(r *store.Resource, body store.Document) store.Document {
	c := b.model.Collections[r.Kind]
	if target := b.byID[textOf(body, "id")]; c.Form == links && target.Current() != nil {
		c, body = b.model.Collections[target.Kind], target.Current()
	}
	for _, field := range c.WriteOnly {
		body = withoutField(body, field)
	}
	return body
}
