package openapi

import (
	"slices"

	"github.com/reconsim/reconsim/internal/remote/store"
)

// role is the meaning of a field in an envelope, or of a query parameter.
type role string

const (
	messageRole role = "message"
	statusRole  role = "status"
	statusText  role = "status as text"
)

const (
	wrappers     = "data result item resource response payload"
	listWrappers = "data result results items value values records entries elements content resources objects"
	// maxDepth is how far into a schema inference looks.
	maxDepth = 3
)

// isResource tells a resource from an envelope.
func isResource(s *shape) bool {
	return slices.ContainsFunc(s.names(), func(name string) bool { return among(name, "id uuid name") })
}

// unwrap finds the resource in the body of a call about one. known is its shape, if another call has shown that.
func unwrap(body *shape, noun string, known *shape) (path []string, resource *shape) {
	for resource = body; len(path) < 2 && !isResource(resource); {
		names := resource.names()
		i := slices.IndexFunc(names, func(name string) bool {
			inner := resource.at(name)
			isNamed := among(name, wrappers) || isPluralOf(noun, squash(name)) || noun == squash(name)
			return inner.is(object) && known.at(name) == nil && (isNamed || known.name() != "" && inner.name() == known.name())
		})
		if i < 0 {
			break
		}
		path, resource = append(path, names[i]), resource.at(names[i])
	}
	return path, resource
}

// unwrapList finds the list in a body. With anyName, an envelope's only list will do.
func unwrapList(body *shape, noun string, anyName bool) (path []string, element *shape, ok bool) {
	for ; len(path) < maxDepth && !body.is(array); body = body.at(path[len(path)-1]) {
		var named, inner, others []string
		for _, name := range body.names() {
			switch field := body.at(name); {
			case field.is(array) && (among(name, listWrappers) || squash(name) == noun):
				named = append(named, name)
			case field.is(array) && anyName && !among(name, "errors messages warnings included links"):
				others = append(others, name)
			case field.is(object) && among(name, wrappers+" embedded"):
				inner = append(inner, name)
			}
		}
		if len(others) > 1 {
			others = nil
		}
		found := slices.Concat(named, others, inner)
		if len(found) == 0 || isResource(body) && !anyName {
			return nil, nil, false
		}
		path = append(path, found[0])
	}
	return path, body.element(), body.is(array)
}

// envelopeOf returns what goes around a path in a successful reply.
func envelopeOf(body *shape, path []string) *envelope {
	if len(path) == 0 {
		return &envelope{}
	}
	return &envelope{Blank: success(body, path[0]), At: path}
}

// success returns the fields of a reply that say no more than that it went well.
func success(body *shape, except string) store.Document {
	fields := store.Document{}
	for _, name := range body.names() {
		switch field := body.at(name); {
		case name == except:
		case field.is("boolean") && among(name, "success ok deleted"):
			fields[name] = true
		case field.is(array) && among(name, "errors messages warnings"):
			fields[name] = []any{}
		case body.requires(name) || field.preset() != nil:
			fields[name] = field.blank(maxDepth)
		}
	}
	return fields
}

// failureOf returns the body of an error, or nil if its schema has no room for a message.
func failureOf(body *shape) *envelope {
	e := &envelope{}
	var fill func(s *shape, path []string) any
	fill = func(s *shape, path []string) any {
		fields := store.Document{}
		for _, name := range s.names() {
			field, here := s.at(name), append(slices.Clip(path), name)
			isError := among(name, "error errors") && len(path) < maxDepth
			switch {
			case field.is("string") && among(name, "message errormessage error errordescription detail title description"):
				e.Marks = append(e.Marks, mark{here, messageRole})
			case field.is("integer") && among(name, "status code statuscode errorcode"):
				e.Marks = append(e.Marks, mark{here, statusRole})
			case field.is("string") && among(name, "status code"):
				e.Marks = append(e.Marks, mark{here, statusText})
			case field.is(object) && isError:
				fields[name] = fill(field, here)
			case field.is(array) && isError && field.element().is(object):
				fields[name] = []any{fill(field.element(), append(here, "0"))}
			case field.is(array) && isError:
				fields[name], e.Marks = []any{""}, append(e.Marks, mark{append(here, "0"), messageRole})
			case field.is("boolean") && among(name, "success ok"):
				fields[name] = false
			case s.requires(name):
				fields[name] = field.blank(0)
			}
		}
		return fields
	}
	if e.Blank = fill(body, nil); !e.has(messageRole) {
		return nil
	}
	return e
}

func (e *envelope) has(roles ...role) bool {
	return slices.ContainsFunc(e.Marks, func(m mark) bool { return slices.Contains(roles, m.Role) })
}

// around returns a reply's body. A role without a value is null.
func (e *envelope) around(content any, values map[role]any) any {
	body := e.Blank
	for _, m := range e.Marks {
		body = with(body, m.At, values[m.Role])
	}
	if content == nil {
		return body
	}
	if fields, ok := content.(store.Document); ok && len(e.At) == 0 {
		blank, _ := body.(store.Document)
		return over(fields, blank)
	}
	return with(body, e.At, content)
}
