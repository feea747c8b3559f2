package process

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/sim/trace"
)

// reconcile runs the operator's reconciler as a task, and records how it ends.
// survives is whether the controller recovers from a panic.
func (q *queue) reconcile(ctx context.Context, key reconcile.Request, inner reconcile.Reconciler, survives bool) (result reconcile.Result, err error) {
	p := q.process
	p.mu.Lock()
	it := q.item(key)
	task := &Task{Process: p, Actor: q.actor, Step: it.last, Background: it.polling}
	p.mu.Unlock()
	task.Enter()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v [recovered]", r)
			task.panicked(r)
			if !survives {
				p.exit(Exit{Err: fmt.Errorf("%v", r), Stack: callsite.Capture()})
			}
		}
		task.ended.Store(true)
		if p.told.Load() {
			return // What the reconcile of a stopping process returns depends on races.
		}
		if err != nil && !task.Step.Panic {
			task.Step.Error = err.Error()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		it.failing = err != nil && !errors.Is(err, reconcile.TerminalError(nil))
	}()
	return inner.Reconcile(ctx, key)
}

// panicked records a panic. It must be called while the stack unwinds.
func (t *Task) panicked(value any) {
	if t.Step == nil || t.Process.Dead() {
		return
	}
	site := callsite.Innermost(callsite.Capture().Frames())
	t.Process.cfg.Recorder.Update(func(*trace.Trace) {
		t.Step.Panic, t.Step.Error, t.Step.Site = true, fmt.Sprint(value), site
	})
}

// Busy reports whether a reconcile that no timer started is in progress.
func (p *Process) Busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.busy > 0 && !p.Dead()
}

// Key is the state of one key of one controller.
type Key struct {
	// Last is the latest reconcile.
	Last             *trace.Step
	Running, Failing bool
	// Wakes is when a timer runs the key next, or ran it if it waits or runs now.
	// It is zero if the key has no timer.
	Wakes time.Time
	// LastTimed is the start of the latest finished reconcile that a timer started.
	LastTimed time.Time
}

// Keys returns, in no order, the keys that have a timer, are running or are failing.
func (p *Process) Keys() []Key {
	p.mu.Lock()
	defer p.mu.Unlock()
	var keys []Key
	for _, q := range p.queues {
		for it := range q.active {
			if it.timer == nil && it.due == nil && !it.running && !it.failing {
				delete(q.active, it)
			}
			if !q.active[it] || it.last == nil || q.shut {
				continue
			}
			key := Key{Last: it.last, Running: it.running, Failing: it.failing, LastTimed: it.lastTimed}
			if it.timer != nil || (it.due != nil && timed(it.due.trigger)) || (it.running && it.polling) {
				key.Wakes = it.timerAt
			}
			keys = append(keys, key)
		}
	}
	return keys
}

// ReconcileAll queues every key that has been reconciled and has no timer.
func (p *Process) ReconcileAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range p.queues {
		for _, it := range q.items {
			if it.timer == nil {
				q.add(it, reason{trigger: trace.Forced})
			}
		}
	}
}
