// Package custom compiles a CustomResourceDefinition into resource types. The
// rules themselves are those of k8s.io/apiextensions-apiserver.
package custom

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Definition is a compiled CRD. It is immutable and shared by all servers.
type Definition struct {
	// CRD has only its name, spec and accepted names. It has no caBundle, which is new in each run.
	CRD *apiextensionsv1.CustomResourceDefinition
	// Source is CRD as JSON. Definitions with the same source behave alike.
	Source string
	// Served lists the served versions.
	Served []*resource.Type
	// Storage is the storage version, served or not.
	Storage *resource.Type

	mergeSchema func() (managedfields.TypeConverter, error)
}

var definitions = memo.New[string, *Definition](256)

// Compile returns the definition of a valid CRD that is served under the given names.
func Compile(crd *apiextensionsv1.CustomResourceDefinition, names apiextensionsv1.CustomResourceDefinitionNames) (*Definition, error) {
	essence := &apiextensionsv1.CustomResourceDefinition{Spec: crd.Spec}
	essence.Name, essence.Status.AcceptedNames = crd.Name, names
	if len(CABundle(crd)) > 0 {
		essence.Spec.Conversion = crd.Spec.Conversion.DeepCopy()
		essence.Spec.Conversion.Webhook.ClientConfig.CABundle = nil
	}
	key, err := resource.JSON(essence)
	if err != nil {
		return nil, err
	}
	return definitions.Do(string(key), func() (*Definition, error) { return compile(essence, string(key)) })
}

// CABundle returns that of a CRD's conversion webhook, or nil.
func CABundle(crd *apiextensionsv1.CustomResourceDefinition) []byte {
	if c := crd.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil {
		return c.Webhook.ClientConfig.CABundle
	}
	return nil
}

func compile(crd *apiextensionsv1.CustomResourceDefinition, source string) (*Definition, error) {
	d := &Definition{CRD: crd, Source: source}
	d.mergeSchema = sync.OnceValues(func() (managedfields.TypeConverter, error) { return MergeSchema(crd) })
	var versions []*resource.Type
	for i := range crd.Spec.Versions {
		v := &crd.Spec.Versions[i]
		t, err := d.compileVersion(v)
		if err != nil {
			return nil, fmt.Errorf("version %s of %s: %w", v.Name, crd.Name, err)
		}
		versions = append(versions, t)
		if v.Served {
			d.Served = append(d.Served, t)
		}
		if v.Storage {
			d.Storage = t
		}
	}
	if d.Storage == nil {
		return nil, fmt.Errorf("%s has no storage version", crd.Name)
	}
	for _, t := range versions {
		t.Versions, t.Storage = versions, d.Storage
	}
	return d, nil
}

var (
	verbs            = []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"}
	subresourceVerbs = []string{"get", "patch", "update"}
)

func (d *Definition) compileVersion(v *apiextensionsv1.CustomResourceDefinitionVersion) (*resource.Type, error) {
	spec, names := &d.CRD.Spec, d.CRD.Status.AcceptedNames
	t := &resource.Type{
		GroupVersionResource: schema.GroupVersionResource{Group: spec.Group, Version: v.Name, Resource: names.Plural},
		Kind:                 names.Kind,
		ListKind:             names.ListKind,
		Singular:             names.Singular,
		ShortNames:           names.ShortNames,
		Categories:           names.Categories,
		Verbs:                verbs,
		Namespaced:           spec.Scope == apiextensionsv1.NamespaceScoped,
		Custom:               true,
		ConvertsRemotely:     spec.Conversion != nil && spec.Conversion.Strategy == apiextensionsv1.WebhookConverter,
		Deprecation:          deprecation(spec, v),
		NeedsResourceVersion: true,
	}
	subresources := ptr.Deref(v.Subresources, apiextensionsv1.CustomResourceSubresources{})
	if subresources.Status != nil {
		t.Subresources = append(t.Subresources, resource.Subresource{Name: resource.Status, Verbs: subresourceVerbs})
	}
	if scale := subresources.Scale; scale != nil {
		kind := schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
		t.Subresources = append(t.Subresources, resource.Subresource{Name: resource.Scale, Kind: kind, Verbs: subresourceVerbs})
		t.ScalePaths = &resource.ScalePaths{
			SpecReplicas:   splitPath(scale.SpecReplicasPath),
			StatusReplicas: splitPath(scale.StatusReplicasPath),
			Selector:       splitPath(ptr.Deref(scale.LabelSelectorPath, "")),
		}
	}
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("no schema")
	}
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, props, nil); err != nil {
		return nil, err
	}
	shape, err := structural.NewStructural(props)
	if err != nil {
		return nil, err
	}
	shape = shape.DeepCopy()
	if err := defaulting.PruneDefaults(shape); err != nil {
		return nil, err
	}
	t.Rules, err = newRules(d, t, v, props, shape)
	return t, err
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '.' })
}

func deprecation(spec *apiextensionsv1.CustomResourceDefinitionSpec, v *apiextensionsv1.CustomResourceDefinitionVersion) string {
	if !v.Deprecated {
		return ""
	}
	if v.DeprecationWarning != nil {
		return *v.DeprecationWarning
	}
	text := fmt.Sprintf("%s/%s %s is deprecated", spec.Group, v.Name, spec.Names.Kind)
	newest := v.Name
	for _, other := range spec.Versions {
		if other.Served && !other.Deprecated && version.CompareKubeAwareVersionStrings(newest, other.Name) < 0 {
			newest = other.Name
		}
	}
	if newest != v.Name {
		text += fmt.Sprintf("; use %s/%s %s", spec.Group, newest, spec.Names.Kind)
	}
	return text
}

// Preferred returns the version to reach stored objects by, or nil if none is served.
func (d *Definition) Preferred() *resource.Type {
	switch {
	case slices.Contains(d.Served, d.Storage):
		return d.Storage
	case len(d.Served) > 0:
		return d.Served[0]
	}
	return nil
}

// MergeSchema derives the rules of server-side apply from the schemas of a CRD.
func MergeSchema(crd *apiextensionsv1.CustomResourceDefinition) (managedfields.TypeConverter, error) {
	var documents []*spec3.OpenAPI
	for _, v := range crd.Spec.Versions {
		document, err := builder.BuildOpenAPIV3(crd, v.Name, builder.Options{})
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	merged, err := builder.MergeSpecsV3(documents...)
	if err != nil {
		return nil, err
	}
	return managedfields.NewTypeConverter(merged.Components.Schemas, false)
}
