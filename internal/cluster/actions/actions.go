// Package actions reads the API requests of a trace, and gives them the form of
// client-go's testing actions.
package actions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/reconsim/reconsim/sim/trace"
)

// Of returns the action of an API request. Its object is typed if the scheme
// knows the kind, and unstructured otherwise.
func Of(step *trace.Step, scheme *runtime.Scheme) clienttesting.Action {
	call, namespace, name := step.Call, step.Object.Namespace, step.Object.Name
	parts := strings.SplitN(call.Resource, "/", 3)
	gvr := schema.GroupVersionResource{Group: parts[0], Version: parts[1], Resource: parts[2]}
	var options metav1.ListOptions
	if target, err := url.Parse(call.URL); err == nil {
		options.LabelSelector, options.FieldSelector = target.Query().Get("labelSelector"), target.Query().Get("fieldSelector")
		options.ResourceVersion = target.Query().Get("resourceVersion")
	}
	switch call.Verb {
	case "get":
		return clienttesting.NewGetSubresourceAction(gvr, namespace, call.Subresource, name)
	case "list":
		return clienttesting.NewListAction(gvr, gvr.GroupVersion().WithKind(step.Object.Kind), namespace, options)
	case "watch":
		return clienttesting.NewWatchAction(gvr, namespace, options)
	case "create":
		return clienttesting.NewCreateSubresourceAction(gvr, name, call.Subresource, namespace, Decode(call.Request, scheme))
	case "update":
		return clienttesting.NewUpdateSubresourceAction(gvr, call.Subresource, namespace, Decode(call.Request, scheme))
	case "patch":
		return clienttesting.NewPatchSubresourceAction(gvr, namespace, name, types.PatchType(call.ContentType), call.Request, call.Subresource)
	case "delete":
		return clienttesting.NewDeleteSubresourceAction(gvr, call.Subresource, namespace, name)
	default:
		return clienttesting.NewDeleteCollectionAction(gvr, namespace, options)
	}
}

// Decode returns the object in a JSON or protobuf body, or nil.
func Decode(body []byte, scheme *runtime.Scheme) runtime.Object {
	for _, s := range []*runtime.Scheme{scheme, clientgoscheme.Scheme} {
		if object, gvk, err := serializer.NewCodecFactory(s).UniversalDeserializer().Decode(body, nil, nil); err == nil {
			object.GetObjectKind().SetGroupVersionKind(*gvk)
			return object
		}
	}
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(body) != nil {
		return nil
	}
	return object
}

// WithKind returns a copy of an object that says what kind it is, as a reply must.
func WithKind(object runtime.Object, scheme *runtime.Scheme) runtime.Object {
	object = object.DeepCopyObject()
	if gvk, err := apiutil.GVKForObject(object, scheme); err == nil {
		object.GetObjectKind().SetGroupVersionKind(gvk)
	}
	return object
}

// Unstructured returns the JSON form of a typed object.
func Unstructured(object runtime.Object, scheme *runtime.Scheme) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(WithKind(object, scheme))
	return &unstructured.Unstructured{Object: content}, err
}

var protobufMagic = []byte("k8s\x00")

// IsProtobuf reports whether a body is in Kubernetes' binary form.
func IsProtobuf(body []byte) bool { return bytes.HasPrefix(body, protobufMagic) }

// NameIn returns the name, or else the generateName, of the object in a body.
func NameIn(body []byte) string {
	metadata := MetadataIn(body)
	return cmp.Or(metadata.Name, metadata.GenerateName)
}

// Metadata is a part of an object's metadata.
type Metadata struct{ Name, GenerateName, ResourceVersion string }

// MetadataIn reads an object or a merge patch, in JSON or protobuf. A body that cannot
// be read has none; the server will say what is wrong with it.
func MetadataIn(body []byte) Metadata {
	if IsProtobuf(body) {
		var envelope runtime.Unknown
		var object metav1.PartialObjectMetadata
		if envelope.Unmarshal(body[len(protobufMagic):]) != nil || object.Unmarshal(envelope.Raw) != nil {
			return Metadata{}
		}
		return Metadata{object.Name, object.GenerateName, object.ResourceVersion}
	}
	var object struct{ Metadata Metadata }
	if json.Unmarshal(body, &object) != nil {
		return Metadata{}
	}
	return object.Metadata
}
