// Package cachedtwin models an operator that looks in its cache for a child with a
// generated name.
package cachedtwin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const taskLabel = "example.com/task"

type reconciler struct {
	client.Client
	children client.Reader
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	r := &reconciler{Client: mgr.GetClient(), children: mgr.GetAPIReader()}
	if variant == reconcilers.Bug {
		// The bug: the cache may not have the child that the last reconcile made.
		r.children = mgr.GetClient()
	}
	return ctrl.NewControllerManagedBy(mgr).For(&Task{}).Owns(&corev1.ConfigMap{}).Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var task Task
	if err := r.Get(ctx, req.NamespacedName, &task); err != nil || !task.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	labels := client.MatchingLabels{taskLabel: string(task.UID)}
	var children corev1.ConfigMapList
	if err := r.children.List(ctx, &children, client.InNamespace(task.Namespace), labels); err != nil {
		return ctrl.Result{}, err
	}
	missing := len(children.Items) == 0
	if missing {
		child := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: task.Namespace, GenerateName: task.Name + "-", Labels: labels}}
		if err := ctrl.SetControllerReference(&task, &child, r.Scheme()); err != nil {
			return ctrl.Result{}, err
		}
		if err := r.Create(ctx, &child); err != nil {
			return ctrl.Result{}, err
		}
		children.Items = append(children.Items, child)
	}
	if !slices.ContainsFunc(children.Items, func(c corev1.ConfigMap) bool { return c.Name == task.Status.ConfigMap }) {
		task.Status.ConfigMap = children.Items[0].Name
		if err := r.Status().Update(ctx, &task); err != nil {
			return ctrl.Result{}, err
		}
	}
	return kit.Recheck(missing), nil
}
