package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// calmWindow is how long nothing must change. It covers the timers that the run
	// cannot see, such as the ten seconds between a source's looks for its CRD.
	calmWindow = 15 * time.Second
	// rewatchWindow takes its place after a watch has failed: an informer's backoff
	// reaches a minute.
	rewatchWindow = 70 * time.Second
	// A patient wait goes on for at most lingerSteps, or idleLingerSteps if no key has
	// a timer, when they are mostly a lease's.
	lingerSteps     = 2000
	idleLingerSteps = 400
	// Programs that have no remote have no slow backend to wait for, and their steps cost
	// more, so their waits between a scenario's steps end after briefLingerSteps.
	briefLingerSteps = 100
)

// activity is when things last happened.
type activity struct {
	// changed is the last change of state. disturbed also counts faults, starts and
	// the user's steps, and lies in the future while a fault lasts.
	changed, disturbed time.Time
	// scheduled is the last change that ended a long rest, or one of shortRest, which is
	// set once an operator has shown a schedule with a shorter period.
	scheduled    time.Time
	shortRest    time.Duration
	watchTrouble time.Time
	faultsEnd    time.Time
	// planeRetries are the retries that the control plane has scheduled.
	planeRetries []retry
	faults       int
	late         bool
}

type retry struct{ scheduled, due time.Time }

func (a *activity) rest() time.Duration { return cmp.Or(a.shortRest, schedule.LongRest) }

func (a *activity) change(at time.Time) {
	if at.Sub(a.disturbed) >= a.rest() {
		a.scheduled = at
	}
	a.changed = latest(a.changed, at)
	a.disturb(at)
}

func (a *activity) disturb(until time.Time) { a.disturbed = latest(a.disturbed, until) }

// calmAt is when the run will have been undisturbed for long enough.
func (a *activity) calmAt() time.Time {
	calm := a.disturbed.Add(calmWindow)
	if a.watchTrouble.After(a.disturbed.Add(-rewatchWindow)) {
		calm = a.disturbed.Add(rewatchWindow)
	}
	// A retry that was scheduled before the last disturbance may find things changed.
	a.planeRetries = slices.DeleteFunc(a.planeRetries, func(r retry) bool { return r.due.Before(a.disturbed) })
	for _, r := range a.planeRetries {
		if !r.scheduled.After(a.disturbed) {
			calm = latest(calm, r.due.Add(time.Second))
		}
	}
	return calm
}

func (r *run) disturb() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.disturb(time.Now())
}

func (r *run) sawLateChange() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.activity.late
}

// allowingForFaults puts a deadline off so that `within` starts only when the last
// fault, and the backoff that it causes, is over.
func (r *run) allowingForFaults(deadline time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return latest(deadline, r.activity.faultsEnd.Add(rewatchWindow+r.scenario.Within))
}

func (r *run) expectRewatch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.watchTrouble = time.Now()
}

func (r *run) expectRetry(delay time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.planeRetries = append(r.activity.planeRetries, retry{time.Now(), time.Now().Add(delay)})
}

// wish is what a wait is for, beyond quiet.
type wish struct {
	// cue ends the wait at once.
	cue func() bool
	// goal keeps a quiet run waiting, until it holds or the time is up.
	goal func() bool
	// final demands that the operators serve and that no reconcile fails.
	final bool
	// patient lingers after the quiet in any run, and brisk in none.
	patient, brisk bool
}

// waiter decides when one wait is over. The run is quiet when nothing but polls
// is under way, nothing has changed for a while, and every requeue timer has gone
// off since the last change and found nothing to do.
type waiter struct {
	wish
	run             *run
	outsider        bool
	began, deadline time.Time

	// onSchedule is true while the last change is scheduled work.
	onSchedule bool
	busySince  time.Time
	// recheck is when to take the next costly look, unless the run is disturbed.
	recheck, disturbed time.Time
	quietAt            time.Time
	quietSteps         int
	end                trace.SettleEnd
}

func (w *waiter) over(now time.Time) (bool, time.Time) {
	r := w.run
	if w.cue != nil && w.cue() {
		return true, time.Time{}
	}
	r.mu.Lock()
	heat, changed, disturbed := r.ledger.loops.heat, r.activity.changed, r.activity.disturbed
	w.onSchedule = r.activity.scheduled.After(w.began) && changed.Sub(r.activity.scheduled) < r.activity.rest()
	othersAct := !w.outsider && r.outsiders > 0
	r.mu.Unlock()
	if w.deadline = r.allowingForFaults(w.deadline); othersAct {
		w.deadline = latest(w.deadline, now.Add(r.scenario.Within))
	}
	switch {
	case heat >= loopHeat || (heat > 0 && changed.After(w.deadline)):
		return w.finish(trace.Looping)
	case changed.After(w.deadline) && !w.onSchedule:
		return w.finish(trace.TimedOut)
	case othersAct:
		return false, time.Time{}
	case r.scheduler.Busy() || slices.ContainsFunc(r.processes(), (*process.Process).Busy):
		if w.busySince.IsZero() {
			w.busySince = now
		}
		limit := latest(w.busySince, disturbed).Add(r.scenario.Within)
		if !now.Before(limit) {
			return w.finish(trace.TimedOut)
		}
		return false, limit
	}
	w.busySince = time.Time{}
	if !disturbed.Equal(w.disturbed) {
		r.mu.Lock()
		r.activity.late = r.activity.late || (!w.quietAt.IsZero() && changed.After(w.quietAt))
		w.disturbed, w.recheck, w.quietAt = disturbed, time.Time{}, time.Time{}
		r.mu.Unlock()
	}
	if !now.Before(w.recheck) {
		w.recheck = w.look(now)
	}
	return w.end != "", w.recheck
}

func (w *waiter) finish(end trace.SettleEnd) (bool, time.Time) {
	w.end = end
	return true, time.Time{}
}

// look ends the wait, or says when to look again.
func (w *waiter) look(now time.Time) time.Time {
	r := w.run
	r.mu.Lock()
	calm, rest := r.activity.calmAt(), r.activity.rest()
	r.mu.Unlock()
	if now.Before(calm) {
		return calm
	}
	if r.hindered() && (!w.final || !w.patient) {
		w.end = trace.Quiet
		return time.Time{}
	}
	keys := r.keys()
	soon := now.Add(max(time.Second, now.Sub(w.disturbed)/4))
	var served time.Time
	horizon := w.disturbed.Add(r.scenario.Within)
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
	case !served.IsZero() && now.Before(horizon.Add(r.scenario.Within)):
		return soon
	case !served.IsZero():
		w.end = trace.TimedOut
		return time.Time{}
	case now.Before(w.deadline) && !w.granted(keys):
		return earliest(soon, w.deadline)
	}
	if w.quietAt.IsZero() {
		w.quietAt, w.quietSteps = now, r.scheduler.Released()
	}
	allowed, brief := idleLingerSteps, len(r.subject.Programs) > 0 && len(r.backends) == 0
	if brief && !w.final {
		allowed = briefLingerSteps
	} else if !brief && slices.ContainsFunc(keys, func(k process.Key) bool { return !k.Wakes.IsZero() }) {
		allowed = lingerSteps
	}
	if until := w.lingerUntil(); now.Before(until) && r.scheduler.Released()-w.quietSteps < allowed {
		return earliest(soon, until)
	}
	w.end = trace.Quiet
	return time.Time{}
}

func (w *waiter) granted(keys []process.Key) bool {
	if w.final {
		if serving, _ := w.run.serving(); !serving || slices.ContainsFunc(keys, func(k process.Key) bool { return k.Failing }) {
			return false
		}
	}
	return w.goal == nil || w.goal()
}

// lingerUntil says how long a patient wait outlasts the quiet. It stays clear of
// the caches' resync, which would hide a missed wake-up, unless that is so near that
// the wait would be a hasty one.
func (w *waiter) lingerUntil() time.Time {
	if !w.patient {
		return time.Time{}
	}
	until := w.deadline
	for _, p := range w.run.processes() {
		if resync, period := p.NextResync(w.quietAt); period > 0 {
			until = earliest(until, w.quietAt.Add(max(resync.Sub(w.quietAt)/2, period/10)))
		}
	}
	return until
}

func (r *run) keys() []process.Key {
	var keys []process.Key
	for _, p := range r.processes() {
		keys = append(keys, p.Keys()...)
	}
	return keys
}

// wait blocks until the run is quiet, whether or not faults are paused.
func (a *actor) wait(w wish) trace.SettleEnd {
	r := a.run
	waiter := &waiter{wish: w, run: r, outsider: a.outsider, began: time.Now(), deadline: time.Now().Add(r.scenario.Within)}
	waiter.patient = w.patient || (r.plan.Patience == Throughout && !w.brisk)
	if !a.outsider {
		r.mu.Lock()
		r.ledger.loops.restart(len(r.ledger.alive))
		r.mu.Unlock()
	}
	r.scheduler.Await(waiter.over)
	return waiter.end
}

// settle pauses faults until the run is quiet, records how that went, and reports
// whether all is well.
func (a *actor) settle(w wish) bool {
	r := a.run
	defer r.scheduler.Pause()()
	began := time.Now()
	record := trace.Settle{From: r.recorder.Latest().Index}
	if record.End = a.wait(w); record.End == trace.TimedOut && a.findSchedule() {
		record.End = a.wait(w)
	}
	if record.End == "" {
		return false // The run has ended.
	}
	r.takeInventories()
	record.To, record.Waited = r.recorder.Latest().Index, time.Since(began)
	if record.End == trace.Looping {
		record.Loop = r.ledger.loops.hottest
	}
	if w.final || record.End == trace.TimedOut {
		for _, key := range r.keys() {
			if key.Running && record.End == trace.TimedOut {
				record.Running = append(record.Running, key.Last.Index)
			}
			if key.Failing && !key.Running && w.final && record.End == trace.Quiet {
				record.Failing = append(record.Failing, key.Last.Index)
			}
		}
	}
	slices.Sort(record.Running)
	slices.Sort(record.Failing)
	r.recorder.Update(func(t *trace.Trace) { t.Settles = append(t.Settles, record) })
	serving, crashLooping := r.serving()
	return record.End == trace.Quiet && serving && !crashLooping
}

// letFaultsRun lets a seeded number of moves pass, or as many as there are.
func (a *actor) letFaultsRun() { a.wait(wish{cue: a.run.scheduler.While()}) }

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
