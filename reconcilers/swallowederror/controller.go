// Package swallowederror models an operator whose cleanup logs a remote error and
// reports success.
package swallowederror

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const finalizer = "example.com/monitor"

type reconciler struct {
	client.Client
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Monitor{}).Complete(&reconciler{mgr.GetClient(), variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var monitor Monitor
	if err := r.Get(ctx, req.NamespacedName, &monitor); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	path := "/monitors/" + req.Namespace + "." + req.Name
	if monitor.DeletionTimestamp.IsZero() {
		if controllerutil.AddFinalizer(&monitor, finalizer) {
			return ctrl.Result{}, r.Update(ctx, &monitor)
		}
		return ctrl.Result{}, kit.Cloud.Put(ctx, path, monitor.Spec)
	}
	if !controllerutil.RemoveFinalizer(&monitor, finalizer) {
		return ctrl.Result{}, nil
	}
	if err := kit.Cloud.Delete(ctx, path); err != nil {
		if r.variant == reconcilers.Fixed {
			return ctrl.Result{}, err
		}
		// The bug: the finalizer goes all the same.
		ctrl.LoggerFrom(ctx).Error(err, "Cannot delete the monitor")
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &monitor))
}
