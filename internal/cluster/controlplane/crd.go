package controlplane

import (
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// crdPoll is how often the real finalizer looks whether held instances have
// gone. For that long their kind is still served after the last one.
const crdPoll = 5 * time.Second

// A closingCRD is a CRD whose instances are being removed.
type closingCRD struct {
	key       objectKey
	instances schema.GroupResource
	// held is set once only instances with finalizers are left.
	held bool
	sweep
}

func (p *Plane) observeCRD(key objectKey, c apiserver.Change) {
	if key.GroupResource != crds {
		if crd := p.closingCRD[key.GroupResource]; crd != nil && !crd.busy() && (c.Old == nil || c.New == nil) {
			crd.wake()
		}
		return
	}
	instances := schema.ParseGroupResource(key.name)
	crd := p.closingCRD[instances]
	switch closing := heldBy(c.New, apiextensionsv1.CustomResourceCleanupFinalizer); {
	case crd != nil && !closing:
		crd.cancelled = true
		delete(p.closingCRD, instances)
	case crd == nil && closing:
		crd = &closingCRD{key: key, instances: instances}
		crd.actor = CRDController
		crd.wake = func() {
			var delay time.Duration
			if crd.held {
				delay = crdPoll
			}
			p.want(taskKey{CRDController, "empty", key}, delay, func(ctx context.Context) error { return p.emptyCRD(ctx, crd) })
		}
		p.closingCRD[instances] = crd
		crd.wake()
	}
}

// emptyCRD takes the next step: report progress, start deletions, or let the CRD go.
func (p *Plane) emptyCRD(ctx context.Context, closing *closingCRD) error {
	obj := p.get(closing.key)
	if !heldBy(obj, apiextensionsv1.CustomResourceCleanupFinalizer) {
		return nil
	}
	instances := p.server.List(closing.instances, "")
	want := apiextensionsv1.CustomResourceDefinitionCondition{
		Type: apiextensionsv1.Terminating, Status: apiextensionsv1.ConditionTrue,
		Reason: "InstanceDeletionInProgress", Message: "CustomResource deletion is in progress",
	}
	if len(instances) == 0 {
		want.Status, want.Reason, want.Message = apiextensionsv1.ConditionFalse, "InstanceDeletionCompleted", "removed all instances"
	}
	// The schemas are large, and are neither read nor sent.
	crd, err := typed[apiextensionsv1.CustomResourceDefinition](&unstructured.Unstructured{Object: with(obj, "spec", nil)})
	if err != nil {
		return err
	}
	if have := apihelpers.FindCRDCondition(crd, want.Type); have == nil || have.Reason != want.Reason {
		apihelpers.SetCRDCondition(crd, want)
		if err := p.send(ctx, http.MethodPatch, closing.key, obj, "status", map[string]any{
			"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion()},
			"status":   map[string]any{"conditions": crd.Status.Conditions},
		}); err != nil {
			return err
		}
		p.locked(func() {
			closing.held = false
			closing.wake()
		})
		return nil
	}
	if len(instances) == 0 {
		return p.removeFinalizer(ctx, closing.key, obj, apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	unmarked := slices.DeleteFunc(slices.Clone(instances), deleting)
	if _, served := p.servedVersion(keyOf(closing.instances, instances[0]), instances[0], true); !served {
		unmarked = nil
	}
	p.locked(func() {
		closing.held = len(unmarked) == 0
		p.addLine(&closing.sweep, batch{closing.instances, unmarked})
	})
	return nil
}
