package process

import (
	"slices"
	"time"

	"github.com/reconsim/reconsim/sim/trace"
)

// Task returns the reconcile of a key that has been handed out.
func (q *Queue) Task(key Item) *Task {
	q.process.mu.Lock()
	defer q.process.mu.Unlock()
	it := q.item(key)
	return &Task{Process: q.process, Actor: q.actor, Step: it.last, Background: it.polling}
}

// Returned records how the latest reconcile of a key ended, and whether an error will
// be retried.
func (q *Queue) Returned(key Item, err error, retried bool) {
	p := q.process
	if p.Told() {
		return // What the reconcile of a stopping process returns depends on races.
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	it := q.item(key)
	if it.failing = err != nil && retried; err != nil && !it.last.Panic {
		it.last.Error = err.Error()
	}
}

// Controllers returns the actor of each queue.
func (p *Process) Controllers() (actors []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range p.queues {
		actors = append(actors, q.actor)
	}
	return actors
}

// QueuesWork reports whether every queue has had a worker.
func (p *Process) QueuesWork() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !slices.ContainsFunc(p.queues, func(q *Queue) bool { return !q.working })
}

// Busy reports whether the process is starting, or has a reconcile in progress that no
// timer started.
func (p *Process) Busy() bool {
	starting := p.body.Starting()
	p.mu.Lock()
	defer p.mu.Unlock()
	return (starting || p.busy > 0) && !p.Dead()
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

// ReconcileAll queues every key that has been reconciled, but for those with a timer that
// goes off by a given time.
func (p *Process) ReconcileAll(by time.Time) {
	p.queueEach(trace.Forced, func(it *item) bool { return it.timer == nil || it.timerAt.After(by) })
}

// FireTimers queues every key that has a timer, as if that had gone off.
func (p *Process) FireTimers() {
	p.queueEach(trace.Timer, func(it *item) bool { return it.timer != nil })
}

func (p *Process) queueEach(trigger trace.Trigger, wanted func(*item) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range p.queues {
		for _, it := range q.items {
			if wanted(it) && !it.key.Once {
				q.add(it, reason{trigger: trigger})
			}
		}
	}
}
