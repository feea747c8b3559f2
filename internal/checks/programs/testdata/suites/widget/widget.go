// Package widget is a small, correct operator for the suites beside it.
package widget

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const Finalizer = "example.com/release"

type Shape struct {
	Size int `json:"size,omitempty"`
}

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Shape `json:"spec"`
	Status            Shape `json:"status"`
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	c := *w
	w.ObjectMeta.DeepCopyInto(&c.ObjectMeta)
	return &c
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	c := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: l.ListMeta}
	for i := range l.Items {
		c.Items = append(c.Items, *l.Items[i].DeepCopyObject().(*Widget))
	}
	return c
}

func init() {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	clientgoscheme.Scheme.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(clientgoscheme.Scheme, version)
}

// Reconciler gives each Widget a ConfigMap, and releases it before it goes.
type Reconciler struct {
	client.Client
	Released sync.Map
}

func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &Widget{}
	if err := r.Get(ctx, req.NamespacedName, w); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !w.DeletionTimestamp.IsZero() {
		r.Released.Store(w.Name, true)
		controllerutil.RemoveFinalizer(w, Finalizer)
		return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, w))
	}
	if controllerutil.AddFinalizer(w, Finalizer) {
		if err := r.Update(ctx, w); err != nil {
			return ctrl.Result{}, err
		}
	}
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	if _, err := ctrl.CreateOrUpdate(ctx, r, child, func() error { return ctrl.SetControllerReference(w, child, r.Scheme()) }); err != nil {
		return ctrl.Result{}, err
	}
	if w.Status == w.Spec {
		return ctrl.Result{}, nil
	}
	w.Status = w.Spec
	return ctrl.Result{}, r.Status().Update(ctx, w)
}

func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	decoder := admission.NewDecoder(mgr.GetScheme())
	mgr.GetWebhookServer().Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
		if w := (&Widget{}); decoder.Decode(req, w) != nil || w.Spec.Size < 0 {
			return admission.Denied("a size is not negative")
		}
		return admission.Allowed("")
	})})
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).Complete(r)
}
