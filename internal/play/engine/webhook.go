package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// webhooks carries the API server's calls to the operator that serves their path.
type webhooks struct {
	gates *gates
	fleet *fleet
}

// review is the little that a step's name needs from a review.
type review struct {
	Kind    string
	Request struct {
		Operation, Namespace, Name, SubResource string
		Kind                                    metav1.GroupVersionKind
	}
}

// readReview stops at a review's objects, which are most of it and come after the rest.
func readReview(body []byte) (asked review, err error) {
	head, _, cut := bytes.Cut(body, []byte(`,"object":`))
	if cut && bytes.HasPrefix(head, []byte(`{"kind":"AdmissionReview"`)) {
		body = slices.Concat(head, []byte("}}"))
	}
	err = json.Unmarshal(body, &asked)
	return asked, err
}

func (w webhooks) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	asked, err := readReview(body)
	if err != nil {
		return nil, err
	}
	p := w.fleet.webhookServer(req)
	if p == nil {
		return nil, network.ErrRefused
	}
	from := originOf(req.Context())
	g := gate{step: trace.Step{Kind: trace.Webhook, Role: trace.Operator, Actor: p.Actor + "/webhook"}, process: p, background: from.background}
	if asked.Kind == "ConversionReview" {
		// Conversion is a pure function, and a watch needs it in the middle of a delivery.
		return serveWebhook(p, &g.step, forward(req.Context(), req, body), true)
	}
	what := asked.Request
	g.step.Object = trace.Ref{Group: what.Kind.Group, Kind: what.Kind.Kind, Namespace: what.Namespace, Name: what.Name}
	g.step.Action = fmt.Sprintf("admit %s %s at %s", what.Operation, label(g.step.Object, what.SubResource), req.URL.Path)
	g.step.Call = &trace.Call{Verb: what.Operation, URL: req.URL.Path, Request: body}
	g.step.Cause, g.tie = from.step.Index, uint64(from.step.Index)
	g.exposure = scheduler.Exposure{Site: faults.WebhookCall, Weight: 1}

	step, strike, err := w.gates.pass(req.Context(), g)
	if err != nil {
		if p.Dead() {
			err = network.ErrRefused
		}
		return nil, err
	}
	if strike.Effect().StopsWebhooks {
		w.fleet.stopWebhooks(p, strike.For)
	}
	if w.fleet.webhookServer(req) != p {
		step.Error = network.ErrRefused.Error()
		return nil, network.ErrRefused
	}
	return serveWebhook(p, step, forward(req.Context(), req, body), from.background)
}

func serveWebhook(p *process.Process, step *trace.Step, req *http.Request, background bool) (*http.Response, error) {
	served := p.ServeWebhook(step, req, background)
	if served == nil {
		if err := req.Context().Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	answer := reply{code: served.Code, header: served.Header(), body: served.Body.Bytes()}
	if step.Call != nil {
		step.Call.Code, step.Call.Reply = answer.code, answer.body
		var verdict admissionv1.AdmissionReview
		if json.Unmarshal(answer.body, &verdict) == nil && verdict.Response != nil && !verdict.Response.Allowed && !step.Panic {
			step.Error = "denied"
			if status := verdict.Response.Result; status != nil {
				step.Error += ": " + cmp.Or(status.Message, string(status.Reason))
			}
		}
	}
	return answer.response(req), nil
}

func (f *fleet) stopWebhooks(p *process.Process, length time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replicas[p].operator.webhookBack = time.Now().Add(length)
}

// webhookServer returns the process that answers a webhook request now, or nil.
func (f *fleet) webhookServer(req *http.Request) *process.Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, o := range f.operators {
		for _, replica := range o.replicas {
			if p := replica.process; p != nil && !time.Now().Before(o.webhookBack) && p.AnswersWebhook(req) {
				return p
			}
		}
	}
	return nil
}
