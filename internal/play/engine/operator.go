package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/inprocess"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/operator/program"
	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// A process that exits is restarted with the kubelet's backoff.
	firstBackoff, longestBackoff = 10 * time.Second, 5 * time.Minute
	// crashLoop is the number of exits after which the run stops waiting for it.
	crashLoop = 2
	// excuseWindow is how long after a fault an exit may be its consequence. The
	// longest chain is the two minutes that a cache has to sync.
	excuseWindow = 3 * time.Minute
	// stopGrace is a Pod's default grace period, and a little for the manager's own.
	stopGrace = 31 * time.Second
)

// operator is a Deployment of one of the subject's operators.
type operator struct {
	spec process.Spec
	// program is empty unless the spec has a Main.
	program    Program
	deployment scenarios.Operator
	replicas   []*replica
	// wanted is false once it has been told to stop.
	wanted      bool
	webhookBack time.Time
}

// replica is one Pod of it.
type replica struct {
	operator  *operator
	actor     string
	process   *process.Process
	starting  *scheduler.Move
	exits     int
	faultEnds time.Time
	// account is the service account of a program's latest life.
	account string
}

func findSpec(subject *Subject, wanted scenarios.Operator) (process.Spec, error) {
	var names []string
	for _, spec := range subject.Operators {
		if spec.Name == wanted.Name && (wanted.Version == "" || wanted.Version == spec.Version) {
			return spec, nil
		}
		name := scenarios.Operator{Name: spec.Name}
		if wanted.Version != "" {
			name.Version = spec.Version
		}
		names = append(names, name.String())
	}
	if near := nearest.Suggest(wanted.String(), names); near != "" {
		return process.Spec{}, fmt.Errorf("unknown operator %q; did you mean %q?", wanted, near)
	}
	return process.Spec{}, fmt.Errorf("unknown operator %q; the harness has %s", wanted, strings.Join(slices.Compact(names), ", "))
}

func newOperator(subject *Subject, spec process.Spec, deployment scenarios.Operator) *operator {
	o := &operator{spec: spec, program: subject.program(spec), deployment: deployment}
	o.replicas = []*replica{{operator: o, actor: spec.Name}}
	if deployment.LeaderElection {
		o.replicas = append(o.replicas, &replica{operator: o, actor: spec.Name + "#2"})
	}
	return o
}

// selectOperators returns those that run when the scenario starts.
func selectOperators(subject *Subject, scenario *scenarios.Scenario) ([]*operator, error) {
	var selected []*operator
	for _, wanted := range scenario.Operators {
		spec, err := findSpec(subject, wanted)
		if err != nil {
			return nil, &scenarios.Error{Pos: wanted.Pos, Cause: err.Error()}
		}
		selected = append(selected, newOperator(subject, spec, wanted))
	}
	for i, spec := range subject.Operators {
		// A scenario's own programs come first, and leave the harness's operators out.
		if len(scenario.Operators) == 0 && (len(scenario.Programs) == 0 || i < len(scenario.Programs)) && !slices.ContainsFunc(selected, func(o *operator) bool { return o.spec.Name == spec.Name }) {
			selected = append(selected, newOperator(subject, spec, scenarios.Operator{}))
		}
	}
	return selected, nil
}

func (r *run) startOperators(operators []*operator, setUp *trace.Step) error {
	for _, o := range operators {
		if err := r.makePods(o, setUp); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.operators = operators
	for _, o := range operators {
		r.deploy(o, scheduler.Notice)
	}
	return nil
}

// deploy starts every replica of an operator. The caller holds r.mu.
func (r *run) deploy(o *operator, class scheduler.Class) {
	o.wanted = true
	for _, replica := range o.replicas {
		replica.exits = 0
		r.start(replica, class, 0)
	}
}

// start schedules the start of a replica. The caller holds r.mu.
func (r *run) start(replica *replica, class scheduler.Class, delay time.Duration) {
	o := replica.operator
	step := &trace.Step{
		Kind: trace.Start, Role: trace.Operator, Actor: replica.actor,
		Action: "start " + scenarios.Operator{Name: o.spec.Name, Version: o.spec.Version}.String(),
	}
	cfg := process.Config{
		Spec: o.spec, Actor: replica.actor, Serial: r.plan.Serial, Seed: r.plan.Seed,
		Scheduler: r.scheduler, Recorder: r.recorder, Send: r.route, Exited: r.exited,
	}
	leaseNamespace := ""
	if o.deployment.LeaderElection {
		leaseNamespace = "default"
		if namespace, _, bound := strings.Cut(o.deployment.ServiceAccount, "/"); bound {
			leaseNamespace = namespace
		}
	}
	looping := replica.exits >= crashLoop
	replica.starting = &scheduler.Move{Actor: step.Actor, Action: step.Action, Class: class, Background: looping, Release: func(scheduler.Strike) {
		r.recorder.Add(step, nil)
		var own program.Config
		if cfg.Spec.Main != "" {
			if own = r.programConfig(replica); own.Pod == nil {
				return
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if replica.process != nil {
			r.reseed() // Goroutines of the last process may have lingered.
		}
		if !looping {
			r.activity.disturb(time.Now())
		}
		if own.Pod == nil {
			replica.process = inprocess.Start(cfg, leaseNamespace)
		} else {
			replica.process, replica.account = program.Start(cfg, own), own.Pod.ServiceAccount()
			r.programs.running = append(r.programs.running, replica.process)
		}
		r.replicas[replica.process] = replica
	}}
	r.scheduler.OfferAfter(replica.starting, delay)
}

// reseed starts the shared sources of chance afresh, because how many numbers a dying
// process draws from them depends on races. The caller holds r.mu, and the run is idle.
func (r *run) reseed() {
	if step := r.recorder.Latest().Index; step != r.reseeded {
		r.reseeded = step
		r.bubble.Seed(uint64(r.plan.Seed) + uint64(step)<<32)
	}
}

// reseedAfterDeaths reseeds if a process has been dying since the run was last idle.
func (r *run) reseedAfterDeaths() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.dying) > 0 {
		r.dying = slices.DeleteFunc(r.dying, (*process.Process).Dead)
		r.reseed()
	}
}

// crash kills a process, as a fault. Its replacement comes soon or after a backoff.
func (r *run) crash(p *process.Process) {
	if p.Dead() {
		return // Another of its calls was struck first, and there is one replacement.
	}
	p.Kill()
	delay := time.Duration(r.draw("restart") % uint64(firstBackoff))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dying = append(r.dying, p)
	if replica := r.replicas[p]; replica.operator.wanted {
		r.start(replica, scheduler.Task, delay)
	}
}

// exited records that a process ended unasked, and starts it again.
func (r *run) exited(p *process.Process, exit process.Exit) {
	if exit.Ours {
		r.giveUp(exit.Err.Error())
		return
	}
	step := &trace.Step{Kind: trace.Exit, Role: trace.Operator, Actor: p.Actor, Action: "exit", Error: exit.Err.Error()}
	if exit.Panic {
		step.Panic, step.Site = true, callsite.Innermost(exit.Frames)
	}
	r.scheduler.Offer(&scheduler.Move{Actor: step.Actor, Action: step.Action, Class: scheduler.Notice, Release: func(scheduler.Strike) {
		r.recorder.Add(step, nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.reseed()
		replica := r.replicas[p]
		step.Excused = !step.Panic && time.Since(replica.faultEnds) < excuseWindow
		if !step.Excused {
			replica.exits++
		}
		if replica.operator.wanted {
			r.start(replica, scheduler.Task, min(firstBackoff<<min(max(replica.exits-1, 0), 5), longestBackoff))
		}
	}})
}

// stop tells the named operator, or every one, to stop, and waits until it has.
// It returns those that were running.
func (r *run) stop(name string) []*operator {
	var stopped []*operator
	var dying []*process.Process
	r.mu.Lock()
	for _, o := range r.operators {
		if !o.wanted || (name != "" && o.spec.Name != name) {
			continue
		}
		o.wanted, stopped = false, append(stopped, o)
		for _, replica := range o.replicas {
			r.scheduler.Withdraw(replica.starting)
			if replica.process != nil {
				dying = append(dying, replica.process)
				replica.process.Terminate()
			}
		}
	}
	r.dying = append(r.dying, dying...)
	r.mu.Unlock()
	deadline := time.Now().Add(stopGrace)
	r.scheduler.Await(func(now time.Time) (bool, time.Time) {
		return !now.Before(deadline) || !slices.ContainsFunc(dying, func(p *process.Process) bool { return !p.Dead() }), deadline
	})
	for _, p := range dying {
		p.Kill()
	}
	return stopped
}

// restart stops an operator, or every one, and starts it again.
func (r *run) restart(name string) {
	stopped := r.stop(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range stopped {
		r.deploy(o, scheduler.Task)
	}
}

// upgrade stops whatever version of an operator runs and starts the given one.
func (r *run) upgrade(to scenarios.Operator, step *trace.Step) error {
	spec, err := findSpec(r.subject, to)
	if err != nil {
		return err
	}
	r.stop(spec.Name)
	r.mu.Lock()
	at := slices.IndexFunc(r.operators, func(o *operator) bool { return o.spec.Name == spec.Name })
	if at < 0 {
		at, r.operators = len(r.operators), append(r.operators, newOperator(r.subject, process.Spec{Name: spec.Name}, to))
	}
	o := r.operators[at]
	r.mu.Unlock()
	if err := r.replaceManifests(o, r.subject.program(spec), step); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	o.spec = spec
	r.deploy(o, scheduler.Task)
	return nil
}

// processes returns the live processes.
func (r *run) processes() []*process.Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	var live []*process.Process
	for _, o := range r.operators {
		for _, replica := range o.replicas {
			if replica.process != nil && !replica.process.Dead() {
				live = append(live, replica.process)
			}
		}
	}
	return live
}

func (r *run) controllers() (actors []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for p := range r.replicas {
		if p.Actor == p.Spec.Name { // A second replica has the same ones.
			actors = append(actors, p.Controllers()...)
		}
	}
	return actors
}

// serving reports whether every operator that should run has a replica at work.
// crashLooping ones are not waited for.
func (r *run) serving() (serving, crashLooping bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	serving = true
	for _, o := range r.operators {
		switch {
		case !o.wanted, slices.ContainsFunc(o.replicas, func(c *replica) bool { return c.process != nil && !c.process.Dead() && c.process.Ready() }):
		case slices.ContainsFunc(o.replicas, func(c *replica) bool { return c.exits >= crashLoop }):
			crashLooping = true
		default:
			serving = false
		}
	}
	return serving, crashLooping
}

// identity returns who a process is to RBAC, or nil if RBAC does not apply.
func (r *run) identity(p *process.Process) user.Info {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p == nil {
		return nil
	}
	namespace, name, bound := strings.Cut(cmp.Or(r.replicas[p].operator.deployment.ServiceAccount, r.replicas[p].account), "/")
	if !bound {
		return nil
	}
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(namespace, name),
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
	}
}
