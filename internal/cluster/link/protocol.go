// Package link lets a run play against a real control plane that another process
// holds: it is an engine.Cluster whose every call crosses a socket to the bridge.
//
// A goroutine that waits for a socket is not idle to the bubble, so the virtual
// clock and the scheduler stand still while the real servers work. The bridge
// speaks only when it is asked, so nothing reaches the run between two steps.
package link

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// Call is a message from the run. One that asks for nothing means that the run is
// idle, and that the real controllers should catch up.
type Call struct {
	Request *Request                   `json:",omitempty"`
	Install *unstructured.Unstructured `json:",omitempty"`
	Restore *unstructured.Unstructured `json:",omitempty"`
	// Release is the ID of a Move that may now happen.
	Release int     `json:",omitempty"`
	Answer  *Answer `json:",omitempty"`
	// Stopped lists the watches that the run has ended since its last call.
	Stopped []int `json:",omitempty"`
}

// Request is an HTTP request to the API server.
type Request struct {
	Info        apiserver.Info
	Method, URI string
	Header      http.Header
	Body        []byte
	// User is empty for the administrator.
	User   string
	Groups []string
}

// Turn is the bridge's answer to a call. Unless it has a Review, it ends what the
// call began. It also carries all that has happened since the last one.
type Turn struct {
	Reply  *Reply  `json:",omitempty"`
	Review *Review `json:",omitempty"`
	// Error says why an installation or a move failed.
	Error string `json:",omitempty"`

	// Resources, when not empty, is everything that the server now serves.
	Resources []apiserver.Resource `json:",omitempty"`
	Changes   []Change             `json:",omitempty"`
	Events    []Event              `json:",omitempty"`
	Moves     []Move               `json:",omitempty"`
}

// Reply is an HTTP response, in JSON wherever the server offers that.
type Reply struct {
	Code   int
	Header http.Header
	Body   []byte
	// Watch is the ID of the watch that the request opened, or 0.
	Watch int
}

// Review is a call of the API server to a webhook.
type Review struct {
	ID int
	// URL and Timeout are those of the configuration as the user wrote it.
	URL     string
	Timeout time.Duration
	Body    []byte
	// Conversion must be answered by the very next call.
	Conversion bool
}

// Answer is what became of a review. Reply is nil if the webhook gave none.
type Answer struct {
	Review int
	Reply  *Reply
	// Abandon says that whoever made the reviewed request has gone.
	Abandon bool
}

// Origin says what a change is to the run.
type Origin int

// The origins of a change.
const (
	// Housekeeping is the server's own business, of which the run does not hear.
	Housekeeping Origin = iota
	// Caused is the work of the call that the turn answers.
	Caused
	// Spontaneous is the work of the CRD controllers, which run inside the server.
	Spontaneous
)

// Change is one write to the server's storage.
type Change struct {
	Resource        schema.GroupResource
	Namespace, Name string
	Revision        int64
	// Object is nil once it has gone.
	Object *unstructured.Unstructured `json:",omitempty"`
	Origin Origin
}

// Event is one line of a watch. An empty Frame ends the watch.
type Event struct {
	Watch   int
	Frame   []byte
	Initial bool
}

// Move is a write of kube-controller-manager that waits for its release.
type Move struct {
	ID            int
	Actor, Action string
	Delay         time.Duration
	Retry         bool
}
