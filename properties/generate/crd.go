package generate

import (
	"math"
	"regexp"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/scenarios"
)

// definition is one version of a CRD.
type definition struct {
	object     scenarios.Object
	namespaced bool
	schema     node
}

type definitions map[schema.GroupVersionKind]*definition

func definitionsOf(s *scenarios.Scenario) definitions {
	all := definitions{}
	for _, object := range standing(s) {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		spec := node(object.Object).child("spec")
		versions, _ := spec["versions"].([]any)
		for _, item := range versions {
			version, _ := item.(map[string]any)
			kind := schema.GroupVersionKind{Group: spec.text("group"), Version: node(version).text("name"), Kind: spec.child("names").text("kind")}
			all[kind] = &definition{object, spec.text("scope") != "Cluster", node(version).child("schema").child("openAPIV3Schema")}
		}
	}
	return all
}

func (d definitions) find(o scenarios.Object) *definition { return d[o.GroupVersionKind()] }

// node is part of a CRD, read where it lies: converting a schema of a megabyte
// for each seed would cost more than the run.
type node map[string]any

func (n node) child(name string) node {
	child, _ := n[name].(map[string]any)
	return child
}

func (n node) text(name string) string {
	text, _ := n[name].(string)
	return text
}

func (n node) number(name string, otherwise float64) float64 {
	return numberOr(n[name], otherwise)
}

func numberOr(value any, otherwise float64) float64 {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case float64:
		return value
	default:
		return otherwise
	}
}

// within reports whether size lies between two of the schema's bounds.
func (n node) within(size float64, lower, upper string) bool {
	return size >= n.number(lower, math.Inf(-1)) && size <= n.number(upper, math.Inf(1))
}

func (n node) allowsNumber(x float64) bool {
	if n["exclusiveMinimum"] == true && x == n.number("minimum", math.NaN()) ||
		n["exclusiveMaximum"] == true && x == n.number("maximum", math.NaN()) {
		return false
	}
	if step := n.number("multipleOf", 0); step > 0 && math.Mod(x, step) != 0 {
		return false
	}
	return n.within(x, "minimum", "maximum") && math.Abs(x) <= math.MaxInt32
}

func (n node) allowsString(s string) bool {
	matches, _ := regexp.MatchString(n.text("pattern"), s)
	return matches && n.within(float64(utf8.RuneCountInString(s)), "minLength", "maxLength")
}
