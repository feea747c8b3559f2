package scenarios

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// convertDefinition turns a v1beta1 CRD into a v1 CRD that accepts and keeps the
// same objects.
func convertDefinition(object map[string]any) error {
	delete(object, "status")
	var old apiextensionsv1beta1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, &old); err != nil {
		return err
	}
	apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(&old)
	var crd apiextensions.CustomResourceDefinition
	if err := apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&old, &crd, nil); err != nil {
		return err
	}
	keepUnknown := *crd.Spec.PreserveUnknownFields
	for i := range crd.Spec.Versions {
		version := &crd.Spec.Versions[i]
		if version.Schema == nil {
			version.Schema = crd.Spec.Validation.DeepCopy()
		}
		version.Schema = structuralRoot(version.Schema, keepUnknown)
	}
	crd.Spec.Validation, crd.Spec.PreserveUnknownFields = nil, nil
	if conversion := crd.Spec.Conversion; conversion.WebhookClientConfig != nil {
		conversion.WebhookClientConfig.CABundle = nil
	}
	if apihelpers.IsProtectedCommunityGroup(crd.Spec.Group) && crd.Annotations[apiextensionsv1.KubeAPIApprovedAnnotation] == "" {
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, apiextensionsv1.KubeAPIApprovedAnnotation, "unapproved, converted from v1beta1")
	}
	var current apiextensionsv1.CustomResourceDefinition
	if err := apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&crd, &current, nil); err != nil {
		return err
	}
	converted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&current)
	if err != nil {
		return err
	}
	object["metadata"], object["spec"] = converted["metadata"], converted["spec"]
	return nil
}

// structuralRoot gives a schema the form that v1 demands. One that cannot have it
// is replaced by a schema that accepts anything.
func structuralRoot(validation *apiextensions.CustomResourceValidation, keepUnknown bool) *apiextensions.CustomResourceValidation {
	if validation != nil && validation.OpenAPIV3Schema != nil {
		// Checks such as oneOf are given up only if they are what stands in the way.
		for _, keepLogic := range []bool{true, false} {
			root := validation.OpenAPIV3Schema.DeepCopy()
			root.Type = "object"
			repair{keepUnknown, keepLogic}.schema(root)
			if _, described := root.Properties["metadata"]; described {
				root.Properties["metadata"] = apiextensions.JSONSchemaProps{Type: "object"}
			}
			if s, err := structural.NewStructural(root); err == nil && len(structural.ValidateStructural(nil, s)) == 0 {
				return &apiextensions.CustomResourceValidation{OpenAPIV3Schema: root}
			}
		}
	}
	return &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
}

type repair struct{ keepUnknown, keepLogic bool }

func (r repair) schema(s *apiextensions.JSONSchemaProps) {
	s.ID, s.Schema, s.Ref, s.UniqueItems = "", "", nil, false
	s.Definitions, s.Dependencies, s.PatternProperties, s.AdditionalItems = nil, nil, nil, nil
	if options := slices.Concat(s.AnyOf, s.OneOf); s.Type == "" && len(options) == 2 &&
		(options[0].Type == "integer" && options[1].Type == "string" || options[0].Type == "string" && options[1].Type == "integer") {
		s.XIntOrString, s.AnyOf, s.OneOf = true, nil, nil
	}
	if !r.keepLogic {
		s.AllOf, s.AnyOf, s.OneOf, s.Not = nil, nil, nil, nil
	}
	switch {
	case s.Type != "" || s.XIntOrString:
	case len(s.Properties) > 0 || s.AdditionalProperties != nil:
		s.Type = "object"
	case s.Items != nil:
		s.Type = "array"
	default:
		s.XPreserveUnknownFields = new(true)
	}
	for name, property := range s.Properties {
		r.schema(&property)
		s.Properties[name] = property
	}
	if more := s.AdditionalProperties; more != nil && more.Schema != nil && len(s.Properties) == 0 {
		r.schema(more.Schema)
	} else if s.AdditionalProperties = nil; s.Type == "object" && (r.keepUnknown || more != nil && more.Allows) {
		s.XPreserveUnknownFields = new(true)
	}
	if s.Type == "array" {
		r.items(s)
	}
}

func (r repair) items(list *apiextensions.JSONSchemaProps) {
	if list.Items == nil || list.Items.Schema == nil {
		list.Items = &apiextensions.JSONSchemaPropsOrArray{Schema: &apiextensions.JSONSchemaProps{}}
	}
	item := list.Items.Schema
	r.schema(item)
	// v1 wants every key of a list to be required or defaulted.
	if slices.ContainsFunc(list.XListMapKeys, func(key string) bool {
		return !slices.Contains(item.Required, key) && item.Properties[key].Default == nil
	}) {
		list.XListType, list.XListMapKeys = nil, nil
	}
}
