package project

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type (
	definition  = *apiextensionsv1.CustomResourceDefinition
	definitions []definition
	shape       = apiextensionsv1.JSONSchemaProps
)

func definitionsIn(objects []*object) definitions {
	var all definitions
	for _, o := range objects {
		if o.GetKind() != crdKind {
			continue
		}
		// One that is malformed is refused when it is installed.
		crd, _ := typed[apiextensionsv1.CustomResourceDefinition](o.Object)
		crd.Name = o.GetName()
		all = append(all, &crd)
	}
	return all
}

// declaredBy returns the CRDs for which a main package has a Go type in the repository,
// or all if it has none.
func (d definitions) declaredBy(main mainPackage) definitions {
	own := slices.DeleteFunc(slices.Clone(d), func(crd definition) bool { return !main.declares(crd.Spec.Names.Kind) })
	if len(own) == 0 {
		return d
	}
	return own
}

// of returns the CRD of a kind, or nil.
func (d definitions) of(kind schema.GroupKind) definition {
	for _, crd := range d {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

// shapeOf returns the schema of an object's version. It is empty if there is none.
func (d definitions) shapeOf(o *object) shape {
	kind := o.GroupVersionKind()
	if crd := d.of(kind.GroupKind()); crd != nil {
		for _, v := range crd.Spec.Versions {
			if v.Name == kind.Version && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
				return *v.Schema.OpenAPIV3Schema
			}
		}
	}
	return shape{}
}

// mainVersion is the storage version, or if that is not served, the last that is.
func mainVersion(crd definition) string {
	name := ""
	for _, v := range crd.Spec.Versions {
		if v.Served && v.Storage {
			return v.Name
		} else if v.Served {
			name = v.Name
		}
	}
	return name
}

// fieldShape returns the schema of a mapping's field, and whether the mapping may have it.
func fieldShape(of shape, name string) (shape, bool) {
	if field, ok := of.Properties[name]; ok {
		return field, true
	}
	if more := of.AdditionalProperties; more != nil && more.Schema != nil {
		return *more.Schema, true
	}
	return shape{}, len(of.Properties) == 0 || of.XPreserveUnknownFields != nil && *of.XPreserveUnknownFields
}

// itemShape returns the schema of a list's items. For anything else it is the schema itself.
func itemShape(of shape) shape {
	if of.Items != nil && of.Items.Schema != nil {
		return *of.Items.Schema
	}
	return of
}
