package inprocess

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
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

// Serves implements process.Body.
func (p *life) Serves(req *http.Request) bool {
	if !p.webhooks.up.Load() {
		return false
	}
	_, pattern := p.webhooks.mux.Handler(req)
	return pattern != ""
}

// Serve implements process.Body.
func (p *life) Serve(task *process.Task, req *http.Request, reply chan<- *httptest.ResponseRecorder) {
	go func() {
		defer close(reply)
		defer func() {
			if r := recover(); r != nil {
				task.Panicked(fmt.Sprint(r), callsite.Capture())
			}
			task.End()
		}()
		task.Enter()
		w := httptest.NewRecorder()
		p.webhooks.mux.ServeHTTP(w, req.WithContext(network.Guard(req.Context())))
		reply <- w
	}()
}
