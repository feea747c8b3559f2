package bridge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// catalog is what the server serves.
type catalog struct {
	builtin, served []apiserver.Resource
	// kinds also keeps those whose CRD has gone.
	kinds map[schema.GroupKind]apiserver.Resource
	// pending is true while a CRD is neither established nor refused.
	pending bool
}

func (b *Bridge) server(uri string) string {
	return strings.TrimSuffix(b.cluster.Config.Host, "/") + uri
}

func (b *Bridge) discover() error {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(b.cluster.Config, b.client)
	if err != nil {
		return err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return fmt.Errorf("asking kube-apiserver for its version: %w", err)
	}
	b.Version = version.GitVersion
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil {
		return fmt.Errorf("asking kube-apiserver what it serves: %w", err)
	}
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return err
		}
		for _, r := range list.APIResources {
			if !strings.Contains(r.Name, "/") {
				b.catalog.builtin = append(b.catalog.builtin, apiserver.Resource{GroupVersionResource: gv.WithResource(r.Name), Kind: r.Kind, Namespaced: r.Namespaced})
			}
		}
	}
	b.catalog.kinds = map[schema.GroupKind]apiserver.Resource{}
	b.listResources()
	return nil
}

// listResources brings the catalog up to date with the stored CRDs.
func (b *Bridge) listResources() {
	c := &b.catalog
	c.served, c.pending = slices.Clone(c.builtin), false
	for _, key := range slices.Sorted(maps.Keys(b.store.objects)) {
		if o := b.store.objects[key]; o.resource == crds {
			var crd apiextensionsv1.CustomResourceDefinition
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &crd); err != nil {
				b.fail(fmt.Errorf("reading the CRD %s: %w", o.GetName(), err))
			}
			c.add(&crd)
		}
	}
	for _, r := range c.served {
		c.kinds[schema.GroupKind{Group: r.Group, Kind: r.Kind}] = r
	}
	b.turn.Resources = c.served
}

func (c *catalog) add(crd *apiextensionsv1.CustomResourceDefinition) {
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		c.pending = c.pending || !apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted)
		return
	}
	for _, version := range crd.Spec.Versions {
		if version.Served {
			c.served = append(c.served, apiserver.Resource{
				GroupVersionResource: schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural},
				Kind:                 crd.Spec.Names.Kind, Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped, Custom: true,
			})
		}
	}
}

// modernize turns a CRD as etcd holds it, in v1beta1, into the v1 that is served.
func (b *Bridge) modernize(o *unstructured.Unstructured) {
	if o.GroupVersionKind().GroupVersion() != apiextensionsv1beta1.SchemeGroupVersion {
		return
	}
	var (
		old      apiextensionsv1beta1.CustomResourceDefinition
		internal apiextensions.CustomResourceDefinition
		current  apiextensionsv1.CustomResourceDefinition
	)
	err := errors.Join(
		runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &old),
		apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&old, &internal, nil),
		apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(&internal, &current, nil),
	)
	if err == nil {
		current.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(o.GetKind()))
		o.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&current)
	}
	if err != nil {
		b.fail(fmt.Errorf("reading the CRD %s: %w", old.Name, err))
	}
}
