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
	"time"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/fakes"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// remote is one backend of a run.
type remote struct {
	host    string
	handler http.Handler
	held    []string
}

type inventory interface{ Inventory() []string }

func (r *run) makeRemotes(setUp *trace.Step) error {
	r.remotes = map[string]*remote{}
	add := func(hosts []string, handler http.Handler) {
		backend := &remote{host: hosts[0], handler: handler}
		r.backends = append(r.backends, backend)
		for _, host := range hosts {
			r.remotes[strings.ToLower(host)] = backend
		}
		r.takeInventory(backend, setUp)
	}
	for _, declared := range r.subject.Remotes {
		add(declared.Hosts, declared.New())
	}
	for _, declared := range r.scenario.Remotes {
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

// internet is everything that the default transport can reach during a run.
type internet struct{ run *run }

func (internet) Dialing() {
	if task := process.Current(); task != nil {
		if task.Process.Dead() {
			_ = task.Process.Refuse() // The call will be refused; only here can its caller be stopped.
		}
		task.Dialer.Store(callsite.Capture())
	}
}

// ownTransport says why a host was out of reach even if a remote has it.
const ownTransport = " (through a dialer of the operator's own; give its transport sim.Dial)"

func (n internet) LookedUp(name string) {
	r, what := n.run, "the host "+name
	if strings.HasPrefix(name, network.APIHost) {
		r.lack(process.Current(), podStreams)
		return
	}
	// The resolver also tries the name within each of this machine's search domains.
	r.mu.Lock()
	r.programs.lacks = slices.DeleteFunc(r.programs.lacks, func(l Lack) bool { return strings.HasPrefix(l.What, what+".") })
	for _, l := range r.programs.lacks {
		if known, ours := strings.CutSuffix(l.What, ownTransport); ours && strings.HasPrefix(what, known+".") {
			what = known
		}
	}
	r.mu.Unlock()
	r.lack(process.Current(), what+ownTransport)
}

func (n internet) Escaping(address string) {
	n.run.lack(process.Current(), "the address "+address+ownTransport)
	n.run.giveUp("a limit of the simulator: the operator would have connected to " + address + " for real")
}

func (n internet) RoundTrip(req *http.Request) (*http.Response, error) {
	return n.run.route(process.Current(), req)
}

// route carries a request to the API server or to a remote. The task may be nil.
func (r *run) route(task *process.Task, req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodConnect && req.URL.Scheme == "tcp" {
		return nil, r.dial(task, req)
	}
	if network.IsAPIHost(req.URL.Hostname()) {
		return r.request(req, task)
	}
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
		g.exposure = scheduler.Exposure{Faults: remoteFaults, Weight: writeWeight}
		if req.Method == http.MethodGet {
			g.exposure.Weight = readWeight
		}
	}
	return r.exchange(req, g, func(step *trace.Step) (reply, error) {
		answer, err := r.serveRemote(req, step)
		if errors.Is(err, network.ErrRefused) {
			r.lack(task, "the host "+req.URL.Host)
		}
		return answer, err
	})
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

func (r *run) serveRemote(req *http.Request, step *trace.Step) (answer reply, err error) {
	backend := cmp.Or(r.remotes[strings.ToLower(req.URL.Host)], r.remotes[strings.ToLower(req.URL.Hostname())])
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
func (r *run) takeInventory(backend *remote, step *trace.Step) {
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
	r.activity.change(time.Now())
	host := objects.Hash(backend.host) // Names hold IDs, so a state has only the number.
	r.ledger.enter(objects.Mix(host, uint64(len(now))) - objects.Mix(host, uint64(len(before))))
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
func (r *run) takeInventories() {
	for _, backend := range r.backends {
		r.takeInventory(backend, r.recorder.Latest())
	}
}
