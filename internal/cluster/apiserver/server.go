// Package apiserver is an in-memory Kubernetes API server.
//
// It starts no goroutine and keeps no timer: a request runs in its caller's
// goroutine, and a watch is a queue that its caller drains. It holds no lock
// while it calls a webhook. A Server costs microseconds to make, because
// everything compiled is shared by the process. docs/differences.md lists
// where it departs from a real cluster.
package apiserver

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/admission"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/discovery"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
)

// Options configures a Server. The zero value is valid.
type Options struct {
	// NewUID names new objects. The default is random.
	NewUID func() types.UID
	// NameSuffix gives the five characters after a generateName. The default is random.
	NameSuffix func(prefix string) string
	// Webhooks carries admission and conversion calls, with the context of the
	// request. A service reference becomes https://name.namespace.svc:port/path.
	// If nil, calls use real HTTPS with the caBundle, to loopback addresses only.
	Webhooks http.RoundTripper
	// EarlierWrites raises the first resource version.
	EarlierWrites int64
	// KeepVersions makes Restore keep an object's resourceVersion. It suits a
	// server that takes no other writes, since versions are then out of order.
	KeepVersions bool
}

// Server is one cluster's API. It is safe for concurrent use.
type Server struct {
	options  Options
	webhooks webhook.Client

	mu                   sync.Mutex
	revision             int64
	catalog              *discovery.Catalog
	tables               map[schema.GroupResource]*table
	observers            []func(context.Context, Change)
	mutating, validating []admission.Hook
	addresses            builtin.Addresses
}

// table is the objects of a resource, and who watches them.
type table struct {
	store.Table
	watches []*Watch
	// servedSince is the revision at which the resource's CRD last changed. No watch starts earlier.
	servedSince int64
}

// firstRevision leaves room for versions that are too old, as every real cluster has.
const firstRevision = 100

// New returns a server that holds what a new cluster's does: four namespaces,
// the Service default/kubernetes and the two system PriorityClasses.
func New(options Options) *Server {
	if options.NewUID == nil {
		options.NewUID = uuid.NewUUID
	}
	if options.NameSuffix == nil {
		options.NameSuffix = func(string) string { return utilrand.String(5) }
	}
	s := &Server{options: options, revision: firstRevision + options.EarlierWrites, catalog: discovery.Builtin, tables: map[schema.GroupResource]*table{}}
	s.webhooks.Transport = options.Webhooks
	s.furnish()
	return s
}

// Change is one committed write. Old is nil for a create, and New once the
// object has gone. Both are in the storage version, shared and read-only.
type Change struct {
	Resource schema.GroupResource
	Revision int64
	Old, New *unstructured.Unstructured
	// Typed is New in its Go type, if its kind is built in.
	Typed metav1.Object
}

// Observe has observer called with every change, in order, with the context of
// the request that made it. It must not block or call the server.
func (s *Server) Observe(observer func(ctx context.Context, c Change)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observers = append(s.observers, observer)
}

// Resource is one served version of a resource.
type Resource struct {
	schema.GroupVersionResource
	Kind               string
	Namespaced, Custom bool
}

func describe(t *resource.Type) Resource {
	return Resource{GroupVersionResource: t.GroupVersionResource, Kind: t.Kind, Namespaced: t.Namespaced, Custom: t.Custom}
}

func (s *Server) served() *discovery.Catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalog
}

// Lookup finds the resource that serves a kind.
func (s *Server) Lookup(gvk schema.GroupVersionKind) (Resource, bool) {
	if t := s.served().Kind(gvk); t != nil {
		return describe(t), true
	}
	return Resource{}, false
}

// Resources returns one served version of each stored resource, sorted.
func (s *Server) Resources() []Resource {
	stored := s.served().Stored()
	resources := make([]Resource, len(stored))
	for i, t := range stored {
		resources[i] = describe(t)
	}
	return resources
}

// Get returns an object as it is stored, or nil. It is shared and read-only.
func (s *Server) Get(gr schema.GroupResource, namespace, name string) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return objectOf(s.read(gr).Get(store.Key(namespace, name)))
}

// List returns the stored objects of a namespace, or of all for "", in order.
func (s *Server) List(gr schema.GroupResource, namespace string) []*unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return objectsOf(s.read(gr).List(store.Within(namespace)))
}

// Objects returns everything that is stored, by group, resource, namespace and name.
func (s *Server) Objects() []*unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	var records []*store.Record
	for _, gr := range slices.SortedFunc(maps.Keys(s.tables), func(a, b schema.GroupResource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	}) {
		records = append(records, s.tables[gr].List(store.Range{})...)
	}
	return objectsOf(records)
}

func objectOf(record *store.Record) *unstructured.Unstructured {
	if record == nil {
		return nil
	}
	return record.Unstructured
}

func objectsOf(records []*store.Record) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(records))
	for i, record := range records {
		objects[i] = record.Unstructured
	}
	return objects
}
