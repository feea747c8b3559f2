package openapi

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// endpoint is what the document says of one method on one path, in any version.
type endpoint struct {
	// status is that of a success, and statuses all that are listed.
	status   int
	statuses []int
	// These are nil where the document gives no schema.
	request, reply, failure *shape
	hasBody, hasLink        bool
	mediaType               string
	// query has the default of each parameter, or nil.
	query map[string]any
}

// documented is a path and its endpoints, by method.
type documented struct {
	path      template
	endpoints map[string]*endpoint
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// paths returns the document's paths in its own order. Those that differ only in the names
// of their parameters are one.
func (d *document) paths(base template) (all []*documented) {
	paths := d.node("paths")
	if paths == nil || paths.Kind != yaml.MappingNode || len(paths.Content) == 0 {
		d.fail(cmp.Or(paths, d.root).Line, `the document has no "paths"`)
		return nil
	}
	known := map[string]*documented{}
	for i := 0; i+1 < len(paths.Content); i += 2 {
		key := paths.Content[i]
		if strings.HasPrefix(key.Value, "x-") {
			continue
		}
		item := d.mapping(paths.Content[i+1], "a path's operations")
		if !strings.HasPrefix(key.Value, "/") {
			d.fail(key.Line, "a path must start with /, unlike %.200q", key.Value)
		}
		path := slices.Concat(base, split(key.Value))
		p := known[path.starred()]
		if p == nil {
			p = &documented{path, map[string]*endpoint{}}
			known[path.starred()], all = p, append(all, p)
		}
		for _, method := range methods {
			if n := d.under(item, strings.ToLower(method)); n != nil && d.err == nil {
				d.line = n.Line
				p.endpoints[method] = d.endpoint(item, d.mapping(n, "an operation"))
			}
		}
	}
	return all
}

// mapping follows a reference, and demands a mapping or nothing.
func (d *document) mapping(n *yaml.Node, what string) *yaml.Node {
	if n = d.follow(n); n != nil && n.Kind != yaml.MappingNode && n.Tag != "!!null" {
		d.fail(n.Line, "%s must be a mapping", what)
		return nil
	}
	return n
}

func (d *document) endpoint(item, op *yaml.Node) *endpoint {
	e := &endpoint{query: map[string]any{}}
	for _, listed := range []*yaml.Node{d.under(item, "parameters"), d.under(op, "parameters")} {
		if listed != nil && listed.Kind != yaml.SequenceNode && listed.Tag != "!!null" {
			d.fail(listed.Line, "parameters must be a list")
		} else if listed != nil {
			for _, n := range listed.Content {
				d.parameter(e, d.mapping(n, "a parameter"))
			}
		}
	}
	if n := d.mapping(d.under(op, "requestBody"), "requestBody"); n != nil {
		e.hasBody = true
		e.request, _ = d.content(decode[spec3.RequestBody](d, n, "the request body").Content)
	}
	responses := d.mapping(d.under(op, "responses"), "responses")
	for i := 0; responses != nil && i+1 < len(responses.Content); i += 2 {
		code := responses.Content[i].Value
		status, _ := strconv.Atoi(strings.ReplaceAll(strings.ToUpper(code), "XX", "00")) // "default" is 0.
		e.statuses = append(e.statuses, status)
		isSuccess := status/100 == 2 && (e.status == 0 || status < e.status)
		if !isSuccess && status != http.StatusNotFound && (e.failure != nil || status/100 != 4 && code != "default") {
			continue
		}
		n := d.mapping(responses.Content[i+1], "a response")
		body, mediaType := d.response(n)
		if isSuccess {
			e.status, e.reply, e.mediaType = status, body, mediaType
			e.hasLink = cmp.Or(d.under(n, "headers", "Link"), d.under(n, "headers", "link")) != nil
		} else {
			e.failure = cmp.Or(body, e.failure)
		}
	}
	e.status = cmp.Or(e.status, http.StatusOK)
	return e
}

func (d *document) parameter(e *endpoint, n *yaml.Node) {
	if !d.swagger {
		if p := decode[spec3.Parameter](d, n, "the parameter"); p.In == "query" {
			e.query[p.Name] = d.shapeOf(p.Schema).preset()
		}
		return
	}
	switch p := decode[spec.Parameter](d, n, "the parameter"); p.In {
	case "query":
		e.query[p.Name] = p.Default
	case "body", "formData":
		e.hasBody, e.request = true, d.shapeOf(p.Schema)
	}
}

func (d *document) response(n *yaml.Node) (body *shape, mediaType string) {
	if d.swagger {
		return d.shapeOf(decode[spec.Response](d, n, "the response").Schema), ""
	}
	return d.content(decode[spec3.Response](d, n, "the response").Content)
}

// content prefers JSON. The media type is empty if it is not JSON.
func (d *document) content(content map[string]*spec3.MediaType) (body *shape, mediaType string) {
	types := slices.Sorted(maps.Keys(content))
	if i := slices.IndexFunc(types, func(name string) bool { return strings.Contains(name, "json") }); i >= 0 {
		return d.shapeOf(content[types[i]].Schema), types[i]
	}
	if len(types) > 0 {
		body = d.shapeOf(content[types[0]].Schema)
	}
	return body, ""
}
