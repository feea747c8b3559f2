package sim_test

import (
	"context"
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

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
