// Package kit stands in for the code that controller-gen and a vendor's SDK
// would give each reference operator.
package kit

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Example is the API group of the operators that model no particular project.
var Example = schema.GroupVersion{Group: "example.com", Version: "v1"}

// List is the list type of the kind T.
type List[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []T `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *List[T]) DeepCopyObject() runtime.Object { return DeepCopy(l) }

// Register adds T and its list to a scheme, under T's name.
func Register[T any, P interface {
	*T
	runtime.Object
}](s *runtime.Scheme, gv schema.GroupVersion) {
	s.AddKnownTypes(gv, P(new(T)))
	s.AddKnownTypeWithName(gv.WithKind(reflect.TypeFor[T]().Name()+"List"), &List[T]{})
	metav1.AddToGroupVersion(s, gv)
}

// DeepCopy copies an API object. Unexported fields are copied by value, which
// suits time.Time, the only type with any that these objects hold.
func DeepCopy[T any](in *T) *T {
	out := in
	unshare(reflect.ValueOf(&out).Elem())
	return out
}

// unshare replaces everything that v points to with a copy.
func unshare(v reflect.Value) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		target := reflect.New(v.Type().Elem())
		target.Elem().Set(v.Elem())
		unshare(target.Elem())
		v.Set(target)
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				unshare(field)
			}
		}
	case reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(items, v)
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range items.Len() {
				unshare(items.Index(i))
			}
		}
		v.Set(items)
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			entry := reflect.New(value.Type()).Elem()
			entry.Set(value)
			unshare(entry)
			entries.SetMapIndex(key, entry)
		}
		v.Set(entries)
	default:
	}
}
