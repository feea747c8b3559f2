package scenarios

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// YAML takes a no-break space, as text copied from a web page has, for a letter.
const (
	noBreakSpace      = "\u00a0"
	strayNoBreakSpace = "there is a no-break space (U+00A0) in place of a space"
)

// documents parses a file into its non-empty documents. They are within the
// limits, and hold no alias, merge key or duplicate key. If the file is
// malformed, documents reports that and returns false.
func (r *reader) documents(data []byte) ([]*yaml.Node, bool) {
	if len(data) > maxFileBytes {
		r.add(Position{File: r.file.path}, "%v", errTooLarge)
		return nil, false
	}
	before := r.count
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	next := func(doc *yaml.Node) error { return decoder.Decode(doc) }
	if stream := newJSONStream(data); stream != nil {
		next = stream.decode
	}
	flat := flattener{reader: r, anchors: map[*yaml.Node]extent{}}
	var docs []*yaml.Node
	for !flat.stopped {
		var doc yaml.Node
		if err := next(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			r.syntax(err, data)
			break
		}
		flat.walk(&doc, 0)
		if len(doc.Content) > 0 && !isNull(doc.Content[0]) {
			docs = append(docs, doc.Content[0])
		}
	}
	if r.count > before {
		return nil, false
	}
	return docs, true
}

func (r *reader) syntax(err error, data []byte) {
	pos, cause := Position{File: r.file.path, Line: 1}, err.Error()
	if m := syntaxError.FindStringSubmatch(cause); m != nil {
		cause = m[2]
		if line, err := strconv.Atoi(m[1]); err == nil {
			pos.Line = line
		}
	}
	lineOf := func(text string) int {
		before, _, _ := bytes.Cut(data, []byte(text))
		return 1 + bytes.Count(before, []byte("\n"))
	}
	switch {
	case bytes.HasPrefix(data, []byte("```")):
		cause = "remove the Markdown fence (```) around it"
	case bytes.Contains(data, []byte(":"+noBreakSpace)):
		pos.Line, cause = lineOf(":"+noBreakSpace), strayNoBreakSpace
	case strings.Contains(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and quote text that has ": " in it`
	case strings.Contains(cause, "UTF-"), strings.Contains(cause, "control characters"):
		pos.Line = 0
		cause += "; save the file as UTF-8 text"
	case strings.Contains(cause, "unknown anchor"):
		pos.Line = 0
	case strings.Contains(cause, "cannot start any token"):
		cause += "; indent with spaces, not tabs, and quote text that starts with @, % or `"
	}
	r.add(pos, "not valid YAML: %s", cause)
}

// extent is the size of a node with its aliases expanded.
type extent struct{ bytes, height int }

// nodeBytes is roughly what a value costs beyond its text.
const nodeBytes = 16

// flattener replaces aliases by the nodes they name, and merge keys by the
// fields they bring. It measures an anchor once, so it refuses an alias bomb
// without expanding it.
type flattener struct {
	*reader
	anchors map[*yaml.Node]extent
	aliased int
	stopped bool
}

func (f *flattener) stop(n *yaml.Node, format string, args ...any) {
	if !f.stopped {
		f.fail(n, format, args...)
	}
	f.stopped = true
}

func (f *flattener) walk(n *yaml.Node, depth int) extent {
	total := extent{bytes: nodeBytes + len(n.Value)}
	for i, child := range n.Content {
		var e extent
		switch {
		case child.Kind == yaml.AliasNode:
			e = f.alias(child)
			n.Content[i] = child.Alias
		case depth < maxNesting:
			e = f.walk(child, depth+1)
		}
		if depth+e.height >= maxNesting {
			f.stop(child, "nested deeper than the limit of %d levels", maxNesting)
		}
		if f.stopped {
			return total
		}
		total = extent{total.bytes + e.bytes, max(total.height, e.height+1)}
	}
	if n.Kind == yaml.MappingNode {
		f.mapping(n)
	}
	if n.Anchor != "" {
		f.anchors[n] = total
	}
	return total
}

func (f *flattener) alias(n *yaml.Node) extent {
	e, complete := f.anchors[n.Alias]
	if !complete {
		f.stop(n, "the alias *%s is inside the value that it names", n.Value)
	}
	if f.aliased += e.bytes; f.aliased > maxAliasBytes {
		f.stop(n, "aliases expand to more than the limit of %d MiB", maxAliasBytes>>20)
	}
	return e
}

func (f *flattener) mapping(n *yaml.Node) {
	lines := make(map[string]int, len(n.Content)/2)
	var content, merged []*yaml.Node
	for key, value := range pairs(n) {
		line, repeated := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			f.fail(key, "a key must be text, not %s; is this an unrendered template?", describe(key))
		case key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace):
			f.fail(key, strayNoBreakSpace)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated:
			f.fail(key, "duplicate key %q, first used on line %d", key.Value, line)
		default:
			lines[key.Value] = key.Line
			content = append(content, key, value)
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			f.fail(source, "<< merges a mapping, not %s", describe(source))
		}
		for key, value := range pairs(source) {
			if _, overridden := lines[key.Value]; !overridden {
				lines[key.Value] = key.Line
				content = append(content, key, value)
			}
		}
	}
	n.Content = content
}
