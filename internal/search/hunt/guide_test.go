package hunt

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
)

// errorPath has a bug that no seed shows: it takes a failure of the update, and then a
// crash after the write that only that failure leads to.
func errorPath(job runner.Job) (o runner.Outcome) {
	update, undo := scenarios.Move{Action: "update"}, scenarios.Move{Action: "undo"}
	has := func(fault scenarios.Fault, at scenarios.Move) bool {
		return slices.ContainsFunc(job.Departures, func(d scenarios.Departure) bool { return d.Fault == fault && d.At == at })
	}
	switch {
	case has(scenarios.APIError, update) && has(scenarios.Crash, undo):
		return broken("no-leaks", "leak")
	case !job.Calls:
	case has(scenarios.APIError, update):
		o.Calls = []coverage.Call{{Kind: 1, Path: 2, Move: undo, Write: true}}
	default:
		o.Calls = []coverage.Call{{Kind: 3, Path: 4, Move: update, Write: true}}
	}
	return o
}

func TestAGuidedRunFollowsAnErrorPath(t *testing.T) {
	g := NewWithT(t)
	hunted := func(options Options, faults ...scenarios.Fault) *Result {
		rig := newRig(options, errorPath)
		rig.scenarios[0].Faults = faults
		return rig.run(t)[0]
	}
	r := hunted(Options{For: time.Second}, scenarios.AllFaults()...)
	g.Expect(r.Guided).To(Equal(6), "three faults at each of two writes")
	g.Expect(r.Findings).To(ConsistOf(And(HaveField("Guided", true), HaveField("Count", 0), HaveField("Repeat", ""), HaveField("Replay", Not(BeEmpty())))))
	g.Expect(textOf([]*Result{r})).To(And(ContainSubstring("runs and 6 guided"), ContainSubstring("only in a guided run")))

	g.Expect(hunted(Options{For: time.Second}, scenarios.APIError)).To(And(HaveField("Guided", 4), HaveField("Findings", BeEmpty())))
	g.Expect(hunted(Options{Runs: 100}, scenarios.AllFaults()...)).To(And(HaveField("Guided", 0), HaveField("Findings", BeEmpty())))
}

func TestGuidedRunsDeleteAtACallAndHoldBackAnOwnWrite(t *testing.T) {
	g := NewWithT(t)
	scenario := fixture.Scenario(t, "faults: none\nexplore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}]}")
	widgets := runner.New(&runner.Subject{Subject: engine.Subject{Operators: []process.Spec{
		{Name: "widgets", Scheme: fixture.Scheme, Setup: (&fixture.Reconciler{}).Setup},
	}}}, scenario)
	var guide guide
	guide.open(scenario)
	opening := guide.first[0]
	guide.first, guide.opening = nil, false
	guide.learn(scenario, opening, widgets.Run(opening).Calls)

	var told []string
	for _, job := range guide.first {
		g.Expect(widgets.Run(job).Unapplied).To(BeEmpty(), "%v", job.Departures)
		told = append(told, fmt.Sprint(job.Departures))
	}
	g.Expect(told).To(ContainElements(
		ContainSubstring("every watch event arrives 1s late"),
		MatchRegexp(`"delete Widget \S*a" comes right after "reconcile default/a".*"update Widget default/a" .* is held back`),
		MatchRegexp(`"deliver DELETED Widget default/a" .* is held back until the \w+ "reconcile default/a"`),
	))
}
