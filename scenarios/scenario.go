package scenarios

import (
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/internal/play/faults"
)

// Scenario is a loaded scenario file, with every path read and every default
// filled in.
type Scenario struct {
	Name        string
	Description string
	// Path is what Load was given to find this scenario: a file or a catalogue
	// name.
	Path string
	// Pos is where the scenario starts.
	Pos Position

	// Programs are operators of the scenario's own, beside those of a harness.
	Programs []Program `json:",omitempty"`
	// Operators is empty when the scenario takes the first version of each name.
	Operators []Operator
	Install   []Object
	Given     []Object
	Remotes   []Remote
	// Containers answer exec and logs on Pods. The first that matches does.
	Containers []Container `json:",omitempty"`
	// Faults lists the kinds that may strike; "all" is spelled out.
	Faults []Fault
	Runs   int
	Within time.Duration
	// Workloads is what becomes of every workload that no step decides on. Empty is Ready.
	Workloads Outcome `json:",omitempty"`
	// Statuses stand in for other operators.
	Statuses []StatusRule `json:",omitempty"`

	Steps []Step
	// Explore, when set, generates further steps for each seed.
	Explore *Explore
	// Script holds faults and orderings that apply to every seeded run.
	Script []Departure

	Rules []Rule
	// SameOutcome asks for the same-outcome property even where steps race.
	SameOutcome bool
	// Strict makes a warning fail the run.
	Strict bool `json:",omitempty"`
	Waive  []Waiver
	Expect *Expectation
}

// Position is a place in an input file.
type Position struct {
	File string
	Line int
}

// String returns "file:line".
func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Object is a Kubernetes object, or part of one, and where it was written.
// Runs share it, so it must not be modified.
type Object struct {
	*unstructured.Unstructured
	Pos Position
}

// Operator selects one of the harness's operators and says how it is deployed.
type Operator struct {
	Name string
	// Version is empty for the first version registered under Name.
	Version string
	// ServiceAccount is "namespace/name". When set, RBAC decides the operator's
	// requests.
	ServiceAccount string
	// LeaderElection runs two replicas that compete for a Lease.
	LeaderElection bool
	Pos            Position
}

// String returns "name" or "name@version".
func (o Operator) String() string {
	if o.Version == "" {
		return o.Name
	}
	return o.Name + "@" + o.Version
}

// Remote is a backend declared in the scenario: a JSON API, or a fake that ships
// with reconsim.
type Remote struct {
	Hosts []string
	// Fake, when set, names the fake that takes the place of API.
	Fake string `json:",omitempty"`
	// Server, when set, is a real one that does.
	Server *Server `json:",omitempty"`
	API    fakeremote.API
	// Model is what was read from `openapi` and `operations`, in a form that only this release knows.
	Model json.RawMessage `json:",omitempty"`
	Pos   Position
}

// Explore generates lifecycles from sample objects.
type Explore struct {
	Samples []Object
	// Namespace, when set, is where the samples that name no namespace are created.
	// Unlike "default", it can be deleted.
	Namespace string
	// Upgrades lists the operator versions that a lifecycle may upgrade to, in
	// order.
	Upgrades []Operator
	// MaxSteps bounds the generated steps that follow the creation of the samples.
	MaxSteps int
}

// Rule is a user's property, written in CEL. Exactly one of Always and
// Eventually is set.
type Rule struct {
	Name string
	// Kind, when set, evaluates the rule once for each object of that kind, as
	// `self`.
	Kind       string
	Always     string
	Eventually string
	Pos        Position
}

// Waiver accepts violations of one property. Kind, Name and Message narrow it;
// Message is a substring.
type Waiver struct {
	Property string
	Kind     string
	Name     string
	Message  string
	Reason   string
	Pos      Position
}

// Expectation is the violation that a scenario documents. Message is a
// substring.
type Expectation struct {
	Violation string
	Message   string
	Pos       Position
}

// Fault is a kind of failure that the simulator injects.
type Fault string

// The kinds of fault.
const (
	APIError    Fault = "api-error"
	RemoteError Fault = "remote-error"
	Crash       Fault = "crash"
	WatchBreak  Fault = "watch-break"
	WebhookDown Fault = "webhook-down"
	Slow        Fault = "slow"

	PodSlow      Fault = "pod-slow"
	PodCrash     Fault = "pod-crash"
	PodEviction  Fault = "pod-eviction"
	NodeLoss     Fault = "node-loss"
	RolloutStall Fault = "rollout-stall"
)

// AllFaults returns every kind of fault.
func AllFaults() []Fault {
	all := make([]Fault, len(faults.List))
	for i, kind := range faults.List {
		all[i] = Fault(kind.Name)
	}
	return all
}
