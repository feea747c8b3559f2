package openapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// shape is a schema with its reference followed and its parts merged. Methods accept nil,
// which is a schema that says nothing.
type shape struct {
	d *document
	// ref is the reference that led to it, which tells kinds of resource apart.
	ref, kind, format   string
	fixed               any
	readOnly, writeOnly bool
	required            []string
	// A field, or the elements, may be described in several parts. A later one prevails.
	properties map[string][]*spec.Schema
	elements   []*spec.Schema
	fields     map[string]*shape
}

const (
	object = "object"
	array  = "array"
)

func (d *document) shapeOf(schema *spec.Schema) *shape {
	if schema == nil {
		return nil
	}
	return d.merged([]*spec.Schema{schema})
}

func (d *document) referred(ref string) *shape {
	s, known := d.shapes[ref]
	if !known {
		d.shapes[ref] = nil // One that is a part of itself adds nothing.
		if s = d.shapeOf(d.schemaAt(ref)); s != nil {
			named := *s
			named.ref = cmp.Or(s.ref, ref)
			s = &named
		}
		d.shapes[ref] = s
	}
	return s
}

// merged returns the shape of what meets all of some schemas.
func (d *document) merged(schemas []*spec.Schema) *shape {
	if len(schemas) == 0 || !d.spend(len(schemas)) {
		return nil
	}
	if only := schemas[0]; len(schemas) == 1 && only.Ref.String() != "" && !only.ReadOnly && only.Properties == nil {
		return d.referred(only.Ref.String())
	}
	s := &shape{d: d, properties: map[string][]*spec.Schema{}, fields: map[string]*shape{}}
	for _, schema := range schemas {
		s.take(schema)
	}
	return s
}

func (s *shape) take(schema *spec.Schema) {
	for _, option := range slices.Backward(slices.Concat(schema.OneOf, schema.AnyOf)) {
		if part := s.d.shapeOf(&option); part != nil && (part.kind != "" || part.ref != "") {
			possible := *part
			possible.required = nil
			s.add(&possible)
		}
	}
	if ref := schema.Ref.String(); ref != "" {
		s.add(s.d.referred(ref))
	}
	for i := range schema.AllOf {
		s.add(s.d.shapeOf(&schema.AllOf[i]))
	}
	own := &shape{
		format: schema.Format, fixed: schema.Default, required: schema.Required, properties: map[string][]*spec.Schema{},
		readOnly: schema.ReadOnly, writeOnly: schema.ExtraProps["writeOnly"] == true,
	}
	if i := slices.IndexFunc(schema.Type, func(kind string) bool { return kind != "null" && kind != "" }); i >= 0 {
		own.kind = schema.Type[i]
	}
	if len(schema.Enum) == 1 {
		own.fixed = schema.Enum[0]
	}
	for name, property := range schema.Properties {
		own.kind, own.properties[name] = object, []*spec.Schema{&property}
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		own.kind, own.elements = array, []*spec.Schema{schema.Items.Schema}
	}
	s.add(own)
}

func (s *shape) add(part *shape) {
	if part == nil {
		return
	}
	// A schema that adds fields to another is a kind of its own.
	if len(part.properties) > 0 && len(s.properties) > 0 {
		s.ref = ""
	} else if len(part.properties) > 0 || len(s.properties) == 0 {
		s.ref = cmp.Or(part.ref, s.ref)
	}
	s.kind, s.format = cmp.Or(part.kind, s.kind), cmp.Or(part.format, s.format)
	s.readOnly, s.writeOnly = s.readOnly || part.readOnly, s.writeOnly || part.writeOnly
	if part.fixed != nil {
		s.fixed = part.fixed
	}
	s.required, s.elements = union(s.d, s.required, part.required), union(s.d, s.elements, part.elements)
	for name, schemas := range part.properties {
		s.properties[name] = union(s.d, s.properties[name], schemas)
	}
}

// union leaves out repeats, which would double with each level of a schema that has a part twice.
func union[T comparable](d *document, all, more []T) []T {
	for _, one := range more {
		if d.spend(1+len(all)/10) && !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return all
}

func (s *shape) is(kind string) bool { return s != nil && s.kind == kind }

func (s *shape) name() string {
	if s == nil {
		return ""
	}
	return s.ref
}

// preset is the default, or the only value that is allowed, or nil.
func (s *shape) preset() any {
	if s == nil {
		return nil
	}
	return s.fixed
}

func (s *shape) names() []string {
	if s == nil || !s.d.spend(len(s.properties)) {
		return nil
	}
	return slices.Sorted(maps.Keys(s.properties))
}

func (s *shape) at(path ...string) *shape {
	for _, name := range path {
		if s == nil {
			return nil
		}
		if _, known := s.fields[name]; !known {
			s.fields[name] = s.d.merged(s.properties[name])
		}
		s = s.fields[name]
	}
	return s
}

func (s *shape) element() *shape {
	if s == nil {
		return nil
	}
	return s.d.merged(s.elements)
}

func (s *shape) requires(name string) bool { return s != nil && slices.Contains(s.required, name) }

// ownFields returns a resource's fields, with those that JSON:API has under attributes.
func (s *shape) ownFields() []string {
	fields := s.names()
	if s.isJSONAPI() {
		for _, name := range s.at("attributes").names() {
			fields = append(fields, "attributes."+name)
		}
	}
	return fields
}

func (s *shape) isJSONAPI() bool { return s.at("type") != nil && s.at("attributes").names() != nil }

func leaf(field string) string { return squash(field[strings.LastIndexByte(field, '.')+1:]) }

// find returns the first field that a test likes the squashed name of, or "".
func (s *shape) find(likes func(name string) bool) string {
	fields := s.ownFields()
	if i := slices.IndexFunc(fields, func(field string) bool { return likes(leaf(field)) }); i >= 0 {
		return fields[i]
	}
	return ""
}

// named returns the field for the first of some words that has one, or "".
func (s *shape) named(words string) string {
	for word := range strings.FieldsSeq(words) {
		if field := s.find(func(name string) bool { return name == word }); field != "" {
			return field
		}
	}
	return ""
}

// blank returns the least that a server would send: defaults, and what is required.
func (s *shape) blank(depth int) any {
	switch {
	case s.preset() != nil:
		return s.fixed
	case s.is(object) && s.d.spend(40*len(s.properties)): // These go into the model.
		fields := store.Document{}
		for _, name := range s.names() {
			field := s.at(name)
			if depth > 0 && field != nil && !field.writeOnly && (field.fixed != nil || s.requires(name) || name == "attributes" && s.isJSONAPI()) {
				if value := field.blank(depth - 1); value != nil {
					fields[name] = value
				}
			}
		}
		return fields
	case s.is(array):
		return []any{}
	case s.is("boolean"):
		return false
	case s.is("integer"), s.is("number"):
		return 0
	case s.is("string") && s.format == "":
		return ""
	default:
		return nil
	}
}
