// Package sim runs an unmodified controller-runtime operator through seeded
// orders and faults, against a simulated API server and simulated remote backends,
// on a virtual clock.
//
// A [Harness] names the operators and the remotes. [Harness.Run] plays scenario
// files as subtests, in worker processes. [Harness.Test] runs a test body that is
// written in Go, and [Harness.Check] returns a result instead of failing a test;
// those two stay in the calling process.
//
// An [Operator] with a Setup runs inside the simulator's process, which is fast and
// suits a debugger. One with a Main is built from its own main package, with its own
// library versions, and runs as a process of its own.
//
// These variables steer a test:
//
//	RECONSIM_SEED        the first seed (default 1; 0 is the plain order)
//	RECONSIM_RUNS        the number of seeds (default: the scenario's)
//	RECONSIM_REPORT      a folder for each finding's replay file and HTML timeline
//	RECONSIM_JSON        a file to which one line is appended for each scenario
//	RECONSIM_SHRINK      the time allowed for shrinking, such as 30s; 0 switches it off
//	RECONSIM_WORKERS     the number of worker processes (default: one for each core)
//	RECONSIM_IN_PROCESS  1 runs everything in the test's process, for a debugger
//	RECONSIM_SERIAL      1 runs one reconcile at a time
//	RECONSIM_EXEC        1 starts an Operator.Main by exec each time, where Linux would fork
//	RECONSIM_STRICT      1 lets a warning fail the test
//	RECONSIM_REPLAY      a replay file to play in place of any seed
//	RECONSIM_BREAK       a step of that file, at which engine.Breakpoint is called for a debugger
package sim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/scenarios"
)

// Harness is the code under test.
type Harness struct {
	Operators []Operator
	Remotes   []Remote
	// Properties must hold in every run, beside the built-in ones.
	Properties []properties.Property
	// Reactors, if set, is called once a run. Each API request of an operator is
	// offered to the reactors in turn. The first that handles it answers in the API
	// server's place, with its error or its object.
	Reactors func() []clienttesting.Reactor
	// Containers, if set, is called once a run. What it returns answers exec and logs on
	// running Pods where no rule of the scenario does, or returns nil if it has no answer.
	Containers func() func(scenarios.ContainerCall) *scenarios.ContainerAnswer
}

// Operator is one version of an operator.
//
// Options and Setup run at every start, so a restart loses what was in memory. The
// harness overrides the options that would touch the machine (metrics, probes, the
// webhook listener), allows repeated controller names, and leaves leader election
// off unless the scenario asks for it.
type Operator struct {
	Name, Version string
	Scheme        *runtime.Scheme
	// Options is optional. It must return fresh values, as a manager writes into them.
	Options func() ctrl.Options
	// Setup does what the operator's main function does between making the manager
	// and starting it. The context ends when the operator stops.
	Setup func(context.Context, ctrl.Manager) error
	// Main, in place of Setup, is the operator's own main package: a folder, or
	// "module:IMPORT/PATH". It is built and runs as a process of its own, and Options is
	// not used.
	Main string
}

// Remote is a backend that operators reach over HTTP.
//
// Requests to Hosts through http.DefaultTransport or a clone of it, by http or
// https, arrive at the handler. Any other host is refused.
type Remote struct {
	Hosts []string
	// New runs once a run. A handler that also has the method
	//
	//	Inventory() []string
	//
	// giving each resource that it holds a name that is stable within the run, takes
	// part in the checks for leaks and duplicates. One that has
	//
	//	Serve(net.Listener) error
	//
	// as a gRPC server does, gets the connections of [Dial] and of programs.
	New func() http.Handler
}

// Dial connects a transport of the operator's own to the run's remotes. The
// connection speaks the remote's own protocol if it has one, and otherwise plain HTTP,
// so give it to both hooks:
//
//	&http.Transport{DialContext: sim.Dial, DialTLSContext: sim.Dial}
func Dial(ctx context.Context, networkName, address string) (net.Conn, error) {
	return network.Dial(ctx, networkName, address)
}

func (h Harness) subject() (*runner.Subject, error) {
	subject := runner.NewSubject(h.Operators, h.Remotes)
	subject.Reactors, subject.Containers, subject.Properties = h.Reactors, h.Containers, h.Properties
	var problems []error
	versions := map[[2]string]bool{}
	for i, o := range h.Operators {
		if o.Name == "" || (o.Setup == nil) == (o.Main == "") {
			problems = append(problems, fmt.Errorf("Harness.Operators[%d] needs a Name and a Setup, or a Main in its place", i))
		} else if versions[[2]string{o.Name, o.Version}] {
			problems = append(problems, fmt.Errorf("Harness.Operators[%d] repeats the name %q and the version %q", i, o.Name, o.Version))
		}
		versions[[2]string{o.Name, o.Version}] = true
	}
	for i, r := range h.Remotes {
		if len(r.Hosts) == 0 || r.New == nil {
			problems = append(problems, fmt.Errorf("Harness.Remotes[%d] needs Hosts and a New", i))
		}
	}
	for i, p := range h.Properties {
		if p.Name == "" || p.Check == nil {
			problems = append(problems, fmt.Errorf("Harness.Properties[%d] needs a Name and a Check", i))
		}
	}
	return subject, errors.Join(problems...)
}
