// Package newrelic fakes the New Relic alerts API: policies, APM and NRQL
// conditions and channels, over REST v2 and NerdGraph, in one store.
//
// Its shapes are those that the official Go client sends and accepts; they were
// not compared with the live service. It holds one account, which answers to any
// account ID. NerdGraph reads arguments from the variables, under the client's
// names for them, and returns every field whatever the query selects.
package newrelic

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/jarcoal/httpmock"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/remote/limit"
)

// Hosts returns the hosts of the API in the US, EU, JP and FedRAMP regions.
func Hosts() []string {
	return []string{"api.newrelic.com", "api.eu.newrelic.com", "api.jp.newrelic.com", "gov-api.newrelic.com"}
}

// Server is the fake. Set its fields before the first request.
type Server struct {
	// APIKey is the key that requests must carry. If it is empty, any key will do.
	APIKey string
	// PageSize is the number of items on a page of a list or search.
	PageSize int

	mu       sync.Mutex
	restRate limit.Window
	store
}

// New returns an empty account. IDs count up from 1001 across all resources.
func New() *Server {
	return &Server{PageSize: 50, restRate: limit.Window{Requests: 1000, Per: time.Minute}, store: store{lastID: 1000}}
}

type serverKey struct{}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	router().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), serverKey{}, s)))
}

// router is shared by all servers, because a simulation makes thousands of them
// and compiling the routes costs more than a run's requests do.
var router = sync.OnceValue(func() http.Handler {
	transport := httpmock.NewMockTransport()
	for _, route := range restRoutes() {
		transport.RegisterResponder(route.method, `=~^/v2/`+route.path+`\.json\z`, responder(route.handle, (*Server).serveREST))
	}
	transport.RegisterResponder(http.MethodPost, "/graphql", responder((*Server).nerdGraph, (*Server).serveNerdGraph))
	transport.RegisterNoResponder(func(r *http.Request) (*http.Response, error) {
		return notModelled(r, "the New Relic fake has only policies, channels, and APM and NRQL conditions"), nil
	})
	return fakeremote.FromTransport(transport)
})

func (s *Server) authorized(key string) bool {
	return key != "" && (s.APIKey == "" || key == s.APIKey)
}
