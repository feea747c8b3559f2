package openapi

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconsim/reconsim/internal/remote/store"
)

func dotted(field string) []string { return strings.Split(field, ".") }

// at returns what a JSON value has at a path, or nil.
func at(value any, path []string) any {
	for _, name := range path {
		fields, _ := value.(store.Document)
		value = fields[name]
	}
	return value
}

// textOf returns a field as text, or "".
func textOf(d store.Document, field string) string {
	text, _ := store.Text(at(d, dotted(field)))
	return text
}

// with returns a JSON value that has another at a path. It changes neither.
func with(outer any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if elements, ok := outer.([]any); ok {
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(elements) {
			elements = slices.Clone(elements)
			elements[i] = with(elements[i], path[1:], value)
			return elements
		}
	}
	fields, _ := outer.(store.Document)
	changed := make(store.Document, len(fields)+1)
	maps.Copy(changed, fields)
	changed[path[0]] = with(fields[path[0]], path[1:], value)
	return changed
}

func withField(d store.Document, field string, value any) store.Document {
	return with(d, dotted(field), value).(store.Document)
}

func withoutField(d store.Document, field string) store.Document {
	path := dotted(field)
	holder, ok := at(d, path[:len(path)-1]).(store.Document)
	if !ok {
		return d
	}
	holder = maps.Clone(holder)
	delete(holder, path[len(path)-1])
	return with(d, path[:len(path)-1], holder).(store.Document)
}

// over returns a document with the fields that it lacks taken from another.
func over(d, defaults store.Document) store.Document {
	all := make(store.Document, len(d)+len(defaults))
	maps.Copy(all, defaults)
	for name, value := range d {
		inner, isObject := value.(store.Document)
		if below, ok := defaults[name].(store.Document); ok && isObject {
			value = over(inner, below)
		}
		if value != nil || all[name] == nil {
			all[name] = value
		}
	}
	return all
}

// plumbing is the names that JSON:API puts around fields, and that filters leave out.
const plumbing = "attributes relationships data"

// valuesOf returns as text what a value has under a squashed path, such as projectid for
// relationships.project.data.id.
func valuesOf(value any, path string) (texts []string) {
	switch value := value.(type) {
	case store.Document:
		for name, inner := range value {
			if rest, ok := strings.CutPrefix(path, squash(name)); ok && path != "" {
				texts = append(texts, valuesOf(inner, rest)...)
			} else if among(name, plumbing) {
				texts = append(texts, valuesOf(inner, path)...)
			}
		}
	case []any:
		for _, element := range value {
			texts = append(texts, valuesOf(element, path)...)
		}
	default:
		if text, ok := store.Text(value); ok && path == "" {
			texts = append(texts, text)
		}
	}
	return texts
}
