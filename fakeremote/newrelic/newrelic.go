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
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/jarcoal/httpmock"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/fakeremote/internal/limit"
)

// Hosts returns the hosts of the API in the US and EU regions.
func Hosts() []string { return []string{"api.newrelic.com", "api.eu.newrelic.com"} }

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

// Inventory returns a sorted name, such as "policy/1001", for each resource.
func (s *Server) Inventory() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, p := range s.policies {
		names = append(names, fmt.Sprintf("policy/%d", p.ID))
	}
	for _, c := range s.conditions {
		names = append(names, fmt.Sprintf("%s-condition/%d", c.kind, c.id))
	}
	for _, c := range s.channels {
		names = append(names, fmt.Sprintf("channel/%d", c.ID))
	}
	slices.Sort(names)
	return names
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
	transport.RegisterNoResponder(func(*http.Request) (*http.Response, error) {
		return httpmock.NewJsonResponse(restError(errNotFound))
	})
	return fakeremote.FromTransport(transport)
})

func (s *Server) authorized(key string) bool {
	return key != "" && (s.APIKey == "" || key == s.APIKey)
}
