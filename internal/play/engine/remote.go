package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/internal/remote/openapi"
	"github.com/reconsim/reconsim/internal/remote/unmodelled"
	"github.com/reconsim/reconsim/sim/trace"
)

// remotes carries a run's calls to its backends.
type remotes struct {
	*stage
	gates     *gates
	backends  []*backend
	byHost    map[string]*remote
	inCluster []*remote

	// mu guards what the backends hold, and what follows.
	mu sync.Mutex
	// reached remembers addresses in the cluster, which may outlive their Service or Pod.
	reached map[string]*remote
	edits   int
}

func newRemotes(s *stage, gs *gates) *remotes {
	return &remotes{stage: s, gates: gs, byHost: map[string]*remote{}, reached: map[string]*remote{}}
}

// request carries a request to a remote. The task may be nil.
func (r *remotes) request(req *http.Request, task *process.Task) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	g := gateFor(task, trace.Remote)
	g.step.Action, g.step.Call = remoteCall(req, body)
	g.tie = objects.Mix(objects.Hash(g.step.Call.URL), objects.Hash(body))
	if task != nil {
		if dialer := task.Dialer.Swap(nil); dialer != nil {
			g.stack = dialer
		}
		g.exposure = r.exposure(req)
	}
	return r.gates.exchange(req, g, func(step *trace.Step, strike scheduler.Strike) (reply, error) {
		at := r.resolve(req.URL)
		if at.remote == nil {
			r.lack(task, lack.Lack{Kind: lack.Host, Name: req.URL.Host})
		}
		answer, err := r.serveAt(at, req.WithContext(faults.WithView(req.Context(), r.view(at.remote, strike))), step)
		if what := unmodelled.Read(answer.header); what != "" {
			r.lack(task, lack.Lack{Kind: lack.Operation, Name: req.Method + " " + at.Name + what})
		}
		return answer, err
	})
}

// serve answers a request of the user's.
func (r *remotes) serve(req *http.Request, step *trace.Step) (reply, error) {
	return r.serveAt(r.resolve(req.URL), req.WithContext(openapi.AsOutsider(req.Context())), step)
}

func (r *remotes) exposure(req *http.Request) scheduler.Exposure {
	exposure, declared := scheduler.Exposure{Site: faults.RemoteCall | faults.RemoteWrite, Weight: writeWeight}, faults.DeclaredWrite
	if req.Method == http.MethodGet {
		exposure, declared = scheduler.Exposure{Site: faults.RemoteCall, Weight: readWeight}, faults.DeclaredRead
	}
	at := r.resolve(req.URL)
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.remote == nil || declared == faults.DeclaredRead && at.paged {
		return exposure
	}
	switch at.kind.(type) {
	case *fakeremote.Backend:
		exposure.Site |= declared
	case *openapi.Backend:
		if declared == faults.DeclaredWrite || at.model.Pages(req) {
			exposure.Site |= declared
		}
	}
	return exposure
}

// view returns what faults have done to a remote, for one request.
func (r *remotes) view(described *remote, strike scheduler.Strike) (view faults.View) {
	if strike.Effect().HidesWrite {
		view.Hidden = strike.For
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if described != nil && (described.paged || strike.Effect().Pages) {
		described.paged, view.PageSize = true, 1
	}
	return view
}

var graphQLField = regexp.MustCompile(`\{(?:\s|\\[nt])*(\w+) ?\(`)

func isGraphQL(req *http.Request) bool { return strings.HasSuffix(req.URL.Path, "graphql") }

// remoteCall names a request. Every GraphQL request has the same path, so it is
// also named after the innermost field that takes arguments.
func remoteCall(req *http.Request, body []byte) (string, *trace.Call) {
	action := req.Method + " " + req.URL.Host + req.URL.Path
	if isGraphQL(req) {
		if fields := graphQLField.FindAllSubmatch(body, -1); fields != nil {
			action += " " + string(fields[len(fields)-1][1])
		}
	}
	return action, &trace.Call{Verb: req.Method, URL: req.URL.Redacted(), Request: body, ContentType: req.Header.Get("Content-Type")}
}

func (r *remotes) serveAt(at destination, req *http.Request, step *trace.Step) (answer reply, err error) {
	if at.remote == nil {
		return reply{}, fmt.Errorf("%w: no remote of the harness or the scenario has the host %s", network.ErrRefused, req.URL.Host)
	}
	backend, err := r.backendAt(at, req.URL)
	if err != nil {
		return reply{}, err
	}
	defer func() {
		if p := recover(); p != nil {
			if abort, ok := p.(error); !ok || !errors.Is(abort, http.ErrAbortHandler) {
				r.giveUp(fmt.Sprintf("the fake of %s panicked at %s: %v", backend.host, callsite.Innermost(callsite.Capture().Frames()), p))
			}
			err = network.ErrReset
		}
		r.takeInventory(backend, at.Name, step)
	}()
	received := forward(req.Context(), req, step.Call.Request)
	received.RequestURI, received.Host = req.URL.RequestURI(), cmp.Or(req.Host, req.URL.Host)
	w := httptest.NewRecorder()
	if !at.model.Reply(w, received) && !at.refuse(w, received) {
		backend.handler.ServeHTTP(w, received)
	}
	answer = reply{code: w.Code, header: w.Header(), body: w.Body.Bytes()}
	if answer.code >= http.StatusBadRequest || (isGraphQL(req) && bytes.Contains(answer.body, []byte(`"errors":[{`))) {
		answer.problem = cmp.Or(objects.Shorten(string(bytes.TrimSpace(answer.body)), 200), http.StatusText(answer.code))
	}
	return answer, nil
}
