package resource

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// A CRD's schemas can be megabytes, and an operator that writes its caBundle into a CRD at each
// start leaves them as they are. So the states of a CRD share them, and what is worked out from
// one is remembered by its address.

type (
	crd       = apiextensionsv1.CustomResourceDefinition
	crdSchema = apiextensionsv1.CustomResourceValidation
)

// WithSchemas returns a shallow copy of a CRD in which each version has what pick gives for it.
func WithSchemas(of *crd, pick func(version int) *crdSchema) *crd {
	other := *of
	other.Spec.Versions = slices.Clone(of.Spec.Versions)
	for i := range other.Spec.Versions {
		other.Spec.Versions[i].Schema = pick(i)
	}
	return &other
}

// WithoutSchemas returns a shallow copy of a CRD that has none.
func WithoutSchemas(of *crd) *crd { return WithSchemas(of, func(int) *crdSchema { return nil }) }

// ShareSchemas gives a CRD that nobody else has yet those schemas of old that equal its own.
func ShareSchemas(obj, old Object) {
	next, ok := obj.(*crd)
	if !ok {
		return
	}
	for i, before := range old.(*crd).Spec.Versions {
		if i < len(next.Spec.Versions) && reflect.DeepEqual(next.Spec.Versions[i].Schema, before.Schema) {
			next.Spec.Versions[i].Schema = before.Schema
		}
	}
}

func sharesSchemas(a, b *crd) bool {
	return slices.EqualFunc(a.Spec.Versions, b.Spec.Versions, func(a, b apiextensionsv1.CustomResourceDefinitionVersion) bool { return a.Schema == b.Schema })
}

type encodedSchema struct {
	json    []byte
	content map[string]any
}

var encodedSchemas = memo.New[*crdSchema, encodedSchema](128)

func encodeSchema(schema *crdSchema) (encodedSchema, error) {
	return encodedSchemas.Do(schema, func() (e encodedSchema, err error) {
		if e.json, err = json.Marshal(schema); err == nil {
			err = utiljson.Unmarshal(e.json, &e.content)
		}
		return e, err
	})
}

// addSchemas completes the content of a CRD that was taken without them.
func addSchemas(content map[string]any, of *crd) error {
	versions, _ := content["spec"].(map[string]any)["versions"].([]any)
	for i, version := range of.Spec.Versions {
		if version.Schema != nil {
			encoded, err := encodeSchema(version.Schema)
			if err != nil {
				return err
			}
			versions[i].(map[string]any)["schema"] = encoded.content
		}
	}
	return nil
}

func crdJSON(of *crd) ([]byte, error) {
	// No text can hold the blank, since its quotes would be escaped. Managed fields start each key with a prefix.
	const key, blank = `"schema":`, `{}`
	rest, err := json.Marshal(WithSchemas(of, func(i int) *crdSchema {
		if of.Spec.Versions[i].Schema == nil {
			return nil
		}
		return &crdSchema{}
	}))
	var whole []byte
	for _, version := range of.Spec.Versions {
		if version.Schema != nil && err == nil {
			var encoded encodedSchema
			encoded, err = encodeSchema(version.Schema)
			before, after, _ := bytes.Cut(rest, []byte(key+blank))
			whole, rest = slices.Concat(whole, before, []byte(key), encoded.json), after
		}
	}
	return append(whole, rest...), err
}
