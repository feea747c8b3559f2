package engine

import (
	"context"
	"time"
)

// A caller that repeats a failed call with no backoff would take tens of thousands of
// steps to see an outage through. Past freeRepeats its calls wait ever longer at their
// gate, as they would at a server under such load. That alone convicts nobody.
const (
	freeRepeats   = 50
	promptRepeat  = 100 * time.Millisecond
	waitPerRepeat = 20 * time.Millisecond
	longestWait   = 2 * time.Second
)

// attempt names the repeats of one call within one reconcile, or outside any.
type attempt struct {
	actor, action string
	cause         int
}

func attemptAt(g *gate) attempt { return attempt{g.step.Actor, g.step.Action, g.step.Cause} }

// spin counts the failures of an attempt that followed each other promptly.
type spin struct {
	failures int
	last     time.Time
}

// spinning returns how often the call at a gate has just failed.
func (gs *gates) spinning(g *gate) int {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if s := gs.spins[attemptAt(g)]; time.Since(s.last) < promptRepeat {
		return s.failures
	}
	return 0
}

func (gs *gates) noteFailure(g *gate, earlier int) {
	if g.process == nil {
		return
	}
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.spins[attemptAt(g)] = spin{earlier + 1, time.Now()}
}

// spinBrake is how long a call waits after so many failures. It leaves the caller
// time to succeed before its own deadline.
func spinBrake(ctx context.Context, failures int) time.Duration {
	wait := min(time.Duration(failures-freeRepeats)*waitPerRepeat, longestWait)
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	return max(wait, 0)
}
