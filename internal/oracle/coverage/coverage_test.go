package coverage_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

type setup = func(context.Context, ctrl.Manager) error

const widget = "{apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}}"

func sound(ctx context.Context, mgr ctrl.Manager) error {
	return (&fixture.Reconciler{}).Setup(ctx, mgr)
}

// idle watches a kind, and does nothing with what the filter lets through.
func idle(kind client.Object, pass bool) setup {
	return func(_ context.Context, mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(kind).WithEventFilter(predicate.NewPredicateFuncs(func(client.Object) bool { return pass })).
			Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil }))
	}
}

func run(t *testing.T, spec process.Spec, steps string) search.Line {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "s.yaml")
	crd, err := filepath.Abs("../../checks/fixture/widgets.json")
	g.Expect(err).NotTo(HaveOccurred())
	text := "apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: s}\nruns: 10\ninstall: " + crd + "\nsteps: [" + steps + "]\n"
	g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	loaded, err := scenarios.Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	spec.Name, spec.Scheme = "w", fixture.Scheme
	pool, err := search.InProcess(&runner.Subject{Subject: engine.Subject{Operators: []process.Spec{spec}}})
	g.Expect(err).NotTo(HaveOccurred())
	defer pool.Close()
	result, err := pool.Search(t.Context(), loaded[0], search.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return result.Line()
}

func TestRunsThatTestNothingAreNoPass(t *testing.T) {
	elsewhere := func() ctrl.Options {
		return ctrl.Options{Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{"other": {}}}}
	}
	for name, c := range map[string]struct {
		spec          process.Spec
		steps, reason string
	}{
		"no controller":       {process.Spec{Setup: func(context.Context, ctrl.Manager) error { return nil }}, widget, "has no controller"},
		"another kind":        {process.Spec{Setup: idle(&corev1.Secret{}, true)}, widget, "no controller (w/secret) reconciled the scenario's Widget"},
		"a filter":            {process.Spec{Setup: idle(&fixture.Widget{}, false)}, widget, "no controller (w/widget) reconciled"},
		"another namespace":   {process.Spec{Setup: sound, Options: elsewhere}, widget, "no controller (w/widget) reconciled"},
		"an empty reconciler": {process.Spec{Setup: idle(&fixture.Widget{}, true)}, widget, "reconciled Widget, but never wrote"},
		"no custom resource":  {process.Spec{Setup: sound}, "{apply: {apiVersion: v1, kind: Secret, metadata: {name: a}}}", "the scenario's Secret"},
		"a misspelt name":     {process.Spec{Setup: sound}, widget + ", {delete: {apiVersion: example.com/v1, kind: Widget, name: aa}}", "s.yaml:6: delete Widget aa"},
		"a misspelt namespace": {
			process.Spec{Setup: sound}, widget + ", {absent: {apiVersion: example.com/v1, kind: Widget, name: a, namespace: shpo}}", "shpo",
		},
		"no such workload": {process.Spec{Setup: sound}, widget + ", {workload: {kind: Job, name: nope, outcome: fail}}", "nope"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(run(t, c.spec, c.steps)).To(And(HaveField("Verdict", search.Inconclusive), HaveField("Reason", ContainSubstring(c.reason))))
		})
	}
}

func TestAnOperatorMayPassByDoingNothingIfThatIsWhatIsAsked(t *testing.T) {
	line := run(t, process.Spec{Setup: idle(&fixture.Widget{}, true)}, widget+", {absent: {apiVersion: v1, kind: Secret, name: a}}")
	NewWithT(t).Expect(line.Verdict).To(Equal(search.Pass))
}

func TestAPassSaysWhatItCovered(t *testing.T) {
	g := NewWithT(t)
	both := func(ctx context.Context, mgr ctrl.Manager) error {
		g.Expect(idle(&corev1.Secret{}, true)(ctx, mgr)).To(Succeed())
		return sound(ctx, mgr)
	}
	line := run(t, process.Spec{Setup: both}, widget+", {delete: {apiVersion: example.com/v1, kind: Widget, name: a}}")
	g.Expect(line.Verdict).To(Equal(search.Pass))
	g.Expect(line.Exercised).To(And(
		HaveField("Kinds", []string{"Widget"}), HaveField("Controllers", []string{"w/widget"}), HaveField("IdleControllers", []string{"w/secret"}),
		HaveField("Finalizers", []string{fixture.Finalizer}), HaveField("Faults", ContainElement("api-error")),
	))
	g.Expect(line.NotJudged).To(HaveExactElements(And(HaveField("Property", "same-outcome"), HaveField("Reason", ContainSubstring("race")))))
}

func TestRunsAddUpInAnyOrder(t *testing.T) {
	g := NewWithT(t)
	runs := []coverage.Coverage{
		{Exercised: &coverage.Exercised{IdleControllers: []string{"a", "b"}, MissedSteps: []string{"x", "y"}}, NotJudged: []coverage.Gap{{Property: "p", Reason: "2"}, {Property: "q"}}},
		{},
		{Exercised: &coverage.Exercised{Controllers: []string{"a"}, MissedSteps: []string{"y"}}, NotJudged: []coverage.Gap{{Property: "p", Reason: "1"}}},
	}
	var forth, back coverage.Coverage
	for i := range runs {
		forth.Add(runs[i])
		back.Add(runs[len(runs)-1-i])
	}
	g.Expect(forth).To(Equal(back))
	g.Expect(json.Marshal(forth)).To(MatchJSON(`{"notJudged": [{"property": "p", "reason": "1"}], "exercised": {"acted": false, "kinds": [],
		"controllers": ["a"], "webhooks": [], "finalizers": [], "faults": [], "idleControllers": ["b"], "missedSteps": ["y"]}}`))
}
