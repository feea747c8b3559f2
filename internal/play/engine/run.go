package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/reconsim/reconsim/internal/operator/inprocess"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/quiet"
	"github.com/reconsim/reconsim/internal/play/bubble"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// stepBudget is the most steps that one run may take.
const stepBudget = 250_000

// The shifts change every digit of a time but the year's, and of a resource version.
const (
	timeShift     = 32*24*time.Hour + 11*time.Hour + 11*time.Minute + 11*time.Second
	revisionShift = 1111
)

// run is the parts of one run. Each has its own state, and its own lock, which it never
// holds while it calls the server.
type run struct {
	*stage
	gates       *gates
	fleet       *fleet
	api         *api
	remotes     *remotes
	connections *connections
	plane       *plane
	ledger      *ledger
	kubectl     *kubectl
	cast        *cast
	cycles      cycles
	ended       bool
}

func newRun(subject *Subject, scenario *scenarios.Scenario, plan Plan) *run {
	s := &stage{subject: subject, scenario: scenario, plan: plan, quiet: quiet.New(scenario.Within)}
	if s.chance.counters = map[string]uint64{}; !s.sharesOpening() || plan.Variant > 0 {
		s.chance.use(plan.Seed)
	}
	r := &run{stage: s, plane: &plane{stage: s}, cast: &cast{stage: s}}
	r.ledger = &ledger{stage: s, writes: map[int64]write{}}
	r.kubectl = &kubectl{stage: s, applied: map[trace.Ref][]byte{}}
	r.fleet = &fleet{stage: s, kubectl: r.kubectl, route: r.route, replicas: map[*process.Process]*replica{}}
	r.gates = &gates{stage: s, fleet: r.fleet, spins: map[attempt]spin{}, refusals: map[attempt]refusal{}}
	r.api = &api{stage: s, gates: r.gates, fleet: r.fleet, ledger: r.ledger, behindUntil: map[informer]time.Time{}}
	r.plane.gates = r.gates
	r.remotes = newRemotes(s, r.gates)
	r.connections = &connections{stage: s, gates: r.gates, remotes: r.remotes, listeners: map[*backend]*listener{}}
	return r
}

// Play runs a scenario once. The error is a *bubble.Stall if the run stopped
// moving, and a *scenarios.Error if the cluster could not be set up.
func Play(subject *Subject, scenario *scenarios.Scenario, plan Plan) (*Played, error) {
	r := newRun(subject, scenario, plan)
	var failed error
	leaked, stall := bubble.Run(func(b *bubble.Bubble) { failed = r.play(b) },
		bubble.Options{Occupy: r.occupy, Unwatched: plan.Cluster != nil || plan.BreakAt > 0})
	varying := r.remotes.returnServers()
	if stall != nil {
		return nil, stall
	}
	if failed != nil {
		return nil, failed
	}
	r.noteRefusedDials()
	r.remotes.noteWanted()
	status := r.quiet.Status()
	played := &Played{
		Trace: r.recorder.Trace(), Ended: r.ended, BadInput: r.kubectl.badInput, Late: status.Late,
		States: status.States, Unapplied: r.scheduler.Unapplied(), stage: r.stage,
		Cycles: r.cycles.skipped, CycleBroke: r.cycles.broken, LongestStall: status.LongestStall,
		Lacks: r.lacks.All(), Varying: varying, Wanted: r.fleet.wanted, Controllers: r.fleet.controllers(),
	}
	if leaked {
		played.Leaked = bubble.LeakSite()
	}
	if why := r.noVerdict.Load(); why != nil {
		played.NoVerdict = *why
	}
	return played, nil
}

// occupy takes over what the whole process shares, until the run is over.
func (r *run) occupy() (leave func()) {
	vacate, detach := inprocess.Occupy(), network.Attach(internet{r})
	return func() {
		detach()
		vacate()
	}
}

func (r *run) play(b *bubble.Bubble) error {
	process.EnterNone()
	if r.bubble = b; r.plan.Variant > 0 {
		time.Sleep(time.Duration(r.plan.Variant) * timeShift)
	}
	b.Seed(uint64(r.plan.Seed))
	r.ctx, r.end = context.WithCancel(context.Background())
	defer r.shutDown()
	r.recorder = record.New(r.scenario.Name, r.plan.Seed)
	r.recorder.Detail, r.recorder.Journal = r.plan.Detail, r.plan.Journal
	if r.plan.BreakAt > 0 {
		r.recorder.Journal = func(step *trace.Step) {
			if step.Index == r.plan.BreakAt {
				Breakpoint(step)
			}
		}
	}
	budget := stepBudget
	if r.plan.StopAt > 0 {
		budget = r.plan.StopAt - 1
	}
	r.scheduler = scheduler.New(scheduler.Config{
		Seed: r.plan.Seed, Directed: r.plan.Directed, Script: r.plan.Departures, Faults: r.scenario.Faults,
		Instant: r.plan.Serial, Opening: r.sharesOpening(), Budget: budget, Idle: r.idle, Released: r.fleet.runPrograms,
	})
	if err := r.setUp(); err != nil {
		return err
	}
	go func() {
		defer r.end()
		r.phases()
	}()
	if err := r.scheduler.Run(r.ctx.Done()); err != nil {
		r.giveUp(fmt.Sprintf("a limit of the simulator: %v after %d steps", err, budget))
	}
	return nil
}

// idle waits until everything is blocked, and takes stock of what the last step did.
func (r *run) idle() {
	r.bubble.Idle()
	r.fleet.runPrograms()
	r.server.CatchUp()
	r.plane.catchUp()
	r.fleet.reseedAfterDeaths()
	r.ledger.takeStock()
	r.api.offerDeliveries()
	r.plane.offerMoves()
	r.followOpening()
}

func (r *run) setUp() error {
	step := r.recorder.Add(&trace.Step{Kind: trace.Act, Role: trace.User, Actor: userActor, Action: "set up the cluster"}, nil)
	connect := r.plan.Cluster
	if connect == nil {
		connect = r.simulate
	}
	hooks := Hooks{
		NewUID: r.chance.newUID, NameSuffix: r.chance.nameSuffix, Webhooks: webhooks{r.gates, r.fleet},
		Observe: r.ledger.observe, Schedule: r.plane.schedule, Delay: r.chance.workloadDelay,
	}
	if r.subject.NoWorkloads {
		hooks.Delay = nil
	}
	r.server = connect(hooks)
	if r.subject.Reactors != nil {
		r.api.reactors = r.subject.Reactors()
	}
	if r.subject.Containers != nil {
		r.api.containers = r.subject.Containers()
	}
	if err := r.remotes.start(step); err != nil {
		return err
	}
	operators, err := selectOperators(r.subject, r.scenario)
	if err != nil {
		return err
	}
	if r.scenario.Workloads != "" {
		r.server.SetOutcome("", "", "*", outcomes[r.scenario.Workloads])
	}
	for _, o := range operators {
		r.fleet.leaveAlone(o.program)
	}
	if err := load(r.installing(step), withOrigin(r.ctx, origin{step: step}), r.server, r.scenario, operators); err != nil {
		return err
	}
	if err := r.plane.furnish(step); err != nil {
		return err
	}
	return r.fleet.startOperators(operators, step)
}

// phases is the life of the scenario's user.
func (r *run) phases() {
	user := &actor{run: r, name: userActor}
	user.playSteps(r.scenario.Steps)
	if r.subject.Body != nil {
		user.runBody()
	}
	user.awaitOutsiders()
	user.letFaultsRun()

	r.recorder.SetPhase(trace.Heal)
	resume := r.scheduler.Pause()
	healed := user.settle(wish{final: true, patient: r.plan.Patience >= AfterTheSteps})
	r.recorder.Update(func(t *trace.Trace) { t.Outcome = t.Last() })
	if healed && r.plan.EndsAfter != trace.Heal {
		user.probe()
	}
	if r.plan.EndsAfter == "" {
		resume()
		r.recorder.SetPhase(trace.Teardown)
		user.tearDown()
		r.recorder.Update(func(t *trace.Trace) { t.Complete = r.ctx.Err() == nil })
	}
	r.ended = r.ctx.Err() == nil
}

// shutdownGrace lets the managers' own shutdown, which polls, come to an end.
const shutdownGrace = time.Minute

func (r *run) shutDown() {
	for _, p := range r.fleet.processes() {
		p.Kill()
	}
	r.end()
	r.fleet.runPrograms()
	time.Sleep(shutdownGrace)
}
