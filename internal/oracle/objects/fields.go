package objects

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Edited is the value that generated steps write where any will do. It is no secret.
const Edited = "reconsim-edited"

// EditedData is Edited as a Secret's data holds it.
var EditedData = base64.StdEncoding.EncodeToString([]byte(Edited))

// IsCustom reports whether an API group is a CRD's. The projects of Kubernetes' special
// interest groups have theirs under x-k8s.io.
func IsCustom(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// Leaf is a string, a number or a boolean within an object.
type Leaf struct {
	// Path has a string for each key and an int for each index on the way to it.
	Path []any
	// Key is the last key of Path.
	Key   string
	Value any
}

// Leaves returns the leaves of a JSON value, in a fixed order.
func Leaves(value any) (all []Leaf) {
	var walk func(Leaf)
	walk = func(at Leaf) {
		path := slices.Clip(at.Path)
		switch v := at.Value.(type) {
		case nil:
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				walk(Leaf{append(path, key), key, v[key]})
			}
		case []any:
			for i, item := range v {
				walk(Leaf{append(path, i), at.Key, item})
			}
		default:
			all = append(all, at)
		}
	}
	walk(Leaf{Value: value})
	return all
}

// Content returns the fields of an object that are neither its name and type, its metadata nor its status.
func Content(object map[string]any) map[string]any {
	content := maps.Clone(object)
	for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, field)
	}
	return content
}

// FieldChanges is Changes with each map taken apart, and each list whole, so that one field has
// one path however it changes.
func FieldChanges(before, after *unstructured.Unstructured) (all []Difference) {
	var walk func(path string, old, now any)
	walk = func(path string, old, now any) {
		d := Difference{Path: path, Old: old, New: now}
		if field, inMetadata := strings.CutPrefix(path, "metadata."); (inMetadata && Stamped(field)) || (path != "" && d.Trivial()) {
			return
		}
		oldFields, wasMap := old.(map[string]any)
		fields, isMap := now.(map[string]any)
		if !wasMap && !isMap {
			d.Withhold(before.GetKind())
			all = append(all, d)
			return
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(oldFields)), maps.Keys(fields))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			walk(join(path, key), oldFields[key], fields[key])
		}
	}
	walk("", before.Object, after.Object)
	return all
}
