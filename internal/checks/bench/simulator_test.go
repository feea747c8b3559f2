package bench

import (
	"fmt"
	"strings"
	"testing"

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

func BenchmarkObjects(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprintf("count=%d", count), func(b *testing.B) {
			simulate(b, widgets(&fixture.Reconciler{}), oneStepEach(b, count))
		})
	}
}

func oneStepEach(tb testing.TB, objects int) *scenarios.Scenario {
	var steps strings.Builder
	for i := range objects {
		steps.WriteString(fixture.Apply(fmt.Sprint("w", i), "1"))
	}
	return fixture.Scenario(tb, "faults: none\nsteps:"+steps.String())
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
