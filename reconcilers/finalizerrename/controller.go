// Package finalizerrename models the namespace configuration operator, which
// renamed its finalizer between two releases and never removes the old one.
package finalizerrename

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/reconsim/reconsim/reconcilers"
)

const (
	// V0 is the release before the rename.
	V0 reconcilers.Variant = "v0"
	// WrongFixQuiet only stops adding the finalizer during deletion.
	WrongFixQuiet reconcilers.Variant = "wrong-fix-quiet"
	// WrongFixSwap replaces the old name on live objects only.
	WrongFixSwap reconcilers.Variant = "wrong-fix-swap"
)

const (
	oldFinalizer = "namespace-config-operator"
	newFinalizer = "namespaceconfig-controller"
)

type reconciler struct {
	client.Client
	live    client.Reader
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	r := &reconciler{Client: mgr.GetClient(), live: mgr.GetAPIReader(), variant: variant}
	return ctrl.NewControllerManagedBy(mgr).
		For(&NamespaceConfig{}).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.configsSelecting)).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(configOf)).
		Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var config NamespaceConfig
	if err := r.Get(ctx, req.NamespacedName, &config); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	live := config.DeletionTimestamp.IsZero()
	// Half of the bug: initialising comes before the check for deletion.
	if (live || r.variant == reconcilers.Bug) && controllerutil.AddFinalizer(&config, r.finalizer()) {
		if r.variant == WrongFixSwap {
			controllerutil.RemoveFinalizer(&config, oldFinalizer)
		}
		return ctrl.Result{}, r.Update(ctx, &config)
	}
	if live {
		return r.enforce(ctx, &config)
	}

	held := controllerutil.RemoveFinalizer(&config, r.finalizer())
	// The other half: only the fix knows the old name.
	if r.variant == reconcilers.Fixed {
		held = controllerutil.RemoveFinalizer(&config, oldFinalizer) || held
	}
	if !held {
		return ctrl.Result{}, nil
	}
	// The cache may not have the newest ConfigMap yet.
	if err := r.prune(ctx, r.live, &config, nil); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &config))
}

func (r *reconciler) finalizer() string {
	if r.variant == V0 {
		return oldFinalizer
	}
	return newFinalizer
}
