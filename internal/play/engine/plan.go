// Package engine plays one run of a scenario: it builds the cluster, starts the
// operators, puts a gate in front of everything that can race, and takes the run
// through its phases. It judges nothing; it returns a trace.
package engine

import (
	"context"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/servers"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Subject is the code under test.
type Subject struct {
	Operators []process.Spec
	// Programs has one for each operator that has a Main.
	Programs []Program
	Remotes  []Remote
	// Reactors is called once a run.
	Reactors func() []clienttesting.Reactor
	// Containers is too. What it returns answers exec and logs where no rule of the scenario does.
	Containers func() func(scenarios.ContainerCall) *scenarios.ContainerAnswer
	Servers    servers.Access
	// Body, when set, is a test written in Go. It runs after the scenario's steps.
	Body func(context.Context, Session)
	// NoWorkloads leaves out the stand-ins for workloads, like a cluster without nodes.
	NoWorkloads bool
}

// Remote is a backend and the hosts that it answers for.
type Remote struct {
	Hosts []string
	New   func() http.Handler
}

// Session is what a test body can do.
type Session struct {
	// Config reaches the run's API server as the user.
	Config *rest.Config
	// Settle pauses faults until the run is quiet.
	Settle func()
	// Fail records a failure of the body.
	Fail func(message string)
}

// Plan is everything beside the code and the scenario that decides a run.
type Plan struct {
	Seed int64
	// Directed follows the plain order but for Departures. Otherwise the seed
	// draws the order and the faults, and Departures come on top.
	Directed   bool
	Departures []scenarios.Departure
	// Serial never makes an operator's call wait, and runs one reconcile at a time.
	// It is for operators that hold a mutex across calls.
	Serial   bool
	Patience Patience
	// Variant, if not 0, starts at another time and at another resource version for each
	// number. An odd one applies a step's objects of one kind in reverse.
	Variant int `json:"-"`
	// EndsAfter, if set, is the last phase. A run that is only compared with needs no more.
	EndsAfter trace.Phase `json:"-"`
	// SkipAfter, if not 0, is how long a run must have been stuck before it may skip polls.
	// PlaysOut is the number of a cycle that is not skipped, and after which the run ends.
	SkipAfter time.Duration `json:"-"`
	PlaysOut  int           `json:"-"`
	// Detail records logs and cache reads.
	Detail bool
	// Journal hears of each step as it starts, for a run that may kill the process.
	Journal func(*trace.Step) `json:"-"`
	// BreakAt, if not 0, is the step at which Breakpoint is called.
	BreakAt int `json:",omitempty"`
	// StopAt, if not 0, ends the run once that step is chosen, before it takes effect.
	StopAt int `json:",omitempty"`
	// Cluster, when set, takes the place of the simulated one.
	Cluster func(Hooks) Cluster `json:"-"`
}

// Patience says from where on a run goes on waiting when it looks quiet. An
// operator that polls a slow backend looks quiet between two polls, but waiting
// out every poll of every run would cost most of the time.
type Patience int

// The degrees of patience.
const (
	Hasty Patience = iota
	AtTheEnd
	AfterTheSteps
	Throughout
)

// Played is a finished run.
type Played struct {
	Trace *trace.Trace
	// Ended is true if the run got through its last phase.
	Ended bool
	// NoVerdict says why the run was cut short, or is empty.
	NoVerdict string
	// BadInput has a *scenarios.Error for each write of the user's that was refused for its content.
	BadInput error
	// Late is true if a patient wait saw a change that a hasty one would have missed.
	Late bool
	// Cycles are where it skipped polls. If CycleBroke, something came of the last, and the run ended there.
	Cycles     []Cycle
	CycleBroke bool
	// LongestStall is the longest that it seemed stuck before it went on.
	LongestStall time.Duration
	// Leaked, if goroutines outlived the run, says where one of them waits.
	Leaked string
	// States has a hash of each state that the cluster was in.
	States []uint64
	// Unapplied lists the positions in Plan.Departures of those whose move never came.
	Unapplied []int
	// Controllers has the actor of every work queue, whether or not it was used.
	Controllers []string
	// Varying has the hosts whose real server has answered otherwise than in an earlier run.
	Varying []string
	// Lacks is what operators asked for in vain, and Wanted the kinds that programs looked for.
	Lacks  []lack.Lack
	Wanted []Want

	stage *stage
}

// Departures tells the run as departures from the plain order.
func (p *Played) Departures() []scenarios.Departure { return p.stage.scheduler.Departures() }

// ResolveSites fills in the source line of each call of the trace.
func (p *Played) ResolveSites() { p.stage.recorder.ResolveSites() }

// Kept returns the run without its cluster and its moves, which take most of the memory.
// It has neither Departures nor ResolveSites.
func (p *Played) Kept() *Played {
	kept := *p
	kept.stage = nil
	return &kept
}

// Breakpoint is called just before the step that Plan.BreakAt names takes effect.
// It is there for a debugger to stop in.
//
//go:noinline
func Breakpoint(*trace.Step) {}
