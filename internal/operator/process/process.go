// Package process runs one incarnation of an operator: a real controller-runtime
// manager whose work queues, cache order and webhook listener are the simulator's.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/play/scheduler"
)

// Spec is one version of an operator.
type Spec struct {
	Name, Version string
	Scheme        *runtime.Scheme
	Options       func() ctrl.Options
	Setup         func(context.Context, ctrl.Manager) error
}

// Config is what a process needs from its run.
type Config struct {
	Spec Spec
	// Actor is the operator's name in the trace.
	Actor string
	// LeaseNamespace, when set, switches leader election on.
	LeaseNamespace string
	// Serial runs one reconcile at a time.
	Serial    bool
	Seed      int64
	Scheduler *scheduler.Scheduler
	Recorder  *record.Recorder
	// API carries a request to the API server.
	API func(*Process, *http.Request) (*http.Response, error)
	// Exited is called if the process ends without having been told to.
	Exited func(*Process, Exit)
}

// Exit is why a process ended unasked.
type Exit struct {
	Err error
	// Stack is set for a panic.
	Stack callsite.Stack
}

// Process is one incarnation of an operator.
type Process struct {
	cfg     Config
	root    *Task
	started time.Time

	// life ends when the process can have no further effect.
	life      context.Context
	die       context.CancelFunc
	stopping  context.Context // ends when the process is told to stop, or dies
	terminate context.CancelFunc
	told      atomic.Bool
	deadCalls atomic.Int32

	webhooks *webhookServer

	mu      sync.Mutex
	elected <-chan struct{}
	resync  time.Duration
	// unwatchable says, by kind, why there is no informer for it.
	unwatchable map[string]string
	queues      []*queue
	running     int // reconciles in progress
	busy        int // those of them that are not background work
	serialEnd   time.Time
}

// Start starts a process on a goroutine of its own.
func Start(cfg Config) *Process {
	p := &Process{cfg: cfg, started: time.Now(), webhooks: newWebhookServer(), unwatchable: map[string]string{}}
	freshRegistries()
	p.root = &Task{Process: p, Actor: cfg.Actor}
	p.life, p.die = context.WithCancel(context.Background())
	ctx, terminate := context.WithCancel(p.life)
	p.stopping, p.terminate = ctx, terminate
	go func() {
		defer p.cfg.Scheduler.Poke()
		defer p.Kill()
		defer func() {
			if r := recover(); r != nil {
				p.exit(Exit{Err: fmt.Errorf("%v", r), Stack: callsite.Capture()})
			}
		}()
		p.root.Enter()
		p.exit(Exit{Err: p.main(ctx)})
	}()
	return p
}

// main does what an operator's main function does.
func (p *Process) main(ctx context.Context) error {
	config := &rest.Config{Host: "http://" + network.APIHost, UserAgent: p.cfg.Spec.Name, QPS: -1, Transport: transport{p}}
	options, err := p.options(config)
	if err != nil {
		return err
	}
	inner, err := ctrl.NewManager(config, options)
	if err != nil {
		return fmt.Errorf("making the manager: %w", err)
	}
	p.mu.Lock()
	p.elected = inner.Elected()
	p.mu.Unlock()
	if err := p.cfg.Spec.Setup(ctx, withRecorders(&manager{Manager: inner, process: p}, inner.GetEventRecorder)); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	if err = inner.Start(ctx); err == nil {
		return errors.New("the manager stopped")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cause := range slices.Sorted(maps.Values(p.unwatchable)) {
		err = fmt.Errorf("%w; %s", err, cause)
	}
	return err
}

// defaultRenewDeadline is controller-runtime's.
const defaultRenewDeadline = 10 * time.Second

// options returns the operator's own options, less whatever would touch the machine.
func (p *Process) options(config *rest.Config) (o ctrl.Options, err error) {
	if p.cfg.Spec.Options != nil {
		o = p.cfg.Spec.Options()
	}
	if p.cfg.Spec.Scheme != nil {
		o.Scheme = p.cfg.Spec.Scheme
	}
	o.Metrics = metricsserver.Options{BindAddress: "0"}
	o.HealthProbeBindAddress, o.PprofBindAddress = "", ""
	o.WebhookServer = p.webhooks
	o.Logger, o.Controller.Logger = Logger(), Logger()
	o.Controller.SkipNameValidation = ptr.To(true)
	o.LeaderElection, o.LeaderElectionNamespace = p.cfg.LeaseNamespace != "", p.cfg.LeaseNamespace
	o.LeaderElectionConfig, o.LeaderElectionResourceLockInterface = nil, nil
	if o.LeaderElection {
		// The manager's own lock would start its broadcaster; see recording.
		o.LeaderElectionResourceLockInterface, err = resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock,
			o.LeaderElectionNamespace, cmp.Or(o.LeaderElectionID, p.cfg.Spec.Name),
			resourcelock.ResourceLockConfig{Identity: p.cfg.Actor + "_" + uuid.NewString()}, config, ptr.Deref(o.RenewDeadline, defaultRenewDeadline))
	}
	if o.MapperProvider == nil {
		o.MapperProvider = newMapper
	}
	p.orderCache(&o)
	return o, err
}

func (p *Process) exit(e Exit) {
	if !p.told.Swap(true) {
		p.Kill()
		p.cfg.Exited(p, e)
	}
}

// Terminate asks the process to stop, as SIGTERM does.
func (p *Process) Terminate() {
	p.told.Store(true)
	p.terminate()
}

// Kill ends the process at once. Its goroutines unwind, but none of their calls
// reaches anything.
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

// Actor returns the operator's name in the trace.
func (p *Process) Actor() string { return p.cfg.Actor }

// Life returns a context that ends when the process does.
func (p *Process) Life() context.Context { return p.life }

// Dead reports whether the process has ended.
func (p *Process) Dead() bool { return p.life.Err() != nil }

// Ready reports whether the process leads and all of its controllers work.
func (p *Process) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.elected:
	default:
		return false
	}
	for _, q := range p.queues {
		if !q.working {
			return false
		}
	}
	return true
}

type transport struct{ process *Process }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.process.cfg.API(t.process, req)
	if err == nil {
		divert(req, resp)
	}
	return resp, err
}

// Scheme returns the scheme that the operator was given, or client-go's.
func (p *Process) Scheme() *runtime.Scheme {
	if p.cfg.Spec.Scheme == nil {
		return clientgoscheme.Scheme
	}
	return p.cfg.Spec.Scheme
}
