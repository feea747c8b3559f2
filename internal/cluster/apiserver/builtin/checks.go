package builtin

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var isQualifiedName = utilvalidation.IsQualifiedName

// invalid turns the messages of a k8s.io/apimachinery check into errors.
func invalid(path *field.Path, value any, problems []string) (errs field.ErrorList) {
	for _, problem := range problems {
		errs = append(errs, field.Invalid(path, value, problem))
	}
	return errs
}

func required(path *field.Path, present bool) field.ErrorList {
	if present {
		return nil
	}
	return field.ErrorList{field.Required(path, "")}
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

func notNegative[T int32 | int64](path *field.Path, value *T) field.ErrorList {
	if value == nil {
		return nil
	}
	return validation.ValidateNonnegativeField(int64(*value), path)
}

func immutable(path *field.Path, next, previous any) field.ErrorList {
	return validation.ValidateImmutableField(next, previous, path)
}

// unique reports a value that seen already holds, and adds it.
func unique[T comparable](path *field.Path, value T, seen map[T]bool) field.ErrorList {
	if seen[value] {
		return field.ErrorList{field.Duplicate(path, value)}
	}
	seen[value] = true
	return nil
}

// requiredOneOf is oneOf for a field that has no default.
func requiredOneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if value == "" {
		return required(path, false)
	}
	return oneOf(path, value, allowed...)
}
