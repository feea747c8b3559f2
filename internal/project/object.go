package project

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconsim/reconsim/scenarios"
)

const crdKind = "CustomResourceDefinition"

func newObject(apiVersion, kind, namespace, name string) *object {
	o := &object{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}

func newNamespace(name string) *object { return newObject("v1", "Namespace", "", name) }

// label returns "Kind namespace/name".
func label(o *object) string { return scenarios.Object{Unstructured: o}.Target().String() }

// selector names an object as a scenario's `only` and `without` do.
func selector(o *object) string { return o.GetKind() + "/" + o.GetName() }

// typed converts a mapping. It reports false if a field has the wrong type.
func typed[T any](fields map[string]any) (T, bool) {
	var value T
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value)
	return value, err == nil
}

// mappings returns a mapping, or those of a list.
func mappings(value any) []map[string]any {
	switch value := value.(type) {
	case map[string]any:
		return []map[string]any{value}
	case []any:
		var all []map[string]any
		for _, item := range value {
			all = append(all, mappings(item)...)
		}
		return all
	}
	return nil
}

// texts returns a string, or those of a list.
func texts(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		var all []string
		for _, item := range value {
			all = append(all, texts(item)...)
		}
		return all
	}
	return nil
}

func textAt(fields map[string]any, path ...string) string {
	text, _, _ := unstructured.NestedString(fields, path...)
	return text
}

func isName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func isNamespaceName(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

// asName makes a valid name of any text.
func asName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	if len(words) == 0 {
		return "example"
	}
	name := strings.Join(words, "-")
	return strings.TrimSuffix(name[:min(len(name), 50)], "-")
}
