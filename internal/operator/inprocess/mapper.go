package inprocess

import (
	"io"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// mapper answers as controller-runtime's own does: from what discovery said when it
// was first asked, and from a fresh look for a kind that was not there. Parsing
// discovery would take a quarter of a short run, so processes that are told the
// same thing share the result.
type mapper struct {
	first func() (*discovered, error)
	fresh func() (meta.RESTMapper, error)
}

// discovered is a parsed discovery document, and the mappings looked up in it.
type discovered struct {
	meta.RESTMapper
	mappings sync.Map
}

// documents maps the text of a discovery document to its *discovered.
var documents = lru.New(32)

func newMapper(config *rest.Config, client *http.Client) (meta.RESTMapper, error) {
	return mapper{
		first: sync.OnceValues(func() (*discovered, error) { return discover(config, client) }),
		fresh: sync.OnceValues(func() (meta.RESTMapper, error) { return apiutil.NewDynamicRESTMapper(config, client) }),
	}, nil
}

func discover(config *rest.Config, client *http.Client) (*discovered, error) {
	req, err := http.NewRequest(http.MethodGet, config.Host+"/apis", nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", discovery.AcceptV2)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	var text strings.Builder
	if _, err := io.Copy(&text, resp.Body); err != nil {
		return nil, err
	}
	if known, ok := documents.Get(text.String()); ok {
		return known.(*discovered), nil
	}
	source, err := discovery.NewDiscoveryClientForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(source)
	if err != nil {
		return nil, err
	}
	parsed := &discovered{RESTMapper: restmapper.NewDiscoveryRESTMapper(groups)}
	if len(groups) > 0 && resp.StatusCode == http.StatusOK {
		documents.Add(text.String(), parsed)
	}
	return parsed, nil
}

func ask[T any](m mapper, question func(meta.RESTMapper) (T, error)) (answer T, err error) {
	first, err := m.first()
	if err == nil {
		if answer, err = question(first); !meta.IsNoMatchError(err) {
			return answer, err
		}
	}
	fresh, err := m.fresh()
	if err != nil {
		return answer, err
	}
	return question(fresh)
}

func (d *discovered) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	key := kind.WithVersion(strings.Join(versions, ","))
	if known, ok := d.mappings.Load(key); ok {
		mapping := known.(meta.RESTMapping)
		return &mapping, nil
	}
	mapping, err := d.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		d.mappings.Store(key, *mapping)
	}
	return mapping, err
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return ask(m, func(from meta.RESTMapper) (*meta.RESTMapping, error) { return from.RESTMapping(kind, versions...) })
}

func (m mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return ask(m, func(from meta.RESTMapper) ([]*meta.RESTMapping, error) { return from.RESTMappings(kind, versions...) })
}

func (m mapper) KindFor(resource schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return ask(m, func(from meta.RESTMapper) (schema.GroupVersionKind, error) { return from.KindFor(resource) })
}

func (m mapper) KindsFor(resource schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return ask(m, func(from meta.RESTMapper) ([]schema.GroupVersionKind, error) { return from.KindsFor(resource) })
}

func (m mapper) ResourceFor(partial schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return ask(m, func(from meta.RESTMapper) (schema.GroupVersionResource, error) { return from.ResourceFor(partial) })
}

func (m mapper) ResourcesFor(partial schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return ask(m, func(from meta.RESTMapper) ([]schema.GroupVersionResource, error) { return from.ResourcesFor(partial) })
}

func (m mapper) ResourceSingularizer(resource string) (string, error) {
	return ask(m, func(from meta.RESTMapper) (string, error) { return from.ResourceSingularizer(resource) })
}
