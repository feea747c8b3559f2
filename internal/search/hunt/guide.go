package hunt

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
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
}

// learn takes in what a run has reached.
func (g *guide) learn(scenario *scenarios.Scenario, job runner.Job, calls []coverage.Call) {
	if g.seen == nil {
		g.seen = map[uint64]bool{}
	}
	job.Guided = true
	novel := false
	for _, call := range calls {
		list := &g.later
		if !g.seen[call.Kind] {
			list, novel = &g.first, true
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
