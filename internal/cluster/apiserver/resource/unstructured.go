package resource

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"time"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// ToMap returns the object as decoded JSON. Only the top level and the
// metadata map itself are the caller's to change.
func ToMap(obj Object) (map[string]any, error) {
	content, err := ContentOf(obj)
	if err != nil {
		return nil, err
	}
	return Assemble(obj, content)
}

// ContentOf returns, read-only, the fields of the object beside its type and metadata.
func ContentOf(obj Object) (map[string]any, error) {
	if c, ok := obj.(*Custom); ok {
		return c.Content, nil
	}
	definition, isCRD := obj.(*crd)
	if isCRD {
		obj = WithoutSchemas(definition)
	} else if content, ok := inParts(obj); ok {
		return content, nil
	} else {
		obj = Copy(obj)
	}
	*Meta(obj) = metav1.ObjectMeta{}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if StripHeader(content); isCRD && err == nil {
		err = addSchemas(content, definition)
	}
	return content, err
}

// StripHeader removes apiVersion, kind and metadata.
func StripHeader(object map[string]any) {
	delete(object, "apiVersion")
	delete(object, "kind")
	delete(object, "metadata")
}

// Assemble is ToMap for an object whose content is already known.
func Assemble(obj Object, content map[string]any) (map[string]any, error) {
	whole := make(map[string]any, len(content)+3)
	maps.Copy(whole, content)
	header := obj.GetObjectKind().(*metav1.TypeMeta)
	whole["apiVersion"], whole["kind"] = header.APIVersion, header.Kind
	metadata, err := MetaMap(Meta(obj))
	whole["metadata"] = metadata
	return whole, err
}

// MetaMap gives what runtime.DefaultUnstructuredConverter gives, without
// reflection: it runs on every write.
func MetaMap(meta *metav1.ObjectMeta) (map[string]any, error) {
	out := make(map[string]any, 8)
	setString(out, "name", meta.Name)
	setString(out, "generateName", meta.GenerateName)
	setString(out, "namespace", meta.Namespace)
	setString(out, "uid", string(meta.UID))
	setString(out, "resourceVersion", meta.ResourceVersion)
	setTime(out, "creationTimestamp", &meta.CreationTimestamp)
	setTime(out, "deletionTimestamp", meta.DeletionTimestamp)
	setStrings(out, "labels", meta.Labels)
	setStrings(out, "annotations", meta.Annotations)
	if meta.Generation != 0 {
		out["generation"] = meta.Generation
	}
	if meta.DeletionGracePeriodSeconds != nil {
		out["deletionGracePeriodSeconds"] = *meta.DeletionGracePeriodSeconds
	}
	setList(out, "finalizers", meta.Finalizers, func(name *string) any { return *name })
	setList(out, "ownerReferences", meta.OwnerReferences, ownerMap)
	var failure error
	setList(out, "managedFields", meta.ManagedFields, func(entry *metav1.ManagedFieldsEntry) any {
		converted, err := entryMap(entry)
		if err != nil {
			failure = err
		}
		return converted
	})
	return out, failure
}

func ownerMap(owner *metav1.OwnerReference) any {
	out := map[string]any{"apiVersion": owner.APIVersion, "kind": owner.Kind, "name": owner.Name, "uid": string(owner.UID)}
	if owner.Controller != nil {
		out["controller"] = *owner.Controller
	}
	if owner.BlockOwnerDeletion != nil {
		out["blockOwnerDeletion"] = *owner.BlockOwnerDeletion
	}
	return out
}

// fieldSet is the fieldsV1 of a manager. Objects share them, since few distinct ones exist.
type fieldSet struct {
	typed  *metav1.FieldsV1
	parsed any
	// canonical says that encoding parsed gives the same bytes again.
	canonical bool
}

// fieldSets is small because a set that names an owner's UID is of no use to another run.
var fieldSets = memo.New[string, *fieldSet](256)

func parseFieldSet(raw []byte) (*fieldSet, error) {
	return fieldSets.Do(string(raw), func() (*fieldSet, error) {
		set := &fieldSet{typed: &metav1.FieldsV1{}}
		if err := errors.Join(utiljson.Unmarshal(raw, &set.parsed), set.typed.UnmarshalJSON(raw)); err != nil {
			return nil, err
		}
		encoded, err := AppendJSON(nil, set.parsed)
		set.canonical = bytes.Equal(encoded, raw)
		if parsed, ok := set.parsed.(map[string]any); ok && err == nil {
			encodedFieldSets.Put(reflect.ValueOf(parsed).UnsafePointer(), encoded)
		}
		return set, err
	})
}

// encodedFieldSets has the JSON of shared sets, by their address. They are most of an object.
var encodedFieldSets = memo.New[unsafe.Pointer, []byte](256)

// encodedFieldSet returns the JSON of a field's value if that is a shared set, or nil.
func encodedFieldSet(name string, value any) (encoded []byte) {
	if parsed, ok := value.(map[string]any); ok && name == "fieldsV1" {
		encoded, _ = encodedFieldSets.Get(reflect.ValueOf(parsed).UnsafePointer())
	}
	return encoded
}

func entryMap(entry *metav1.ManagedFieldsEntry) (map[string]any, error) {
	out := make(map[string]any, 7)
	setString(out, "manager", entry.Manager)
	setString(out, "operation", string(entry.Operation))
	setString(out, "apiVersion", entry.APIVersion)
	setString(out, "fieldsType", entry.FieldsType)
	setString(out, "subresource", entry.Subresource)
	setTime(out, "time", entry.Time)
	if entry.FieldsV1 == nil {
		return out, nil
	}
	raw, err := entry.FieldsV1.MarshalJSON()
	if err != nil {
		return nil, err
	}
	set, err := parseFieldSet(raw)
	if err != nil {
		return nil, err
	}
	out["fieldsV1"] = set.parsed
	return out, nil
}

func setString(out map[string]any, key, value string) {
	if value != "" {
		out[key] = value
	}
}

func setTime(out map[string]any, key string, value *metav1.Time) {
	if !value.IsZero() {
		out[key] = value.UTC().Format(time.RFC3339)
	}
}

func setStrings(out map[string]any, key string, values map[string]string) {
	if len(values) == 0 {
		return
	}
	converted := make(map[string]any, len(values))
	for name, value := range values {
		converted[name] = value
	}
	out[key] = converted
}

func setList[T any](out map[string]any, key string, items []T, convert func(*T) any) {
	if len(items) == 0 {
		return
	}
	converted := make([]any, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	out[key] = converted
}
