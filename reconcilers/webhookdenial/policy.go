package webhookdenial

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const (
	policyFinalizer = "policies.finalizers.nr.k8s.newrelic.com"
	// policyLabel ties a condition to its policy even after an orphaning deletion
	// has taken the owner reference away.
	policyLabel = "nr.k8s.newrelic.com/policy"
)

type policyReconciler struct {
	client.Client
	live    client.Reader
	alerts  alerts
	variant reconcilers.Variant
}

func (r *policyReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&AlertsPolicy{}).
		Watches(&AlertsAPMCondition{}, handler.EnqueueRequestsFromMapFunc(policyOf)).
		Complete(r)
}

func policyOf(_ context.Context, child client.Object) []ctrl.Request {
	name, ok := child.GetLabels()[policyLabel]
	if !ok {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: child.GetNamespace(), Name: name}}}
}

func (r *policyReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var policy AlertsPolicy
	if err := r.Get(ctx, req.NamespacedName, &policy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !policy.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, &policy)
	}
	// The event of each of the two updates brings the next reconcile.
	if controllerutil.AddFinalizer(&policy, policyFinalizer) {
		return ctrl.Result{}, r.Update(ctx, &policy)
	}
	id, err := r.syncRemote(ctx, &policy)
	if err != nil {
		return ctrl.Result{}, err
	}
	if policy.Status.PolicyID != id {
		policy.Status.PolicyID = id
		return ctrl.Result{}, r.Update(ctx, &policy)
	}
	if _, err := r.deleteConditions(ctx, r.Client, &policy, policy.Spec.Conditions); err != nil {
		return ctrl.Result{}, err
	}
	return r.applyConditions(ctx, &policy)
}

// syncRemote adopts by name, so a create whose ID was never saved is not repeated.
func (r *policyReconciler) syncRemote(ctx context.Context, policy *AlertsPolicy) (string, error) {
	want := remotePolicy{Name: policy.Spec.Name, IncidentPreference: policy.Spec.IncidentPreference}
	have, err := r.alerts.findPolicy(ctx, want.Name)
	switch {
	case err != nil:
		return "", err
	case have.ID == "":
		return r.alerts.createPolicy(ctx, want)
	case have.IncidentPreference != want.IncidentPreference:
		return have.ID, r.alerts.updatePolicy(ctx, have.ID, want)
	default:
		return have.ID, nil
	}
}

func (r *policyReconciler) applyConditions(ctx context.Context, policy *AlertsPolicy) (ctrl.Result, error) {
	created := false
	for _, condition := range policy.Spec.Conditions {
		child := &AlertsAPMCondition{}
		child.Namespace, child.Name = policy.Namespace, policy.Name+"-condition-"+condition.Name
		op, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
			if !child.DeletionTimestamp.IsZero() {
				return nil // it is made anew once it has gone
			}
			metav1.SetMetaDataLabel(&child.ObjectMeta, policyLabel, policy.Name)
			child.Spec.Condition, child.Spec.ExistingPolicyID = condition, policy.Status.PolicyID
			return ctrl.SetControllerReference(policy, child, r.Scheme())
		})
		if err != nil {
			return ctrl.Result{}, err
		}
		created = created || op == controllerutil.OperationResultCreated
	}
	return kit.Recheck(created), nil
}

// deleteConditions deletes the policy's children but for those in keep, without
// waiting for them to go. It returns how many children it found.
func (r *policyReconciler) deleteConditions(ctx context.Context, from client.Reader, policy *AlertsPolicy, keep []Condition) (int, error) {
	var children kit.List[AlertsAPMCondition]
	if err := from.List(ctx, &children, client.InNamespace(policy.Namespace), client.MatchingLabels{policyLabel: policy.Name}); err != nil {
		return 0, err
	}
	for _, child := range children.Items {
		kept := slices.ContainsFunc(keep, func(c Condition) bool { return c.Name == child.Spec.Name })
		if kept || !child.DeletionTimestamp.IsZero() {
			continue
		}
		if err := r.Delete(ctx, &child); client.IgnoreNotFound(err) != nil {
			return 0, err
		}
	}
	return len(children.Items), nil
}

func (r *policyReconciler) finalize(ctx context.Context, policy *AlertsPolicy) error {
	if !controllerutil.RemoveFinalizer(policy, policyFinalizer) {
		return nil
	}
	// The cache may not have the newest child yet.
	children, err := r.deleteConditions(ctx, r.live, policy, nil)
	if err != nil || children > 0 && r.variant == WrongFixWait {
		return err
	}
	remote, err := r.alerts.findPolicy(ctx, policy.Spec.Name)
	if err != nil {
		return err
	}
	if remote.ID != "" {
		if err := r.alerts.deletePolicy(ctx, remote.ID); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(r.Update(ctx, policy))
}
