package ownership

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// withOrderedMisfits words the refusal of a configuration that does not fit its schema
// in one of the ways that a real server can. That walks each map in Go's order, and stops
// at the first field that is not declared.
func (w Writer) withOrderedMisfits(refusal error, config map[string]any) error {
	head, _, found := strings.Cut(refusal.Error(), "): ")
	types, err := w.Type.Rules.Schema()
	if err != nil || !found || !strings.HasPrefix(head, "failed to create typed patch object") {
		return refusal
	}
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(w.Type.GVK())
	kind, err := types.ObjectToTyped(blank)
	if err != nil {
		return refusal
	}
	if _, misfits := typed.AsTyped(ordered{value.NewValueInterface(config)}, kind.Schema(), kind.TypeRef()); misfits != nil {
		return errors.New(head + "): " + misfits.Error())
	}
	return refusal
}

// ordered is a value whose maps are walked in the order of their keys.
type ordered struct{ value.Value }

func (v ordered) AsMapUsing(value.Allocator) value.Map   { return orderedMap{v.AsMap()} }
func (v ordered) AsListUsing(value.Allocator) value.List { return orderedList{v.AsList()} }

// Format keeps the wrapper out of messages that quote a value.
func (v ordered) Format(f fmt.State, verb rune) {
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), v.Value) // A State cannot fail.
}

type orderedList struct{ value.List }

func (l orderedList) AtUsing(_ value.Allocator, i int) value.Value { return ordered{l.At(i)} }

type orderedMap struct{ value.Map }

func (m orderedMap) IterateUsing(_ value.Allocator, visit func(string, value.Value) bool) bool {
	var keys []string
	m.Iterate(func(key string, _ value.Value) bool {
		keys = append(keys, key)
		return true
	})
	slices.Sort(keys)
	for _, key := range keys {
		if child, _ := m.Get(key); !visit(key, ordered{child}) {
			return false
		}
	}
	return true
}
