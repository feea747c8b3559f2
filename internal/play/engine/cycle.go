package engine

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// A run that is stuck repeats its polls and restarts until `within` is over. Once that has
// cost cycleCost steps, it may skip to the last of them, which shows whatever only took time.
const (
	cycleCost = 20
	// startCost is how many steps a start counts for.
	startCost = 10
	// lastPolls is how long before the end of the wait they go on again.
	lastPolls = 3 * time.Second
)

// Cycle is a stretch of a run in which polls were skipped.
type Cycle struct {
	// Number is its place among those that could be skipped, from 1. Hash stands for what the polls do.
	Number int
	Hash   uint64
}

// cycles has what a run knows of its own. Only the scenario's user's waits touch it.
type cycles struct {
	begun   int
	skipped []Cycle
	// since is when the run was last disturbed before the latest.
	since time.Time
	// broken is true if something new came of polls that seemed to go round in a cycle.
	broken bool
}

// stall follows one wait while it is only waiting for its time to be over.
type stall struct {
	run *run
	// since is when the run was last disturbed, and counted the last step in cost.
	since         time.Time
	counted, cost int
	// number is not 0 once the skip has begun, after the step from.
	number, from int
	deadline     time.Time
}

// overdue implements quiet.Wish.
func (s *stall) overdue(since, deadline time.Time) {
	r := s.run
	if s.number != 0 || r.plan.SkipAfter == 0 {
		return
	}
	if !since.Equal(s.since) {
		*s = stall{run: r, since: since, counted: r.recorder.Latest().Index}
	}
	refused := false
	r.recorder.Update(func(t *trace.Trace) {
		for _, step := range t.Steps[s.counted+1:] {
			if s.cost++; step.Kind == trace.Start {
				s.cost += startCost
			}
			// Until teardown, the pace of refused writes is judged.
			refused = refused || (step.Phase != trace.Teardown && lineage.IsWrite(step) && step.Call.Code >= http.StatusBadRequest)
		}
		s.counted = t.Last()
	})
	if refused {
		s.cost = -stepBudget
	}
	goesOn := since.Equal(r.cycles.since) && r.recorder.Latest().Phase == trace.Teardown
	if !goesOn && (s.cost < cycleCost || time.Since(since) < r.plan.SkipAfter) {
		return
	}
	r.cycles.begun, r.cycles.since = r.cycles.begun+1, since
	if s.number, s.from, s.deadline = r.cycles.begun, s.counted, deadline; s.number != r.plan.PlaysOut {
		r.scheduler.HoldPolls(deadline.Add(-lastPolls))
	}
}

// end takes stock once the wait is over. disturbed is when the run last was.
func (s *stall) end(disturbed time.Time) {
	r := s.run
	if s.number == 0 {
		return
	}
	playedOut := s.number == r.plan.PlaysOut
	if held := r.scheduler.HoldPolls(time.Time{}); !held && !playedOut {
		return
	}
	cycle := Cycle{Number: s.number}
	r.cycles.broken = !disturbed.Equal(s.since) || time.Now().Before(s.deadline)
	r.recorder.Update(func(t *trace.Trace) {
		first, _ := slices.BinarySearchFunc(t.Steps, s.since.Sub(t.Start), func(step *trace.Step, at time.Duration) int { return int(step.At - at) })
		before := doings(t, t.Steps[min(first, s.from+1):s.from+1])
		for doing := range maps.Keys(doings(t, t.Steps[s.from+1:])) {
			cycle.Hash += doing
			r.cycles.broken = r.cycles.broken || !before[doing]
		}
	})
	if r.cycles.skipped = append(r.cycles.skipped, cycle); r.cycles.broken || playedOut {
		r.end()
	}
}

// doings hashes what operators did in some steps, and how it went. It leaves out what
// caches, Events and Leases add at times of their own.
func doings(t *trace.Trace, steps []*trace.Step) map[uint64]bool {
	all := map[uint64]bool{}
	for _, s := range steps {
		isCall := s.Kind == trace.Request || s.Kind == trace.Remote
		if s.Role != trace.Operator || s.Kind == trace.Delivery || (isCall && (t.ReconcileOf(s) == nil || !s.Object.IsState())) {
			continue
		}
		var result uint64
		if s.Call != nil {
			result = uint64(s.Call.Code) //nolint:gosec // It is only hashed.
		}
		if s.Error != "" {
			result = ^result
		}
		all[objects.Mix(objects.Hash(s.Actor+" "+s.Action), result)] = true
	}
	return all
}
