// Package inprocess runs an operator inside the simulator's own process: a real
// controller-runtime manager whose work queues, cache order and webhook listener are
// the simulator's.
package inprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
)

// life is the body of a process whose code is a Setup function.
type life struct {
	*process.Process
	leaseNamespace string
	stopping       context.Context // ends when the process is told to stop, or dies
	terminate      context.CancelFunc
	webhooks       *webhookServer
	// names is controller-runtime's to read and write.
	names sets.Set[string]

	mu      sync.Mutex
	elected <-chan struct{}
	// unwatchable says, by kind, why there is no informer for it.
	unwatchable map[string]string
	// namesakes counts the controllers of each name.
	namesakes map[string]int
}

// Start starts a process on a goroutine of its own. leaseNamespace, when set, switches
// leader election on.
func Start(cfg process.Config, leaseNamespace string) *process.Process {
	p := &life{leaseNamespace: leaseNamespace, webhooks: newWebhookServer(), names: sets.New[string](), unwatchable: map[string]string{}, namesakes: map[string]int{}}
	freshRegistries()
	checkNamesAgainst(p.names)
	p.Process = process.New(cfg, p)
	p.stopping, p.terminate = context.WithCancel(network.Guard(p.Life()))
	go func() {
		defer p.Scheduler.Poke()
		defer p.Kill()
		defer func() {
			if r := recover(); r != nil {
				p.Exit(process.Exit{Err: fmt.Errorf("%v", r), Panic: true, Frames: callsite.Capture().Frames()})
			}
		}()
		p.Root().Enter()
		if err := p.main(p.stopping); errors.Is(err, errUnsupported) {
			p.Exit(process.Exit{Err: err, Ours: true})
		} else {
			p.Exit(process.Exit{Err: err})
		}
	}()
	return p.Process
}

// main does what an operator's main function does.
func (p *life) main(ctx context.Context) error {
	if err := supported(); err != nil {
		return err
	}
	config := &rest.Config{Host: "http://" + network.APIHost, UserAgent: p.Spec.Name, QPS: -1, Transport: transport{p}}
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
	if err := p.Spec.Setup(ctx, withRecorders(&manager{Manager: inner, process: p}, inner.GetEventRecorder)); err != nil {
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
func (p *life) options(config *rest.Config) (o ctrl.Options, err error) {
	if p.Spec.Options != nil {
		o = p.Spec.Options()
	}
	if p.Spec.Scheme != nil {
		o.Scheme = p.Spec.Scheme
	}
	o.Metrics = metricsserver.Options{BindAddress: "0"}
	o.HealthProbeBindAddress, o.PprofBindAddress = "", ""
	o.WebhookServer = p.webhooks
	o.Logger, o.Controller.Logger = Logger(), Logger()
	base := context.Background
	if o.BaseContext != nil {
		base = o.BaseContext
	}
	o.BaseContext = func() context.Context { return network.Guard(base()) }
	o.LeaderElection, o.LeaderElectionNamespace = p.leaseNamespace != "", p.leaseNamespace
	o.LeaderElectionConfig, o.LeaderElectionResourceLockInterface = nil, nil
	if o.LeaderElection {
		// The manager's own lock would start its broadcaster; see recording.
		o.LeaderElectionResourceLockInterface, err = resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock,
			o.LeaderElectionNamespace, cmp.Or(o.LeaderElectionID, p.Spec.Name),
			resourcelock.ResourceLockConfig{Identity: p.Actor + "_" + uuid.NewString()}, config, ptr.Deref(o.RenewDeadline, defaultRenewDeadline))
	}
	if o.MapperProvider == nil {
		o.MapperProvider = newMapper
	}
	p.orderCache(&o)
	return o, err
}

// Stop implements process.Body.
func (p *life) Stop() { p.terminate() }

// Leads implements process.Body.
func (p *life) Leads() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.elected:
		return p.QueuesWork()
	default:
		return false
	}
}

// Starting implements process.Body. A manager here has no Lease to wait out, unless a
// second replica is at work.
func (p *life) Starting() bool { return false }

// Run implements process.Body. The operator's goroutines run by themselves.
func (p *life) Run() bool { return false }

type transport struct{ process *life }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.process.Send(t.process.Task(), req)
	if err == nil {
		divert(req, resp)
	}
	return resp, err
}
