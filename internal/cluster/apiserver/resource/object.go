package resource

import (
	"bytes"
	"maps"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a built-in Go type or a *Custom. It always carries its apiVersion and kind.
// Objects share maps and slices, so a change replaces them and never writes into them.
type Object interface {
	runtime.Object
	metav1.Object
	metav1.ObjectMetaAccessor
}

// Custom is a custom resource. Its metadata is typed because nearly every rule
// of the server reads it, which is slow on an unstructured object.
type Custom struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// Content holds every top-level field but apiVersion, kind and metadata.
	Content map[string]any
}

// DeepCopyObject implements runtime.Object.
func (c *Custom) DeepCopyObject() runtime.Object {
	return &Custom{TypeMeta: c.TypeMeta, ObjectMeta: *c.DeepCopy(), Content: runtime.DeepCopyJSON(c.Content)}
}

// Meta returns the object's own metadata, not a copy.
func Meta(obj Object) *metav1.ObjectMeta { return obj.GetObjectMeta().(*metav1.ObjectMeta) }

// Copy returns a shallow copy, whose top-level and metadata fields may be replaced.
func Copy(obj Object) Object {
	if c, ok := obj.(*Custom); ok {
		return &Custom{TypeMeta: c.TypeMeta, ObjectMeta: c.ObjectMeta, Content: maps.Clone(c.Content)}
	}
	source := reflect.ValueOf(obj).Elem()
	target := reflect.New(source.Type())
	target.Elem().Set(source)
	return target.Interface().(Object)
}

// Now returns the current time to the second, which is all that storage keeps.
func Now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

// Message is a Go type with a protobuf encoding.
type Message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Equal reports whether storage would hold the same bytes for both objects.
func Equal(a, b Object) bool {
	if a.GetObjectKind().GroupVersionKind() != b.GetObjectKind().GroupVersionKind() {
		return false
	}
	if c, ok := a.(*Custom); ok {
		other := b.(*Custom)
		return EqualJSON(c.Content, other.Content) && sameBytes(&c.ObjectMeta, &other.ObjectMeta)
	}
	if c, ok := a.(*crd); ok && sharesSchemas(c, b.(*crd)) {
		a, b = WithoutSchemas(c), WithoutSchemas(b.(*crd))
	}
	return sameBytes(a.(Message), b.(Message))
}

// Shared reports whether two maps are one and the same.
func Shared(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func sameBytes(a, b Message) bool {
	x, errX := a.Marshal()
	y, errY := b.Marshal()
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// EqualJSON compares two decoded JSON values.
func EqualJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (Shared(a, b) || maps.EqualFunc(a, b, EqualJSON))
	case []any:
		b, ok := b.([]any)
		if !ok || len(a) != len(b) {
			return false
		}
		for i := range a {
			if !EqualJSON(a[i], b[i]) {
				return false
			}
		}
		return true
	case float64:
		if whole, ok := b.(int64); ok {
			return a == float64(whole)
		}
	case int64:
		if fraction, ok := b.(float64); ok {
			return float64(a) == fraction
		}
	}
	return a == b
}
