package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// An objectKey says where an object is stored.
type objectKey struct {
	schema.GroupResource
	kind, namespace, name string
}

func keyOf(resource schema.GroupResource, obj *unstructured.Unstructured) objectKey {
	return objectKey{resource, obj.GetKind(), obj.GetNamespace(), obj.GetName()}
}

// users holds the names under which webhooks see the real controllers.
var users = map[string]string{
	GarbageCollector:    "system:serviceaccount:kube-system:generic-garbage-collector",
	NamespaceController: "system:serviceaccount:kube-system:namespace-controller",
	CRDController:       user.APIServerUser,
	Workloads:           user.KubeControllerManager,
}

func as(ctx context.Context, actor string) context.Context {
	if actor == CRDController {
		// The real one is part of the API server, and deletes straight from storage.
		ctx = apiserver.WithoutAdmission(ctx)
	}
	return apiserver.WithUser(ctx, &user.DefaultInfo{
		Name:   users[actor],
		Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated},
	})
}

func (p *Plane) get(key objectKey) *unstructured.Unstructured {
	return p.server.Get(key.GroupResource, key.namespace, key.name)
}

// definitionOf returns the CRD of an object, or nil. The caller holds the lock.
func (p *Plane) definitionOf(key objectKey) *node {
	return p.nodes[definitionKind.key("", key.String())]
}

// preferredVersion is the version of obj that discovery leads the real
// controllers to. The caller holds the lock.
func (p *Plane) preferredVersion(key objectKey, obj *unstructured.Unstructured) string {
	preferred := ""
	if crd := p.definitionOf(key); crd != nil {
		for _, v := range objectsAt(crd.obj, "spec", "versions") {
			name, _ := v["name"].(string)
			if v["served"] == true && (preferred == "" || version.CompareKubeAwareVersionStrings(name, preferred) > 0) {
				preferred = name
			}
		}
	}
	return cmp.Or(preferred, obj.GroupVersionKind().Version)
}

// servedVersion picks the version to make requests in. Anything but the stored
// one depends on the conversion webhook, if there is one, as in a real cluster.
// Only the CRD finalizer, which is inside the real server, can do without.
func (p *Plane) servedVersion(key objectKey, obj *unstructured.Unstructured, preferStored bool) (string, bool) {
	gvk := obj.GroupVersionKind()
	if _, served := p.server.Lookup(gvk); served && preferStored {
		return gvk.Version, true
	}
	p.locked(func() { gvk.Version = p.preferredVersion(key, obj) })
	_, served := p.server.Lookup(gvk)
	return gvk.Version, served
}

// send makes one request about obj. It is no error that obj has gone, or that
// its kind has: there is nothing left to do about it.
func (p *Plane) send(ctx context.Context, method string, key objectKey, obj *unstructured.Unstructured, subresource string, body any) error {
	caller, _ := request.UserFrom(ctx)
	apiVersion, served := p.servedVersion(key, obj, caller.GetName() == users[CRDController])
	if !served {
		return nil
	}
	err := p.call(ctx, method, key, apiVersion, subresource, body)
	if now := p.get(key); now == nil || now.GetUID() != obj.GetUID() {
		return nil
	}
	return err
}

// onlyMetadata asks for a small reply, since none is read and the server would keep the encoding of a whole object.
const onlyMetadata = runtime.ContentTypeJSON + ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// call makes one request. A body of a built-in Go type goes as protobuf, which costs far less.
func (p *Plane) call(ctx context.Context, method string, key objectKey, apiVersion, subresource string, body any) (err error) {
	var data []byte
	contentType, accept := runtime.ContentTypeJSON, onlyMetadata
	if typed, ok := body.(object); ok {
		contentType, accept = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf
		data, err = resource.Protobuf(typed)
	} else {
		data, err = json.Marshal(body)
	}
	if err != nil {
		return fmt.Errorf("encoding a request about %s %s: %w", key.kind, key.name, err)
	}
	target := path.Join("/apis", key.Group, apiVersion)
	if key.Group == "" {
		target = path.Join("/api", apiVersion)
	}
	if key.namespace != "" {
		target = path.Join(target, "namespaces", key.namespace)
	}
	target = path.Join(target, key.Resource, url.PathEscape(key.name), subresource)
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("User-Agent", "kube-controller-manager")
	req.Header.Set("Accept", accept)
	if method == http.MethodPatch {
		contentType = string(types.MergePatchType)
	}
	req.Header.Set("Content-Type", contentType)
	if reply := p.server.Handle(req); reply.Code >= http.StatusBadRequest {
		return &apierrors.StatusError{ErrStatus: *reply.Status}
	}
	return nil
}

// patchMetadata replaces one field of obj's metadata, provided obj is current.
func (p *Plane) patchMetadata(ctx context.Context, key objectKey, obj *unstructured.Unstructured, field string, value any) error {
	return p.send(ctx, http.MethodPatch, key, obj, "", map[string]any{
		"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion(), field: value},
	})
}

// putStatus replaces the status of obj, provided obj is current.
func (p *Plane) putStatus(ctx context.Context, key objectKey, obj *unstructured.Unstructured, status any) error {
	return p.send(ctx, http.MethodPut, key, obj, "status", with(obj, "status", status))
}

func (p *Plane) removeFinalizer(ctx context.Context, key objectKey, obj *unstructured.Unstructured, name string) error {
	if !hasFinalizer(obj, name) {
		return nil
	}
	var rest []string
	for _, f := range obj.GetFinalizers() {
		if f != name {
			rest = append(rest, f)
		}
	}
	return p.patchMetadata(ctx, key, obj, "finalizers", rest)
}

// remove deletes obj, and never a later object of the same name.
func (p *Plane) remove(ctx context.Context, key objectKey, obj *unstructured.Unstructured, opts metav1.DeleteOptions) error {
	return p.send(ctx, http.MethodDelete, key, obj, "", deletionOf(obj, opts))
}

func deletionOf(obj metav1.Object, opts metav1.DeleteOptions) metav1.DeleteOptions {
	opts.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}
	if opts.Preconditions == nil {
		opts.Preconditions = metav1.NewUIDPreconditions(string(obj.GetUID()))
	}
	return opts
}

func hasFinalizer(obj *unstructured.Unstructured, name string) bool {
	return slices.Contains(obj.GetFinalizers(), name)
}

// deleting is false for nil, an object that is not there.
func deleting(obj *unstructured.Unstructured) bool {
	if obj == nil {
		return false
	}
	stamp, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "deletionTimestamp")
	return stamp != nil
}

// heldBy reports whether obj is being deleted and still has the finalizer.
func heldBy(obj *unstructured.Unstructured, finalizer string) bool {
	return deleting(obj) && hasFinalizer(obj, finalizer)
}

// with returns the content of obj with one top-level field replaced.
func with(obj *unstructured.Unstructured, field string, value any) map[string]any {
	content := maps.Clone(obj.Object)
	content[field] = value
	return content
}

func typed[T any](obj *unstructured.Unstructured) (*T, error) {
	out := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, out); err != nil {
		return nil, fmt.Errorf("decoding %s %s: %w", obj.GetKind(), obj.GetName(), err)
	}
	return out, nil
}

// objectsAt reads a list of objects without the cost of copying or decoding obj.
func objectsAt(obj *unstructured.Unstructured, fields ...string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, fields...)
	list, _ := field.([]any)
	objects := make([]map[string]any, len(list))
	for i, item := range list {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}
