// Package filteredfinalizer models an operator that waits for the event of its own
// finalizer write, which its generation predicate drops.
package filteredfinalizer

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const finalizer = "example.com/bucket"

type reconciler struct {
	client.Client
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&Bucket{}, builder.WithPredicates(kit.SpecChanged)).
		Complete(&reconciler{mgr.GetClient(), variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var bucket Bucket
	if err := r.Get(ctx, req.NamespacedName, &bucket); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	path := "/buckets/" + req.Namespace + "." + req.Name
	if bucket.DeletionTimestamp.IsZero() {
		if controllerutil.AddFinalizer(&bucket, finalizer) {
			// The bug: it returns, though a finalizer does not raise the generation.
			if err := r.Update(ctx, &bucket); err != nil || r.variant == reconcilers.Bug {
				return ctrl.Result{}, err
			}
		}
		return ctrl.Result{}, kit.Cloud.Put(ctx, path, bucket.Spec)
	}
	// The deletion mark does raise the generation, so the predicate lets it through.
	if !controllerutil.RemoveFinalizer(&bucket, finalizer) {
		return ctrl.Result{}, nil
	}
	if err := kit.Cloud.Delete(ctx, path); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &bucket))
}
