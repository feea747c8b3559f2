// Package process is one life of an operator, as a run sees it: its work queues, its
// tasks and its end. The code that runs is a Body, which package inprocess or package
// program provides.
package process

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// Spec is one version of an operator. It has a Setup or a Main.
type Spec struct {
	Name, Version string
	Scheme        *runtime.Scheme
	Options       func() ctrl.Options
	Setup         func(context.Context, ctrl.Manager) error
	Main          string
}

// Config is what a process needs from its run.
type Config struct {
	Spec Spec
	// Actor is the operator's name in the trace.
	Actor string
	// Serial runs one reconcile at a time.
	Serial    bool
	Seed      int64
	Scheduler *scheduler.Scheduler
	Recorder  *record.Recorder
	// Send carries a task's request to the API server or to a remote.
	Send func(*Task, *http.Request) (*http.Response, error)
	// Exited is called if the process ends without having been told to.
	Exited func(*Process, Exit)
}

// Exit is why a process ended unasked.
type Exit struct {
	Err error
	// Panic is true if Err is the value of one, and Frames is then its stack.
	Panic  bool
	Frames []callsite.Frame
	// Ours is true if a limit of the simulator is to blame.
	Ours bool
	// Hung is true if it was ended for running without blocking.
	Hung bool
	// Status is that of a program which exited.
	Status int
}

// Body is the code of a process.
type Body interface {
	// Run is called whenever all of the run's goroutines are blocked. Code that cannot
	// run by itself does so now, until it is blocked too, and reports whether it did.
	Run() bool
	// Starting reports whether it is on its way to working, such that a run should wait.
	Starting() bool
	// Leads reports whether it leads and all of its controllers work.
	Leads() bool
	// Serves reports whether it answers a webhook request now.
	Serves(*http.Request) bool
	// Serve starts to answer one. It closes reply, after sending on it unless the
	// handler has panicked.
	Serve(task *Task, req *http.Request, reply chan<- *httptest.ResponseRecorder)
	// Stop asks it to end, as SIGTERM does.
	Stop()
}

// Process is one life of an operator.
type Process struct {
	Config
	body    Body
	root    *Task
	started time.Time

	// life ends when the process can have no further effect.
	life      context.Context
	die       context.CancelFunc
	told      atomic.Bool
	deadCalls atomic.Int32

	mu        sync.Mutex
	resync    time.Duration
	queues    []*Queue
	running   int // reconciles in progress
	busy      int // those of them that are not background work
	serialEnd time.Time
}

// New returns the process of a body that is about to start.
func New(cfg Config, body Body) *Process {
	p := &Process{Config: cfg, body: body, started: time.Now()}
	p.root = &Task{Process: p, Actor: cfg.Actor}
	p.life, p.die = context.WithCancel(context.Background())
	return p
}

// Exit is called by a body that has ended.
func (p *Process) Exit(e Exit) {
	if !p.told.Swap(true) {
		p.Kill()
		p.Exited(p, e)
	}
}

// Terminate asks the process to stop, as SIGTERM does.
func (p *Process) Terminate() {
	p.told.Store(true)
	p.body.Stop()
}

// Kill ends the process at once. None of its calls reaches anything any more.
func (p *Process) Kill() {
	p.told.Store(true)
	p.die()
	p.mu.Lock()
	queues := p.queues
	p.mu.Unlock()
	for _, q := range queues {
		q.ShutDown()
	}
}

// Run gives the body its turn. A process that is dead needs one more.
func (p *Process) Run() bool { return p.body.Run() }

// IsProgram reports whether there is a process, and it runs from its own main package.
func (p *Process) IsProgram() bool { return p != nil && p.Spec.Main != "" }

// Root returns the task of whatever belongs to no reconcile, webhook or informer.
func (p *Process) Root() *Task { return p.root }

// Life returns a context that ends when the process does.
func (p *Process) Life() context.Context { return p.life }

// Told reports whether the process is stopping or dead.
func (p *Process) Told() bool { return p.told.Load() }

// Dead reports whether the process has ended.
func (p *Process) Dead() bool { return p.life.Err() != nil }

// Ready reports whether the process leads and all of its controllers work.
func (p *Process) Ready() bool { return p.body.Leads() }

// Scheme returns the scheme that the operator was given, or client-go's.
func (p *Process) Scheme() *runtime.Scheme {
	if p.Spec.Scheme == nil {
		return clientgoscheme.Scheme
	}
	return p.Spec.Scheme
}

// Resyncs says that a cache of the process resyncs with this period, or never.
func (p *Process) Resyncs(period time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if period > 0 && (p.resync == 0 || period < p.resync) {
		p.resync = period
	}
}

// NextResync returns a time before which no cache of the process resyncs again after
// a given one, and their period, which is 0 if they never do.
func (p *Process) NextResync(after time.Time) (time.Time, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resync == 0 {
		return time.Time{}, 0
	}
	return p.started.Add((after.Sub(p.started)/p.resync + 1) * p.resync), p.resync
}

// AnswersWebhook reports whether the process answers a webhook request now.
func (p *Process) AnswersWebhook(req *http.Request) bool { return !p.Dead() && p.body.Serves(req) }

// ServeWebhook runs a handler as a task of the process. It returns nil if the
// handler panics, or if the process or the request ends first.
func (p *Process) ServeWebhook(step *trace.Step, req *http.Request, background bool) *httptest.ResponseRecorder {
	reply := make(chan *httptest.ResponseRecorder, 1)
	p.body.Serve(&Task{Process: p, Actor: step.Actor, Step: step, Background: background}, req, reply)
	select {
	case w := <-reply:
		if p.Dead() || req.Context().Err() != nil {
			return nil
		}
		return w
	case <-req.Context().Done():
	case <-p.life.Done():
	}
	return nil
}
