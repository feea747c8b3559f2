package engine

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/busy"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/scheduler"
)

// environments are the clusters that a test binary has started, each on a port of its
// own. As a Cluster, it is the one that a request is for, or else the latest.
type environments struct {
	Cluster
	run    *suiteRun
	byPort map[int]*environment
	// own has the ports on which the binary has served.
	own map[int]bool
}

type environment struct {
	Cluster
	stopped bool
}

type environmentKey struct{}

func newEnvironments(r *suiteRun) *environments {
	return &environments{run: r, byPort: map[int]*environment{}, own: map[int]bool{}}
}

const (
	// revisionsEach keeps the revisions of one environment from those of the next.
	revisionsEach = 10 * suiteBudget
	// workloadStart is how long a workload takes. Tests wait seconds for one, not minutes.
	workloadStart = 100 * time.Millisecond
)

// weightyFlags are those of kube-apiserver that change its answers, and that envtest does not set.
var weightyFlags = []string{"--feature-gates", "--runtime-config", "--enable-admission-plugins", "--admission-control-config-file", "--emulated-version"}

func (e *environments) start(port int, flags string) {
	r, started := e.run, &environment{}
	hooks := Hooks{
		NewUID: r.chance.newUID, NameSuffix: r.chance.nameSuffix, Webhooks: webhooks{r.gates, r.fleet},
		Observe: r.ledger.observe, EarlierWrites: int64(r.result.Servers) * revisionsEach,
		Schedule: func(move controlplane.Move) {
			// The controller of CRDs is part of the API server.
			if !started.stopped && (r.suite.Controllers || move.Actor == controlplane.CRDController) {
				if move.Timing == controlplane.Paced {
					move.Timing = controlplane.Onward
				}
				r.plane.schedule(move)
			}
		},
	}
	if r.suite.Controllers {
		hooks.Delay = func() time.Duration { return workloadStart }
	}
	step := r.specs.ServerStarted()
	started.Cluster = r.simulate(hooks)
	if err := started.Cluster.(simulated).Furnish(r.installing(step), true); err != nil {
		r.giveUp("a limit of the simulator: " + err.Error())
	}
	e.Cluster, e.byPort[port] = started, started
	r.result.Servers++
	for flag := range strings.SplitSeq(flags, "\n") {
		if name, _, _ := strings.Cut(flag, "="); slices.Contains(weightyFlags, name) && !slices.Contains(r.result.Ignored, flag) {
			r.result.Ignored = append(r.result.Ignored, flag)
		}
	}
	slices.Sort(r.result.Ignored)
}

func (e *environments) stop(port int) {
	if stopped := e.byPort[port]; stopped != nil && !stopped.stopped {
		stopped.stopped = true
		e.run.specs.ServerStopped()
	}
}

// isOwn reports whether a lack is only a server of the binary's that was not listening yet.
func (e *environments) isOwn(what lack.Lack) bool {
	port := wire.LocalPort(what.Name)
	return what.Kind == lack.Host && (port >= wire.SuggestedPorts || e.own[port])
}

// route carries a request of the binary's. All but those for an environment are refused.
func (e *environments) route(task *process.Task, req *http.Request) (*http.Response, error) {
	r, address, dials := e.run, req.URL.Host, req.URL.Scheme == "tcp"
	if req.URL.Scheme == wire.Listening {
		// It is a delivery's equal, so that in the plain order a server is never late.
		e.await(req.Context(), &scheduler.Move{Actor: busy.Server, Action: "listen on port " + req.URL.Opaque, Class: scheduler.Delivery})
		return reply{code: http.StatusOK}.response(req), nil
	}
	if req.URL.Scheme == wire.Knocking {
		e.await(req.Context(), &scheduler.Move{Actor: busy.Test, Action: "call port " + req.URL.Opaque, Class: scheduler.Call})
		return reply{code: http.StatusOK}.response(req), nil
	}
	if dials {
		address, _ = url.QueryUnescape(req.URL.Opaque) // The program has escaped it.
	}
	target := e.byPort[wire.LocalPort(address)]
	switch {
	case target == nil || target.stopped:
		r.specs.Lack(lack.Lack{Kind: lack.Host, Name: address})
	case dials:
		r.specs.Lack(lack.Lack{Kind: lack.PodStream})
	default:
		ctx := context.WithValue(req.Context(), environmentKey{}, target)
		if query, added := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer "+wire.TokenPrefix); added {
			who, _ := url.ParseQuery(query) // The program has encoded it.
			ctx = apiserver.WithUser(ctx, &user.DefaultInfo{Name: who.Get("name"), Groups: who["group"]})
		}
		return r.api.request(req.WithContext(ctx), task)
	}
	if dials {
		return r.connections.request(req, task)
	}
	return r.remotes.request(req, task)
}

func environmentOf(req *http.Request) *environment {
	return req.Context().Value(environmentKey{}).(*environment) //nolint:forcetypeassert // route has put it there.
}

func (*environments) Inspect(req *http.Request) apiserver.Info {
	return environmentOf(req).Inspect(req)
}

func (e *environments) Serve(req *http.Request) (*apiserver.Response, Watch) {
	answer, watch := environmentOf(req).Serve(req)
	e.noteLack(req, answer)
	if step := originOf(req.Context()).step; step != nil && req.Method != http.MethodGet && answer.Code < http.StatusBadRequest {
		// The reply to a write races with the write's watch events. In the plain order those
		// come first, so that no cache lags.
		e.await(req.Context(), &scheduler.Move{Actor: step.Actor, Action: busy.Reply + step.Action, Tie: uint64(step.Index), Class: scheduler.Call})
	}
	return answer, watch
}

// noteLack looks for an answer that a real server might not have given.
func (e *environments) noteLack(req *http.Request, answer *apiserver.Response) {
	rest, grouped := strings.CutPrefix(req.URL.Path, "/apis/")
	group, rest, _ := strings.Cut(rest, "/")
	version, _, _ := strings.Cut(rest, "/")
	switch {
	case answer.Code == http.StatusNotImplemented:
		name := req.URL.Path
		if info := e.Inspect(req); info.IsResource {
			name = info.Verb + " " + path.Join(info.Resource.Resource, info.Subresource)
		}
		e.run.specs.Lack(lack.Lack{Kind: lack.APICall, Name: name})
	case answer.Code == http.StatusNotFound && grouped && (strings.Contains(version, "alpha") || strings.Contains(version, "beta")) &&
		(clientgoscheme.Scheme.IsGroupRegistered(group) || group == apiextensionsv1.GroupName) && e.Inspect(req).Kind == "":
		e.run.specs.Lack(lack.Lack{Kind: lack.API, Name: group + "/" + version})
	}
}

// await waits for a move that can be delayed, and is no step of the trace.
func (e *environments) await(ctx context.Context, move *scheduler.Move) {
	released := make(chan struct{})
	move.Release = func(scheduler.Strike) { close(released) }
	e.run.scheduler.Offer(move)
	select {
	case <-released:
	case <-ctx.Done():
		e.run.scheduler.Withdraw(move)
	}
}
