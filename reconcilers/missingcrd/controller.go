// Package missingcrd models the Grafana operator, of which one release added a
// controller and shipped without its CRD. The bug is in the manifests.
package missingcrd

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/reconcilers"
)

const (
	// V56 is the release before alert rule groups.
	V56 reconcilers.Variant = "v5.6"
	// V57 always runs a controller for them.
	V57 reconcilers.Variant = "v5.7"
	// WrongFixSkip leaves that controller out if its CRD is missing at the start.
	WrongFixSkip reconcilers.Variant = "wrong-fix-skip"
)

// Setup adds the controllers to a manager. It succeeds without the CRDs, because
// the kinds are in the scheme.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	if err := addController(mgr, &GrafanaDashboard{}); err != nil || variant == V56 {
		return err
	}
	if variant == WrongFixSkip {
		kind := groupVersion.WithKind("GrafanaAlertRuleGroup")
		if _, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version); meta.IsNoMatchError(err) {
			return nil
		}
	}
	return addController(mgr, &GrafanaAlertRuleGroup{})
}

type observed interface {
	client.Object
	observe() bool
}

func addController[T observed](mgr ctrl.Manager, kind T) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(kind).Complete(reconcile.AsReconciler(c, reconciler[T]{c}))
}

type reconciler[T observed] struct{ client.Client }

func (r reconciler[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) {
	if !obj.observe() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, obj))
}
