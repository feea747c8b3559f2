package policysync

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// firstEvaluation is how long a new child waits for its turn.
const firstEvaluation = 10 * time.Second

// evaluator stands for the children's own controller. It finds every child
// compliant, on a schedule of its own.
type evaluator struct{ client.Client }

func (r *evaluator) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var child ConfigurationPolicy
	if err := r.Get(ctx, req.NamespacedName, &child); err != nil || child.Status.Compliant != "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if wait := time.Until(child.CreationTimestamp.Add(firstEvaluation)); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	// The Event goes first, so that a crash repeats it and cannot lose it.
	if policy := metav1.GetControllerOf(&child); policy != nil {
		if err := r.Create(ctx, newEvent(child.Namespace, policy, child.Name, "Compliant; no violations")); err != nil {
			return ctrl.Result{}, err
		}
	}
	child.Status.Compliant = "Compliant"
	return ctrl.Result{}, client.IgnoreNotFound(r.Status().Update(ctx, &child))
}
