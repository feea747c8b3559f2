package engine

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/cluster/memo"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/play/fakes"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/remote/incluster"
	"github.com/reconsim/reconsim/internal/remote/limit"
	"github.com/reconsim/reconsim/internal/remote/openapi"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// remote is what a harness or a scenario says about some hosts.
type remote struct {
	hosts []string
	open  func() http.Handler
	// model has the fixed replies, and what an OpenAPI document says. It is never nil.
	model *openapi.Model
	guard limit.Guard
	// outside answers at the hosts that are not in the cluster. Each server there gets a backend of its own.
	outside  *backend
	patterns []incluster.Pattern
	inside   map[incluster.Server]*backend
	// isOne is true for a real server, which answers for all of them.
	isOne bool
	// kind is a handler like those of its backends.
	kind http.Handler
	// paged is true once a fault has made its lists come an item at a time.
	paged bool
}

// backend is a handler, and what it holds.
type backend struct {
	host     string
	handler  http.Handler
	holdings fakes.Holdings
	// server is empty outside the cluster.
	server incluster.Server
	// last is the latest step that it has been credited with.
	last int
}

// models are by their first byte, since a scenario's are the same slices in all its runs.
var models = memo.New[*byte, *openapi.Model](16)

func (r *remotes) start(setUp *trace.Step) error {
	for _, declared := range r.subject.Remotes {
		r.add(&remote{hosts: declared.Hosts, open: declared.New, model: &openapi.Model{}}, setUp)
	}
	for _, declared := range r.scenario.Remotes {
		if declared.Server != nil {
			server, err := r.borrow(declared)
			if err != nil {
				return err
			}
			r.add(&remote{hosts: declared.Hosts, open: func() http.Handler { return server }, model: &openapi.Model{}, isOne: true}, setUp)
			continue
		}
		described, err := remoteOf(declared)
		if err != nil {
			return &scenarios.Error{Pos: declared.Pos, Cause: err.Error()}
		}
		r.add(described, setUp)
	}
	return nil
}

func remoteOf(declared scenarios.Remote) (r *remote, err error) {
	r = &remote{hosts: declared.Hosts, model: &openapi.Model{}}
	if len(declared.Model) > 0 {
		if r.model, err = models.Do(&declared.Model[0], func() (*openapi.Model, error) { return openapi.Parse(declared.Model) }); err != nil {
			return nil, err
		}
	}
	switch api := declared.API; {
	case slices.Contains(fakes.Names(), declared.Fake):
		r.open = func() http.Handler { shipped, _ := fakes.New(declared.Fake); return shipped }
	case len(api.Collections) > 0 || len(declared.Model) == 0:
		r.open = func() http.Handler { backend, _ := fakeremote.New(api); return backend } // Its only error is that of Validate.
		err = api.Validate()
	default:
		r.open = func() http.Handler { return openapi.New(r.model) }
		if api.Auth != nil {
			r.guard.Header, r.guard.Value = api.Auth.Header, api.Auth.Value
		}
		if api.RateLimit != nil {
			r.guard.Requests, r.guard.Per = api.RateLimit.Requests, api.RateLimit.Per.Duration
		}
	}
	return r, err
}

func (r *remotes) add(described *remote, setUp *trace.Step) {
	described.kind = described.open()
	var names []string
	for _, host := range described.hosts {
		if pattern, ok := incluster.Parse(host); ok {
			described.patterns = append(described.patterns, pattern)
		} else {
			r.byHost[strings.ToLower(host)], names = described, append(names, host)
		}
	}
	if len(described.patterns) > 0 {
		described.inside, r.inCluster = map[incluster.Server]*backend{}, append(r.inCluster, described)
	}
	if len(names) > 1 {
		r.recorder.Update(func(t *trace.Trace) { t.Remotes = append(t.Remotes, names) })
	}
	if described.isOne && len(names) == 0 {
		names = described.hosts
	}
	if len(names) > 0 {
		described.outside = &backend{host: names[0], handler: described.kind}
		r.backends = append(r.backends, described.outside)
		r.takeInventory(described.outside, names[0], setUp)
	}
}

// destination is where a URL leads.
type destination struct {
	*remote
	// Target is empty outside the cluster, but for its Name, which is the host as it was declared.
	incluster.Target
	isInside bool
}

// resolve returns a destination without a remote if none has the host.
func (r *remotes) resolve(u *url.URL) destination {
	for _, host := range []string{u.Host, u.Hostname(), "*:" + u.Port()} {
		if described := r.byHost[strings.ToLower(host)]; described != nil {
			declared := described.hosts[slices.IndexFunc(described.hosts, func(other string) bool { return strings.EqualFold(other, host) })]
			return destination{remote: described, Target: incluster.Target{Name: declared}}
		}
	}
	for _, described := range r.inCluster {
		for _, pattern := range described.patterns {
			if target, ok := pattern.Resolve(r.server, u.Hostname()); ok {
				if described.isOne {
					target.Name = described.outside.host
				}
				return destination{described, target, true}
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return destination{remote: r.reached[u.Hostname()], isInside: true}
}

// backendAt returns what answers at a destination that has a remote, in the course of a step.
func (r *remotes) backendAt(at destination, u *url.URL) (*backend, error) {
	if !at.isInside {
		return at.outside, nil
	}
	r.mu.Lock()
	r.reached[u.Hostname()] = at.remote
	r.mu.Unlock()
	if !at.Ready {
		return nil, fmt.Errorf("%w: no Pod is ready at %s", network.ErrRefused, u.Host)
	}
	if at.isOne {
		return at.outside, nil
	}
	b := at.inside[at.Server]
	if b == nil {
		b = &backend{host: at.Name, handler: at.open(), server: at.Server}
		at.inside[at.Server], r.backends = b, append(r.backends, b)
		// What a server starts with is nobody's work.
		b.holdings.Take(b.handler, b.host, r.stepAt(0))
	}
	return b, nil
}

func (r *remotes) stepAt(index int) (step *trace.Step) {
	r.recorder.Update(func(t *trace.Trace) { step = t.Steps[index] })
	return step
}

// refuse answers a request that does not pass the remote's guard, and reports whether it has.
func (r *remote) refuse(w http.ResponseWriter, req *http.Request) bool {
	status, message := r.guard.Refuse(req, w.Header())
	if status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": message}) // A recorder takes all.
	}
	return status != 0
}

// takeInventory credits a step with what has changed in a backend. What is new is named after host.
func (r *remotes) takeInventory(b *backend, host string, step *trace.Step) {
	r.mu.Lock()
	b.last = max(b.last, step.Index)
	r.mu.Unlock()
	r.credit(b, step, func() { b.holdings.Take(b.handler, host, step) })
}

func (r *remotes) credit(b *backend, step *trace.Step, take func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	held, names, written := b.holdings.Len(), len(step.Made)+len(step.Removed), len(step.Written)
	take()
	if r.edits += len(step.Written) - written; len(step.Made)+len(step.Removed) > names {
		r.quiet.RemoteChanged(b.host, held, b.holdings.Len())
	}
}

// takeInventories catches what backends did in their own time, such as finishing a deletion. It
// is not the work of any call, so the latest step gets the credit. A server in the cluster takes
// with it all that it held.
func (r *remotes) takeInventories() {
	r.backends = slices.DeleteFunc(r.backends, func(b *backend) bool {
		end := r.endOf(b)
		if end != nil {
			r.credit(b, end, func() { b.holdings.Drop(end) })
		} else {
			r.takeInventory(b, b.host, r.recorder.Latest())
		}
		return end != nil
	})
}

// endOf returns the step by which a server in the cluster had gone, or nil.
func (r *remotes) endOf(b *backend) (end *trace.Step) {
	if b.server.Home == "" {
		return nil
	}
	r.recorder.Update(func(t *trace.Trace) {
		if i := slices.IndexFunc(t.Changes, func(c trace.Change) bool { return c.New == nil && c.Old.GetUID() == b.server.Home }); i >= 0 {
			// Its Pods may have answered for a little longer.
			end = t.Steps[max(t.Changes[i].At, b.last)]
		}
	})
	return end
}

// noteWanted records, for a run that has ended, what operators expected a remote to hold already.
func (r *remotes) noteWanted() {
	for _, b := range r.backends {
		if described, ok := b.handler.(*openapi.Backend); ok {
			for _, name := range described.Wanted() {
				r.lacks.Add(lack.Lack{Kind: lack.Resource, Name: b.host + name, AtWork: true})
			}
		}
	}
}
