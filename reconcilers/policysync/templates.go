package policysync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const templateError = "NonCompliant; template-error; "

// templateSync keeps a child for each template, and reports those that it cannot.
type templateSync struct {
	client.Client
	variant reconcilers.Variant
	sent    map[string]bool
}

func (r *templateSync) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var policy Policy
	if err := r.Get(ctx, req.NamespacedName, &policy); err != nil || !policy.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for i := range policy.Spec.Templates {
		if err := r.sync(ctx, &policy, i); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, r.deleteSurplus(ctx, &policy)
}

func (r *templateSync) sync(ctx context.Context, policy *Policy, index int) error {
	template := policy.Spec.Templates[index]
	if !template.decodable() {
		return r.reportError(ctx, policy, index, "the template has no known kind, or no name")
	}
	child := &ConfigurationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: template.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		child.Spec.Severity = template.Severity
		return ctrl.SetControllerReference(policy, child, r.Scheme())
	})
	if apierrors.IsInvalid(err) {
		// Only the user can repair this, so it is not retried. An older child stays.
		return r.reportError(ctx, policy, index, "the server refuses the template as invalid")
	}
	if err != nil || child.Status.Compliant == "" || !strings.HasPrefix(policy.Status.latest(index), templateError) {
		return err
	}
	// The error is resolved: make the child report afresh.
	child.Status.Compliant = ""
	return r.Status().Update(ctx, child)
}

// reportError emits the error unless it is the newest result at the template's index.
func (r *templateSync) reportError(ctx context.Context, policy *Policy, index int, text string) error {
	message, name := templateError+text, policy.Spec.Templates[index].nameAt(index)
	key := fmt.Sprint(policy.UID, policy.Generation, name)
	if policy.Status.latest(index) == message || r.sent[key] {
		return nil
	}
	err := r.Create(ctx, newEvent(policy.Namespace, metav1.NewControllerRef(policy, groupVersion.WithKind("Policy")), name, message))
	if err == nil && r.variant == WrongFixRemember {
		r.sent[key] = true
	}
	return err
}

func (r *templateSync) deleteSurplus(ctx context.Context, policy *Policy) error {
	var children kit.List[ConfigurationPolicy]
	if err := r.List(ctx, &children, client.InNamespace(policy.Namespace)); err != nil {
		return err
	}
	for _, child := range children.Items {
		wanted := slices.ContainsFunc(policy.Spec.Templates, func(t Template) bool { return t.decodable() && t.Name == child.Name })
		if wanted || !metav1.IsControlledBy(&child, policy) {
			continue
		}
		if err := r.Delete(ctx, &child); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
