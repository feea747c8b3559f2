// Package quiet decides, while a run goes on, what counts as a change and when the run has
// come to rest. The engine tells it what happens, and waits for as long as it says.
package quiet

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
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
)

// Monitor follows one run. It keeps all up to date, so that no step has to look at the
// whole cluster. It is safe for concurrent use, and calls nothing while it holds its lock.
type Monitor struct {
	// within is the time that a run has to settle.
	within time.Duration

	mu sync.Mutex
	// The counts of the trace's steps and changes that have been taken in.
	steps, changes int
	alive          map[types.UID]living
	terminating    int
	state          uint64
	states         []uint64
	loops          loops
	activity
}

// living is what is remembered of an object.
type living struct {
	fingerprint uint64
	written     trace.Change
}

// activity is when things last happened.
type activity struct {
	// changed is the last change of state. disturbed also counts faults, starts and
	// the user's steps, and lies in the future while a fault lasts.
	changed, disturbed time.Time
	rounds             schedule.Rounds
	watchTrouble       time.Time
	faultsEnd          time.Time
	// retries are those that the control plane has scheduled.
	retries      []retry
	late         bool
	longestStall time.Duration
}

type retry struct{ scheduled, due time.Time }

// New returns the monitor of a run that has so long to settle.
func New(within time.Duration) *Monitor {
	m := &Monitor{within: within, alive: map[types.UID]living{}, loops: loops{depthLimit: coldDepth}}
	m.rounds.Rest = schedule.LongRest
	return m
}

// Write says how watches are to hear of a change.
type Write struct {
	// Brake is how long they are kept from it, since it is part of a loop.
	Brake time.Duration
	// Noted is true for what a poll notes of itself. A run can be quiet while that is under way.
	Noted bool
}

// Take takes in the steps and changes that are new in a trace, and marks the routine changes.
func (m *Monitor) Take(t *trace.Trace, each func(*trace.Change, Write)) {
	m.mu.Lock()
	for ; m.steps < len(t.Steps); m.steps++ {
		step := t.Steps[m.steps]
		m.loops.follow(t, step)
		m.rounds.Step(t, step)
		if step.Kind == trace.Request && (step.Call.Verb == "watch" || step.Call.Verb == "list") && (step.Error != "" || step.Fault != "") {
			m.watchTrouble = time.Now()
		}
	}
	first, writes := m.changes, make([]Write, len(t.Changes)-m.changes)
	for i := range writes {
		writes[i] = m.takeChange(t, &t.Changes[first+i])
	}
	m.changes = len(t.Changes)
	m.mu.Unlock()
	for i, w := range writes {
		each(&t.Changes[first+i], w)
	}
}

func (m *Monitor) takeChange(t *trace.Trace, c *trace.Change) Write {
	step, object := t.Steps[c.Step], c.Object()
	before, after := m.alive[object.GetUID()], living{written: *c}
	if c.New != nil {
		after.fingerprint = objects.Fingerprint(c.New)
		m.alive[object.GetUID()] = after
	} else {
		delete(m.alive, object.GetUID())
	}
	state := m.loops.take(step, before.written.Step, c, after.fingerprint)
	written := Write{Brake: m.loops.brake(step, state) + m.loops.churn(c)}
	if !trace.RefOf(object).IsState() {
		c.Routine = true
		return written
	}
	m.terminating += objects.Marks(c.New) - objects.Marks(c.Old)
	reconcile := t.ReconcileOf(step)
	polled := reconcile != nil && (reconcile.Trigger == trace.Timer || reconcile.Trigger == trace.Retry)
	c.Routine = (before.fingerprint == after.fingerprint && step.Role != trace.User) ||
		(polled && c.Old != nil && c.New != nil && objects.OnlyNoted(t, before.written, *c))
	if c.Routine {
		written.Noted = polled
		return written
	}
	m.change(t.Start.Add(t.Steps[c.At].At))
	if c.Step > 0 {
		m.enter(objects.Outline(c.New) - objects.Outline(c.Old))
	}
	return written
}

func (a *activity) change(at time.Time) {
	a.rounds.Change(at)
	a.changed, a.disturbed = latest(a.changed, at), latest(a.disturbed, at)
}

// enter notes that the run is in a new state, whose hash differs by so much.
func (m *Monitor) enter(difference uint64) {
	m.state += difference
	m.states = append(m.states, m.state)
}

// RemoteChanged notes that a remote now holds other things, and how many it held and holds.
func (m *Monitor) RemoteChanged(host string, before, now int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.change(time.Now())
	hash := objects.Hash(host) // Names hold IDs, so a state has only the number.
	m.enter(objects.Mix(hash, uint64(now)) - objects.Mix(hash, uint64(before)))
}

// Disturb notes a start or a step of the user's, which may set off work.
func (m *Monitor) Disturb() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.disturbed = latest(m.disturbed, time.Now())
}

// Fault notes a fault. The run is not quiet while that lasts.
func (m *Monitor) Fault(ends time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.disturbed, m.faultsEnd = latest(m.disturbed, ends), latest(m.faultsEnd, ends)
}

// WatchEnded notes that an informer has to watch again.
func (m *Monitor) WatchEnded() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watchTrouble = time.Now()
}

// Retry notes that the control plane will try something again after a delay.
func (m *Monitor) Retry(delay time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.retries = append(m.retries, retry{time.Now(), time.Now().Add(delay)})
}

// calmAt is when the run will have been undisturbed for long enough.
func (a *activity) calmAt() time.Time {
	calm := a.disturbed.Add(calmWindow)
	if a.watchTrouble.After(a.disturbed.Add(-rewatchWindow)) {
		calm = a.disturbed.Add(rewatchWindow)
	}
	// A retry that was scheduled before the last disturbance may find things changed.
	a.retries = slices.DeleteFunc(a.retries, func(r retry) bool { return r.due.Before(a.disturbed) })
	for _, r := range a.retries {
		if !r.scheduled.After(a.disturbed) {
			calm = latest(calm, r.due.Add(time.Second))
		}
	}
	return calm
}

// AllowingForFaults puts a deadline off so that the time to settle starts only when the
// last fault, and the backoff that it causes, is over.
func (m *Monitor) AllowingForFaults(deadline time.Time) time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return latest(deadline, m.faultsEnd.Add(rewatchWindow+m.within))
}

// Status is what the monitor has made of the run so far.
type Status struct {
	// Changes counts the changes that it has taken in, and Terminating the objects that
	// have been deleted and are still there.
	Changes, Terminating int
	// Late is true once a patient wait has seen a change that a hasty one would have missed.
	Late bool
	// Disturbed is when it last was. LongestStall is the longest that a wait was overdue and then saw a change.
	Disturbed    time.Time
	LongestStall time.Duration
	// States has a hash of each state that the cluster was in.
	States []uint64
	// PlaneBrake is how long the control plane's moves are put off, since there is a loop.
	PlaneBrake time.Duration
}

// Status returns the status.
func (m *Monitor) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Status{
		Changes: m.changes, Terminating: m.terminating, Late: m.late, Disturbed: m.disturbed, LongestStall: m.longestStall,
		States: m.states, PlaneBrake: m.loops.planeBrake(),
	}
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
