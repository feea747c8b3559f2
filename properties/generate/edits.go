package generate

import (
	"encoding/json"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/scenarios"
)

// option is another value for a field. It is nil to unset the field.
type option struct {
	value any
	// bold is true if an operator may rightly be unable to work with it.
	bold bool
}

// field is a field of a sample, and what else it may hold.
type field struct {
	path []string
	// value is nil if the sample leaves the field out.
	value   any
	options []option
}

// edit is a step, and the one that takes it back.
type edit struct{ do, undo scenarios.Step }

// draw picks one of the field's options.
func (f field) draw(t *rapid.T, sample scenarios.Object) edit {
	other := pick(t, "value", f.options)
	step := func(from, to any) scenarios.Step {
		patch, err := jsonpatch.CreateMergePatch(f.document(t, from), f.document(t, to))
		if err != nil {
			t.Fatalf("%s cannot be patched: %v", sample.Target(), err)
		}
		return scenarios.Step{
			Verb: scenarios.Patch, Pos: sample.Pos, Optional: true, Unusual: other.bold,
			Target: sample.Target(), PatchType: types.MergePatchType, Patch: patch,
		}
	}
	return edit{step(f.value, other.value), step(other.value, f.value)}
}

// document returns an object that has nothing but the field.
func (f field) document(t *rapid.T, value any) []byte {
	for _, name := range slices.Backward(f.path) {
		if value == nil {
			value = map[string]any{}
		} else {
			value = map[string]any{name: value}
		}
	}
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("%v has no JSON form: %v", f.path, err)
	}
	return data
}

// specFields returns the fields of an object's spec that may change. Those that the sample
// sets come more often, since a schema can have hundreds of others.
func specFields(object map[string]any, schema node) []field {
	var set, unset []field
	var descend func(path []string, object map[string]any, schema node)
	descend = func(path []string, object map[string]any, schema node) {
		for _, name := range slices.Sorted(maps.Keys(schema.child("properties"))) {
			f, of := field{path: append(slices.Clip(path), name), value: object[name]}, schema.child("properties").child(name)
			inner, isObject := f.value.(map[string]any)
			if isObject && of.child("properties") != nil && !mentions(name, switches) && (!isPointer(name) || endsIn(name, releases)) {
				descend(f.path, inner, of)
			} else {
				f.options = alternatives(name, f.value, of)
			}
			switch f.options = append(f.options, unsetting(name, f.value, schema)...); {
			case len(f.options) > 0 && f.value != nil:
				set = append(set, f)
			case len(f.options) > 0:
				unset = append(unset, f)
			}
		}
	}
	spec, _ := object["spec"].(map[string]any)
	descend([]string{"spec"}, spec, schema.child("properties").child("spec"))
	return append(slices.Repeat(set, max(3, 2*len(unset)/max(1, len(set)))), unset...)
}

// unsetting returns the option to take a field out of an object, if that has one.
func unsetting(name string, value any, parent node) []option {
	required, _ := parent["required"].([]any)
	if value == nil || slices.Contains(required, any(name)) || isPointer(name) || mentions(name, switches) || endsIn(name, releases) {
		return nil
	}
	// Many a field is optional only to the schema.
	return []option{{nil, !endsIn(name, prose) && !endsIn(name, bags)}}
}
