package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// document is an OpenAPI document. Each part is decoded when it is needed, so that a mistake
// has a line and most of a large document is never decoded. Its methods keep the first
// mistake, and go on with a zero value.
type document struct {
	root    *yaml.Node
	swagger bool
	err     *Mistake
	// line is that of the part which is being read.
	line     int
	children map[*yaml.Node]map[string]*yaml.Node
	shapes   map[string]*shape
	// effort counts the schemas and fields that have been visited.
	effort int
}

// maxEffort stops references that multiply. The largest public documents need far less.
const maxEffort = 20_000_000

// open takes a document that has no aliases.
func open(root *yaml.Node) *document {
	d := &document{root: root, line: root.Line, children: map[*yaml.Node]map[string]*yaml.Node{}, shapes: map[string]*shape{}}
	d.swagger = d.text("swagger") != ""
	switch version := cmp.Or(d.text("swagger"), d.text("openapi")); {
	case version == "":
		d.fail(root.Line, `this is not an OpenAPI document: it has neither "openapi" nor "swagger"`)
	case d.swagger && version != "2.0", !d.swagger && !strings.HasPrefix(version, "3.0") && !strings.HasPrefix(version, "3.1"):
		d.fail(cmp.Or(d.node("swagger"), d.node("openapi")).Line, "OpenAPI %.20q is not supported; 2.0, 3.0 and 3.1 are", version)
	}
	d.checkReferences(root, false)
	return d
}

func (d *document) fail(line int, format string, args ...any) {
	if d.err == nil {
		d.err = &Mistake{line, fmt.Sprintf(format, args...)}
	}
}

// spend reports whether there is effort left.
func (d *document) spend(effort int) bool {
	if d.effort += effort; d.effort > maxEffort {
		d.fail(d.line, "the schemas expand to more than the limit of %d million fields", maxEffort/1_000_000)
	}
	return d.err == nil
}

// node returns what is at a path from the root, or nil.
func (d *document) node(path ...string) *yaml.Node { return d.under(d.root, path...) }

func (d *document) under(n *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		if n == nil {
			return nil
		}
		if d.children[n] == nil {
			index := map[string]*yaml.Node{}
			for i, child := range n.Content {
				if n.Kind == yaml.SequenceNode {
					index[strconv.Itoa(i)] = child
				} else if i%2 == 1 {
					index[n.Content[i-1].Value] = child
				}
			}
			d.children[n] = index
		}
		n = d.children[n][name]
	}
	return n
}

func (d *document) text(path ...string) string {
	if n := d.node(path...); n != nil {
		return n.Value
	}
	return ""
}

// namesUnder lists the keywords whose keys are the author's own names.
var namesUnder = []string{"properties", "responses", "content", "headers", "schemas", "definitions"}

// checkReferences refuses every $ref that does not lead to a part of the document.
func (d *document) checkReferences(n *yaml.Node, names bool) {
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode {
			d.checkReferences(child, false)
			continue
		}
		switch key := n.Content[i-i%2].Value; {
		case i%2 == 0:
		case names:
			d.checkReferences(child, false)
		case key == "$ref" && child.Kind == yaml.ScalarNode:
			d.target(child.Value, child.Line)
		case !strings.HasPrefix(key, "x-") && !slices.Contains([]string{"example", "examples", "default", "enum", "const"}, key):
			d.checkReferences(child, slices.Contains(namesUnder, key))
		}
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// target returns what a reference leads to, or nil.
func (d *document) target(ref string, line int) *yaml.Node {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		d.fail(line, "$ref %.200q leads outside the document, and nothing is fetched; bundle the document into one file", ref)
		return nil
	}
	if plain, err := url.PathUnescape(pointer); err == nil {
		pointer = plain
	}
	path := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i := range path {
		path[i] = pointerEscapes.Replace(path[i])
	}
	n := d.node(path...)
	if n == nil {
		d.fail(line, "$ref %.200q leads nowhere", ref)
	}
	return n
}

// decode reads a part of the document into its type.
func decode[T any](d *document, n *yaml.Node, what string) *T {
	value := new(T)
	if n == nil || d.err != nil {
		return value
	}
	data, err := json.Marshal(d.essentials(n, false))
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		d.fail(n.Line, "%s is malformed: %v", what, err)
		return new(T)
	}
	return value
}

// follow returns the part that a node is or refers to.
func (d *document) follow(n *yaml.Node) *yaml.Node {
	for hops := 0; ; hops++ {
		ref := d.under(n, "$ref")
		if ref == nil {
			return n
		}
		if hops > 100 {
			d.fail(ref.Line, "$ref %.200q leads in a circle", ref.Value)
			return nil
		}
		n = d.target(ref.Value, ref.Line)
	}
}

// essentials returns a part of the document as JSON, with only the keywords that matter here.
// Those mean the same in every version, so one type reads the schemas of all three.
func (d *document) essentials(n *yaml.Node, names bool) any {
	d.spend(1)
	switch n.Kind {
	case yaml.SequenceNode:
		elements := make([]any, len(n.Content))
		for i, element := range n.Content {
			elements[i] = d.essentials(element, false)
		}
		return elements
	case yaml.MappingNode:
	default:
		if n.Tag == "!!bool" || n.Tag == "!!null" {
			return map[string]any{} // The schema that allows anything, or an empty part.
		}
		return n.Value
	}
	fields := map[string]any{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i].Value, n.Content[i+1]
		switch {
		case names:
			fields[key] = d.essentials(value, false)
		case value.Tag == "!!null":
		case key == "const":
			fields["enum"] = []any{literal(value)}
		case key == "default", key == "enum", key == "readOnly", key == "writeOnly", key == "type", key == "required" && value.Kind == yaml.SequenceNode:
			fields[key] = literal(value)
		case slices.Contains([]string{"$ref", "name", "in", "format", "schema", "items", "allOf", "oneOf", "anyOf", "properties", "content"}, key):
			fields[key] = d.essentials(value, key == "properties" || key == "content")
		}
	}
	return fields
}

// literal returns a value as it is, or nil if it has no JSON form.
func literal(n *yaml.Node) (value any) {
	if n.Tag == "!!timestamp" {
		return n.Value
	}
	if n.Decode(&value) != nil {
		return nil
	}
	if _, err := json.Marshal(value); err != nil {
		return nil
	}
	return value
}

// basePath is the path of the document's first server.
func (d *document) basePath() string {
	if d.swagger {
		return d.text("basePath")
	}
	address := d.text("servers", "0", "url")
	if variables := d.node("servers", "0", "variables"); variables != nil {
		for i := 0; i < len(variables.Content); i += 2 {
			name := variables.Content[i].Value
			if value := d.under(variables, name, "default"); value != nil {
				address = strings.ReplaceAll(address, "{"+name+"}", value.Value)
			}
		}
	}
	return pathOf(address)
}

// pathOf takes a URL that may have parameters anywhere.
func pathOf(address string) string {
	if _, rest, absolute := strings.Cut(address, "//"); absolute {
		_, address, _ = strings.Cut(rest, "/")
	}
	return address
}

// tokenPaths returns the path of each tokenUrl and refreshUrl under a node.
func tokenPaths(n *yaml.Node) (paths []template) {
	if n == nil {
		return nil
	}
	for i, child := range n.Content {
		if i%2 == 1 && among(n.Content[i-1].Value, "tokenurl refreshurl") && child.Value != "" {
			paths = append(paths, split(pathOf(child.Value)))
		}
		paths = append(paths, tokenPaths(child)...)
	}
	return paths
}

// schemaAt decodes the schema that a reference leads to.
func (d *document) schemaAt(ref string) *spec.Schema {
	return decode[spec.Schema](d, d.target(ref, d.line), "the schema")
}
