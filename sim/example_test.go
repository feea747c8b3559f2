package sim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

// An example is given no *testing.T, so this test runs the next one with its own.
var t *testing.T

func TestTheExampleOfRun(own *testing.T) {
	t = own
	ExampleHarness_Run()
}

// This is the body of a test, func TestWidgets(t *testing.T). Each scenario becomes
// a subtest, here TestWidgets/resize, whose steps are played under 20 seeds:
//
//	apiVersion: reconsim/v1
//	kind: Scenario
//	metadata: {name: resize}
//	install: [../config/crd]
//	runs: 20
//	steps:
//	  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}
//	  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 2}}
//	  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {size: 2}}
func ExampleHarness_Run() {
	harness := sim.Harness{Operators: []sim.Operator{{
		Name:   "widgets",
		Scheme: fixture.Scheme,
		// Setup runs at every start of the operator, as the end of its main function would.
		Setup: func(_ context.Context, mgr ctrl.Manager) error {
			reconciler := &fixture.Reconciler{Client: mgr.GetClient(), Live: reportSize}
			return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).Complete(reconciler)
		},
	}}}
	harness.Run(t, "testdata/*.yaml")
}

// This operator can never finish its cleanup. The scenario only creates a widget:
// teardown deletes it, and no assertion is needed.
func ExampleHarness_Check() {
	reconciler := &fixture.Reconciler{Cleanup: func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
		return ctrl.Result{}, errors.New("the key is lost")
	}}
	h := sim.Harness{Operators: []sim.Operator{{Name: "widgets", Scheme: fixture.Scheme, Setup: reconciler.Setup}}}

	loaded, err := scenarios.Parse("example.yaml", []byte(`
apiVersion: reconsim/v1
kind: Scenario
metadata: {name: example}
install:
  - `+fixture.CRD+`
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}
  - settle: {}
`))
	if err != nil {
		panic(err)
	}
	result, err := h.Check(loaded[0], sim.Options{Seed: 1})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Verdict, result.Violations[0].Property)
	fmt.Println(result.Violations[0].Message)
	// Output:
	// fail terminates
	// Widget default/a is never deleted: finalizer "example.com/widget" holds it; widgets/widget keeps failing before it removes it: the key is lost
}
