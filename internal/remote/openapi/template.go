package openapi

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// template is the segments of a path. One with {braces}, or that is *, matches any text.
type template []string

// split ignores a final slash, and the ending .json that some APIs give every path.
func split(path string) template {
	return strings.FieldsFunc(strings.TrimSuffix(path, ".json"), func(c rune) bool { return c == '/' })
}

func segmentsOf(u *url.URL) template {
	segments := split(u.EscapedPath())
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // EscapedPath is always well formed.
	}
	return segments
}

func (t template) String() string { return "/" + strings.Join(t, "/") }

// escaped is the name of the resource at a path.
func (t template) escaped() string {
	parts := make(template, len(t))
	for i, segment := range t {
		parts[i] = url.PathEscape(segment)
	}
	return parts.String()
}

// around returns the text on both sides of a segment's parameter, if it has one.
func around(segment string) (before, after string, ok bool) {
	from, to := strings.IndexByte(segment, '{'), strings.LastIndexByte(segment, '}')
	if from < 0 || to < from {
		return "", "", segment == "*"
	}
	return segment[:from], segment[to+1:], true
}

func isParameter(segment string) bool {
	before, after, ok := around(segment)
	return ok && before+after == ""
}

func (t template) matches(path template) bool {
	return slices.EqualFunc(t, path, func(want, got string) bool {
		before, after, ok := around(want)
		return want == got || ok && len(got) > len(before)+len(after) && strings.HasPrefix(got, before) && strings.HasSuffix(got, after)
	})
}

// starred is the same for templates that differ only in the names of their parameters.
func (t template) starred() string {
	parts := slices.Clone(t)
	for i, segment := range t {
		if before, after, ok := around(segment); ok {
			parts[i] = before + "*" + after
		}
	}
	return parts.String()
}

// beats reports whether a template says more than another that matches the same path.
func (t template) beats(other template) bool {
	rank := func(segment string) int {
		if before, after, ok := around(segment); ok {
			return min(len(before+after), 1)
		}
		return 2
	}
	return slices.CompareFunc(t, other, func(a, b string) int { return rank(a) - rank(b) }) > 0
}

func (t template) last() string {
	if len(t) == 0 {
		return ""
	}
	return t[len(t)-1]
}

func (t template) dir() template { return t[: len(t)-1 : len(t)-1] }

// isItem reports whether a path ends in an ID.
func (t template) isItem() bool { return isParameter(t.last()) }

// noun is the last segment that is no parameter, as squash gives it.
func (t template) noun() string {
	for _, segment := range slices.Backward(t) {
		if !isParameter(segment) {
			return squash(segment)
		}
	}
	return ""
}

// leadsTo reports whether a list's path gives every parameter of an item's path but the last.
func (t template) leadsTo(item template) bool {
	last := 0
	for i, segment := range item.dir() {
		if isParameter(segment) {
			last = i + 1
		}
	}
	return last <= len(t) && t[:last].starred() == item[:last].starred()
}

// squash makes one word of perPage, per_page and per-page.
func squash(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

// isPluralOf compares two squashed words.
func isPluralOf(plural, singular string) bool {
	return singular != "" && (plural == singular+"s" || plural == singular+"es" || plural == strings.TrimSuffix(singular, "y")+"ies")
}

// among reports whether a name, once squashed, is one of some words.
func among(name, words string) bool { return slices.Contains(strings.Fields(words), squash(name)) }
