package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
)

func widgets(r *fixture.Reconciler) *runner.Subject {
	return &runner.Subject{Subject: engine.Subject{Operators: []process.Spec{{Name: "widgets", Scheme: fixture.Scheme, Setup: r.Setup}}}}
}

func BenchmarkWebhookDenialFixed(b *testing.B) {
	loaded, err := scenarios.Load("webhook-denial/fixed")
	if err != nil {
		b.Fatal(err)
	}
	simulate(b, reference.Subject(), loaded[0])
}

func BenchmarkQuietDay(b *testing.B) {
	simulate(b, widgets(&fixture.Reconciler{}), fixture.Scenario(b, "faults: none\nsteps:"+fixture.Apply("a", "1")+"\n  - wait: 24h"))
}

// BenchmarkObjects shows how the cost grows with the number of widgets, and with what each of them has.
func BenchmarkObjects(b *testing.B) {
	for _, has := range []struct {
		name       string
		reconciler *fixture.Reconciler
	}{
		{"nothing", &fixture.Reconciler{}},
		{"remote", &fixture.Reconciler{Live: remoteThing(http.MethodPut), Cleanup: remoteThing(http.MethodDelete)}},
		{"workload", &fixture.Reconciler{Live: deploy}},
	} {
		for _, count := range []int{100, 1000} {
			b.Run(fmt.Sprintf("has=%s/count=%d", has.name, count), func(b *testing.B) {
				simulate(b, widgets(has.reconciler), oneStepEach(b, count))
			})
		}
	}
}

func remoteThing(method string) func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
	return func(ctx context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
		req, err := http.NewRequestWithContext(ctx, method, "https://api.test/things/"+w.Name, strings.NewReader("{}"))
		if err != nil {
			return ctrl.Result{}, err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, resp.Body.Close()
	}
}

func deploy(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
	labels := map[string]string{"widget": w.Name}
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}},
	}}
	if err := ctrl.SetControllerReference(w, d, c.Scheme()); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, d))
}

// BenchmarkStuck compares runs whose teardown is stuck with one that passes.
func BenchmarkStuck(b *testing.B) {
	cleanup := func(result ctrl.Result, err error) *runner.Subject {
		return widgets(&fixture.Reconciler{Cleanup: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			return result, errors.Join(err, c.Status().Update(ctx, w))
		}})
	}
	var passing float64
	for _, kind := range []struct {
		name    string
		subject *runner.Subject
	}{
		{"passes", cleanup(ctrl.Result{}, nil)},
		{"backs-off", cleanup(ctrl.Result{}, errors.New("still in use"))},
		{"polls", cleanup(ctrl.Result{RequeueAfter: 10 * time.Second}, nil)},
	} {
		b.Run(kind.name, func(b *testing.B) {
			scenario := fixture.Scenario(b, "steps:"+fixture.Apply("a", "1")+fixture.Apply("a", "2"))
			if kind.name != "passes" {
				scenario.Waive = []scenarios.Waiver{{Property: "terminates", Reason: "It is stuck."}, {Property: "settles", Reason: "It is stuck."}}
			}
			simulate(b, kind.subject, scenario)
			perRun := float64(b.Elapsed()) / float64(b.N)
			passing = cmp.Or(passing, perRun)
			b.ReportMetric(perRun/passing, "x-passing")
		})
	}
}

func oneStepEach(tb testing.TB, objects int) *scenarios.Scenario {
	var steps strings.Builder
	for i := range objects {
		steps.WriteString(fixture.Apply(fmt.Sprint("w", i), "1"))
	}
	return fixture.Scenario(tb, "faults: none\nremotes: [{hosts: [api.test], collections: [{name: things, path: /things, ids: client}]}]\nsteps:"+steps.String())
}

func TestThePatientReferenceRunGrowsNoFasterThanItsScenario(t *testing.T) {
	steps := func(objects int) int {
		played, err := engine.Play(&widgets(&fixture.Reconciler{}).Subject, oneStepEach(t, objects), engine.Plan{Directed: true, Patience: engine.Throughout})
		if err != nil || !played.Trace.Complete {
			t.Fatalf("the run with %d objects did not end: %v", objects, err)
		}
		return played.Trace.Last()
	}
	if few, many := steps(100), steps(300); many > 3*few {
		t.Errorf("100 objects take %d steps, and 300 take %d", few, many)
	}
}
