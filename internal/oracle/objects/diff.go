package objects

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var timePattern = regexp.MustCompile(
	`(\d{4}-\d\d-\d\d[T ]|\w{3}, \d\d \w{3} \d{4} |\w{3} \w{3} [ \d]\d )\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?`)

// Difference is one field that two objects disagree on. A nil side is absent.
type Difference struct {
	Path     string
	Old, New any
	withheld bool
}

// String returns "path: old -> new", with long values cut short.
func (d Difference) String() string {
	before, after := d.Sides()
	return fmt.Sprintf("%s: %s -> %s", d.Path, before, after)
}

// Trivial reports whether the two sides differ in nothing but timestamps, the order of
// lists, and empty against absent.
func (d Difference) Trivial() bool { return hashValue(d.Old) == hashValue(d.New) }

// Show prints a JSON value on one short line.
func Show(value any) string {
	if value == nil {
		return "(none)"
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return Shorten(strings.TrimSpace(out.String()), 120)
}

// Shorten cuts a text to a number of characters.
func Shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}

// Diff lists the fields in which two objects differ, sorted, leaving out what
// the server stamps on them.
func Diff(before, after *unstructured.Unstructured) []Difference {
	return diffObjects(before, after, nil)
}

// Changes is Diff without the trivial differences.
func Changes(before, after *unstructured.Unstructured) []Difference {
	return diffObjects(before, after, Difference.Trivial)
}

// Reorderings lists the places in which two objects with one fingerprint have other
// elements of a list.
func Reorderings(before, after *unstructured.Unstructured) []Difference {
	return slices.DeleteFunc(Diff(before, after), Difference.Trivial)
}

func diffObjects(before, after *unstructured.Unstructured, skip func(Difference) bool) []Difference {
	differences := slices.DeleteFunc(diffValues("", before.Object, after.Object, skip), func(d Difference) bool {
		field, inMetadata := strings.CutPrefix(d.Path, "metadata.")
		field, _, _ = strings.Cut(field, "[")
		return inMetadata && Stamped(field)
	})
	for i := range differences {
		differences[i].Withhold(before.GetKind())
	}
	return differences
}

// Withhold keeps String from printing the values, if they are a Secret's.
func (d *Difference) Withhold(kind string) {
	d.withheld = kind == "Secret" && (strings.HasPrefix(d.Path, "data") || strings.HasPrefix(d.Path, "metadata.annotations"))
}

// Sides prints the two values.
func (d Difference) Sides() (before, after string) {
	switch {
	case d.withheld && d.Old == nil:
		return Show(nil), "(a secret value)"
	case d.withheld && d.New == nil:
		return "(a secret value)", Show(nil)
	case d.withheld:
		return "(one secret value)", "(another)"
	}
	return Show(d.Old), Show(d.New)
}

// DiffValues lists the fields in which two JSON values differ, under a path.
func DiffValues(path string, before, after any) []Difference {
	return diffValues(path, before, after, nil)
}

func diffValues(path string, before, after any, skip func(Difference) bool) []Difference {
	if skip != nil && skip(Difference{Old: before, New: after}) {
		return nil
	}
	var out []Difference
	switch old := before.(type) {
	case map[string]any:
		if now, ok := after.(map[string]any); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				if key != leaderRecord {
					out = append(out, diffValues(join(path, key), old[key], now[key], skip)...)
				}
			}
			return out
		}
	case []any:
		if now, ok := after.([]any); ok && len(now) == len(old) {
			for i := range old {
				out = append(out, diffValues(path+"["+strconv.Itoa(i)+"]", old[i], now[i], skip)...)
			}
			return out
		}
	default:
		if before == after {
			return nil
		}
	}
	return []Difference{{Path: path, Old: before, New: after}}
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
