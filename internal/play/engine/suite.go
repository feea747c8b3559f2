package engine

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/operator/program"
	"github.com/reconsim/reconsim/internal/play/bubble"
	"github.com/reconsim/reconsim/internal/play/busy"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/internal/play/specs"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Suite is a test binary that starts envtest's environments. It takes the place of a
// scenario's operators and steps.
type Suite struct {
	Binary    build.Binary
	Container pod.Container
	// Args are added to the container's.
	Args []string
	// Controllers runs the control plane's, which envtest lacks.
	Controllers bool `json:",omitempty"`
	// Until, if set, ends the run with the spec that has this key.
	Until string `json:",omitempty"`
	// Leaves is the path of a file that the binary writes and the caller wants.
	Leaves string `json:",omitempty"`
}

// SuiteRun is what a test binary did.
type SuiteRun struct {
	Specs []*specs.Spec
	// Servers counts the API servers that it started, and Ignored has the flags of theirs
	// that would change what a real one does.
	Servers int
	Ignored []string `json:",omitempty"`
	// Printed is the end of its output, if the plan asked for detail. Left is the file at Suite.Leaves.
	Printed, Left string `json:",omitempty"`
}

const (
	// suiteBudget takes the place of stepBudget: one run has all of a suite's specs.
	suiteBudget = 1_000_000
	// specLimit is how long a suite may go without beginning or ending a spec.
	specLimit = 15 * time.Minute
)

// suiteRun is a run of a Suite. It has no phases, and nothing in it waits for quiet.
type suiteRun struct {
	*run
	suite   Suite
	result  SuiteRun
	specs   *specs.Log
	machine *busy.Machine
	servers *environments
	// stocked counts the changes that watches may hear of.
	stocked int
}

// PlaySuite runs a test binary once. Of the scenario, only the name and the faults count.
// Unless the plan is directed, its seed draws the delays of a busy machine.
func PlaySuite(suite Suite, scenario *scenarios.Scenario, plan Plan) (*Played, *SuiteRun, error) {
	r := &suiteRun{run: newRun(&Subject{}, scenario, plan), suite: suite, machine: busy.New(plan.Seed, !plan.Directed)}
	_, stall := bubble.Run(r.play, bubble.Options{})
	if stall != nil {
		return nil, nil, stall
	}
	played := &Played{Trace: r.recorder.Trace(), Unapplied: r.scheduler.Unapplied(), stage: r.stage}
	if why := r.noVerdict.Load(); why != nil {
		played.NoVerdict = *why
	}
	for _, step := range played.Trace.Steps {
		if step.Actor == busy.Test {
			step.Role = trace.User
		}
	}
	if r.result.Specs = r.specs.All(r.servers.isOwn); !plan.Detail {
		r.result.Printed = ""
	}
	return played, &r.result, nil
}

func (r *suiteRun) play(b *bubble.Bubble) {
	r.bubble = b
	b.Seed(uint64(r.plan.Seed))
	time.Sleep(r.machine.Start())
	r.ctx, r.end = context.WithCancel(context.Background())
	defer r.shutDown()
	r.recorder = record.New(r.scenario.Name, r.plan.Seed)
	r.recorder.Detail = r.plan.Detail
	r.scheduler = scheduler.New(scheduler.Config{
		Seed: r.plan.Seed, Directed: r.plan.Directed, Script: r.plan.Departures, Faults: r.scenario.Faults,
		Pace: r.machine, Budget: suiteBudget, Idle: r.idle, Released: r.fleet.runPrograms,
	})
	r.specs, r.servers = specs.NewLog(r.recorder), newEnvironments(r)
	r.server = r.servers
	r.startBinary()
	go r.watchForHang()
	if err := r.scheduler.Run(r.ctx.Done()); err != nil {
		r.giveUp(fmt.Sprintf("a limit of the simulator: %v after %d steps", err, suiteBudget))
	}
}

func (r *suiteRun) startBinary() {
	r.recorder.Add(&trace.Step{Kind: trace.Act, Role: trace.User, Actor: busy.Test, Action: "start the test binary"}, nil)
	shared := process.Config{
		Spec: process.Spec{Name: r.scenario.Name, Main: r.scenario.Name}, Actor: busy.Test, Seed: r.plan.Seed,
		Scheduler: r.scheduler, Recorder: r.recorder, Send: r.servers.route, Exited: r.exited,
	}
	p := program.Start(shared, program.Config{
		Binary: r.suite.Binary, Pod: pod.Given(r.suite.Container), Chance: r.chance.draw("life"),
		Idle: r.bubble.Idle, Alive: r.bubble.Alive, Wants: func(schema.GroupVersionKind, bool) {},
		Refused: func(_ *process.Task, what lack.Lack) { r.specs.Lack(what) },
		Suite: &program.Suite{Args: r.suite.Args, Hear: r.hear, Leaves: r.suite.Leaves, Exited: func(printed string, left []byte) {
			r.result.Printed, r.result.Left = printed, string(left)
		}},
	})
	o := &operator{spec: shared.Spec}
	o.replicas = []*replica{{operator: o, actor: busy.Test, process: p}}
	r.fleet.operators, r.fleet.running, r.fleet.replicas[p] = []*operator{o}, []*process.Process{p}, o.replicas[0]
}

// idle is run.idle without the brakes on loops and on calls that keep failing. A test
// polls for what is not there yet, and its timeouts would take a brake for a failure.
func (r *suiteRun) idle() {
	r.bubble.Idle()
	r.fleet.runPrograms()
	r.plane.catchUp()
	clear(r.gates.spins)
	r.recorder.Update(func(t *trace.Trace) {
		for _, c := range t.Changes[r.stocked:] {
			r.ledger.writes[c.Revision] = write{step: c.Step}
		}
		r.stocked = len(t.Changes)
	})
	r.api.offerDeliveries()
	r.plane.offerMoves()
}

// hear acts on what only a test binary reports.
func (r *suiteRun) hear(e wire.Event) {
	if r.ctx.Err() != nil {
		return
	}
	switch e.Kind { //nolint:exhaustive // The others are not a suite's.
	case wire.ServerStarted:
		r.servers.start(int(e.Number), e.Text)
	case wire.ServerStopped:
		r.servers.stop(int(e.Number))
	case wire.Serving:
		r.servers.own[int(e.Number)] = true
	case wire.Read:
		r.specs.Read(e.Object)
	case wire.SpecBegan:
		r.specs.Begin(*e.Spec).Delayed = r.machine.Delayed
		r.machine.Begin(e.Spec.Name, !r.specs.Parallel())
		r.scheduler.Replenish()
	case wire.SpecParallel:
		r.specs.GoParallel(*e.Spec)
	case wire.SpecEnded:
		if r.specs.End(*e.Spec).Key() == r.suite.Until {
			r.end()
		}
	}
}

func (r *suiteRun) exited(_ *process.Process, exit process.Exit) {
	switch {
	case r.ctx.Err() != nil:
	case exit.Ours && !exit.Hung:
		r.giveUp(exit.Err.Error())
	default:
		r.specs.Exit(exit, r.result.Printed)
		r.end()
	}
}

func (r *suiteRun) watchForHang() {
	r.scheduler.Await(func(now time.Time) (bool, time.Time) {
		limit := r.specs.Moved().Add(specLimit)
		if now.Before(limit) {
			return false, limit
		}
		r.specs.Abort(fmt.Sprintf("it hangs: no test has begun or ended in %s of virtual time", specLimit), "")
		r.end()
		return true, time.Time{}
	})
}
