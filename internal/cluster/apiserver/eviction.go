package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/component-helpers/apps/poddisruptionbudget"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// itself is the user as which the server makes writes of its own.
var itself = &user.DefaultInfo{Name: user.APIServerUser, Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}

var errSeveralBudgets = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
	Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
}}

// evict deletes a Pod if its disruption budget allows. Admission sees the Eviction, and not the delete.
func (q *request) evict(eviction *policyv1.Eviction, options writeOptions) (*Response, error) {
	if eviction.Name != q.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	deleteOptions := cmp.Or(eviction.DeleteOptions, &metav1.DeleteOptions{})
	if options.isDryRun() {
		deleteOptions.DryRun = options.dryRun
	}
	stored := q.s.stored(builtin.Pods, q.Namespace, q.Name)
	if stored == nil {
		return nil, apierrors.NewNotFound(builtin.Pods.GroupResource(), q.Name)
	}
	if err := q.spendBudget(stored.Object.(*corev1.Pod), deleteOptions.DryRun); err != nil {
		return nil, err
	}
	err := q.amendPod(q.Name, len(deleteOptions.DryRun) > 0, func(pod *corev1.Pod) error {
		setCondition(pod, corev1.PodCondition{Type: corev1.DisruptionTarget, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting"})
		_, _, err := rest.BeforeDelete(podDeletion{}, q.ctx, resource.Copy(pod), deleteOptions.DeepCopy())
		return err
	})
	if err != nil {
		return nil, err
	}
	if deleteOptions.Preconditions != nil {
		// The condition has just changed the version.
		deleteOptions.Preconditions.ResourceVersion = nil
	}
	q.ctx = WithoutAdmission(q.ctx)
	if _, err := q.remove(deleteOptions); err != nil {
		return nil, err
	}
	return q.replyStatus(http.StatusCreated, &metav1.Status{Code: http.StatusCreated})
}

// spendBudget takes one disruption from the budget that covers a Pod, or says why there is none to take.
func (q *request) spendBudget(pod *corev1.Pod, dryRun []string) error {
	if pod.DeletionTimestamp != nil || slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}, pod.Status.Phase) {
		return nil
	}
	budgets := slices.DeleteFunc(q.s.storedIn(builtin.DisruptionBudgets, q.Namespace), func(record *store.Record) bool {
		selector, err := metav1.LabelSelectorAsSelector(record.Object.(*policyv1.PodDisruptionBudget).Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	switch {
	case len(budgets) > 1:
		return errSeveralBudgets
	case len(budgets) == 0 || goesFree(pod, budgets[0].Object.(*policyv1.PodDisruptionBudget)):
		return nil
	}
	inner := &request{s: q.s, http: q.http, ctx: q.ctx, t: builtin.DisruptionBudgets, body: builtin.DisruptionBudgets, format: q.format, user: itself}
	inner.Info = Info{IsResource: true, Verb: "update", Subresource: resource.Status, Namespace: q.Namespace, Name: budgets[0].Object.GetName()}
	options := writeOptions{dryRun: dryRun, fieldManager: "kube-apiserver"}
	_, err := inner.update(change{options: options, produce: func(live *store.Record) (resource.Object, error) {
		budget := live.Object.(*policyv1.PodDisruptionBudget).DeepCopy()
		if err := spend(budget, pod.Name); err != nil {
			return nil, err
		}
		inner.writer(options).Update(q.ctx, live, budget)
		return budget, nil
	}})
	return err
}

// goesFree reports whether a Pod is not ready, and the budget lets such a one go at no cost.
func goesFree(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}) {
		return false
	}
	return ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy
}

func spend(budget *policyv1.PodDisruptionBudget, pod string) error {
	refuse := func(retryAfter int, reason string) error {
		err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget " + budget.Name + " " + reason}}
		return err
	}
	status := &budget.Status
	switch {
	case status.ObservedGeneration < budget.Generation:
		return refuse(10, "is still being processed by the server.")
	case status.DisruptionsAllowed < 0:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New("pdb disruptions allowed is negative"))
	case status.DisruptionsAllowed == 0:
		return refuse(0, fmt.Sprintf("needs %d healthy pods and has %d currently", status.DesiredHealthy, status.CurrentHealthy))
	}
	if status.DisruptionsAllowed--; status.DisruptionsAllowed == 0 {
		poddisruptionbudget.UpdateDisruptionAllowedCondition(budget)
	}
	if status.DisruptedPods == nil {
		status.DisruptedPods = map[string]metav1.Time{}
	}
	status.DisruptedPods[pod] = resource.Now()
	return nil
}
