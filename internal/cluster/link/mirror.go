package link

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// Key says where an object is stored.
type Key struct {
	Resource        schema.GroupResource
	Namespace, Name string
}

// mirror is what the real server serves and stores, as of the last turn.
type mirror struct {
	mu        sync.Mutex
	resources []apiserver.Resource
	objects   map[Key]*unstructured.Unstructured
}

func (m *mirror) serve(resources []apiserver.Resource) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.resources = resources
}

func (m *mirror) served() []apiserver.Resource {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.resources
}

func (m *mirror) apply(c Change) apiserver.Change {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects == nil {
		m.objects = map[Key]*unstructured.Unstructured{}
	}
	key := Key{c.Resource, c.Namespace, c.Name}
	old := m.objects[key]
	if m.objects[key] = c.Object; c.Object == nil {
		delete(m.objects, key)
	}
	return apiserver.Change{Resource: c.Resource, Revision: c.Revision, Old: old, New: c.Object}
}

// Lookup finds the resource that serves a kind.
func (m *mirror) Lookup(gvk schema.GroupVersionKind) (apiserver.Resource, bool) {
	for _, r := range m.served() {
		if r.GroupVersion().WithKind(r.Kind) == gvk {
			return r, true
		}
	}
	return apiserver.Resource{}, false
}

// Resources returns one served version of each resource.
func (m *mirror) Resources() []apiserver.Resource {
	seen := map[schema.GroupResource]bool{}
	return slices.DeleteFunc(slices.Clone(m.served()), func(r apiserver.Resource) bool {
		twice := seen[r.GroupResource()]
		seen[r.GroupResource()] = true
		return twice
	})
}

// Get returns a stored object, or nil.
func (m *mirror) Get(resource schema.GroupResource, namespace, name string) *unstructured.Unstructured {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.objects[Key{resource, namespace, name}]
}

// List returns the stored objects of one namespace, or of all, sorted.
func (m *mirror) List(resource schema.GroupResource, namespace string) []*unstructured.Unstructured {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []*unstructured.Unstructured
	for key, o := range m.objects {
		if key.Resource == resource && (namespace == "" || key.Namespace == namespace) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found
}

// Inspect classifies a request without reading its body.
func (m *mirror) Inspect(req *http.Request) apiserver.Info { return Inspect(req, m.served()) }

var requestInfos = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Inspect classifies a request to a server that serves these resources.
func Inspect(req *http.Request, served []apiserver.Resource) apiserver.Info {
	parsed, err := requestInfos.NewRequestInfo(req)
	if err != nil || !parsed.IsResourceRequest {
		return apiserver.Info{Verb: strings.ToLower(req.Method)}
	}
	info := apiserver.Info{
		IsResource: true, Verb: parsed.Verb, Subresource: parsed.Subresource, Namespace: parsed.Namespace, Name: parsed.Name,
		Resource: schema.GroupVersionResource{Group: parsed.APIGroup, Version: parsed.APIVersion, Resource: parsed.Resource},
	}
	for _, r := range served {
		if r.GroupVersionResource == info.Resource {
			if info.Kind = r.Kind; !r.Namespaced {
				info.Namespace = ""
			}
		}
	}
	return info
}
