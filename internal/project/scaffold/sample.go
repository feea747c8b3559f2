package scaffold

import (
	"math"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/scenarios"
)

type definitions []*apiextensionsv1.CustomResourceDefinition

func definitionsIn(objects []scenarios.Object) (definitions, error) {
	var all definitions
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err != nil {
			return nil, &scenarios.Error{Pos: object.Pos, Cause: err.Error()}
		}
		all = append(all, crd)
	}
	return all, nil
}

// find returns the CRD that serves a kind, and that version's schema, if any.
func (d definitions) find(kind schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, *apiextensionsv1.CustomResourceValidation) {
	for _, crd := range d {
		for _, version := range crd.Spec.Versions {
			if version.Served && kind == (schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}) {
				return crd, version.Schema
			}
		}
	}
	return nil, nil
}

// example returns an empty object of a CRD's storage version.
func example(crd *apiextensionsv1.CustomResourceDefinition) scenarios.Object {
	object := &unstructured.Unstructured{}
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			object.SetAPIVersion(crd.Spec.Group + "/" + version.Name)
		}
	}
	object.SetKind(crd.Spec.Names.Kind)
	object.SetName(strings.ToLower(crd.Spec.Names.Kind) + "-sample")
	return scenarios.Object{Unstructured: object}
}

// complete returns a copy of an object with the required fields that it lacks,
// and their paths.
func (d definitions) complete(object scenarios.Object) (scenarios.Object, []string) {
	_, validation := d.find(object.GroupVersionKind())
	if validation == nil || validation.OpenAPIV3Schema == nil {
		return object, nil
	}
	object.Unstructured = object.DeepCopy()
	return object, fill(object.Object, *validation.OpenAPIV3Schema, "")
}

func fill(object map[string]any, of apiextensionsv1.JSONSchemaProps, prefix string) (added []string) {
	for _, name := range of.Required {
		property := of.Properties[name]
		if object[name] == nil && property.Default == nil && !property.Nullable {
			object[name] = least(property)
			added = append(added, prefix+name)
		}
	}
	for name, property := range of.Properties {
		if child, ok := object[name].(map[string]any); ok {
			added = append(added, fill(child, property, prefix+name+".")...)
		}
	}
	slices.Sort(added)
	return added
}

// least returns a simple value that a schema is likely to accept.
func least(of apiextensionsv1.JSONSchemaProps) any {
	var value any
	switch {
	case len(of.Enum) > 0 && utiljson.Unmarshal(of.Enum[0].Raw, &value) == nil:
		return value
	case of.Type == "string":
		return leastString(of)
	case of.Type == "boolean":
		return false
	case of.Type == "integer", of.Type == "number", of.XIntOrString:
		return leastNumber(of)
	case of.Type == "array":
		list := []any{}
		for of.MinItems != nil && of.Items != nil && of.Items.Schema != nil && int64(len(list)) < *of.MinItems {
			list = append(list, least(*of.Items.Schema))
		}
		return list
	default:
		object := map[string]any{}
		fill(object, of, "")
		return object
	}
}

func leastNumber(of apiextensionsv1.JSONSchemaProps) int64 {
	n := 1.0
	if of.Minimum != nil && *of.Minimum >= n {
		n = math.Ceil(*of.Minimum)
		if of.ExclusiveMinimum {
			n++
		}
	}
	if of.Maximum != nil {
		n = min(n, math.Floor(*of.Maximum))
	}
	return int64(n)
}

var formatExamples = map[string]string{
	"date-time": "2030-01-01T00:00:00Z", "date": "2030-01-01", "duration": "1m", "uri": "https://example.com", "byte": "ZXhhbXBsZQ==",
}

func leastString(of apiextensionsv1.JSONSchemaProps) string {
	if text, ok := formatExamples[of.Format]; ok {
		return text
	}
	word := "example"
	if of.MinLength != nil {
		word += strings.Repeat("x", max(0, int(*of.MinLength)-len(word)))
	}
	if of.MaxLength != nil {
		word = word[:max(0, min(len(word), int(*of.MaxLength)))]
	}
	for _, candidate := range []string{word, "1", "1m", "1Gi", "1.0.0", "v1.0.0", "https://example.com"} {
		if matches, _ := regexp.MatchString(of.Pattern, candidate); matches {
			return candidate
		}
	}
	return word
}
