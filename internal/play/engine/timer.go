package engine

import (
	"time"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// farthestTimer is as far as a timer step waits: a week, and a day to spare.
	farthestTimer = 8 * 24 * time.Hour
	// timerMoves bounds what may go on meanwhile, such as the renewals of a lease.
	timerMoves = 20_000
)

// awaitTimer lets time pass until the next timer that a settle does not wait for. Faults are
// kept for the work that it starts. If any key has a nearer timer, that polls, and it does nothing.
func (a *actor) awaitTimer() {
	r := a.run
	a.letFaultsRun()
	if !a.settle(wish{}) {
		return
	}
	var due time.Time
	for _, p := range a.Processes() {
		for _, key := range p.Keys() {
			if !key.Wakes.IsZero() && (due.IsZero() || key.Wakes.Before(due)) {
				due = key.Wakes
			}
		}
	}
	if left := time.Until(due); due.IsZero() || left < r.scenario.Within/4 || left > farthestTimer {
		return
	}
	resume, eve, limit := r.scheduler.Pause(), due.Add(-time.Second), r.scheduler.Released()+timerMoves
	r.scheduler.Await(func(now time.Time) (bool, time.Time) { return !now.Before(eve) || r.scheduler.Released() > limit, eve })
	resume()
	if _, err := a.turn(string(scenarios.Timer), trace.Ref{}); err != nil {
		return
	}
	r.scheduler.Replenish()
	a.Sleep(2 * time.Second)
	a.letFaultsRun()
	a.settle(wish{})
}
