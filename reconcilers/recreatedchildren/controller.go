// Package recreatedchildren models an operator that ignores the deletion mark and
// puts back what the garbage collector removes.
package recreatedchildren

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

type reconciler struct {
	client.Client
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Cluster{}).Owns(&corev1.ConfigMap{}).Complete(&reconciler{mgr.GetClient(), variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var cluster Cluster
	if err := r.Get(ctx, req.NamespacedName, &cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// The bug is to leave this out. An object with no finalizer of its own still
	// lingers during a foreground deletion.
	if r.variant == reconcilers.Fixed && !cluster.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, nil
	}
	created := false
	for shard := range cluster.Spec.Shards {
		child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: fmt.Sprintf("%s-%d", cluster.Name, shard)}}
		op, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
			return ctrl.SetControllerReference(&cluster, child, r.Scheme())
		})
		if err != nil {
			return ctrl.Result{}, err
		}
		created = created || op == controllerutil.OperationResultCreated
	}
	return kit.Recheck(created), nil
}
