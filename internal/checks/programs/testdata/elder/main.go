// Command elder is written for controller-runtime v0.6. It never removes its finalizer.
package main

import (
	"context"
	"log"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func main() {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: true, LeaderElectionID: "elder"})
	if err != nil {
		log.Fatal(err)
	}
	hold := func(req ctrl.Request) (ctrl.Result, error) {
		var secret corev1.Secret
		if err := mgr.GetClient().Get(context.Background(), req.NamespacedName, &secret); err != nil || secret.Finalizers != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		secret.Finalizers, secret.Labels = []string{"example.com/held"}, map[string]string{"held": "yes"}
		return ctrl.Result{}, mgr.GetClient().Update(context.Background(), &secret)
	}
	if err := ctrl.NewControllerManagedBy(mgr).For(&corev1.Secret{}).Complete(reconcile.Func(hold)); err != nil {
		log.Fatal(err)
	}
	log.Fatal(mgr.Start(ctrl.SetupSignalHandler()))
}
