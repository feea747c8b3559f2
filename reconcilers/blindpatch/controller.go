// Package blindpatch models two operators with finalizers on one object, of which
// one patches the list without a version check.
package blindpatch

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// reconciler keeps one resource of a remote collection for each Volume.
type reconciler struct {
	client.Client
	collection string
	variant    reconcilers.Variant
}

// SetupDisks adds the controller that keeps the disks to a manager.
func SetupDisks(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Volume{}).Complete(&reconciler{mgr.GetClient(), "disks", variant})
}

// SetupBackups adds the controller that keeps the backups to a manager.
func SetupBackups(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Volume{}).Complete(&reconciler{mgr.GetClient(), "backups", variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var volume Volume
	if err := r.Get(ctx, req.NamespacedName, &volume); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	patch := client.MergeFromWithOptions(kit.DeepCopy(&volume), client.MergeFromWithOptimisticLock{})
	if r.variant == reconcilers.Bug {
		// The bug: a merge patch replaces the whole list, whatever was added since the read.
		patch = client.MergeFrom(kit.DeepCopy(&volume))
	}
	finalizer, path := "example.com/"+r.collection, "/"+r.collection+"/"+req.Namespace+"."+req.Name
	if volume.DeletionTimestamp.IsZero() {
		if controllerutil.AddFinalizer(&volume, finalizer) {
			return ctrl.Result{}, r.Patch(ctx, &volume, patch)
		}
		return ctrl.Result{}, kit.Cloud.Put(ctx, path, volume.Spec)
	}
	if !controllerutil.RemoveFinalizer(&volume, finalizer) {
		return ctrl.Result{}, nil
	}
	if err := kit.Cloud.Delete(ctx, path); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Patch(ctx, &volume, patch))
}
