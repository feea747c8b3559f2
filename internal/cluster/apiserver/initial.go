package apiserver

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/discovery"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

var systemNamespaces = func() (namespaces []*unstructured.Unstructured) {
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		namespaces = append(namespaces, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
		}})
	}
	return namespaces
}()

// ownObjects are the other objects that an API server makes for itself.
var ownObjects = sync.OnceValue(func() (records []*store.Record) {
	for _, obj := range builtin.OwnObjects() {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		utilruntime.Must(err)
		source := &unstructured.Unstructured{Object: content}
		record, err := prepareManifest(context.Background(), discovery.Builtin.Kind(source.GroupVersionKind()), source, false)
		utilruntime.Must(err)
		records = append(records, record)
	}
	return records
})

// furnish stores what a new cluster has. Its own objects are older than the first
// revision and have fixed UIDs, so they move neither the versions nor the UIDs of others.
func (s *Server) furnish() {
	for _, namespace := range systemNamespaces {
		utilruntime.Must(s.Install(context.Background(), namespace))
	}
	for i, manifest := range ownObjects() {
		obj, revision := resource.Copy(manifest.Object), int64(firstRevision/2+i)
		obj.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", revision)))
		obj.SetCreationTimestamp(resource.Now())
		record, err := store.NewRecord(manifest.Type, obj, manifest.Unstructured.Object)
		utilruntime.Must(err)
		record.Stamp(revision)
		s.table(manifest.Type.GroupResource()).Apply(store.Change{Revision: revision, New: record})
		if manifest.Type == builtin.Services {
			s.addresses.Record(nil, serviceOf(record))
		}
	}
}
