// Package record writes a run's trace while it happens.
package record

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/sim/trace"
)

// Recorder is safe for concurrent use. A step's own fields belong to whoever
// released it.
type Recorder struct {
	// Detail asks for logs and cache reads.
	Detail bool
	// Journal, when set, hears of each step as it starts.
	Journal func(*trace.Step)

	mu     sync.Mutex
	trace  *trace.Trace
	phase  trace.Phase
	stacks map[*trace.Step]*callsite.Stack
	seen   map[sighting]bool
	// latest is the step whose effects are spreading, and when it was released.
	latest   *trace.Step
	released time.Time
}

type sighting struct {
	actor string
	trace.Sighting
}

// New starts a trace.
func New(scenario string, seed int64) *Recorder {
	return &Recorder{
		trace:  &trace.Trace{Scenario: scenario, Seed: seed, Start: time.Now().UTC()},
		phase:  trace.Play,
		stacks: map[*trace.Step]*callsite.Stack{},
		seen:   map[sighting]bool{},
	}
}

// Add appends a step, with the stack that made the call if there is one.
func (r *Recorder) Add(step *trace.Step, stack *callsite.Stack) *trace.Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest, r.released = step, time.Now()
	step.Index, step.At, step.Phase = len(r.trace.Steps), r.released.Sub(r.trace.Start), r.phase
	r.trace.Steps = append(r.trace.Steps, step)
	if stack != nil {
		r.stacks[step] = stack
	}
	if r.Journal != nil {
		step.Site = callsite.Caller(stack.Frames(), step.Kind == trace.Remote)
		r.Journal(step)
	}
	return step
}

// Update runs f with the trace locked.
func (r *Recorder) Update(f func(*trace.Trace)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f(r.trace)
}

// SetPhase starts a phase.
func (r *Recorder) SetPhase(phase trace.Phase) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.phase = phase
}

// Latest returns the last step.
func (r *Recorder) Latest() *trace.Step {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest
}

// Cause returns the step that whatever happens now follows from, or 0 if the
// clock has moved since, so that a timer is the cause.
func (r *Recorder) Cause() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.released) >= time.Microsecond {
		return 0
	}
	return r.latest.Index
}

// Saw notes that a step's actor was shown an object with these finalizers.
func (r *Recorder) Saw(step *trace.Step, uid types.UID, finalizers []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := -1; i < len(finalizers); i++ {
		s := sighting{step.Actor, trace.Sighting{UID: uid}}
		if i >= 0 {
			s.Finalizer = finalizers[i]
		}
		if !r.seen[s] {
			r.seen[s] = true
			step.Saw = append(step.Saw, s.Sighting)
		}
	}
}

// A step keeps only so many reads and log lines.
const (
	maxReads = 50
	maxLogs  = 50
)

// Read notes what a cache answered during a step.
func (r *Recorder) Read(step *trace.Step, object trace.Ref, resourceVersion string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(step.Reads) < maxReads {
		step.Reads = append(step.Reads, trace.Read{Object: object, At: r.latest.Index, ResourceVersion: resourceVersion})
	}
}

// Log adds a line to a step, or to the latest one if step is nil.
func (r *Recorder) Log(step *trace.Step, line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if step == nil {
		step = r.latest
	}
	if len(step.Logs) < maxLogs && !slices.Contains(step.Logs, line) {
		step.Logs = append(step.Logs, line)
	}
}

// Trace returns the trace of a run that has ended.
func (r *Recorder) Trace() *trace.Trace { return r.trace }

// ResolveSites fills in the Site of each call.
func (r *Recorder) ResolveSites() {
	for step, stack := range r.stacks {
		step.Site = callsite.Caller(stack.Frames(), step.Kind == trace.Remote)
	}
	clear(r.stacks)
}
