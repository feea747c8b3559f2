// Package lateid models an operator that knows a remote resource only by an ID
// which it saves after the create.
package lateid

import (
	"context"
	"net/http"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const finalizer = "example.com/queue"

type remoteQueue struct {
	ID    string `json:"id,omitempty"`
	Owner string `json:"owner"`
	Size  int    `json:"size"`
}

type reconciler struct {
	client.Client
	live    client.Reader
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Queue{}).Complete(&reconciler{mgr.GetClient(), mgr.GetAPIReader(), variant})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	// Reading past the cache rules out a stale ID, but not one that was never saved.
	var queue Queue
	if err := r.live.Get(ctx, req.NamespacedName, &queue); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	live := queue.DeletionTimestamp.IsZero()
	if live && controllerutil.AddFinalizer(&queue, finalizer) {
		return ctrl.Result{}, r.Update(ctx, &queue)
	}
	id, err := r.remoteID(ctx, &queue)
	if err != nil {
		return ctrl.Result{}, err
	}
	if live {
		return ctrl.Result{}, r.save(ctx, &queue, id)
	}
	if !controllerutil.RemoveFinalizer(&queue, finalizer) {
		return ctrl.Result{}, nil
	}
	if id != "" {
		if err := kit.Cloud.Delete(ctx, "/queues/"+id); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &queue))
}

// remoteID is empty if there is no remote queue.
func (r *reconciler) remoteID(ctx context.Context, queue *Queue) (string, error) {
	// The bug: an empty status is taken as proof that nothing was created.
	if queue.Status.ID != "" || r.variant == reconcilers.Bug {
		return queue.Status.ID, nil
	}
	var found struct{ Items []remoteQueue }
	if err := kit.Cloud.Do(ctx, http.MethodGet, "/queues?owner="+string(queue.UID), nil, &found); err != nil || len(found.Items) == 0 {
		return "", err
	}
	return found.Items[0].ID, nil
}

func (r *reconciler) save(ctx context.Context, queue *Queue, id string) error {
	method, path := http.MethodPut, "/queues/"+id
	if id == "" {
		method, path = http.MethodPost, "/queues"
	}
	remote := remoteQueue{Owner: string(queue.UID), Size: queue.Spec.Size}
	if err := kit.Cloud.Do(ctx, method, path, remote, &remote); err != nil || queue.Status.ID == remote.ID {
		return err
	}
	queue.Status.ID = remote.ID
	return r.Status().Update(ctx, queue)
}
