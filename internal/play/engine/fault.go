package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// requestTimeout is when a real API server gives up on a request.
const requestTimeout = 34 * time.Second

// The weights put most faults where they can do harm.
const (
	writeWeight    = 2
	readWeight     = 0.7
	deliveryWeight = 0.5
	// Informers' requests and Events are many, and every run starts with the former.
	chatterWeight = 0.1
)

var (
	apiFaults      = []scenarios.Fault{scenarios.APIError, scenarios.Crash, scenarios.Slow}
	remoteFaults   = []scenarios.Fault{scenarios.RemoteError, scenarios.Crash, scenarios.Slow}
	webhookFaults  = []scenarios.Fault{scenarios.WebhookDown, scenarios.Slow}
	deliveryFaults = []scenarios.Fault{scenarios.WatchBreak, scenarios.Slow, scenarios.Crash}
)

// reply is the answer to a call.
type reply struct {
	code   int
	header http.Header
	body   []byte
	// stream takes the place of body for a watch.
	stream io.ReadCloser
	// problem is what the trace shows for a refusal.
	problem string
}

func (p reply) response(req *http.Request) *http.Response {
	resp := &http.Response{
		StatusCode: p.code, Status: strconv.Itoa(p.code) + " " + http.StatusText(p.code),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: p.header, Request: req, Body: p.stream, ContentLength: -1,
	}
	if p.stream == nil {
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(p.body)), int64(len(p.body))
	}
	return resp
}

// exchange takes a request through its gate, has it served unless a fault stops
// it first, and lets the fault decide what the caller hears.
func (r *run) exchange(req *http.Request, g gate, serve func(*trace.Step) (reply, error)) (*http.Response, error) {
	failures := r.spinning(&g)
	g.brake = spinBrake(req.Context(), failures)
	step, strike, err := r.pass(req.Context(), g)
	if err != nil {
		return nil, err
	}
	var answer reply
	if strike.Fault == "" || strings.HasSuffix(string(strike.As), string(scenarios.After)) {
		answer, err = serve(step)
	}
	if strike.Fault != "" {
		if answer.stream != nil {
			_ = answer.stream.Close() // Closing a stream cannot fail.
		}
		answer, err = r.failure(req.Context(), g, strike)
		if _, timed := req.Context().Deadline(); timed && step.Kind == trace.Request && retriedByClientGo(req, strike) {
			// Retries are whole seconds apart, so one would fall on the instant of the deadline.
			_ = r.sleep(req.Context(), g.process, 0) // An interruption is seen below.
		}
	}
	if err != nil || answer.problem != "" {
		r.noteFailure(&g, failures)
	}
	if gone := r.interrupted(req.Context(), g.process); gone != nil {
		if strike.Fault == scenarios.Crash {
			return nil, gone
		}
		err = gone
	}
	if err != nil {
		if r.life(g.process).Err() == nil {
			r.recorder.Update(func(*trace.Trace) { step.Error = err.Error() })
		}
		return nil, err
	}
	// A caller that a timer woke is not ordered with the scheduler, which reads steps.
	r.recorder.Update(func(*trace.Trace) {
		step.Call.Code, step.Call.Reply, step.Error = answer.code, answer.body, answer.problem
	})
	return answer.response(req), nil
}

func retriedByClientGo(req *http.Request, strike scheduler.Strike) bool {
	reset := strike.As == scenarios.Reset || strike.As == scenarios.ResetAfter
	return strike.As == scenarios.Throttled || (reset && req.Method == http.MethodGet)
}

// failure is what a caller hears of a fault.
func (r *run) failure(ctx context.Context, g gate, strike scheduler.Strike) (reply, error) {
	var status *apierrors.StatusError
	switch strike.As {
	case scenarios.After:
		r.crash(g.process)
		return reply{}, nil
	case scenarios.Reset, scenarios.ResetAfter:
		return reply{}, network.ErrReset
	case scenarios.Timeout, scenarios.TimeoutAfter:
		if err := r.sleep(ctx, g.process, requestTimeout); err != nil {
			return reply{}, err
		}
		status = apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0)
	case scenarios.Throttled:
		status = apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
	case scenarios.Unavailable:
		status = apierrors.NewServiceUnavailable("the server is currently unable to handle the request")
	default:
		status = apierrors.NewInternalError(errors.New("injected fault"))
	}
	answer := statusReply(status.ErrStatus)
	if strike.Fault == scenarios.RemoteError {
		answer.problem = http.StatusText(answer.code)
		answer.body = []byte(answer.problem + "\n")
		answer.header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	return answer, nil
}

func statusReply(status metav1.Status) reply {
	status.APIVersion, status.Kind = "v1", "Status"
	answer := jsonReply(int(status.Code), status)
	answer.problem = status.Message
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		answer.header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return answer
}

func jsonReply[T any](code int, value T) reply {
	body, err := json.Marshal(value)
	if err != nil {
		return statusReply(apierrors.NewInternalError(err).ErrStatus)
	}
	return reply{code: code, header: http.Header{"Content-Type": {"application/json"}}, body: body}
}

// readBody takes a request's body, as a RoundTripper must.
func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer func() { _ = req.Body.Close() }()
	var body bytes.Buffer
	body.Grow(int(max(req.ContentLength, 0)) + bytes.MinRead)
	_, err := body.ReadFrom(req.Body)
	return body.Bytes(), err
}

// forward returns a copy of a request whose body has been read.
func forward(ctx context.Context, req *http.Request, body []byte) *http.Request {
	out := req.WithContext(ctx)
	out.Body, out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return out
}
