package builtin

import (
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// hooks is what one kind adds to the common rules. Every field is optional,
// and old is nil for a create.
type hooks[T resource.Object] struct {
	// name replaces the rule that names are DNS subdomains.
	name     validation.ValidateNameFunc
	defaults func(obj T)
	admit    func(obj T)
	prepare  func(subresource string, obj, old T)
	// check judges any state that a write to the main resource leaves, checkCreate
	// what only a new object must obey, and checkUpdate a change.
	check       func(obj T) field.ErrorList
	checkCreate func(obj T) field.ErrorList
	checkUpdate func(obj, old T) field.ErrorList
	// checkStatus takes their place for a write to the status, or to another part that has a subresource.
	checkStatus func(subresource string, obj, old T) field.ErrorList
	fields      func(obj T) fields.Set
	// from converts the resource's other version into this one.
	from    func(other resource.Object) (T, error)
	columns []string
	cells   func(obj T) []any
}

// behaviour is hooks with the Go type erased.
type behaviour interface {
	erase() hooks[resource.Object]
}

func (h hooks[T]) erase() hooks[resource.Object] {
	typed := func(obj resource.Object) T {
		value, _ := obj.(T)
		return value
	}
	out := hooks[resource.Object]{name: h.name, columns: h.columns}
	if h.defaults != nil {
		out.defaults = func(obj resource.Object) { h.defaults(typed(obj)) }
	}
	if h.admit != nil {
		out.admit = func(obj resource.Object) { h.admit(typed(obj)) }
	}
	if h.prepare != nil {
		out.prepare = func(subresource string, obj, old resource.Object) { h.prepare(subresource, typed(obj), typed(old)) }
	}
	if h.check != nil {
		out.check = func(obj resource.Object) field.ErrorList { return h.check(typed(obj)) }
	}
	if h.checkCreate != nil {
		out.checkCreate = func(obj resource.Object) field.ErrorList { return h.checkCreate(typed(obj)) }
	}
	if h.checkUpdate != nil {
		out.checkUpdate = func(obj, old resource.Object) field.ErrorList { return h.checkUpdate(typed(obj), typed(old)) }
	}
	if h.checkStatus != nil {
		out.checkStatus = func(subresource string, obj, old resource.Object) field.ErrorList {
			return h.checkStatus(subresource, typed(obj), typed(old))
		}
	}
	if h.fields != nil {
		out.fields = func(obj resource.Object) fields.Set { return h.fields(typed(obj)) }
	}
	if h.from != nil {
		out.from = func(other resource.Object) (resource.Object, error) { return h.from(other) }
	}
	if h.cells != nil {
		out.cells = func(obj resource.Object) []any { return h.cells(typed(obj)) }
	}
	return out
}

// fill gives a field its default if it has the zero value.
func fill[T comparable](target *T, value T) {
	var zero T
	if *target == zero {
		*target = value
	}
}

// fillPointer gives an optional field its default if it is missing.
func fillPointer[T any](target **T, value T) {
	if *target == nil {
		*target = &value
	}
}

var specPath, statusPath = field.NewPath("spec"), field.NewPath("status")
