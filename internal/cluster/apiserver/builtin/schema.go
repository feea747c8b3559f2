package builtin

import (
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/custom"
)

var clientSchema = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(Scheme) })

func (r *rules) Schema() (managedfields.TypeConverter, error) {
	if r.kind == scaleKind.Kind {
		return managedfields.NewDeducedTypeConverter(), nil
	}
	return clientSchema(), nil
}

// crdSchema stands in for the merge rules of a CRD itself, which no library
// exports: real metadata, and below it merged maps and atomic lists.
var crdSchema = sync.OnceValues(func() (managedfields.TypeConverter, error) {
	open := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
	return custom.MergeSchema(&apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: apiextensionsv1.GroupName,
		Scope: apiextensionsv1.ClusterScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{
			Plural: "customresourcedefinitions", Kind: "CustomResourceDefinition", ListKind: "CustomResourceDefinitionList",
		},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1",
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
				Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": open, "status": open},
			}},
		}},
	}})
})

var (
	statusField      = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	specField        = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	unownedViaStatus = map[string]*fieldpath.Set{
		"Deployment":               specField.Union(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels"))),
		"CustomResourceDefinition": specField.Union(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"))),
		"Pod": specField.Union(fieldpath.NewSet(
			fieldpath.MakePathOrDie("metadata", "deletionTimestamp"), fieldpath.MakePathOrDie("metadata", "ownerReferences"))),
	}
)

func (r *rules) Unowned(subresource string) *fieldpath.Set {
	switch {
	case !r.has(hasStatus):
		return nil
	case !writesStatus(subresource):
		return statusField
	case unownedViaStatus[r.kind] != nil:
		return unownedViaStatus[r.kind]
	}
	return specField
}
