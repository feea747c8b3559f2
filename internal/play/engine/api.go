package engine

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clienttesting "k8s.io/client-go/testing"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// api stands between callers and the API server.
type api struct {
	*stage
	gates      *gates
	fleet      *fleet
	ledger     *ledger
	reactors   []clienttesting.Reactor
	containers func(scenarios.ContainerCall) *scenarios.ContainerAnswer

	mu      sync.Mutex
	streams []*stream // those with news
	// behindUntil has each informer that has listed, and until when its server is behind.
	behindUntil map[informer]time.Time
}

// request carries a request to the API server. task is nil for a test body.
func (a *api) request(req *http.Request, task *process.Task) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	info := a.server.Inspect(req)
	if !info.IsResource {
		// The REST mapper holds a lock during discovery, so that cannot wait at a gate.
		if task != nil && task.Process.Dead() {
			return nil, task.Process.Refuse()
		}
		answer, _ := a.server.Serve(forward(req.Context(), req, body))
		if answer.Code == http.StatusNotFound && task != nil && task.Process.IsProgram() && task.Step != nil {
			a.lacks.MissAPI(strings.TrimPrefix(req.URL.Path, "/apis/"), task.Step)
		}
		return reply{code: answer.Code, header: answer.Header, body: answer.Body}.response(req), nil
	}
	g := requestGate(task, req, info, body)
	if info.Resource.Group == eventsv1.GroupName && !g.process.IsProgram() && slices.ContainsFunc(g.stack.Frames(), tendsEventSeries) {
		return statusReply(apierrors.NewForbidden(info.Resource.GroupResource(), info.Name, errNoSeries).ErrStatus).response(req), nil
	}
	if a.fleet.isRecovering(g.process) {
		g.exposure.Weight = chatterWeight
	}
	if a.mayBeBehind(req, g) {
		g.exposure.Site |= faults.FirstList
	}
	return a.gates.exchange(req, g, func(step *trace.Step, strike scheduler.Strike) (reply, error) {
		if answer, handled := a.react(step, g.process); handled {
			return answer, nil
		}
		answer := a.serveAPI(req, g, step, strike)
		if answer.code == http.StatusNotImplemented {
			if answer, answered := a.enterPod(req, info, body); answered {
				return answer, nil
			}
			a.lack(task, lack.Lack{Kind: lack.APICall, Name: info.Verb + " " + path.Join(info.Resource.Resource, info.Subresource)})
		}
		return answer, nil
	})
}

// The newer event recorder updates the counts of repeated Events every few minutes, in
// the order of a map and with its lock held. That can neither wait at a gate nor be
// repeated, so it is refused, which the recorder does not retry.
var errNoSeries = errors.New("reconsim does not store the later counts of a series")

func tendsEventSeries(f callsite.Frame) bool {
	method, ok := strings.CutPrefix(f.Function, "k8s.io/client-go/tools/events.(*eventBroadcasterImpl).")
	return ok && (method == "finishSeries" || method == "refreshExistingEventSeries")
}

func requestGate(task *process.Task, req *http.Request, info apiserver.Info, body []byte) gate {
	g := gateFor(task, trace.Request)
	step := &g.step
	step.Object = trace.Ref{Group: info.Resource.Group, Kind: info.Kind, Namespace: info.Namespace, Name: info.Name}
	if info.Kind == "" {
		step.Object.Kind = info.Resource.Resource
	}
	if info.Verb == "create" && info.Name == "" {
		step.Object.Name = actions.NameIn(body)
	}
	if info.Resource.GroupResource() == namespaces {
		step.Object.Namespace = ""
	}
	step.Action = info.Verb + " " + label(step.Object, info.Subresource)

	// An informer's timeout is drawn at random by goroutines that race.
	target := *req.URL
	if query := target.Query(); query.Has("timeoutSeconds") {
		query.Del("timeoutSeconds")
		query.Del("timeout")
		target.RawQuery = query.Encode()
	}
	step.Call = &trace.Call{
		Verb: info.Verb, URL: target.RequestURI(), Subresource: info.Subresource, Request: body,
		Resource:    info.Resource.Group + "/" + info.Resource.Version + "/" + info.Resource.Resource,
		ContentType: req.Header.Get("Content-Type"),
	}
	g.tie = objects.Mix(objects.Mix(objects.Hash(step.Call.URL), objects.Hash(req.Header.Get("Accept"))), objects.Hash(body))

	if task == nil {
		step.Role, step.Actor = trace.User, userActor
		return g
	}
	g.exposure = scheduler.Exposure{Site: faults.APICall, Weight: writeWeight}
	switch {
	case task.Informer || info.Verb == "watch":
		step.Actor, step.Cause = task.Process.Actor+"/watch:"+step.Object.Kind, 0
		g.exposure.Weight, g.background = chatterWeight, false
	case !step.Object.IsState():
		g.exposure.Weight = chatterWeight
	case req.Method == http.MethodGet, step.Object.Group == authorizationv1.GroupName, step.Object.Group == authenticationv1.GroupName: // A review only asks.
		g.exposure.Weight = readWeight
	default:
		g.exposure.Site |= faults.APIWrite
	}
	return g
}

// label names an object in an action. An Event's name ends in the time, which
// would tie a replay file to one clock.
func label(ref trace.Ref, subresource string) string {
	if ref.Kind == "Event" && !ref.IsState() {
		ref.Name = strings.TrimSuffix(ref.Name, path.Ext(ref.Name))
	}
	if subresource != "" {
		ref.Kind += "/" + subresource
	}
	return ref.String()
}

func (a *api) serveAPI(req *http.Request, g gate, step *trace.Step, strike scheduler.Strike) reply {
	// A write that waits for a webhook must not land after its caller has died.
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(a.life(g.process), cancel)()
	if step.Call.Verb == "watch" {
		ctx = req.Context()
	}
	ctx = withOrigin(ctx, origin{step: step, background: g.background})
	if step.Call.Verb == "watch" || step.Call.Verb == "list" {
		ctx = a.listing(ctx, g.process, step, strike)
	}
	if identity := a.fleet.identity(g.process); identity != nil {
		ctx = apiserver.WithUser(ctx, identity)
	}
	served, watch := a.server.Serve(forward(ctx, req, step.Call.Request))
	answer := reply{code: served.Code, header: served.Header, body: served.Body}
	if served.Status != nil && served.Code >= http.StatusBadRequest {
		answer.problem = served.Status.Message
	}
	for _, o := range served.Objects {
		a.recorder.Saw(step, o.GetUID(), o.GetFinalizers())
	}
	if watch != nil {
		answer.stream = a.openStream(req.Context(), watch, termsOf(req.URL.Query()), step, g.process)
	}
	return answer
}

// react offers an operator's request to the user's reactors.
func (a *api) react(step *trace.Step, p *process.Process) (answer reply, handled bool) {
	if len(a.reactors) == 0 || p == nil {
		return reply{}, false
	}
	action := actions.Of(step, p.Scheme())
	for _, reactor := range a.reactors {
		if !reactor.Handles(action) {
			continue
		}
		handled, object, err := reactor.React(action)
		if !handled {
			continue
		}
		step.Fault = "reactor"
		var status apierrors.APIStatus
		switch {
		case errors.As(err, &status):
			return statusReply(status.Status()), true
		case err != nil:
			return statusReply(apierrors.NewInternalError(err).ErrStatus), true
		case object == nil:
			answer = statusReply(metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusOK})
			return answer, true
		default:
			return jsonReply(http.StatusOK, actions.WithKind(object, p.Scheme())), true
		}
	}
	return reply{}, false
}
