package engine

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/sim/trace"
)

// runBody runs a test that is written in Go, as the user.
func (a *actor) runBody() {
	r := a.run
	a.settle(wish{})
	defer r.plane.letTimePass(true)()
	fail := func(message string) {
		if r.ctx.Err() == nil {
			r.addFailure(trace.Failure{Message: message})
		}
	}
	var done atomic.Bool
	go func() {
		defer r.scheduler.Poke()
		defer done.Store(true)
		defer func() {
			if p := recover(); p != nil {
				fail(fmt.Sprintf("the test body panicked at %s: %v", callsite.Innermost(callsite.Capture().Frames()), p))
			}
		}()
		r.subject.Body(r.ctx, Session{
			Config: &rest.Config{Host: "http://" + network.APIHost, UserAgent: "test", QPS: -1, Transport: bodyTransport{a}},
			Settle: func() {
				a.letFaultsRun()
				a.settle(wish{})
			},
			Fail: fail,
		})
	}()
	deadline := time.Now().Add(bodyAllowance * r.scenario.Within)
	r.scheduler.Await(func(now time.Time) (bool, time.Time) { return done.Load() || !now.Before(deadline), deadline })
	if !done.Load() {
		r.giveUp(fmt.Sprintf("the test body has not returned after %s of virtual time", bodyAllowance*r.scenario.Within))
	}
}

// bodyAllowance is how many times `within` a body may take.
const bodyAllowance = 24

type bodyTransport struct{ actor *actor }

// RoundTrip repeats, with faults paused, a request that failed because a webhook
// was out of reach, as a step of a scenario would be.
func (t bodyTransport) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	r := t.actor.run
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	attempt := func() error {
		if resp, err = r.api.request(forward(req.Context(), req, body), nil); err == nil && resp.StatusCode == http.StatusInternalServerError { //nolint:bodyclose // It is in memory, and the caller closes the last.
			return fmt.Errorf("status %d", resp.StatusCode)
		}
		return nil
	}
	if attempt() != nil && r.gates.faultCount() > 0 {
		_ = t.actor.retry(attempt) // The caller gets the last reply.
	}
	return resp, err
}
