package notbugs

import (
	"context"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const (
	createPending = "example.com/create-pending"
	externalID    = "example.com/external-id"
)

var errHalted = errors.New("cannot determine creation result; remove the annotation " + createPending + " if it is safe to proceed")

// halting manages a remote that cannot be searched. Like crossplane-runtime, it
// would rather stop and ask a person than risk a second machine.
type halting struct {
	client.Client
	live client.Reader
}

func (r *halting) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var machine Machine
	if err := r.live.Get(ctx, req.NamespacedName, &machine); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	id := machine.Annotations[externalID]
	switch {
	case metav1.HasAnnotation(machine.ObjectMeta, createPending):
		return ctrl.Result{}, reconcile.TerminalError(errHalted)
	case !machine.DeletionTimestamp.IsZero():
		return ctrl.Result{}, r.finalize(ctx, &machine, id)
	case id == "":
		return ctrl.Result{}, r.create(ctx, &machine)
	default:
		return ctrl.Result{}, kit.Cloud.Put(ctx, "/machines/"+id, machine.Spec)
	}
}

func (r *halting) create(ctx context.Context, machine *Machine) error {
	controllerutil.AddFinalizer(machine, finalizer)
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, createPending, "true")
	if err := r.Update(ctx, machine); err != nil {
		return err
	}
	var created struct{ ID string }
	if err := kit.Cloud.Do(ctx, http.MethodPost, "/machines", machine.Spec, &created); err != nil {
		return err
	}
	patch := client.MergeFrom(kit.DeepCopy(machine))
	delete(machine.Annotations, createPending)
	machine.Annotations[externalID] = created.ID
	return r.Patch(ctx, machine, patch)
}

func (r *halting) finalize(ctx context.Context, machine *Machine, id string) error {
	if !controllerutil.RemoveFinalizer(machine, finalizer) {
		return nil
	}
	if id != "" {
		if err := kit.Cloud.Delete(ctx, "/machines/"+id); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(r.Update(ctx, machine))
}
