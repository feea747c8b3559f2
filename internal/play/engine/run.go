package engine

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/operator/inprocess"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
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

// run is the state of one run.
type run struct {
	subject  *Subject
	scenario *scenarios.Scenario
	plan     Plan

	// ctx ends with the run.
	ctx       context.Context
	end       context.CancelFunc
	bubble    *bubble.Bubble
	scheduler *scheduler.Scheduler
	recorder  *record.Recorder
	server    Cluster
	backends  []*remote
	remotes   map[string]*remote // by host
	reactors  []clienttesting.Reactor

	// mu guards what follows. It is never held while calling the server, whose
	// observer takes it.
	mu        sync.Mutex
	noVerdict string
	badInput  error
	counters  map[string]uint64
	operators []*operator
	replicas  map[*process.Process]*replica
	dying     []*process.Process
	reseeded  int       // the step of the last reseed
	streams   []*stream // those with news
	planned   []controlplane.Move
	ledger    ledger
	activity  activity
	spins     map[attempt]spin
	// outsiders counts the alongside actors that have steps left and do not await
	// anything; actors counts all that have steps left.
	outsiders, actors int
	applied           map[trace.Ref][]byte
	programs          programs
}

// Play runs a scenario once. The error is a *bubble.Stall if the run stopped
// moving, and a *scenarios.Error if the cluster could not be set up.
func Play(subject *Subject, scenario *scenarios.Scenario, plan Plan) (*Played, error) {
	r := &run{
		subject: subject, scenario: scenario, plan: plan,
		counters: map[string]uint64{}, replicas: map[*process.Process]*replica{}, applied: map[trace.Ref][]byte{},
		ledger: newLedger(), spins: map[attempt]spin{},
	}
	var failed error
	leaked, stall := bubble.Run(func(b *bubble.Bubble) { failed = r.play(b) },
		bubble.Options{Occupy: r.occupy, Unwatched: plan.Cluster != nil || plan.BreakAt > 0})
	if stall != nil {
		return nil, stall
	}
	if failed != nil {
		return nil, failed
	}
	return &Played{
		Trace: r.recorder.Trace(), NoVerdict: r.noVerdict, BadInput: r.badInput, Late: r.activity.late, Leaked: leaked,
		States: r.ledger.states, Unapplied: r.scheduler.Unapplied(), run: r,
		Lacks: r.programs.allLacks(), Wanted: r.programs.wanted, Controllers: r.controllers(),
	}, nil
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
		Instant: r.plan.Serial, Budget: budget, Idle: r.idle, Released: r.runPrograms,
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
	r.runPrograms()
	r.server.CatchUp()
	r.reseedAfterDeaths()
	r.takeStock()
	r.offerDeliveries()
	r.offerPlaneMoves()
}

func (r *run) setUp() error {
	step := r.recorder.Add(&trace.Step{Kind: trace.Act, Role: trace.User, Actor: userActor, Action: "set up the cluster"}, nil)
	connect := r.plan.Cluster
	if connect == nil {
		connect = r.simulate
	}
	hooks := Hooks{
		NewUID: r.newUID, NameSuffix: r.nameSuffix, Webhooks: webhooks{r},
		Observe: r.observe, Schedule: r.schedulePlane, Delay: r.workloadDelay,
	}
	if r.subject.NoWorkloads {
		hooks.Delay = nil
	}
	r.server = connect(hooks)
	if r.subject.Reactors != nil {
		r.reactors = r.subject.Reactors()
	}
	if err := r.makeRemotes(step); err != nil {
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
		r.leaveAlone(o.program)
	}
	if err := load(r.installing(step), withOrigin(r.ctx, origin{step: step}), r.server, r.scenario, operators); err != nil {
		return err
	}
	return r.startOperators(operators, step)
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
	if healed {
		user.probe()
	}
	resume()

	r.recorder.SetPhase(trace.Teardown)
	user.tearDown()
	r.recorder.Update(func(t *trace.Trace) { t.Complete = r.ctx.Err() == nil })
}

// giveUp ends the run without a verdict.
func (r *run) giveUp(why string) {
	r.mu.Lock()
	if r.noVerdict == "" {
		r.noVerdict = why
	}
	r.mu.Unlock()
	r.end()
}

// shutdownGrace lets the managers' own shutdown, which polls, come to an end.
const shutdownGrace = time.Minute

func (r *run) shutDown() {
	for _, p := range r.processes() {
		p.Kill()
	}
	r.end()
	r.runPrograms()
	time.Sleep(shutdownGrace)
}

// draw returns the next number of a named sequence. Sequences do not affect each
// other, so that dropping one move of a run leaves most names and delays as they were.
func (r *run) draw(sequence string) uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counters[sequence]++
	return objects.Mix(objects.Mix(uint64(r.plan.Seed), objects.Hash(sequence)), r.counters[sequence])
}

func (r *run) newUID() types.UID {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], r.draw("uid"))
	binary.BigEndian.PutUint64(id[8:], r.draw("uid"))
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // Version 4, as the real server's are.
	return types.UID(id.String())
}

func (r *run) nameSuffix(prefix string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	var suffix [5]byte
	for i, n := 0, r.draw("name "+prefix); i < len(suffix); i, n = i+1, n/uint64(len(alphabet)) {
		suffix[i] = alphabet[n%uint64(len(alphabet))]
	}
	return string(suffix[:])
}
