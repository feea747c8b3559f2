// Package deletedcredentials models an operator whose cleanup needs a Secret that
// may be deleted first.
package deletedcredentials

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

const finalizer = "example.com/database"

type reconciler struct {
	client.Client
	live    client.Reader
	variant reconcilers.Variant
}

// Setup adds the controller to a manager.
func Setup(mgr ctrl.Manager, variant reconcilers.Variant) error {
	r := &reconciler{Client: mgr.GetClient(), live: mgr.GetAPIReader(), variant: variant}
	return ctrl.NewControllerManagedBy(mgr).
		For(&Database{}).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.databasesUsing)).
		Complete(r)
}

func (r *reconciler) databasesUsing(ctx context.Context, secret client.Object) []ctrl.Request {
	var databases kit.List[Database]
	if err := r.List(ctx, &databases, client.InNamespace(secret.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list databases")
	}
	var requests []ctrl.Request
	for _, db := range databases.Items {
		if db.Spec.SecretName == secret.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&db)})
		}
	}
	return requests
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var db Database
	if err := r.Get(ctx, req.NamespacedName, &db); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if db.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.provision(ctx, &db)
	}
	if !controllerutil.RemoveFinalizer(&db, finalizer) {
		return ctrl.Result{}, nil
	}
	if err := r.cleanUp(ctx, &db); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &db))
}

func (r *reconciler) provision(ctx context.Context, db *Database) error {
	var secret corev1.Secret
	if err := r.Get(ctx, secretOf(db), &secret); err != nil {
		return client.IgnoreNotFound(err) // the Secret's event brings the next reconcile
	}
	if controllerutil.AddFinalizer(db, finalizer) {
		return r.Update(ctx, db)
	}
	// The fix: hold the Secret for as long as the remote database may exist.
	if r.variant == reconcilers.Fixed && controllerutil.AddFinalizer(&secret, holdOf(db)) {
		if !secret.DeletionTimestamp.IsZero() {
			return nil // too late to hold this one
		}
		return r.Update(ctx, &secret)
	}
	return login(&secret).Put(ctx, "/databases/"+db.Namespace+"."+db.Name, db.Spec)
}

func (r *reconciler) cleanUp(ctx context.Context, db *Database) error {
	var secret corev1.Secret
	err := r.live.Get(ctx, secretOf(db), &secret)
	held := controllerutil.RemoveFinalizer(&secret, holdOf(db))
	if r.variant == reconcilers.Fixed && !held {
		return client.IgnoreNotFound(err) // without the hold there is no remote database
	}
	if err != nil {
		return fmt.Errorf("cannot log in: %w", err)
	}
	if err := login(&secret).Delete(ctx, "/databases/"+db.Namespace+"."+db.Name); err != nil || !held {
		return err
	}
	return r.Update(ctx, &secret)
}

func secretOf(db *Database) client.ObjectKey {
	return client.ObjectKey{Namespace: db.Namespace, Name: db.Spec.SecretName}
}

// holdOf is a database's finalizer on its Secret, which others may share.
func holdOf(db *Database) string { return db.Name + ".databases.example.com/in-use" }

func login(secret *corev1.Secret) kit.REST {
	return kit.REST{URL: kit.Cloud.URL, APIKey: string(secret.Data["key"])}
}
