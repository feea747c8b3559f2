package engine

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

// Cluster is what a run plays against: the simulated API server and control
// plane, or real ones. The methods mean what those of apiserver.Server and
// controlplane.Plane do, and are called from inside the bubble.
type Cluster interface {
	manifests
	Inspect(*http.Request) apiserver.Info
	// Serve answers a request. The Watch is nil unless one was accepted.
	Serve(*http.Request) (*apiserver.Response, Watch)
	List(resource schema.GroupResource, namespace string) []*unstructured.Unstructured
	SetOutcome(kind, namespace, name string, outcome controlplane.Outcome)
	// CatchUp is called whenever the run is idle. A cluster that acts by itself
	// reports here, through its Hooks, whatever it has done or wants to do.
	CatchUp()
}

// manifests is the part of a cluster that loading a scenario needs.
type manifests interface {
	Lookup(schema.GroupVersionKind) (apiserver.Resource, bool)
	Resources() []apiserver.Resource
	Get(resource schema.GroupResource, namespace, name string) *unstructured.Unstructured
	Install(context.Context, *unstructured.Unstructured) error
	Restore(context.Context, *unstructured.Unstructured) error
}

// Watch is a queue of events, as apiserver.Watch is.
type Watch interface {
	OnReady(func())
	Peek() (apiserver.Event, bool)
	Pop() []byte
	Ended() bool
	Expire() []byte
	Stop()
}

// Hooks is how a cluster reaches its run.
type Hooks struct {
	NewUID     func() types.UID
	NameSuffix func(prefix string) string
	// Webhooks takes a review to the operator. Its request must carry the context of
	// the request, or of the move, that caused it.
	Webhooks http.RoundTripper
	// Observe hears of each stored write, in order, with that same context.
	Observe  func(context.Context, apiserver.Change)
	Schedule func(controlplane.Move)
	// Delay is how long a workload takes to start.
	Delay func() time.Duration
	// EarlierWrites raises a simulated cluster's first resource version.
	EarlierWrites int64
}

type simulated struct {
	*apiserver.Server
	*controlplane.Plane
}

func (s *stage) simulate(hooks Hooks) Cluster {
	options := apiserver.Options{NewUID: hooks.NewUID, NameSuffix: hooks.NameSuffix, Webhooks: hooks.Webhooks}
	options.EarlierWrites = hooks.EarlierWrites + int64(s.plan.Variant)*revisionShift
	server := apiserver.New(options)
	server.Observe(hooks.Observe)
	controllers := controlplane.New(server, controlplane.Options{Schedule: hooks.Schedule, Delay: hooks.Delay})
	addStatusRules(controllers, s.scenario.Statuses)
	return simulated{server, controllers}
}

func (s simulated) Serve(req *http.Request) (*apiserver.Response, Watch) {
	response := s.Handle(req)
	if response.Watch == nil {
		return response, nil
	}
	return response, response.Watch
}

func (simulated) CatchUp() {}
