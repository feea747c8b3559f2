package hunt

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// maxAimed is how many faults a run may be given on top of its seed's.
	maxAimed = 2
	// otherOrders is how many more seeds play a generated lifecycle that has reached a new kind of call.
	otherOrders = 3
	// maxWaiting bounds each of a guide's lists.
	maxWaiting = 2000
)

// guide makes runs of its own from those that reach a place that none has before: it plays them
// again with a fault aimed at that place, and plays their lifecycle in other orders. What those
// reach in turn are the operator's error paths. Seeds stay as they are, so that each repeats alone.
type guide struct {
	seen map[uint64]bool
	// The runs for a new kind of call go before those for a new way to a known one.
	first, later []runner.Job
	// due is true if the last run that was handed out was a seed's.
	due bool
	// opening is true until the guide's first run has ended. It learns nothing from others before.
	opening bool
}

// open has the guide begin with the plain order of a lifecycle that only makes the samples. The
// runs that are made from that one are short, and what they find needs little shrinking.
func (g *guide) open(scenario *scenarios.Scenario) {
	job := seeded(scenario, runner.ReferenceSeed, false)
	job.Steps, job.Guided, job.Calls = new(search.Creations(scenario, runner.StepsOf(scenario, job))), true, true
	g.first, g.opening = []runner.Job{job}, true
}

// learn takes in what a run has reached.
func (g *guide) learn(scenario *scenarios.Scenario, job runner.Job, calls []coverage.Call) {
	if g.opening {
		return
	}
	job.Guided = true
	if g.seen == nil {
		g.seen = map[uint64]bool{}
		if lagging := job; scenario.Explore != nil && job.Directed {
			lagging.Departures = []scenarios.Departure{{Lag: time.Second}}
			defer func() { g.first = slices.Insert(g.first, 0, lagging) }()
		}
	}
	novel := false
	for _, call := range calls {
		if call.Next != nil {
			if late := job; !g.seen[call.Kind] && job.Directed {
				late.Departures = append(slices.Clip(job.Departures), scenarios.Departure{Hold: &call.Move, Until: call.Next})
				g.first, g.seen[call.Kind] = slices.Insert(g.first, 0, late), true
			}
			continue
		}
		list := &g.later
		if !g.seen[call.Kind] {
			list, novel = &g.first, true
		}
		if race, ok := deletionAt(scenario, job, call); ok && (!g.seen[^call.Kind] || !g.seen[^call.Path]) {
			to := &g.later
			if !g.seen[^call.Kind] {
				to = &g.first
			}
			*to, g.seen[^call.Kind], g.seen[^call.Path] = append(*to, race), true, true
		}
		if !g.seen[call.Path] && len(job.Departures) < len(scenario.Script)+maxAimed && len(*list) < maxWaiting {
			for _, fault := range faultsFor(call) {
				if aimed := job; slices.Contains(scenario.Faults, fault.Fault) {
					aimed.Departures = append(slices.Clip(job.Departures), fault)
					*list = append(*list, aimed)
				}
			}
		}
		g.seen[call.Kind], g.seen[call.Path] = true, true
	}
	if novel && scenario.Explore != nil && job.Steps == nil && !job.Directed {
		steps := runner.StepsOf(scenario, job)
		for i := range int64(otherOrders) {
			again := job
			again.Seed, again.Steps, again.Departures = job.Seed+(i+1)<<32, &steps, scenario.Script
			g.first = append(g.first, again)
		}
	}
}

// deletionAt returns the run in which the user deletes an object while its reconcile is at a call
// of the plain order, and all else happens before that call goes on.
func deletionAt(scenario *scenarios.Scenario, job runner.Job, call coverage.Call) (_ runner.Job, ok bool) {
	if scenario.Explore == nil || !job.Directed || len(job.Departures) > 0 || call.Made.Name == "" {
		return job, false
	}
	steps, deletion := runner.StepsOf(scenario, job), scenarios.Step{Verb: scenarios.Delete}
	for i, step := range steps {
		for _, o := range step.Objects {
			ref := trace.RefOf(o.Unstructured)
			if objects.IsCustom(ref.Group) && (call.Key == ref.Key() || call.Key == metav1.NamespaceDefault+"/"+ref.Key()) {
				deletion.Target = o.Target()
			}
			if deletion.Target.Name != "" && ref.Kind == call.Made.Kind && ref.Name == call.Made.Name {
				job.Steps = new(append(slices.Clone(steps[:i+1]), deletion))
				job.Departures = []scenarios.Departure{{Early: &scenarios.Move{Action: deletion.String()}, After: &call.Before}, {Hold: &call.Move}}
				return job, true
			}
		}
	}
	return job, false
}

// faultsFor returns a failure of a call and, for a write, the two ways to lose its reply.
func faultsFor(call coverage.Call) []scenarios.Departure {
	fails := scenarios.Departure{Fault: scenarios.APIError, As: scenarios.ServerError, At: call.Move}
	lost := scenarios.ServerErrorAfter
	if call.Stream {
		fails.Fault, fails.As, lost = "connection-error", scenarios.Reset, scenarios.ResetAfter
	} else if call.Remote {
		fails.Fault = scenarios.RemoteError
	}
	if !call.Write {
		return []scenarios.Departure{fails}
	}
	return []scenarios.Departure{fails, {Fault: scenarios.Crash, As: scenarios.After, At: call.Move}, {Fault: fails.Fault, As: lost, At: call.Move}}
}

// next returns the guide's next run, if it has one and it is its turn: seeds get every other run.
func (g *guide) next() (job runner.Job, ok bool) {
	for _, list := range []*[]runner.Job{&g.first, &g.later} {
		if g.due && len(*list) > 0 {
			job, *list, g.due = (*list)[0], (*list)[1:], false
			return job, true
		}
	}
	g.due = true
	return job, false
}
