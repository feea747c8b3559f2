package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// The roles of paging.
const (
	pageRole     role = "page"
	sizeRole     role = "size"
	offsetRole   role = "offset"
	cursorRole   role = "cursor"
	countRole    role = "count"
	totalRole    role = "total"
	pagesRole    role = "pages"
	nextPageRole role = "next page"
	prevPageRole role = "previous page"
	nextURLRole  role = "next URL"
	moreRole     role = "more"
)

type roleNames []struct {
	role  role
	words string
}

func (all roleNames) of(name string) role {
	for _, entry := range all {
		if among(name, entry.words) {
			return entry.role
		}
	}
	return ""
}

var (
	parameterRoles = roleNames{
		{pageRole, "page pagenumber pagenum pageno"},
		{sizeRole, "perpage pagesize pagelimit limit max maxresults size count top"},
		{offsetRole, "offset pageoffset first skip start startat"},
		{cursorRole, "cursor pagecursor pagetoken nexttoken continuationtoken continue after pageafter startingafter marker"},
	}
	numberRoles = roleNames{
		{pageRole, "page currentpage pagenumber"},
		{sizeRole, "perpage pagesize limit maxresults size"},
		{offsetRole, "offset startat"},
		{countRole, "count"},
		{totalRole, "total totalcount totalitems totalresults totalentries totalelements totalsize"},
		{pagesRole, "totalpages pagecount pages lastpage"},
		{nextPageRole, "nextpage next"},
		{prevPageRole, "prevpage previouspage"},
	}
	textRoles = roleNames{
		{cursorRole, "cursor nextcursor endcursor nextpagetoken nexttoken continuationtoken continue after nextmarker"},
		{nextURLRole, "next nextpage nextlink nexturl nextpageurl odatanextlink"},
	}
)

// paging is how a list is asked for in parts.
type paging struct {
	// Parameters has the name of the query parameter for each role.
	Parameters map[role]string
	// Size is the default, or 0 for everything. Page numbers start at First.
	Size, First int
	// Link says that the Link header leads to the next page.
	Link bool `json:",omitempty"`
	// Announced says that a client can tell from a reply whether more follows.
	Announced bool `json:",omitempty"`
}

// pagingOf marks the fields of a list's reply that are about pages. It returns nil for a list that has none.
func pagingOf(e *endpoint, reply *envelope) *paging {
	p := &paging{Parameters: map[role]string{}, First: 1, Link: e.hasLink}
	for _, name := range slices.Sorted(maps.Keys(e.query)) {
		r := parameterRoles.of(name)
		if r == "" || p.Parameters[r] != "" {
			continue
		}
		p.Parameters[r] = name
		if preset, err := strconv.Atoi(fmt.Sprint(e.query[name])); err == nil && r == sizeRole {
			p.Size = preset
		} else if err == nil && r == pageRole && preset == 0 {
			p.First = 0
		}
	}
	p.mark(reply, e.reply, nil)
	for i, m := range reply.Marks {
		if m.Role == countRole && !reply.has(totalRole) {
			reply.Marks[i].Role = totalRole
		}
	}
	followed := p.Link || reply.has(nextURLRole)
	positioned := cmp.Or(p.Parameters[pageRole], p.Parameters[offsetRole], p.Parameters[cursorRole]) != ""
	if followed && !positioned {
		p.Parameters[pageRole] = "page"
	}
	p.Announced = followed || positioned && reply.has(pagesRole, nextPageRole, cursorRole, moreRole)
	if len(p.Parameters) == 0 && len(reply.Marks) == 0 {
		return nil
	}
	return p
}

func (p *paging) mark(reply *envelope, s *shape, path []string) {
	for _, name := range s.names() {
		field, here := s.at(name), append(slices.Clip(path), name)
		var r role
		switch {
		case field.is("integer"), field.is("number"):
			r = numberRoles.of(name)
		case field.is("string") && among(name, "next") && p.Parameters[cursorRole] != "" && !slices.Contains(path, "links"):
			r = cursorRole
		case field.is("string"):
			r = textRoles.of(name)
		case field.is("boolean") && among(name, "hasmore hasnext hasnextpage more"):
			r = moreRole
		case field.is(object) && len(here) < maxDepth:
			p.mark(reply, field, here)
		}
		if r != "" {
			reply.Marks = append(reply.Marks, mark{here, r})
		}
	}
}

// listed is a resource in a list. Its body is nil if the list does not show it, which keeps a
// cursor valid after the deletion of the resource that it names.
type listed struct {
	key  string
	body store.Document
}

// page is a part of a list, and what the reply's envelope says of it.
type page struct {
	items  []any
	values map[role]any
}

// cut returns the page that a URL asks for. No page is longer than most, unless that is 0.
func (p *paging) cut(all []listed, u url.URL, most int, header http.Header) (page, error) {
	query, numbers := u.Query(), map[role]int{pageRole: p.First, sizeRole: cmp.Or(most, p.Size)}
	for _, r := range []role{pageRole, sizeRole, offsetRole} {
		if text := query.Get(p.Parameters[r]); text != "" {
			n, err := strconv.ParseInt(text, 10, 32)
			if err != nil {
				return page{}, fmt.Errorf("%s is %q; it must be a number", p.Parameters[r], text)
			}
			numbers[r] = max(int(n), 0)
		}
	}
	var shown []listed
	number, size, start := max(numbers[pageRole]-p.First, 0), numbers[sizeRole], numbers[offsetRole]
	cursor, found := query.Get(p.Parameters[cursorRole]), false
	for _, item := range all {
		if item.body != nil {
			shown = append(shown, item)
		}
		if cursor != "" && item.key == cursor {
			start, found = len(shown), true
		}
	}
	if cursor != "" && !found {
		return page{}, fmt.Errorf("%s is %q, which no reply has given", p.Parameters[cursorRole], cursor)
	}
	if size <= 0 || most > 0 && size > most {
		size = cmp.Or(most, max(len(shown), 1))
	}
	start = min(start+number*size, len(shown))
	end := min(start+size, len(shown))
	result := page{items: []any{}, values: map[role]any{
		pageRole: number + p.First, sizeRole: size, offsetRole: start, countRole: end - start, totalRole: len(shown),
		pagesRole: max((len(shown)+size-1)/size, 1), moreRole: end < len(shown),
	}}
	for _, item := range shown[start:end] {
		result.items = append(result.items, item.body)
	}
	if number > 0 {
		result.values[prevPageRole] = number + p.First - 1
	}
	if end == len(shown) {
		return result, nil
	}
	result.values[nextPageRole], result.values[cursorRole] = number+p.First+1, shown[end-1].key
	switch {
	case p.Parameters[cursorRole] != "" && number == 0:
		query.Set(p.Parameters[cursorRole], shown[end-1].key)
	case p.Parameters[pageRole] != "":
		query.Set(p.Parameters[pageRole], strconv.Itoa(number+p.First+1))
	case p.Parameters[offsetRole] != "":
		query.Set(p.Parameters[offsetRole], strconv.Itoa(end))
	}
	u.RawQuery = query.Encode()
	if result.values[nextURLRole] = u.String(); p.Link {
		header.Set("Link", fmt.Sprintf(`<%s>; rel="next"`, &u))
	}
	return result, nil
}
