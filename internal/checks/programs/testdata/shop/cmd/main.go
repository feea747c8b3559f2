// Command shop keeps a ConfigMap for each Widget. Its flags add traits and bugs.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const finalizer = "example.com/widget"

var (
	cloud = flag.String("cloud", "", "the URL that hears of each widget")
	bug   = flag.String("bug", "", "swallow or panic")
)

func object(apiVersion, kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
}

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.UseDevMode(true)))
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: true, LeaderElectionID: "shop"})
	if err == nil {
		mgr.GetWebhookServer().Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(validate)})
		mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(convert))
		err = ctrl.NewControllerManagedBy(mgr).For(object("example.com/v1", "Widget")).
			Watches(object("stock.example.org/v1", "Shelf"), handler.Funcs{}).Complete(reconciler{mgr.GetClient(), mgr.GetAPIReader()})
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		ctrl.Log.Error(err, "cannot run")
		os.Exit(1)
	}
}

func validate(_ context.Context, req admission.Request) admission.Response {
	return admission.ValidationResponse(req.Name != "forbidden", "that name is taken")
}

type reconciler struct {
	client.Client
	direct client.Reader
}

func (r reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	widget := object("example.com/v1", "Widget")
	if err := r.direct.Get(ctx, req.NamespacedName, widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	label := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name + "-label"}}
	if widget.GetDeletionTimestamp() != nil {
		if err := client.IgnoreNotFound(r.Delete(ctx, label)); err != nil && *bug != "swallow" { // The tests know this line.
			return ctrl.Result{}, err
		}
		if controllerutil.RemoveFinalizer(widget, finalizer) {
			return ctrl.Result{}, r.Update(ctx, widget)
		}
		return ctrl.Result{}, nil
	}
	if controllerutil.AddFinalizer(widget, finalizer) {
		return ctrl.Result{}, r.Update(ctx, widget)
	}
	if *bug == "panic" {
		label.Data["size"] = "none" // The tests know this line.
	}
	if *cloud != "" {
		resp, err := (&http.Client{Transport: &http.Transport{}}).Get(*cloud)
		if err != nil {
			return ctrl.Result{}, fmt.Errorf("telling the cloud: %w", err)
		}
		_ = resp.Body.Close()
	}
	ctrl.LoggerFrom(ctx).Info("labelling")
	return ctrl.Result{}, client.IgnoreAlreadyExists(r.Create(ctx, label))
}
