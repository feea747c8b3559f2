package admission

import (
	"context"
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	upstream "k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// These types show the cluster to upstream's dispatcher of policies, which expects informers
// and a scheme. Each embeds its interface for the methods that the dispatcher never calls.

type namespaces struct {
	corelisters.NamespaceLister
	cluster Cluster
}

// Get makes up a namespace that has gone before its content, since upstream would go on to ask a client.
func (n namespaces) Get(name string) (*corev1.Namespace, error) {
	if namespace, err := n.cluster.StoredNamespace(name); err == nil {
		return namespace, nil
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
}

// parameters are the stored objects of one kind.
type parameters struct {
	cache.SharedIndexInformer
	ctx       context.Context
	request   *Request
	of        *resource.Type
	namespace string
}

func (r *Request) parameters(ctx context.Context, kind *registrationv1.ParamKind) (informers.GenericInformer, meta.RESTScope, error) {
	gvk := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
	t, scope := r.Cluster.Kind(gvk), meta.RESTScopeRoot
	if t == nil {
		return nil, nil, fmt.Errorf("failed to find resource referenced by paramKind: '%v'", gvk)
	}
	if t.Namespaced {
		scope = meta.RESTScopeNamespace
	}
	return parameters{ctx: ctx, request: r, of: t}, scope, nil
}

func (p parameters) Informer() cache.SharedIndexInformer { return p }
func (p parameters) HasSynced() bool                     { return true }
func (p parameters) Lister() cache.GenericLister         { return p }

func (p parameters) ByNamespace(namespace string) cache.GenericNamespaceLister {
	p.namespace = namespace
	return p
}

func (p parameters) List(selector labels.Selector) (list []runtime.Object, err error) {
	for _, obj := range p.request.Cluster.Stored(p.of, p.namespace) {
		if selector.Matches(labels.Set(obj.GetLabels())) {
			whole, err := p.request.unstructured(p.ctx, p.of, obj)
			if err != nil {
				return nil, err
			}
			list = append(list, whole)
		}
	}
	return list, nil
}

func (p parameters) Get(name string) (runtime.Object, error) {
	all := p.request.Cluster.Stored(p.of, p.namespace)
	if at := slices.IndexFunc(all, func(obj resource.Object) bool { return obj.GetName() == name }); at >= 0 {
		return p.request.unstructured(p.ctx, p.of, all[at])
	}
	return nil, apierrors.NewNotFound(p.of.GroupResource(), name)
}

func (r *Request) unstructured(ctx context.Context, in *resource.Type, obj resource.Object) (*unstructured.Unstructured, error) {
	converted, err := in.Convert(ctx, r.Client, obj)
	if err != nil {
		return nil, err
	}
	whole, err := resource.ToMap(converted)
	return &unstructured.Unstructured{Object: whole}, err
}

// unconverted hides the kind of an object, so that it is converted if a policy matches it.
type unconverted struct{ resource.Object }

func (unconverted) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func kindless(obj resource.Object) runtime.Object {
	if obj == nil {
		return nil
	}
	return unconverted{obj}
}

// versions converts a request's objects to the other versions of their resource.
type versions struct {
	runtime.ObjectConvertor
	ctx     context.Context
	request *Request
}

func (r *Request) versions(ctx context.Context) upstream.ObjectInterfaces {
	equivalents := runtime.NewEquivalentResourceRegistry()
	for _, t := range r.Type.Versions {
		if r.Subresource == "" || t.Subresource(r.Subresource) != nil {
			kind := t.GVK()
			if r.Body != r.Type {
				kind = r.Body.GVK()
			}
			equivalents.RegisterKindFor(t.GroupVersionResource, r.Subresource, kind)
		}
	}
	v := versions{ctx: ctx, request: r}
	return &upstream.RuntimeObjectInterfaces{ObjectCreater: v, ObjectConvertor: v, EquivalentResourceMapper: equivalents}
}

func (versions) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(kind)
	return empty, nil
}

func (v versions) Convert(in, out, _ any) error {
	empty, body := out.(*unstructured.Unstructured), v.request.Body
	if body == v.request.Type {
		body = body.In(empty.GroupVersionKind().GroupVersion())
	}
	whole, err := v.request.unstructured(v.ctx, body, in.(unconverted).Object)
	if err == nil {
		*empty = *whole
	}
	return err
}
