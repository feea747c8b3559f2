package trace

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Step is one thing that the scheduler released.
type Step struct {
	Index int `json:"index"`
	// At is the virtual time since the start of the run.
	At    time.Duration `json:"at"`
	Phase Phase         `json:"phase"`
	Kind  Kind          `json:"kind"`
	Role  Role          `json:"role"`
	// Actor and Action name the step as scripts and replay files do, for example
	// "widgets/widget" and "update Widget default/a".
	Actor  string `json:"actor"`
	Action string `json:"action"`
	// Object is what the step is about. A reconcile knows only its key, so Kind
	// is empty there.
	Object Ref `json:"object,omitzero"`
	// Cause is the step that led to this one, or 0: for a call, its reconcile or
	// webhook; for a webhook, the request; for a delivery, the write; for a
	// reconcile, the delivery that woke it or the reconcile that asked for it.
	Cause int `json:"cause,omitempty"`
	// Trigger says why a reconcile started.
	Trigger Trigger `json:"trigger,omitempty"`
	// Fault is the fault that struck this step, such as "api-error 500-after".
	Fault string `json:"fault,omitempty"`
	// Unusual is true for a step that few operators are meant to cope with. What goes
	// wrong after it is a warning.
	Unusual bool `json:"unusual,omitempty"`
	// Site is the operator's own "file.go:line" that made a call.
	Site string `json:"site,omitempty"`

	// Call is set for an API request, a remote request and a webhook call.
	Call *Call `json:"call,omitempty"`
	// Error is what a call or a reconcile failed with, or why a process ended.
	Error string `json:"error,omitempty"`
	// Panic is true when Error is the value of a panic.
	Panic bool `json:"panic,omitempty"`
	// Excused is true for an exit that injected faults may have caused.
	Excused bool `json:"excused,omitempty"`
	// Requeue is the delay after which a reconcile's key was set to run again, by
	// its own wish or as the backoff after an error.
	Requeue time.Duration `json:"requeue,omitempty"`

	// Made and Removed are the names that a remote's inventory gained and lost,
	// each as "host: name".
	Made    []string `json:"made,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// Written is what resources held after the step made or changed them, where their remote tells.
	Written []Content `json:"written,omitempty"`
	// Saw lists the finalizers that the actor first saw in this step.
	Saw []Sighting `json:"saw,omitempty"`

	// Reads and Logs are kept only for the run that is reported.
	Reads []Read   `json:"reads,omitempty"`
	Logs  []string `json:"logs,omitempty"`
}

// Call is an HTTP exchange.
type Call struct {
	// Verb is the API verb, the HTTP method of a remote request, or the operation
	// of an admission review.
	Verb string `json:"verb"`
	URL  string `json:"url"`
	// Resource is "group/version/plural" for an API request.
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	Request     []byte `json:"request,omitempty"`
	// Code is 0 when no reply came.
	Code  int    `json:"code,omitempty"`
	Reply []byte `json:"reply,omitempty"`
}

// Sighting is a finalizer that an actor saw on an object. An empty Finalizer
// records that it saw the object.
type Sighting struct {
	UID       types.UID `json:"uid"`
	Finalizer string    `json:"finalizer,omitempty"`
}

// Read is what an operator's cache answered.
type Read struct {
	Object Ref `json:"object"`
	// At is the latest step at that moment.
	At int `json:"at"`
	// ResourceVersion is empty when the cache did not hold the object.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// Phase is a part of a run.
type Phase string

// The phases, in their order.
const (
	// Play runs the scenario's steps.
	Play Phase = "play"
	// Heal pauses faults after the last step until all is quiet.
	Heal Phase = "heal"
	// Probe reconciles everything again and restarts the operators.
	Probe Phase = "probe"
	// Teardown deletes what the scenario made.
	Teardown Phase = "teardown"
)

// Kind says what sort of thing a step is.
type Kind string

// The kinds of step.
const (
	// Act is a step of the scenario or a move of the control plane.
	Act       Kind = "act"
	Reconcile Kind = "reconcile"
	Request   Kind = "request"
	Delivery  Kind = "delivery"
	Webhook   Kind = "webhook"
	Remote    Kind = "remote"
	// Start and Exit are an operator's process starting, and ending unasked.
	Start Kind = "start"
	Exit  Kind = "exit"
)

// Role says on whose behalf a step is taken.
type Role string

// The roles.
const (
	User         Role = "user"
	Operator     Role = "operator"
	ControlPlane Role = "control-plane"
)

// Trigger says why a reconcile started.
type Trigger string

// The triggers.
const (
	// Event is a watch event, or any other source of the controller.
	Event Trigger = "event"
	// Timer is a RequeueAfter.
	Timer Trigger = "timer"
	// Retry is the backoff after an error or a Requeue.
	Retry Trigger = "retry"
	// Forced is the probe for missed wake-ups.
	Forced Trigger = "forced"
)
