package custom

import (
	"fmt"
	"maps"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

func newSerializer(yaml bool) *json.Serializer {
	options := json.SerializerOptions{Yaml: yaml, Strict: true}
	return json.NewSerializerWithOptions(json.DefaultMetaFactory, nil, crdserverscheme.NewUnstructuredObjectTyper(), options)
}

var serializers = map[string]*json.Serializer{
	runtime.ContentTypeJSON: newSerializer(false),
	runtime.ContentTypeYAML: newSerializer(true),
}

func (r *rules) New() resource.Object {
	return &resource.Custom{TypeMeta: r.header, Content: map[string]any{}}
}

func (r *rules) Decode(body []byte, mediaType string) (resource.Object, []error, error) {
	if mediaType == runtime.ContentTypeJSON {
		if scanned, ok := resource.ScanCustom(body); ok && scanned.TypeMeta == r.header {
			if obj, strict, err := r.finish(scanned, nil); err == nil {
				return obj, strict, nil
			}
		}
	}
	expected := r.t.GVK()
	parsed := &unstructured.Unstructured{}
	parsed.SetGroupVersionKind(expected)
	_, found, err := serializers[mediaType].Decode(body, &expected, parsed)
	var strict []error
	if strictErr, ok := runtime.AsStrictDecodingError(err); ok {
		strict, err = strictErr.Errors(), nil
	}
	var obj resource.Object
	var unknown []error
	if err == nil {
		obj, unknown, err = r.FromMap(parsed.Object)
	}
	if err != nil {
		failure := &resource.DecodeError{Err: err}
		if found != nil {
			failure.Found = *found
		}
		return nil, nil, failure
	}
	return obj, append(strict, unknown...), nil
}

func (r *rules) FromMap(content map[string]any) (resource.Object, []error, error) {
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, nil, err
	}
	whole := unstructured.Unstructured{Object: content}
	obj := &resource.Custom{TypeMeta: metav1.TypeMeta{APIVersion: whole.GetAPIVersion(), Kind: whole.GetKind()}, Content: content}
	if meta != nil {
		obj.ObjectMeta = *meta
	}
	resource.StripHeader(content)
	return r.finish(obj, unknown)
}

// finish prunes and defaults a freshly parsed object.
func (r *rules) finish(obj *resource.Custom, unknown []string) (resource.Object, []error, error) {
	// A body of another kind is left as it is, for validation to refuse.
	if obj.Kind == r.t.Kind {
		pruned, err := r.prune(obj.Content)
		if err != nil {
			return nil, nil, err
		}
		unknown = append(unknown, pruned...)
		defaulting.Default(obj.Content, r.shape)
	}
	// The real server writes the parsed metadata back, which drops an empty list.
	if len(obj.ManagedFields) == 0 {
		obj.ManagedFields = nil
	}
	var strict []error
	for _, path := range unknown {
		strict = append(strict, fmt.Errorf(`unknown field "%s"`, path))
	}
	return obj, strict, nil
}

// prune removes what the schema does not know, and returns its paths.
func (r *rules) prune(content map[string]any) ([]string, error) {
	unknown := pruning.PruneWithOptions(content, r.shape, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(content, r.shape)
	if !r.embeds {
		return unknown, nil
	}
	err, embedded := objectmeta.CoerceWithOptions(nil, content, r.shape, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	return append(unknown, embedded...), nil
}

func (r *rules) Refresh(obj resource.Object) (resource.Object, error) {
	fresh := obj.DeepCopyObject().(*resource.Custom)
	fresh.TypeMeta = r.header
	refreshed, _, err := r.finish(fresh, nil)
	return refreshed, err
}

// Canonical puts back the default of a status that Prepare dropped: a real
// server applies defaults again whenever it reads from storage.
func (r *rules) Canonical(obj resource.Object) (resource.Object, error) {
	c := obj.(*resource.Custom)
	if _, present := c.Content[resource.Status]; present || r.shape.Properties[resource.Status].Default.Object == nil {
		return obj, nil
	}
	return r.Refresh(obj)
}

// withHeader returns content under an apiVersion, a kind and the given metadata.
func withHeader(c *resource.Custom, metadata map[string]any) *unstructured.Unstructured {
	whole := maps.Clone(c.Content)
	whole["apiVersion"], whole["kind"], whole["metadata"] = c.APIVersion, c.Kind, metadata
	return &unstructured.Unstructured{Object: whole}
}
