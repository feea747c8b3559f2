package custom

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// strategy is the part of the upstream strategies, whose types are private, that is used here.
type strategy interface {
	Validate(ctx context.Context, obj runtime.Object) field.ErrorList
	ValidateUpdate(ctx context.Context, obj, old runtime.Object) field.ErrorList
	WarningsOnCreate(ctx context.Context, obj runtime.Object) []string
	WarningsOnUpdate(ctx context.Context, obj, old runtime.Object) []string
}

type strategies struct{ main, status strategy }

// rules implements resource.Rules for one version of a CRD.
type rules struct {
	definition *Definition
	t          *resource.Type
	version    *apiextensionsv1.CustomResourceDefinitionVersion
	header     metav1.TypeMeta
	shape      *structural.Structural
	hasStatus  bool
	// embeds says that the schema has embedded resources, whose metadata needs coercing.
	embeds bool
	// strategies compiles the CEL rules on first use; many CRDs of a run are never written to.
	strategies func() strategies
}

func newRules(
	d *Definition, t *resource.Type, v *apiextensionsv1.CustomResourceDefinitionVersion,
	props *apiextensions.JSONSchemaProps, shape *structural.Structural,
) (*rules, error) {
	r := &rules{definition: d, t: t, version: v, shape: shape, hasStatus: t.Subresource(resource.Status) != nil}
	r.header.SetGroupVersionKind(t.GVK())
	visitor := structural.Visitor{Structural: func(s *structural.Structural) bool {
		r.embeds = r.embeds || s.XEmbeddedResource
		return false
	}}
	visitor.Visit(shape)

	whole, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return nil, err
	}
	var statusOnly validation.SchemaValidator
	if status, ok := props.Properties[resource.Status]; ok && r.hasStatus {
		if statusOnly, _, err = validation.NewSchemaValidator(&status); err != nil {
			return nil, err
		}
	}
	var subresources apiextensions.CustomResourceSubresources
	if v.Subresources != nil {
		err := apiextensionsv1.Convert_v1_CustomResourceSubresources_To_apiextensions_CustomResourceSubresources(v.Subresources, &subresources, nil)
		if err != nil {
			return nil, err
		}
	}
	r.strategies = sync.OnceValue(func() strategies {
		main := customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), t.Namespaced, t.GVK(),
			whole, statusOnly, shape, subresources.Status, subresources.Scale, nil)
		return strategies{main: main, status: customresource.NewStatusStrategy(main)}
	})
	return r, nil
}

func (r *rules) Admit(resource.Object) {}

func (r *rules) Prepare(_ context.Context, subresource string, obj, old resource.Object) {
	next := obj.(*resource.Custom)
	if old == nil {
		if r.hasStatus {
			delete(next.Content, resource.Status)
		}
		next.Generation = 1
		return
	}
	previous := old.(*resource.Custom)
	if subresource == resource.Status {
		kept := resource.Copy(previous).(*resource.Custom)
		kept.ManagedFields = next.ManagedFields
		copyStatus(kept, next)
		*next = *kept
		return
	}
	if r.hasStatus {
		copyStatus(next, previous)
	}
	if !resource.EqualJSON(next.Content, previous.Content) {
		next.Generation = previous.Generation + 1
	}
}

func copyStatus(to, from *resource.Custom) {
	if status, ok := from.Content[resource.Status]; ok {
		to.Content[resource.Status] = status
	} else {
		delete(to.Content, resource.Status)
	}
}

// Warnings concern finalizer names alone, so the strategy sees nothing else.
func (r *rules) Warnings(ctx context.Context, obj, old resource.Object) []string {
	if len(obj.GetFinalizers()) == 0 {
		return nil
	}
	finalizers := func(o resource.Object) runtime.Object {
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Finalizers: o.GetFinalizers()}}
	}
	if old == nil {
		return r.strategies().main.WarningsOnCreate(ctx, finalizers(obj))
	}
	if slices.Equal(obj.GetFinalizers(), old.GetFinalizers()) {
		return nil
	}
	return r.strategies().main.WarningsOnUpdate(ctx, finalizers(obj), finalizers(old))
}

func (r *rules) Fields(obj resource.Object) fields.Set {
	set := fields.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()}
	for _, selectable := range r.version.SelectableFields {
		value, _, _ := unstructured.NestedFieldNoCopy(obj.(*resource.Custom).Content, splitPath(selectable.JSONPath)...)
		if value != nil {
			set[selectable.JSONPath[1:]] = fmt.Sprint(value)
		}
	}
	return set
}

func (r *rules) CheckField(name string) error {
	selectable := slices.ContainsFunc(r.version.SelectableFields, func(f apiextensionsv1.SelectableField) bool {
		return f.JSONPath == "."+name
	})
	if selectable || name == "metadata.name" || name == "metadata.namespace" && r.t.Namespaced {
		return nil
	}
	return fmt.Errorf("field label not supported: %s", name)
}

func (r *rules) Schema() (managedfields.TypeConverter, error) { return r.definition.mergeSchema() }

var (
	specField   = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	statusField = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
)

func (r *rules) Unowned(subresource string) *fieldpath.Set {
	switch {
	case !r.hasStatus:
		return nil
	case subresource == resource.Status:
		return specField
	}
	return statusField
}

func (r *rules) Table(ctx context.Context, objs []resource.Object) (*metav1.Table, error) {
	columns := r.version.AdditionalPrinterColumns
	if len(columns) == 0 {
		columns = []apiextensionsv1.CustomResourceColumnDefinition{{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}}
	}
	// Made for each request, because its JSONPath programs are not safe for concurrent use.
	convertor, err := tableconvertor.New(columns)
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{Object: map[string]any{}}
	for _, obj := range objs {
		whole, err := resource.ToMap(obj)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, unstructured.Unstructured{Object: whole})
	}
	return convertor.ConvertToTable(ctx, list, nil)
}
