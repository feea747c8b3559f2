package inprocess

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/sim/trace"
)

// queue is the simulator's work queue as a controller uses one.
type queue struct {
	*process.Queue
	process *life
	limiter limiter
	handoff chan process.Item
}

func newQueue(p *life, actor string, dropsTimers bool) *queue {
	q := &queue{process: p, handoff: make(chan process.Item, 1)}
	q.Queue = p.NewQueue(actor, dropsTimers, func(item process.Item) { q.handoff <- item })
	return q
}

func itemOf(key reconcile.Request) process.Item {
	return process.Item{Ref: trace.Ref{Namespace: key.Namespace, Name: key.Name}}
}

func (q *queue) Add(key reconcile.Request)  { q.Queue.Add(itemOf(key)) }
func (q *queue) Done(key reconcile.Request) { q.Queue.Done(itemOf(key)) }

func (q *queue) AddAfter(key reconcile.Request, delay time.Duration) {
	q.Queue.AddAfter(itemOf(key), delay, trace.Timer)
}

func (q *queue) AddRateLimited(key reconcile.Request) {
	q.Queue.AddAfter(itemOf(key), q.limiter.When(key), trace.Retry)
}

func (q *queue) Get() (key reconcile.Request, shutdown bool) {
	q.WorkerWaits()
	select {
	case item := <-q.handoff:
		return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: item.Ref.Namespace, Name: item.Ref.Name}}, false
	case <-q.Closed():
		return key, true
	}
}

func (q *queue) ShutDownWithDrain() { q.ShutDown() }

func (q *queue) ShuttingDown() bool {
	select {
	case <-q.Closed():
		return true
	default:
		return false
	}
}

func (q *queue) Forget(key reconcile.Request)          { q.limiter.Forget(key) }
func (q *queue) NumRequeues(key reconcile.Request) int { return q.limiter.NumRequeues(key) }

// reconcile runs the operator's reconciler as a task, and records how it ends.
// survives is whether the controller recovers from a panic.
func (q *queue) reconcile(ctx context.Context, key reconcile.Request, inner reconcile.Reconciler, survives bool) (result reconcile.Result, err error) {
	task := q.Task(itemOf(key))
	task.Enter()
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v [recovered]", r)
			stack := callsite.Capture()
			task.Panicked(fmt.Sprint(r), stack)
			if !survives {
				q.process.Exit(process.Exit{Err: fmt.Errorf("%v", r), Panic: true, Frames: stack.Frames()})
			}
		}
		task.End()
		q.Returned(itemOf(key), err, !errors.Is(err, reconcile.TerminalError(nil)))
	}()
	return inner.Reconcile(ctx, key)
}
