//go:build realcluster

package confirm_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/confirm"
	"github.com/reconsim/reconsim/sim/trace"
)

func newWidget() *unstructured.Unstructured {
	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Widget"})
	return widget
}

// setUpWidgets gives each Widget a ConfigMap that says how old it was. It reads them
// in a version that needs its conversion webhook.
func setUpWidgets(_ context.Context, mgr ctrl.Manager) error {
	mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(convert))
	mgr.GetWebhookServer().Register("/protect", &admission.Webhook{
		Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Allowed("") }),
	})
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(newWidget()).Owns(&corev1.ConfigMap{}, builder.OnlyMetadata).
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			widget := newWidget()
			if err := c.Get(ctx, req.NamespacedName, widget); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			if widget.GetDeletionTimestamp() != nil {
				widget.SetFinalizers(slices.DeleteFunc(widget.GetFinalizers(), func(f string) bool { return f == "example.com/widget" }))
				return ctrl.Result{}, c.Update(ctx, widget)
			}
			age := map[bool]string{true: "young", false: "old"}[time.Since(widget.GetCreationTimestamp().Time) < time.Hour]
			return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: req.Namespace, Name: req.Name,
					OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(widget, widget.GroupVersionKind())},
				},
				Data: map[string]string{"age": age},
			}))
		}))
}

func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON(raw.Raw); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		o.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: o})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func confirmWidgets(t *testing.T, path string) *confirm.Result {
	t.Helper()
	subject := &runner.Subject{}
	subject.Operators = []process.Spec{{Name: "widgets", Scheme: clientgoscheme.Scheme, Setup: setUpWidgets}}
	pool, err := search.InProcess(subject)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	result := confirm.Run(t.Context(), pool.Executors[0], replayOf(t, path, "assert"), "")
	var text strings.Builder
	if result.Explain(&text); result.Real.Trace != nil {
		explain.Steps(&text, result.Real.Trace, result.Real.Steps)
	}
	t.Log(&text)
	return result
}

func TestMechanics(t *testing.T) {
	result := confirmWidgets(t, "testdata/mechanics.yaml")
	if result.Verdict != confirm.NotReproduced || result.Real.Failed() || len(result.Real.Unapplied) > 0 {
		t.Fatalf("%s; departures that did not apply: %v", result.Verdict, result.Real.Unapplied)
	}
	first := func(action string) *trace.Step {
		at := slices.IndexFunc(result.Real.Trace.Steps, func(s *trace.Step) bool { return s.Action == action })
		if at < 0 {
			t.Fatalf("no step is %q", action)
		}
		return result.Real.Trace.Steps[at]
	}
	deleted, collected, released := first("delete Widget default/a"), first("collect ConfigMap default/a"), first("release Widget default/a")
	if held := collected.At - deleted.At; held < 7*time.Second {
		t.Errorf("the collector was held for %s of virtual time", held)
	}
	if !strings.Contains(collected.Error, "failed calling webhook") || released.At-collected.At < 2*time.Second {
		t.Errorf("the collector did not have to wait for the webhook: %q", collected.Error)
	}
	first("orphan dependents of Widget default/b")
}

func TestFalseAlarmNamesTheReply(t *testing.T) {
	result := confirmWidgets(t, "testdata/false-alarm.yaml")
	d := result.Difference
	if result.Verdict != confirm.NotReproduced || !result.Simulated.Failed() || d == nil ||
		d.Action != "apply Pod strict/root" || d.Simulated != "201" || !strings.HasPrefix(d.Real, "403") {
		t.Errorf("%s, %+v", result.Verdict, d)
	}
}
