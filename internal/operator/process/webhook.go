package process

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/reconsim/reconsim/sim/trace"
)

// webhookServer is the real webhook server without its listener.
type webhookServer struct {
	webhook.Server
	mux *http.ServeMux
	up  atomic.Bool
}

func newWebhookServer() *webhookServer {
	mux := http.NewServeMux()
	return &webhookServer{Server: webhook.NewServer(webhook.Options{WebhookMux: mux}), mux: mux}
}

func (s *webhookServer) Start(ctx context.Context) error {
	s.up.Store(true)
	<-ctx.Done()
	s.up.Store(false)
	return nil
}

func (s *webhookServer) StartedChecker() healthz.Checker {
	return func(*http.Request) error {
		if !s.up.Load() {
			return errors.New("webhook server has not been started yet")
		}
		return nil
	}
}

// Serves reports whether the process answers a webhook request now.
func (p *Process) Serves(req *http.Request) bool {
	if p.Dead() || !p.webhooks.up.Load() {
		return false
	}
	_, pattern := p.webhooks.mux.Handler(req)
	return pattern != ""
}

// ServeWebhook runs a handler as a task of the process. It returns nil if the
// handler panics, or if the process or the request ends first.
func (p *Process) ServeWebhook(step *trace.Step, req *http.Request, background bool) *httptest.ResponseRecorder {
	reply := make(chan *httptest.ResponseRecorder, 1)
	task := &Task{Process: p, Actor: step.Actor, Step: step, Background: background}
	go func() {
		defer close(reply)
		defer func() {
			if r := recover(); r != nil {
				task.panicked(r)
			}
			task.ended.Store(true)
		}()
		task.Enter()
		w := httptest.NewRecorder()
		p.webhooks.mux.ServeHTTP(w, req)
		reply <- w
	}()
	select {
	case w := <-reply:
		if p.Dead() || req.Context().Err() != nil {
			return nil
		}
		return w
	case <-req.Context().Done():
	case <-p.life.Done():
	}
	return nil
}
