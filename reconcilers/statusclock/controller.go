// Package statusclock models an operator that writes the current time into the
// status that it watches.
package statusclock

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/reconcilers"
)

type reconciler struct {
	client.Client
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Probe{}).Complete(&reconciler{mgr.GetClient(), variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var probe Probe
	if err := r.Get(ctx, req.NamespacedName, &probe); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.variant == reconcilers.Bug {
		// The bug: a condition built afresh has a new transition time. The write changes
		// nothing, and so wakes nobody, only if it falls in the same second as the last.
		probe.Status.Conditions = nil
	}
	meta.SetStatusCondition(&probe.Status.Conditions, metav1.Condition{
		Type: "Ready", Status: metav1.ConditionTrue, Reason: "Configured", ObservedGeneration: probe.Generation,
	})
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, &probe))
}
