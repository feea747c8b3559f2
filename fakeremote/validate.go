package fakeremote

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	serverIDs     = "server"
	clientIDs     = "client"
	parentSegment = "{parent}"
)

// Validate returns the first mistake in the declaration.
func (a API) Validate() error {
	switch {
	case len(a.Collections) == 0:
		return errors.New("no collections are declared")
	case a.Auth != nil && a.Auth.Header == "":
		return errors.New("auth needs a header")
	case a.RateLimit != nil && (a.RateLimit.Requests <= 0 || a.RateLimit.Per.Duration <= 0):
		return errors.New("rateLimit needs requests and per, both above zero")
	}
	for i, c := range a.Collections {
		if c.Name == "" {
			return fmt.Errorf("collection %d has no name", i+1)
		}
		if err := errors.Join(c.validate(), a.validateLinks(i)); err != nil {
			return fmt.Errorf("collection %q: %w", c.Name, err)
		}
	}
	return nil
}

func (c Collection) validate() error {
	segments := split(c.Path)
	for _, segment := range segments {
		if strings.ContainsAny(segment, "{}") && !isWildcard(segment) {
			return fmt.Errorf("path %q: braces must enclose a whole segment", c.Path)
		}
	}
	switch parents := strings.Count(c.Path, parentSegment); {
	case !strings.HasPrefix(c.Path, "/") || slices.Contains(segments, "") || strings.ContainsAny(c.Path, "?#"):
		return fmt.Errorf("path %q must look like /widgets, with no empty segment or query", c.Path)
	case c.IDs != "" && c.IDs != serverIDs && c.IDs != clientIDs:
		return fmt.Errorf("ids is %q; it must be server or client", c.IDs)
	case c.NumericIDs && c.IDs == clientIDs:
		return errors.New("numericIDs applies only to IDs that the server picks")
	case c.Parent != "" && parents != 1:
		return fmt.Errorf("path %q must hold %s once", c.Path, parentSegment)
	case c.Parent == "" && parents > 0:
		return fmt.Errorf("path %q holds %s, but no parent is named", c.Path, parentSegment)
	case c.Parent == "" && c.Cascade:
		return errors.New("cascade needs a parent")
	case c.PageSize < 0 || c.ReadLag.Duration < 0:
		return errors.New("pageSize and readLag must not be negative")
	default:
		return nil
	}
}

// validateLinks checks collection i against the others.
func (a API) validateLinks(i int) error {
	c := a.Collections[i]
	for _, other := range a.Collections[:i] {
		if other.Name == c.Name {
			return errors.New("the name is used twice")
		}
		if sameShape(split(other.Path), split(c.Path)) {
			return fmt.Errorf("path %q is also the path of %q", c.Path, other.Name)
		}
	}
	for depth := 0; c.Parent != ""; depth++ {
		parent := a.index(c.Parent)
		if parent < 0 {
			return fmt.Errorf("parent %q is not declared", c.Parent)
		}
		if depth == len(a.Collections) {
			return errors.New("its parents form a cycle")
		}
		c = a.Collections[parent]
	}
	return nil
}

func (a API) index(name string) int {
	return slices.IndexFunc(a.Collections, func(c Collection) bool { return c.Name == name })
}

func split(path string) []string { return strings.Split(strings.TrimPrefix(path, "/"), "/") }

func isWildcard(segment string) bool {
	return strings.HasPrefix(segment, "{") && strings.HasSuffix(segment, "}")
}

func sameShape(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return x == y || isWildcard(x) && isWildcard(y) })
}
