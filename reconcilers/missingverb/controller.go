// Package missingverb is a correct operator that writes a status. The bug is in
// the role that ships with it.
package missingverb

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/reconcilers"
)

type reconciler struct{ client.Client }

// Setup adds the controller to a manager. There is only one variant.
func Setup(mgr ctrl.Manager, _ reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Report{}).Complete(&reconciler{mgr.GetClient()})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var report Report
	if err := r.Get(ctx, req.NamespacedName, &report); err != nil || report.Status.ObservedGeneration == report.Generation {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	report.Status.ObservedGeneration = report.Generation
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, &report))
}
