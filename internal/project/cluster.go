package project

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// cluster tries objects on the simulated API server. No operator runs, so it asks no webhook.
type cluster struct{ server *apiserver.Server }

func newCluster() *cluster { return &cluster{apiserver.New(apiserver.Options{})} }

func (c *cluster) isBuiltIn(kind schema.GroupVersionKind) bool {
	resource, ok := c.server.Lookup(kind)
	return ok && !resource.Custom
}

func (c *cluster) isBuiltInGroup(group string) bool {
	return slices.ContainsFunc(c.server.Resources(), func(r apiserver.Resource) bool { return !r.Custom && r.Group == group })
}

func (c *cluster) isNamespaced(o *object) bool {
	resource, _ := c.server.Lookup(o.GroupVersionKind())
	return resource.Namespaced
}

// complaints returns each reason why an object is refused.
func (c *cluster) complaints(o *object) []string {
	_, err := c.store(o)
	if err == nil {
		return nil
	}
	var all []string
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			all = append(all, cause.Field+": "+cause.Message)
		}
	}
	if slices.Sort(all); all == nil {
		return []string{err.Error()}
	}
	return all
}

// store returns an object with its defaults, or the reason why it is refused.
func (c *cluster) store(o *object) (*object, error) {
	resource, ok := c.server.Lookup(o.GroupVersionKind())
	if !ok {
		return nil, fmt.Errorf("no CRD serves %s in %s", o.GetKind(), o.GetAPIVersion())
	}
	ctx := context.Background()
	switch {
	case o.GetKind() == crdKind && textAt(o.Object, "spec", "conversion", "strategy") == "Webhook":
		o = o.DeepCopy()
		unstructured.RemoveNestedField(o.Object, "spec", "conversion")
	case resource.Namespaced && o.GetNamespace() == "":
		o = o.DeepCopy()
		o.SetNamespace("default")
	case !resource.Namespaced && o.GetNamespace() != "":
		o = o.DeepCopy()
		o.SetNamespace("")
	}
	if resource.Namespaced {
		if err := c.server.Install(ctx, newNamespace(o.GetNamespace())); err != nil {
			return nil, err
		}
	}
	if err := c.server.Install(ctx, o); err != nil {
		return nil, err
	}
	if stored := c.server.Get(resource.GroupResource(), o.GetNamespace(), o.GetName()); stored != nil && stored.GetAPIVersion() == o.GetAPIVersion() {
		return stored, nil
	}
	return o, nil
}
