package scenarios

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/output/nearest"
)

// reader turns the nodes of one file into values. Its methods record a mistake
// and go on with a zero value; a nil node is a field that was left out.
type reader struct {
	*loader
	file place
	// steps and objects count what the current scenario holds.
	steps, objects int
}

func (r *reader) pos(n *yaml.Node) Position { return Position{r.file.path, n.Line} }

func (r *reader) fail(n *yaml.Node, format string, args ...any) { r.add(r.pos(n), format, args...) }

func isNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func isEmpty(n *yaml.Node) bool {
	return isNull(n) || n.Kind == yaml.MappingNode && len(n.Content) == 0
}

// pairs yields the keys and values of a mapping, and nothing for other nodes.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(n.Content) && yield(n.Content[i], n.Content[i+1]); i += 2 {
		}
	}
}

func lookup(n *yaml.Node, name string) *yaml.Node {
	for key, value := range pairs(n) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// peek returns the text of a field, or "" if it has none.
func peek(n *yaml.Node, name string) string {
	if value := lookup(n, name); !isNull(value) {
		return value.Value
	}
	return ""
}

// describe names a node's type. It leaves out the value, which may be a secret.
func describe(n *yaml.Node) string {
	switch {
	case isNull(n):
		return "nothing"
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	default:
		return "a single value"
	}
}

// record is a mapping whose keys have been checked.
type record struct {
	*reader
	node *yaml.Node
	what string
	// excused holds the fields whose absence an earlier error explains.
	excused []string
}

// record checks that n is a mapping with none but the known fields.
func (r *reader) record(n *yaml.Node, what string, known []string) record {
	rec := record{reader: r, node: n, what: what}
	if n.Kind != yaml.MappingNode {
		r.fail(n, "%s must be a mapping, not %s; its fields are %s", what, describe(n), strings.Join(known, ", "))
		rec.excused = known
	}
	for key := range pairs(n) {
		if !slices.Contains(known, key.Value) {
			r.fail(key, "unknown field %q in %s%s", key.Value, what, nearest.Hint(key.Value, known))
			rec.excused = append(rec.excused, nearest.Suggest(key.Value, known))
		}
	}
	return rec
}

// get returns a field's value, or nil if it is absent or null.
func (c record) get(name string) *yaml.Node {
	if n := lookup(c.node, name); !isNull(n) {
		return n
	}
	return nil
}

// need is get for a required field.
func (c record) need(name string) *yaml.Node {
	n := c.get(name)
	if n != nil && (n.Kind != yaml.ScalarNode || strings.TrimSpace(n.Value) != "") {
		return n
	}
	if !slices.Contains(c.excused, name) {
		c.fail(c.node, "%s needs %q", c.what, name)
	}
	return nil
}

func (c record) optional(name string) string { return c.text(c.get(name), name) }

func (c record) required(name string) string { return c.text(c.need(name), name) }

// either returns the one of names that the record has, or "".
func (c record) either(names ...string) string {
	present := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return c.get(name) == nil })
	if len(present) == 1 {
		return present[0]
	}
	if len(present) > 1 || len(c.excused) == 0 {
		c.fail(c.node, "%s needs exactly one of: %s", c.what, strings.Join(names, ", "))
	}
	return ""
}

// text returns a scalar as it was typed, so that 429 and 1.10 need no quotes.
func (r *reader) text(n *yaml.Node, what string) string {
	if n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode || isNull(n) {
		r.fail(n, "%s must be text, not %s", what, describe(n))
		return ""
	}
	return n.Value
}

// items returns the elements of a list. A lone value stands for a list of one.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	default:
		return []*yaml.Node{n}
	}
}

func each[T any](n *yaml.Node, read func(*yaml.Node) T) []T {
	var all []T
	for _, item := range items(n) {
		all = append(all, read(item))
	}
	return all
}

func names[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = string(v)
	}
	return all
}

func oneOf[T ~string](r *reader, n *yaml.Node, what string, valid []T) T {
	before := r.count
	text := r.text(n, what)
	if n == nil || r.count > before {
		return ""
	}
	if !slices.Contains(valid, T(text)) {
		r.fail(n, "unknown %s %q%s", what, text, nearest.Hint(text, names(valid)))
		return ""
	}
	return T(text)
}

// shown is how a wrong setting appears in a message.
func shown(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode && !isNull(n) {
		return fmt.Sprintf("%.60q", n.Value)
	}
	return describe(n)
}

func (r *reader) boolean(n *yaml.Node, what string) bool {
	if n == nil {
		return false
	}
	value, ok := booleans[n.Value]
	if !ok {
		r.fail(n, "%s must be true or false, not %s", what, shown(n))
	}
	return value
}

// positive reads a count, or returns otherwise if it was left out.
func (r *reader) positive(n *yaml.Node, what string, otherwise int) int {
	if n == nil {
		return otherwise
	}
	value, err := strconv.Atoi(strings.ReplaceAll(n.Value, "_", ""))
	if err != nil || value < 1 {
		r.fail(n, "%s must be a whole number of at least 1, not %s", what, shown(n))
		return otherwise
	}
	return value
}

func (r *reader) duration(n *yaml.Node, what string) time.Duration {
	if n == nil {
		return 0
	}
	value, err := time.ParseDuration(n.Value)
	if err != nil || value < 0 {
		r.fail(n, "%s must be a duration such as 500ms, 30s, 10m or 24h, not %s", what, shown(n))
		return 0
	}
	return value
}

// period is duration for a setting that makes no sense as zero.
func (r *reader) period(n *yaml.Node, what string) time.Duration {
	before := r.count
	value := r.duration(n, what)
	if n != nil && value == 0 && r.count == before {
		r.fail(n, "%s must be longer than zero", what)
	}
	return value
}
