package inprocess

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// errUnsupported is returned for a controller whose insides have changed.
var errUnsupported = errors.New("reconsim cannot drive this version of controller-runtime; it supports v0.23 to v0.25")

// manager is the real manager, with a look at each controller that is added.
type manager struct {
	ctrl.Manager
	process *life
}

type (
	limiter      = workqueue.TypedRateLimiter[reconcile.Request]
	workQueue    = workqueue.TypedRateLimitingInterface[reconcile.Request]
	queueFactory = func(string, limiter) workQueue
)

func (m *manager) Add(runnable ctrlmanager.Runnable) error {
	if controller, is := controllerIn(runnable); is {
		if err := m.adopt(controller); err != nil {
			return err
		}
		runnable = afterWarmup(runnable, controller)
	}
	if owner, ok := runnable.(cacheOwner); ok {
		runnable = stoppableOwner{owner, m.process.stopping}
	}
	return m.Manager.Add(runnable)
}

// controllerIn returns the struct behind a runnable that is a controller.
func controllerIn(runnable ctrlmanager.Runnable) (reflect.Value, bool) {
	v := reflect.Indirect(reflect.ValueOf(runnable))
	return v, v.Kind() == reflect.Struct && v.Type().PkgPath() == "sigs.k8s.io/controller-runtime/pkg/internal/controller"
}

// field returns the address of a controller's exported field, if it has that type.
func field[T any](controller reflect.Value, name string) (*T, bool) {
	f := controller.FieldByName(name)
	if !f.IsValid() || !f.CanSet() {
		return nil, false
	}
	address, ok := f.Addr().Interface().(*T)
	return address, ok
}

// adopt gives a controller a queue whose every dequeue is a move.
func (m *manager) adopt(controller reflect.Value) error {
	name, hasName := field[string](controller, "Name")
	recoverPanic, hasRecover := field[*bool](controller, "RecoverPanic")
	if !hasName || !hasRecover || !controller.FieldByName("NewQueue").IsValid() {
		return errUnsupported
	}
	actor := m.process.actorFor(*name)
	do, usual := field[reconcile.Reconciler](controller, "Do")
	if !usual {
		return m.process.gateByLogger(controller.FieldByName("LogConstructor"), actor)
	}
	factory, ok := field[queueFactory](controller, "NewQueue")
	if !ok {
		return errUnsupported
	}
	q := newQueue(m.process, actor, dropsTimers(*factory, *name))
	if warmsUp(controller) {
		q.WarmsUp()
	}
	*factory = func(_ string, l limiter) workQueue {
		q.limiter = l
		return q
	}
	inner, survives := *do, ptr.Deref(*recoverPanic, true)
	*do = reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		return q.reconcile(ctx, req, inner, survives)
	})
	return nil
}

// dropsTimers reports whether a controller would have had the priority queue. Only its
// factory knows, since the controller's own options outrank the manager's.
func dropsTimers(factory queueFactory, name string) bool {
	own := factory(name, workqueue.DefaultTypedItemBasedRateLimiter[reconcile.Request]())
	defer own.ShutDown()
	_, is := own.(priorityqueue.PriorityQueue[reconcile.Request])
	return is
}

// gateByLogger gates a controller with a request type of its own. Reflection
// cannot make a queue for that type, but the controller asks for a logger at the
// start of each reconcile.
func (p *life) gateByLogger(constructor reflect.Value, actor string) error {
	if constructor.Kind() != reflect.Func || constructor.Type().NumIn() != 1 || constructor.Type().Out(0) != reflect.TypeFor[logr.Logger]() {
		return errUnsupported
	}
	inner := reflect.ValueOf(constructor.Interface())
	constructor.Set(reflect.MakeFunc(constructor.Type(), func(args []reflect.Value) []reflect.Value {
		if !args[0].IsNil() {
			p.awaitTurn(actor, fmt.Sprint(args[0].Elem().Interface()))
		}
		return inner.Call(args)
	}))
	return nil
}

func (p *life) awaitTurn(actor, key string) {
	step := &trace.Step{
		Kind: trace.Reconcile, Role: trace.Operator, Actor: actor, Action: "reconcile " + key,
		Object: trace.Ref{Name: key}, Trigger: trace.Timer, Cause: p.Recorder.Cause(),
	}
	if step.Cause != 0 {
		step.Trigger = trace.Event
	}
	released := make(chan struct{})
	move := &scheduler.Move{Actor: actor, Action: step.Action, Class: scheduler.Task, Release: func(scheduler.Strike) {
		p.Recorder.Add(step, nil)
		close(released)
	}}
	p.Scheduler.Offer(move)
	select {
	case <-released:
		(&process.Task{Process: p.Process, Actor: actor, Step: step}).Enter()
	case <-p.Life().Done():
		p.Scheduler.Withdraw(move)
	}
}
