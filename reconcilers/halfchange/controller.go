// Package halfchange models an operator that makes a change in two steps and
// judges by the first whether the second is due.
package halfchange

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// startedWith restarts the pods when its value changes.
const startedWith = "example.com/started-with"

type reconciler struct {
	client.Client
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&Broker{}).Owns(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).
		Complete(&reconciler{mgr.GetClient(), variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var broker Broker
	if err := r.Get(ctx, req.NamespacedName, &broker); err != nil || !broker.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	name := metav1.ObjectMeta{Namespace: broker.Namespace, Name: broker.Name}

	config := &corev1.ConfigMap{ObjectMeta: name}
	first, err := controllerutil.CreateOrUpdate(ctx, r.Client, config, func() error {
		config.Data = map[string]string{"logLevel": broker.Spec.LogLevel}
		return ctrl.SetControllerReference(&broker, config, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}

	deployment := &appsv1.Deployment{ObjectMeta: name}
	second, err := controllerutil.CreateOrUpdate(ctx, r.Client, deployment, func() error {
		isNew := deployment.CreationTimestamp.IsZero()
		if isNew {
			deployment.Spec = deploymentSpec(broker.Name)
		}
		// The bug: only the reconcile that wrote the ConfigMap knows that a restart is due.
		if isNew || first != controllerutil.OperationResultNone || r.variant == reconcilers.Fixed {
			metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, startedWith, broker.Spec.LogLevel)
		}
		return ctrl.SetControllerReference(&broker, deployment, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	return kit.Recheck(first == controllerutil.OperationResultCreated || second == controllerutil.OperationResultCreated), nil
}

func deploymentSpec(name string) appsv1.DeploymentSpec {
	labels := map[string]string{"app": name}
	config := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	return appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{Containers: []corev1.Container{
				{Name: "broker", Image: "example.com/broker", EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: config}}},
			}},
		},
	}
}
