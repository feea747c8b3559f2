package discovery

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

func prefixOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "api/" + gv.Version
	}
	return "apis/" + gv.String()
}

// openAPIIndex gives every document a hash of all definitions, since clients cache by it.
func (c *Catalog) openAPIIndex() (*Document, error) {
	hash := sha256.New()
	for _, t := range c.index().types {
		if t.Custom {
			hash.Write([]byte(c.definitions[t.Resource+"."+t.Group].Source))
		}
	}
	index := handler3.OpenAPIV3Discovery{Paths: map[string]handler3.OpenAPIV3DiscoveryGroupVersion{}}
	for _, t := range c.index().types {
		prefix := prefixOf(t.GroupVersion())
		index.Paths[prefix] = handler3.OpenAPIV3DiscoveryGroupVersion{ServerRelativeURL: fmt.Sprintf("/openapi/v3/%s?hash=%X", prefix, hash.Sum(nil))}
	}
	return encode(index)
}

// openAPI describes the group and version that is served below a prefix such as apis/apps/v1.
func (c *Catalog) openAPI(prefix string) (_ *Document, err error) {
	var parts []*spec3.OpenAPI
	for _, t := range c.index().types {
		if prefixOf(t.GroupVersion()) != prefix {
			continue
		}
		part := outline(t)
		if t.Custom {
			if part, err = builder.BuildOpenAPIV3(c.definitions[t.Resource+"."+t.Group].CRD, t.Version, builder.Options{}); err != nil {
				return nil, err
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil, nil
	}
	merged, err := builder.MergeSpecsV3(parts...)
	if err != nil {
		return nil, err
	}
	return encode(merged)
}

// outline says of a built-in kind only that the server validates its fields.
// That is all kubectl needs: it has the Go types to compute patches from.
func outline(t *resource.Type) *spec3.OpenAPI {
	patch := &spec3.Operation{OperationProps: spec3.OperationProps{
		Parameters: []*spec3.Parameter{{ParameterProps: spec3.ParameterProps{Name: "fieldValidation", In: "query", Schema: spec.StringProperty()}}},
		RequestBody: &spec3.RequestBody{RequestBodyProps: spec3.RequestBodyProps{
			Content: map[string]*spec3.MediaType{string(types.MergePatchType): {}},
		}},
	}}
	patch.AddExtension("x-kubernetes-group-version-kind", map[string]string{"group": t.Group, "version": t.Version, "kind": t.Kind})
	scope := ""
	if t.Namespaced {
		scope = "namespaces/{namespace}"
	}
	return &spec3.OpenAPI{
		Version:    "3.0.0",
		Info:       &spec.Info{InfoProps: spec.InfoProps{Title: "Kubernetes", Version: gitVersion}},
		Components: &spec3.Components{Schemas: map[string]*spec.Schema{}},
		Paths: &spec3.Paths{Paths: map[string]*spec3.Path{
			"/" + path.Join(prefixOf(t.GroupVersion()), scope, t.Resource, "{name}"): {PathProps: spec3.PathProps{Patch: patch}},
		}},
	}
}

// emptySwagger is for kubectl, which falls back on OpenAPI v2 for lists and unknown kinds, and fails if there is none.
func emptySwagger() (*Document, error) {
	body, err := proto.Marshal(&openapiv2.Document{
		Swagger: "2.0", Info: &openapiv2.Info{Title: "Kubernetes", Version: gitVersion}, Paths: &openapiv2.Paths{}, Definitions: &openapiv2.Definitions{},
	})
	return &Document{ContentType: "application/com.github.proto-openapi.spec.v2.v1.0+protobuf", Body: body}, err
}

func (c *Catalog) renderOpenAPI(path string) (*Document, error) {
	switch path {
	case "openapi/v2":
		return emptySwagger()
	case "openapi/v3":
		return c.openAPIIndex()
	}
	return c.openAPI(strings.TrimPrefix(path, "openapi/v3/"))
}
