package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"

	etcdpb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/link"
)

// install creates or replaces an object, with every webhook's leave.
func (b *Bridge) install(manifest *unstructured.Unstructured) error {
	gvk, o := manifest.GroupVersionKind(), manifest.DeepCopy()
	resource := b.catalog.kinds[gvk.GroupKind()].GroupResource().WithVersion(gvk.Version)
	uri := path.Join("/apis", gvk.Group, gvk.Version)
	if gvk.Group == "" {
		uri = path.Join("/api", gvk.Version)
	}
	if o.GetNamespace() != "" {
		uri = path.Join(uri, "namespaces", o.GetNamespace())
	}
	request := &link.Request{
		Info:   apiserver.Info{Resource: resource, Namespace: o.GetNamespace(), Name: o.GetName()},
		Method: http.MethodPost, URI: path.Join(uri, resource.Resource), Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}},
	}
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetDeletionTimestamp(nil)
	o.SetDeletionGracePeriodSeconds(nil)
	if old := b.find(o); old != nil {
		request.Method, request.URI = http.MethodPut, path.Join(request.URI, o.GetName())
		o.SetResourceVersion(old.GetResourceVersion())
	}
	if err := request.SetObject(o); err != nil {
		return err
	}
	if err := b.front.reroute(request); err != nil {
		return err
	}
	op := b.begin(&operation{request: request, unreviewed: true})
	if b.advance(op); op.reply == nil {
		return context.Cause(b.ctx)
	}
	if op.reply.Code >= http.StatusBadRequest {
		return fmt.Errorf("the real server refuses %s %s: %s", o.GetKind(), o.GetName(), link.StatusOf(op.reply).Message)
	}
	return nil
}

func (b *Bridge) find(like *unstructured.Unstructured) *stored {
	resource := b.catalog.kinds[like.GroupVersionKind().GroupKind()].GroupResource()
	for _, o := range b.store.objects {
		if o.resource == resource && o.GetNamespace() == like.GetNamespace() && o.GetName() == like.GetName() {
			return o
		}
	}
	return nil
}

// restore stores an object of a dump. No request can set a UID or a deletion mark,
// so it creates the object and then writes those straight to etcd.
func (b *Bridge) restore(dump *unstructured.Unstructured) error {
	if err := b.install(dump); err != nil {
		return err
	}
	created := b.find(dump)
	if created == nil || created.resource == crds {
		return nil
	}
	o := created.DeepCopy()
	o.SetResourceVersion("")
	for _, field := range [][]string{
		{"metadata", "uid"}, {"metadata", "generation"}, {"metadata", "managedFields"}, {"metadata", "creationTimestamp"},
		{"metadata", "deletionTimestamp"}, {"metadata", "deletionGracePeriodSeconds"}, {"status"},
	} {
		if value, _, _ := unstructured.NestedFieldNoCopy(dump.Object, field...); value != nil {
			if err := unstructured.SetNestedField(o.Object, value, field...); err != nil {
				return err
			}
		}
	}
	value, err := json.Marshal(o)
	if err != nil {
		return err
	}
	// To the run, the object comes about in one write.
	b.turn.Changes = slices.DeleteFunc(b.turn.Changes, func(c link.Change) bool {
		return c.Object != nil && c.Object.GetUID() == created.GetUID()
	})
	if _, err := b.store.etcd.Put(b.ctx, &etcdpb.PutRequest{Key: []byte(created.key), Value: value}); err != nil {
		return err
	}
	b.sync()
	return nil
}
