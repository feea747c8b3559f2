package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/fakes"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// remotes are the backends of a run.
type remotes struct {
	*stage
	gates    *gates
	backends []*remote
	byHost   map[string]*remote

	// mu guards what the backends hold.
	mu sync.Mutex
}

// remote is one backend of a run.
type remote struct {
	host    string
	handler http.Handler
	held    []string
	// paged is true once a fault has made its lists come an item at a time.
	paged bool
}

type inventory interface{ Inventory() []string }

func (r *remotes) start(setUp *trace.Step) error {
	add := func(hosts []string, handler http.Handler) {
		backend := &remote{host: hosts[0], handler: handler}
		r.backends = append(r.backends, backend)
		for _, host := range hosts {
			r.byHost[strings.ToLower(host)] = backend
		}
		r.takeInventory(backend, setUp)
	}
	for _, declared := range r.subject.Remotes {
		add(declared.Hosts, declared.New())
	}
	for _, declared := range r.scenario.Remotes {
		if declared.Server != nil {
			server, err := r.borrow(declared)
			if err != nil {
				return err
			}
			add(declared.Hosts, server)
			continue
		}
		if shipped, ok := fakes.New(declared.Fake); ok {
			add(declared.Hosts, shipped)
			continue
		}
		backend, err := fakeremote.New(declared.API)
		if err != nil {
			return &scenarios.Error{Pos: declared.Pos, Cause: err.Error()}
		}
		add(declared.Hosts, backend)
	}
	return nil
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
		answer, err := r.serve(r.viewed(req, strike), step)
		if errors.Is(err, network.ErrRefused) {
			r.lack(task, lack.Lack{Kind: lack.Host, Name: req.URL.Host})
		}
		return answer, err
	})
}

// backendOf returns the backend that a request goes to, or nil.
func (r *remotes) backendOf(req *http.Request) *remote {
	return cmp.Or(r.byHost[strings.ToLower(req.URL.Host)], r.byHost[strings.ToLower(req.URL.Hostname())], r.byHost["*:"+req.URL.Port()])
}

func (r *remotes) exposure(req *http.Request) scheduler.Exposure {
	exposure, declared := scheduler.Exposure{Site: faults.RemoteCall | faults.RemoteWrite, Weight: writeWeight}, faults.DeclaredWrite
	if req.Method == http.MethodGet {
		exposure, declared = scheduler.Exposure{Site: faults.RemoteCall, Weight: readWeight}, faults.DeclaredRead
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if backend := r.backendOf(req); backend != nil && (declared == faults.DeclaredWrite || !backend.paged) {
		if _, is := backend.handler.(*fakeremote.Backend); is {
			exposure.Site |= declared
		}
	}
	return exposure
}

// viewed returns an operator's request with what faults have done to its remote.
func (r *remotes) viewed(req *http.Request, strike scheduler.Strike) *http.Request {
	var view faults.View
	if strike.Effect().HidesWrite {
		view.Hidden = strike.For
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if backend := r.backendOf(req); backend != nil && (backend.paged || strike.Effect().Pages) {
		backend.paged, view.PageSize = true, 1
	}
	return req.WithContext(faults.WithView(req.Context(), view))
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

func (r *remotes) serve(req *http.Request, step *trace.Step) (answer reply, err error) {
	backend := r.backendOf(req)
	if backend == nil {
		return reply{}, fmt.Errorf("%w: no remote of the harness or the scenario has the host %s", network.ErrRefused, req.URL.Host)
	}
	defer func() {
		if p := recover(); p != nil {
			if abort, ok := p.(error); !ok || !errors.Is(abort, http.ErrAbortHandler) {
				r.giveUp(fmt.Sprintf("the fake of %s panicked at %s: %v", backend.host, callsite.Innermost(callsite.Capture().Frames()), p))
			}
			err = network.ErrReset
		}
		r.takeInventory(backend, step)
	}()
	received := forward(req.Context(), req, step.Call.Request)
	received.RequestURI, received.Host = req.URL.RequestURI(), cmp.Or(req.Host, req.URL.Host)
	w := httptest.NewRecorder()
	backend.handler.ServeHTTP(w, received)
	answer = reply{code: w.Code, header: w.Header(), body: w.Body.Bytes()}
	if answer.code >= http.StatusBadRequest || (isGraphQL(req) && bytes.Contains(answer.body, []byte(`"errors":[{`))) {
		answer.problem = cmp.Or(objects.Shorten(string(bytes.TrimSpace(answer.body)), 200), http.StatusText(answer.code))
	}
	return answer, nil
}

// takeInventory credits a step with what a backend has gained and lost.
func (r *remotes) takeInventory(backend *remote, step *trace.Step) {
	source, ok := backend.handler.(inventory)
	if !ok {
		return
	}
	now := slices.Clone(source.Inventory())
	slices.Sort(now)
	r.mu.Lock()
	defer r.mu.Unlock()
	before := backend.held
	if slices.Equal(before, now) {
		return
	}
	backend.held = now
	r.quiet.RemoteChanged(backend.host, len(before), len(now))
	for len(before) > 0 || len(now) > 0 {
		switch {
		case len(now) == 0 || (len(before) > 0 && before[0] < now[0]):
			step.Removed, before = append(step.Removed, backend.host+": "+before[0]), before[1:]
		case len(before) == 0 || now[0] < before[0]:
			step.Made, now = append(step.Made, backend.host+": "+now[0]), now[1:]
		default:
			before, now = before[1:], now[1:]
		}
	}
}

// takeInventories catches what backends did in their own time, such as finishing
// a deletion. It is not the work of any call, so the latest step gets the credit.
func (r *remotes) takeInventories() {
	for _, backend := range r.backends {
		r.takeInventory(backend, r.recorder.Latest())
	}
}
