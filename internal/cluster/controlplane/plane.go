// Package controlplane plays the controllers that run beside a real API server:
// the garbage collector, namespace and CRD deletion, and workloads down to their Pods.
//
// A Plane watches an apiserver.Server and proposes a Move whenever there is
// something to do. It never runs one itself, so a scheduler can interleave the
// moves with everything else. Start runs them on the clock instead.
package controlplane

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// The actors that moves are attributed to.
const (
	GarbageCollector    = "garbage-collector"
	NamespaceController = "namespace-controller"
	CRDController       = "crd-controller"
	Workloads           = "workloads"
)

var (
	namespaces = schema.GroupResource{Resource: "namespaces"}
	pods       = schema.GroupResource{Resource: "pods"}
	crds       = schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"}
)

// Timing says what a move's delay stands for.
type Timing int

const (
	// Paced begins a piece of work, which a controller may be slow to get to.
	Paced Timing = iota
	// Onward carries on work that has begun.
	Onward
	// Mandated ends a wait that may be long, such as a backoff or minReadySeconds.
	Mandated
	// Prompt adds what every cluster has. It calls no webhook, and need not count as a move.
	Prompt
	// Deadline is a limit that runs out. The cluster is at rest meanwhile.
	Deadline
	// Scheduled is like Deadline, and comes again for ever.
	Scheduled
)

// Move is one thing that a controller wants to do.
type Move struct {
	Actor string
	// Action is the same in every run, such as "collect ConfigMap default/a".
	Action string
	// Delay is the least time that must pass before Do.
	Delay time.Duration
	// Retry marks the repeat of a move that failed. It may recur for ever.
	Retry  bool
	Timing Timing
	// Risks lists what can go wrong with the move. Strike, called just before Do, makes one of them happen.
	Risks  []Mishap
	Strike func(kind Mishap, lasts time.Duration)
	// Offered, if set, may be given a function that takes the move back, for when it is no
	// longer wanted. Otherwise Do then does nothing.
	Offered func(withdraw func())
	// Do makes at most one write, and may block in a webhook. Its error is for
	// the record only: the plane schedules any follow-up or retry itself.
	Do func(ctx context.Context) error
}

// Options connects a Plane to whatever runs its moves.
type Options struct {
	// Schedule takes a move. It is called with locks held, so it must not block
	// or call the plane or the server. An actor's action is never wanted twice
	// at once, except that a change may schedule it beside its pending retry.
	Schedule func(Move)
	// Delay gives the time that a workload takes to start or stop. When it is nil there
	// is no Workloads actor: workloads keep the status they were given, and nothing
	// finishes a Pod's deletion or lifts a volume's protection.
	Delay func() time.Duration
}

// Plane is the control plane of one server.
type Plane struct {
	server *apiserver.Server
	opts   Options

	// mu guards everything below. The server's observer takes it, so it is
	// never held across a call to the server.
	mu    sync.Mutex
	tasks map[taskKey]*task
	// groups holds the first API group seen for each kind, to keep actions unique.
	groups map[string]string

	nodes  map[objectKey]*node
	owners map[types.UID]*owner
	// unresolved holds the dependents whose owner is of a kind that is not served.
	unresolved []objectKey

	closing    map[string]*closingNamespace
	closingCRD map[schema.GroupResource]*closingCRD

	// changes counts those that have been observed.
	changes int
	shelves map[topic][]*node
	readers map[topic]map[*duty][]filter

	outcomes    []outcomeRule
	statusRules []StatusRule
	// furnished is set, at began, when the cluster has been set up.
	furnished bool
	began     time.Time
}

// New attaches a control plane to s. Call it before anything is stored there, and Furnish
// once the cluster has been set up.
func New(s *apiserver.Server, opts Options) *Plane {
	p := &Plane{
		server:     s,
		opts:       opts,
		tasks:      map[taskKey]*task{},
		groups:     map[string]string{},
		nodes:      map[objectKey]*node{},
		owners:     map[types.UID]*owner{},
		closing:    map[string]*closingNamespace{},
		closingCRD: map[schema.GroupResource]*closingCRD{},

		shelves: map[topic][]*node{},
		readers: map[topic]map[*duty][]filter{},
	}
	// The server starts with its namespaces, and those can own things.
	for _, ns := range s.List(namespaces, "") {
		p.observe(context.Background(), apiserver.Change{Resource: namespaces, New: ns})
	}
	s.Observe(p.observe)
	return p
}

func (p *Plane) observe(ctx context.Context, c apiserver.Change) {
	obj := c.New
	if obj == nil {
		obj = c.Old
	}
	key := keyOf(c.Resource, obj)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.changes++
	was := p.nodes[key]
	p.observeOwnership(key, c)
	p.observeNamespace(key, c)
	p.observeCRD(key, c)
	if p.opts.Delay != nil {
		p.observeWorkloads(ctx, key, c, was)
	}
}

// locked runs f under the plane's lock.
func (p *Plane) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}
