package webhookdenial

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const conditionFinalizer = "alertsapmconditions.finalizers.nr.k8s.newrelic.com"

type conditionReconciler struct {
	client.Client
	alerts alerts
}

func (r *conditionReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&AlertsAPMCondition{}).Complete(r)
}

func (r *conditionReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var c AlertsAPMCondition
	if err := r.Get(ctx, req.NamespacedName, &c); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if c.DeletionTimestamp.IsZero() {
		// A condition whose policy is gone has nothing to do until its spec changes.
		return ctrl.Result{}, kit.IgnoreNotFound(r.sync(ctx, &c))
	}
	if !controllerutil.RemoveFinalizer(&c, conditionFinalizer) {
		return ctrl.Result{}, nil
	}
	if err := r.deleteRemote(ctx, &c); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &c))
}

func (r *conditionReconciler) sync(ctx context.Context, c *AlertsAPMCondition) error {
	policyID := c.Spec.ExistingPolicyID
	remote, err := r.alerts.findCondition(ctx, policyID, c.Spec.Name)
	if err != nil {
		return err
	}
	if controllerutil.AddFinalizer(c, conditionFinalizer) || c.Status.PolicyID != policyID {
		if err := r.deleteRemote(ctx, c); err != nil {
			return err
		}
		c.Status.PolicyID, c.Status.ConditionID = policyID, 0
		return r.Update(ctx, c) // its event brings the next reconcile
	}
	if remote.Condition != c.Spec.Condition {
		remote.Condition = c.Spec.Condition
		if remote.ID, err = r.alerts.saveCondition(ctx, policyID, remote); err != nil {
			return err
		}
	}
	if c.Status.ConditionID == remote.ID {
		return nil
	}
	c.Status.ConditionID = remote.ID
	return r.Update(ctx, c)
}

func (r *conditionReconciler) deleteRemote(ctx context.Context, c *AlertsAPMCondition) error {
	if c.Status.PolicyID == "" {
		return nil
	}
	if id := c.Status.ConditionID; id != 0 {
		if err := r.alerts.deleteCondition(ctx, id); !errors.Is(err, kit.ErrNotFound) {
			return err
		}
	}
	// A crash may have come between a create and the saving of its ID.
	remote, err := r.alerts.findCondition(ctx, c.Status.PolicyID, c.Spec.Name)
	if err == nil && remote.ID != 0 {
		err = r.alerts.deleteCondition(ctx, remote.ID)
	}
	return kit.IgnoreNotFound(err)
}
