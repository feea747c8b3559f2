package notbugs

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// The three operators.
const (
	// Predicate learns of a deletion only through the predicate.
	Predicate reconcilers.Variant = "predicate"
	// Polling also syncs on a timer and stamps the status each time.
	Polling reconcilers.Variant = "polling"
	// Halting stops after an interrupted create.
	Halting reconcilers.Variant = "halting"
)

// Setup adds the variant's controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	if variant == Halting {
		return ctrl.NewControllerManagedBy(mgr).For(&Machine{}).Complete(&halting{mgr.GetClient(), mgr.GetAPIReader()})
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&Machine{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(&filtered{mgr.GetClient(), variant})
}

type filtered struct {
	client.Client
	variant reconcilers.Variant
}

func (r *filtered) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var machine Machine
	if err := r.Get(ctx, req.NamespacedName, &machine); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	path := "/machines/" + req.Namespace + "." + req.Name
	// The server raises the generation when it sets the deletion mark.
	if !machine.DeletionTimestamp.IsZero() {
		if !controllerutil.RemoveFinalizer(&machine, finalizer) {
			return ctrl.Result{}, nil
		}
		if err := kit.Cloud.Delete(ctx, path); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &machine))
	}
	if controllerutil.AddFinalizer(&machine, finalizer) {
		if err := r.Update(ctx, &machine); err != nil {
			return ctrl.Result{}, err
		}
	}
	if err := kit.Cloud.Put(ctx, path, machine.Spec); err != nil || r.variant != Polling {
		return ctrl.Result{}, err
	}
	// The predicate drops the event of this write, so only the timer brings the next.
	machine.Status.LastSynced = metav1.Now()
	if err := r.Status().Update(ctx, &machine); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: time.Minute}, nil
}
