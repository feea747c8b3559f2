package builtin

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

type crd = apiextensionsv1.CustomResourceDefinition

var crds = hooks[*crd]{
	defaults: apiextensionsv1.SetObjectDefaults_CustomResourceDefinition,
	prepare: func(subresource string, obj, _ *crd) {
		for _, version := range obj.Spec.Versions {
			if subresource == "" && version.Storage && !slices.Contains(obj.Status.StoredVersions, version.Name) {
				obj.Status.StoredVersions = append(slices.Clone(obj.Status.StoredVersions), version.Name)
				break
			}
		}
	},
}

// crdRules hands validation to the upstream strategies, which work on the internal type.
type crdRules struct{ *rules }

func (crdRules) Schema() (managedfields.TypeConverter, error) { return crdSchema() }

// withoutSchemas is for an update that leaves them as they were, such as one of a caBundle.
// They have been checked, and checking them is most of the cost.
func withoutSchemas(definition *crd) *crd {
	bare := resource.WithSchemas(definition, func(int) *apiextensionsv1.CustomResourceValidation {
		return &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}}
	})
	for i := range bare.Spec.Versions {
		bare.Spec.Versions[i].SelectableFields = nil
	}
	return bare
}

func internalCRDs(obj, old resource.Object) (next, previous *apiextensions.CustomResourceDefinition, err error) {
	if old != nil && reflect.DeepEqual(obj.(*crd).Spec.Versions, old.(*crd).Spec.Versions) {
		obj, old = withoutSchemas(obj.(*crd)), withoutSchemas(old.(*crd))
	}
	next = &apiextensions.CustomResourceDefinition{}
	// Conversion moves shared schemas out of the versions, so it gets a copy.
	if err = Scheme.Convert(obj.DeepCopyObject(), next, nil); err == nil && old != nil {
		previous = &apiextensions.CustomResourceDefinition{}
		err = Scheme.Convert(old.DeepCopyObject(), previous, nil)
	}
	return next, previous, err
}

func (crdRules) Validate(ctx context.Context, subresource string, obj, old resource.Object) field.ErrorList {
	errs := validateCRD(ctx, subresource, obj, old)
	// Upstream walks a schema's properties in the order of a map.
	property := func(e *field.Error) string {
		if strings.Contains(e.Field, ".properties[") {
			return e.Field
		}
		return ""
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(property(a), property(b)) })
	return errs
}

func validateCRD(ctx context.Context, subresource string, obj, old resource.Object) field.ErrorList {
	next, previous, err := internalCRDs(obj, old)
	switch {
	case err != nil:
		return field.ErrorList{field.InternalError(specPath, err)}
	case old == nil:
		return customresourcedefinition.NewStrategy(Scheme).Validate(ctx, next)
	case subresource == resource.Status:
		return customresourcedefinition.NewStatusStrategy(Scheme).ValidateUpdate(ctx, next, previous)
	}
	return customresourcedefinition.NewStrategy(Scheme).ValidateUpdate(ctx, next, previous)
}

func (crdRules) Warnings(ctx context.Context, obj, old resource.Object) []string {
	next, previous, err := internalCRDs(obj, old)
	switch {
	case err != nil:
		return nil
	case old == nil:
		return customresourcedefinition.NewStrategy(Scheme).WarningsOnCreate(ctx, next)
	}
	return customresourcedefinition.NewStrategy(Scheme).WarningsOnUpdate(ctx, next, previous)
}

// storedSchemas has the schemas that have been through storage, by their address.
var storedSchemas = memo.New[*apiextensionsv1.CustomResourceValidation, bool](128)

// Canonical keeps such schemas, so that the states of a CRD share them.
func (r crdRules) Canonical(obj resource.Object) (resource.Object, error) {
	given := obj.(*crd).Spec.Versions
	obj, err := r.rules.Canonical(resource.WithSchemas(obj.(*crd), func(i int) *apiextensionsv1.CustomResourceValidation {
		if stored, _ := storedSchemas.Get(given[i].Schema); stored {
			return nil
		}
		return given[i].Schema
	}))
	if err != nil {
		return nil, err
	}
	for i := range given {
		version := &obj.(*crd).Spec.Versions[i]
		version.Schema = cmp.Or(version.Schema, given[i].Schema)
		storedSchemas.Put(version.Schema, true)
	}
	return obj, nil
}
