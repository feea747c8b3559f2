package program

import (
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/sim/trace"
)

// task is a reconcile, a webhook call or an informer.
type task struct {
	*process.Task
	ended bool
	// A reconcile has a queue and an item, and may fail and be retried.
	queue   *queue
	item    process.Item
	err     error
	retried bool
	// answer takes the reply of a webhook.
	answer func(*wire.Reply)
}

// enter numbers a task that the simulator starts. The caller holds l.mu.
func (l *life) enter(t *task) uint32 {
	l.lastTask++
	l.tasks[l.lastTask] = t
	return l.lastTask
}

// hear acts on one thing that the program did. It runs while the rest of the run is blocked.
func (l *life) hear(e wire.Event) {
	l.mu.Lock()
	t := l.tasks[e.Task]
	l.mu.Unlock()
	doer := l.Root()
	if t != nil && !t.ended {
		doer = t.Task
	}
	if suite := l.cfg.Suite; suite != nil && (e.Kind >= wire.ServerStarted || e.Kind == wire.Serving || (e.Kind == wire.Read && doer == l.Root())) {
		suite.Hear(e)
	}
	switch e.Kind {
	case wire.ServerStarted, wire.ServerStopped, wire.SpecBegan, wire.SpecParallel, wire.SpecEnded:
	case wire.Sent:
		l.send(doer, e.Request, callsite.Foreign(e.Stack, l.frames))
	case wire.Abandoned:
		l.abandon(e.ID)
	case wire.Answered:
		t.ended = true
		t.answer(e.Reply)
	case wire.Serving, wire.Closed:
		l.listen(int(e.Number), e.Kind == wire.Serving, e.Flag)
	case wire.Failed:
		t.fail(errors.New(e.Text))
	case wire.Panicked:
		doer.Panicked(e.Text, callsite.Foreign(e.Stack, l.frames))
		t.fail(errors.New("panic: " + e.Text))
	case wire.Informing:
		l.Resyncs(time.Duration(e.Number))
		l.mu.Lock()
		l.tasks[e.Task] = &task{Task: &process.Task{Process: l.Process, Actor: l.Actor, Informer: true}}
		l.mu.Unlock()
	case wire.Read:
		l.read(doer.Step, e.Object)
	case wire.Wants:
		l.cfg.Wants(schema.GroupVersionKind{Group: e.Object.Group, Version: e.Object.Version, Kind: e.Object.Kind}, e.Flag)
	case wire.Dialed:
		l.cfg.Refused(doer, lack.Lack{Kind: lack.Host, Name: e.Text})
	case wire.LookedUp:
		l.cfg.Refused(doer, lack.Lack{Kind: lack.Host, Name: strings.TrimSuffix(e.Text, ".")})
	case wire.Executed:
		l.cfg.Refused(doer, lack.Lack{Kind: lack.Command, Name: e.Text})
	default:
		l.control(e, t)
	}
}

func (l *life) read(step *trace.Step, o *wire.Object) {
	if step == nil {
		return
	}
	if o.UID != "" {
		l.Recorder.Saw(step, types.UID(o.UID), o.Finalizers)
	}
	if l.Recorder.Detail {
		l.Recorder.Read(step, trace.Ref{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}, o.ResourceVersion)
	}
}
