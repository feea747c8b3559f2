package scenarios

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Verb says what a step does. It is the step's key in YAML.
type Verb string

// The verbs, each with the fields of Step that it uses.
const (
	// Apply creates or updates Objects, as kubectl apply does.
	Apply Verb = "apply"
	// Install is Apply for Objects that teardown leaves in place, such as CRDs.
	Install Verb = "install"
	// Patch sends Patch, of PatchType, to Target or its Subresource.
	Patch Verb = "patch"
	// Delete deletes Target with Propagation and does not wait.
	Delete Verb = "delete"
	// Settle pauses faults until nothing changes any more.
	Settle Verb = "settle"
	// Wait lets Duration pass.
	Wait Verb = "wait"
	// Assert settles, then demands that the partial Objects match.
	Assert Verb = "assert"
	// Absent settles, then demands that Target does not exist.
	Absent Verb = "absent"
	// Await waits, without settling, until the partial Objects match.
	Await Verb = "await"
	// Consistently demands that the partial Objects match throughout Duration.
	Consistently Verb = "consistently"
	// Restart stops Operator and starts it again.
	Restart Verb = "restart"
	// Upgrade stops the running version of Operator and starts the given one.
	Upgrade Verb = "upgrade"
	// Uninstall stops Operator for good, or until an Upgrade names it.
	Uninstall Verb = "uninstall"
	// CallRemote sends Request to a remote behind the operators' backs.
	CallRemote Verb = "remote"
	// Workload decides the Outcome of the workload or the Pod
	// that Target names.
	Workload Verb = "workload"
	// Alongside starts an outside Actor whose Steps race with those that follow.
	Alongside Verb = "alongside"
	// Tamper settles, does a Deed to one of the things that operators have made,
	// and settles again. Pick says to which.
	Tamper Verb = "tamper"
	// Timer settles, lets time pass until the operators' next requeue timer has gone
	// off, with faults on from then, and settles again.
	Timer Verb = "timer"
)

// Step is one thing that the scenario's user does. Verb says which of the other
// fields are set.
type Step struct {
	Verb Verb
	Pos  Position
	// Refused is text that the step's error must contain; the step must fail.
	Refused string
	// Optional lets the step fail without breaking the assert property.
	Optional bool
	// Unusual makes a warning of whatever goes wrong from this step on.
	Unusual bool `json:",omitempty"`

	Objects     []Object
	Target      Target
	Subresource string
	PatchType   types.PatchType
	Patch       json.RawMessage `json:",omitempty"`
	Propagation metav1.DeletionPropagation
	Duration    time.Duration
	Operator    Operator
	Request     Request
	Outcome     Outcome
	Actor       string
	Steps       []Step
	Deed        Deed `json:",omitempty"`
	Pick        int  `json:",omitempty"`
}

// Deed is what someone does behind the operators' backs.
type Deed string

// The deeds.
const (
	// Remove deletes a child or a remote resource.
	Remove Deed = "delete"
	// Alter changes a field that a child or a remote resource has from its owner's spec.
	Alter Deed = "edit"
	// Occupy puts someone else's object where a child has been whose name its owner's spec gave.
	Occupy Deed = "occupy"
)

// Target names an object. A Name that ends in "*" stands for every object whose
// name starts that way, which reaches generated names.
type Target struct {
	APIVersion string
	Kind       string
	Namespace  string
	Name       string
}

// Request is an HTTP request to a remote.
type Request struct {
	Method  string
	URL     string
	Headers map[string]string
	Body    json.RawMessage `json:",omitempty"`
}

// Outcome is what becomes of a workload's Pods.
type Outcome string

// The outcomes of a workload.
const (
	Ready Outcome = "ready"
	Hold  Outcome = "hold"
	Fail  Outcome = "fail"
	// Run is like Ready, but a Pod or a Job never completes.
	Run Outcome = "run"
)
