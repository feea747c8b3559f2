package process

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/play/bubble"
	"github.com/reconsim/reconsim/sim/trace"
)

// Task is what a goroutine is doing for a process: one reconcile, one webhook
// call, or anything else.
//
// A context cannot carry this, because operators and their HTTP clients drop
// contexts freely. Profiler labels can: a goroutine inherits them from the one
// that starts it.
type Task struct {
	Process *Process
	Actor   string
	// Step is the reconcile or the webhook call, if the task is one.
	Step       *trace.Step
	Background bool
	// Informer is true for the goroutines that fill a cache.
	Informer bool
	// Dialer is the stack of the task's latest request through a transport that
	// dials.
	Dialer atomic.Pointer[callsite.Stack]
	// Stack, for a task in another process, is that of the call that it is making.
	Stack *callsite.Stack

	ended atomic.Bool
}

// profileLabels is one of the few runtime symbols that Go promises to keep
// reachable by this name.
//
//go:linkname profileLabels runtime/pprof.runtime_getProfLabel
func profileLabels() unsafe.Pointer

// tasks maps a set of labels, by its address, to its *Task.
var tasks sync.Map

// Enter makes the calling goroutine, and those that it starts, part of the task.
func (t *Task) Enter() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("actor", t.Actor)))
	tasks.Store(profileLabels(), t)
	if t.Step != nil || t == t.Process.root {
		latest.Store(t)
	}
}

// EnterNone marks the calling goroutine, and those that it starts, as no operator's.
func EnterNone() {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("actor", "reconsim")))
	tasks.Store(profileLabels(), (*Task)(nil))
}

// latest is the task that last had its turn.
var latest atomic.Pointer[Task]

// Proceed says that the calling goroutine has been given its turn.
func Proceed() {
	if t := Current(); t != nil && !t.Informer {
		latest.Store(t)
	}
}

// End leaves the task's goroutines to the process.
func (t *Task) End() { t.ended.Store(true) }

// Panicked records a panic that was recovered.
func (t *Task) Panicked(value string, stack *callsite.Stack) {
	if t.Step == nil || t.Process.Dead() {
		return
	}
	site := callsite.Innermost(stack.Frames())
	t.Process.Recorder.Update(func(*trace.Trace) { t.Step.Panic, t.Step.Error, t.Step.Site = true, value, site })
}

// ForgetTasks is called after a run.
func ForgetTasks() {
	tasks.Clear()
	latest.Store(nil)
}

// Current returns the calling goroutine's task, or nil. A goroutine that outlives
// its task belongs to the process.
//
// A goroutine loses its labels in pprof.Do, and one that a timer starts has none. Only
// one move is released at a time, so such a goroutine joins the task that moved last.
func Current() *Task {
	found, ok := tasks.Load(profileLabels())
	t, _ := found.(*Task)
	if !ok && bubble.Inside() {
		if t = latest.Load(); t != nil {
			t.Enter()
		}
	}
	if t != nil && t.ended.Load() {
		return t.Process.root
	}
	return t
}

// Task returns the calling goroutine's task in this process.
func (p *Process) Task() *Task {
	if t := Current(); t != nil && t.Process == p {
		return t
	}
	return p.root
}

var errDead = errors.New("the operator's process has ended")

// Abrupt ends an operator's goroutine at the first call that it makes once its process
// is dead, where it would otherwise hear an error. It is for an operator that answers
// an error by exiting. It is not the rule, since a goroutine that ends may leave a
// lock held.
var Abrupt atomic.Bool

// Refuse answers a call to or from a dead process. Its code that retries for ever is
// first slowed down and then stopped, as the operating system would have stopped it.
func (p *Process) Refuse() error {
	if t := Current(); t == nil || t.Process != p {
		return errDead
	}
	switch calls := p.deadCalls.Add(1); {
	case calls > 1000, Abrupt.Load() && callsite.Innermost(callsite.Capture().Frames()) != "":
		runtime.Goexit()
	case calls > 500:
		time.Sleep(time.Millisecond)
	}
	return errDead
}
