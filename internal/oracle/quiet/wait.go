package quiet

import (
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// A patient wait goes on for at most lingerSteps, or idleLingerSteps if no key has
	// a timer, when they are mostly a lease's.
	lingerSteps     = 2000
	idleLingerSteps = 400
	// Waits between a scenario's steps end after briefLingerSteps where they are brief.
	briefLingerSteps = 100
)

// Run is what a wait asks of its run.
type Run interface {
	// Busy reports whether a move that is not background work is still to come, and Released
	// counts the moves so far.
	Busy() bool
	Released() int
	// OthersAct reports whether someone whom this wait must let finish has steps left.
	OthersAct() bool
	// Processes returns the operators' live processes, and Serving whether all that should run do.
	Processes() []*process.Process
	Serving() bool
	// Hindered reports whether a reconcile has asked for something in vain. Its retries and
	// polls would go on for ever, and no property will judge them, so they are not waited for.
	Hindered() bool
	// Sleep lets the run go on for a while.
	Sleep(time.Duration)
}

// Wish is what a wait is for, beyond quiet.
type Wish struct {
	// Cue ends the wait at once.
	Cue func() bool
	// Goal keeps a quiet run waiting, until it holds or the time is up.
	Goal func() bool
	// Overdue, if set, is called now and then while only the time keeps the wait from ending
	// in vain. since is when the run was last disturbed.
	Overdue func(since, deadline time.Time)
	// Final demands that the operators serve and that no reconcile fails.
	Final bool
	// Patient lingers after the quiet.
	Patient bool
	// Brief shortens that, for programs that have no remote written in Go: no other works
	// in virtual time, and their steps cost more.
	Brief bool
}

// Wait decides when one wait is over. The run is quiet when nothing but polls
// is under way, nothing has changed for a while, and every requeue timer has gone
// off since the last change and found nothing to do.
type Wait struct {
	wish            Wish
	monitor         *Monitor
	run             Run
	began, deadline time.Time

	// onSchedule is true while the last change is scheduled work.
	onSchedule bool
	// overdue is true if it has looked for its goal in vain since the run was last disturbed.
	overdue   bool
	busySince time.Time
	// recheck is when to take the next costly look, unless the run is disturbed.
	recheck, disturbed time.Time
	quietAt            time.Time
	quietSteps         int
	end                trace.SettleEnd
}

// Wait begins a wait.
func (m *Monitor) Wait(run Run, wish Wish) *Wait {
	return &Wait{wish: wish, monitor: m, run: run, began: time.Now(), deadline: time.Now().Add(m.within)}
}

// ForgetLoops makes the chains of reconciles so far count for nothing.
func (m *Monitor) ForgetLoops() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.loops.restart(len(m.alive))
}

// Over reports whether the wait has ended. If not, next is the time at which that may
// change with no move being made, or zero.
func (w *Wait) Over(now time.Time) (over bool, next time.Time) {
	m := w.monitor
	if w.wish.Cue != nil && w.wish.Cue() {
		return true, time.Time{}
	}
	m.mu.Lock()
	heat, changed, disturbed := m.loops.heat, m.changed, m.disturbed
	w.onSchedule = m.rounds.Began.After(w.began) && changed.Sub(m.rounds.Began) < m.rounds.Rest
	m.mu.Unlock()
	othersAct := w.run.OthersAct()
	if w.deadline = m.AllowingForFaults(w.deadline); othersAct {
		w.deadline = latest(w.deadline, now.Add(m.within))
	}
	switch {
	case heat >= loopHeat || (heat > 0 && changed.After(w.deadline)):
		return w.finish(trace.Looping)
	case changed.After(w.deadline) && !w.onSchedule:
		return w.finish(trace.TimedOut)
	case othersAct:
		return false, time.Time{}
	case w.run.Busy() || slices.ContainsFunc(w.run.Processes(), (*process.Process).Busy):
		if w.busySince.IsZero() {
			w.busySince = now
		}
		limit := latest(w.busySince, disturbed).Add(m.within)
		if !now.Before(limit) {
			return w.finish(trace.TimedOut)
		}
		return false, limit
	}
	w.busySince = time.Time{}
	if !disturbed.Equal(w.disturbed) {
		m.mu.Lock()
		m.late = m.late || (!w.quietAt.IsZero() && changed.After(w.quietAt))
		if w.overdue {
			m.longestStall, w.overdue = max(m.longestStall, now.Sub(w.disturbed)), false
		}
		m.mu.Unlock()
		w.disturbed, w.recheck, w.quietAt = disturbed, time.Time{}, time.Time{}
	}
	if !now.Before(w.recheck) {
		w.recheck = w.look(now)
	}
	return w.end != "", w.recheck
}

func (w *Wait) finish(end trace.SettleEnd) (bool, time.Time) {
	w.end = end
	return true, time.Time{}
}

// look ends the wait, or says when to look again.
func (w *Wait) look(now time.Time) time.Time {
	m := w.monitor
	m.mu.Lock()
	calm, rest := m.calmAt(), m.rounds.Rest
	m.mu.Unlock()
	if now.Before(calm) {
		return calm
	}
	if w.run.Hindered() && (!w.wish.Final || !w.wish.Patient) {
		w.end = trace.Quiet
		return time.Time{}
	}
	keys := w.keys()
	soon := now.Add(max(time.Second, now.Sub(w.disturbed)/4))
	var served time.Time
	horizon := w.disturbed.Add(m.within)
	if w.onSchedule {
		// Such work may go on for ever. Only what this round of it set off is waited for.
		horizon = earliest(horizon, latest(w.deadline, w.disturbed.Add(rest/2)))
	}
	for _, key := range keys {
		if !key.Wakes.IsZero() && key.Wakes.Before(horizon) && key.LastTimed.Before(w.disturbed) {
			served = latest(served, key.Wakes)
		}
	}
	switch {
	case served.After(now):
		return served.Add(time.Second)
	case !served.IsZero() && now.Before(horizon.Add(m.within)):
		return soon
	case !served.IsZero():
		w.end = trace.TimedOut
		return time.Time{}
	case now.Before(w.deadline) && !w.granted(keys):
		if w.overdue = true; w.wish.Overdue != nil {
			w.wish.Overdue(w.disturbed, w.deadline)
		}
		return earliest(soon, w.deadline)
	}
	if w.quietAt.IsZero() {
		w.quietAt, w.quietSteps = now, w.run.Released()
	}
	allowed := idleLingerSteps
	if w.wish.Brief && !w.wish.Final {
		allowed = briefLingerSteps
	} else if !w.wish.Brief && slices.ContainsFunc(keys, func(k process.Key) bool { return !k.Wakes.IsZero() }) {
		allowed = lingerSteps
	}
	if until := w.lingerUntil(); now.Before(until) && w.run.Released()-w.quietSteps < allowed {
		return earliest(soon, until)
	}
	w.end = trace.Quiet
	return time.Time{}
}

func (w *Wait) granted(keys []process.Key) bool {
	if w.wish.Final && (!w.run.Serving() || slices.ContainsFunc(keys, func(k process.Key) bool { return k.Failing })) {
		return false
	}
	return w.wish.Goal == nil || w.wish.Goal()
}

// lingerUntil says how long a patient wait outlasts the quiet. It stays clear of
// the caches' resync, which would hide a missed wake-up, unless that is so near that
// the wait would be a hasty one.
func (w *Wait) lingerUntil() time.Time {
	if !w.wish.Patient {
		return time.Time{}
	}
	until := w.deadline
	for _, p := range w.run.Processes() {
		if resync, period := p.NextResync(w.quietAt); period > 0 {
			until = earliest(until, w.quietAt.Add(max(resync.Sub(w.quietAt)/2, period/10)))
		}
	}
	return until
}

func (w *Wait) keys() []process.Key {
	var keys []process.Key
	for _, p := range w.run.Processes() {
		keys = append(keys, p.Keys()...)
	}
	return keys
}

// Result says how the wait ended, and what was still going on. End is empty if a cue or the
// end of the run cut it short.
func (w *Wait) Result() trace.Settle {
	result := trace.Settle{End: w.end}
	if w.end == trace.Looping {
		w.monitor.mu.Lock()
		result.Loop = w.monitor.loops.hottest
		w.monitor.mu.Unlock()
	}
	if w.wish.Final || w.end == trace.TimedOut {
		for _, key := range w.keys() {
			if key.Running && w.end == trace.TimedOut {
				result.Running = append(result.Running, key.Last.Index)
			}
			if key.Failing && !key.Running && w.wish.Final && w.end == trace.Quiet {
				result.Failing = append(result.Failing, key.Last.Index)
			}
		}
	}
	slices.Sort(result.Running)
	slices.Sort(result.Failing)
	return result
}
