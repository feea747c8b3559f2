package engine

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/inprocess"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/operator/program"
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

// fleet starts and stops the operators.
type fleet struct {
	*stage
	kubectl *kubectl
	// route carries their requests.
	route func(*process.Task, *http.Request) (*http.Response, error)
	// running has the programs whose process is still to be ended, and wanted the kinds that
	// they looked for. Only the scheduler's goroutine uses the two.
	running []*process.Process
	wanted  []Want

	mu        sync.Mutex
	operators []*operator
	replicas  map[*process.Process]*replica
	dying     []*process.Process
	reseeded  int // the step of the last reseed
}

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

func (f *fleet) startOperators(operators []*operator, setUp *trace.Step) error {
	for _, o := range operators {
		if err := f.makePods(o, setUp); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.operators = operators
	for _, o := range operators {
		f.deploy(o, scheduler.Notice)
	}
	return nil
}

// deploy starts every replica of an operator. The caller holds f.mu.
func (f *fleet) deploy(o *operator, class scheduler.Class) {
	o.wanted = true
	for _, replica := range o.replicas {
		replica.exits = 0
		f.start(replica, class, 0)
	}
}

// start schedules the start of a replica. The caller holds f.mu.
func (f *fleet) start(replica *replica, class scheduler.Class, delay time.Duration) {
	o := replica.operator
	step := &trace.Step{
		Kind: trace.Start, Role: trace.Operator, Actor: replica.actor,
		Action: "start " + scenarios.Operator{Name: o.spec.Name, Version: o.spec.Version}.String(),
	}
	cfg := process.Config{
		Spec: o.spec, Actor: replica.actor, Serial: f.plan.Serial, Seed: f.plan.Seed,
		Scheduler: f.scheduler, Recorder: f.recorder, Send: f.route, Exited: f.exited,
	}
	leaseNamespace := ""
	if o.deployment.LeaderElection {
		leaseNamespace = "default"
		if namespace, _, bound := strings.Cut(o.deployment.ServiceAccount, "/"); bound {
			leaseNamespace = namespace
		}
	}
	looping := replica.exits >= crashLoop
	replica.starting = &scheduler.Move{Actor: step.Actor, Action: step.Action, Class: class, Background: looping, Poll: looping, Release: func(scheduler.Strike) {
		f.recorder.Add(step, nil)
		var own program.Config
		if cfg.Spec.Main != "" {
			if own = f.programConfig(replica); own.Pod == nil {
				return
			}
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		if replica.process != nil {
			f.reseed() // Goroutines of the last process may have lingered.
		}
		if !looping {
			f.quiet.Disturb()
		}
		if own.Pod == nil {
			replica.process = inprocess.Start(cfg, leaseNamespace)
		} else {
			replica.process, replica.account = program.Start(cfg, own), own.Pod.ServiceAccount()
			f.running = append(f.running, replica.process)
		}
		f.replicas[replica.process] = replica
	}}
	f.scheduler.OfferAfter(replica.starting, delay)
}

// reseed starts the shared sources of chance afresh, because how many numbers a dying
// process draws from them depends on races. The caller holds f.mu, and the run is idle.
func (f *fleet) reseed() {
	if step := f.recorder.Latest().Index; step != f.reseeded {
		f.reseeded = step
		f.bubble.Seed(uint64(f.plan.Seed) + uint64(step)<<32)
	}
}

// reseedAfterDeaths reseeds if a process has been dying since the run was last idle.
func (f *fleet) reseedAfterDeaths() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.dying) > 0 {
		f.dying = slices.DeleteFunc(f.dying, (*process.Process).Dead)
		f.reseed()
	}
}

// crash kills a process, as a fault. Its replacement comes soon or after a backoff.
func (f *fleet) crash(p *process.Process) {
	if p.Dead() {
		return // Another of its calls was struck first, and there is one replacement.
	}
	p.Kill()
	delay := time.Duration(f.chance.draw("restart") % uint64(firstBackoff))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dying = append(f.dying, p)
	if replica := f.replicas[p]; replica.operator.wanted {
		f.start(replica, scheduler.Task, delay)
	}
}

// excuse notes that a fault has hit a process, which may be nil, and when the fault ends.
func (f *fleet) excuse(p *process.Process, faultEnds time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if replica := f.replicas[p]; replica != nil {
		replica.faultEnds = faultEnds
	}
}

// isRecovering reports whether a process, which may be nil, is a program that is starting
// again after a fault. To strike each such start would be most of a run, and test little.
func (f *fleet) isRecovering(p *process.Process) bool {
	if !p.IsProgram() || p.Ready() {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Since(f.replicas[p].faultEnds) < excuseWindow
}

// exited records that a process ended unasked, and starts it again.
func (f *fleet) exited(p *process.Process, exit process.Exit) {
	if exit.Ours {
		f.giveUp(exit.Err.Error())
		return
	}
	step := &trace.Step{Kind: trace.Exit, Role: trace.Operator, Actor: p.Actor, Action: "exit", Error: exit.Err.Error()}
	if exit.Panic {
		step.Panic, step.Site = true, callsite.Innermost(exit.Frames)
	}
	f.scheduler.Offer(&scheduler.Move{Actor: step.Actor, Action: step.Action, Class: scheduler.Notice, Release: func(scheduler.Strike) {
		f.recorder.Add(step, nil)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.reseed()
		replica := f.replicas[p]
		step.Excused = !step.Panic && time.Since(replica.faultEnds) < excuseWindow
		if !step.Excused {
			replica.exits++
		}
		if replica.operator.wanted {
			f.start(replica, scheduler.Task, min(firstBackoff<<min(max(replica.exits-1, 0), 5), longestBackoff))
		}
	}})
}

// stop tells the named operator, or every one, to stop, and waits until it has.
// It returns those that were running.
func (f *fleet) stop(name string) []*operator {
	var stopped []*operator
	var dying []*process.Process
	f.mu.Lock()
	for _, o := range f.operators {
		if !o.wanted || (name != "" && o.spec.Name != name) {
			continue
		}
		o.wanted, stopped = false, append(stopped, o)
		for _, replica := range o.replicas {
			f.scheduler.Withdraw(replica.starting)
			if replica.process != nil {
				dying = append(dying, replica.process)
				replica.process.Terminate()
			}
		}
	}
	f.dying = append(f.dying, dying...)
	f.mu.Unlock()
	deadline := time.Now().Add(stopGrace)
	f.scheduler.Await(func(now time.Time) (bool, time.Time) {
		return !now.Before(deadline) || !slices.ContainsFunc(dying, func(p *process.Process) bool { return !p.Dead() }), deadline
	})
	for _, p := range dying {
		p.Kill()
	}
	return stopped
}

// restart stops an operator, or every one, and starts it again.
func (f *fleet) restart(name string) {
	stopped := f.stop(name)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, o := range stopped {
		f.deploy(o, scheduler.Task)
	}
}

// upgrade stops whatever version of an operator runs and starts the given one.
func (f *fleet) upgrade(to scenarios.Operator, step *trace.Step) error {
	spec, err := findSpec(f.subject, to)
	if err != nil {
		return err
	}
	f.stop(spec.Name)
	f.mu.Lock()
	at := slices.IndexFunc(f.operators, func(o *operator) bool { return o.spec.Name == spec.Name })
	if at < 0 {
		at, f.operators = len(f.operators), append(f.operators, newOperator(f.subject, process.Spec{Name: spec.Name}, to))
	}
	o := f.operators[at]
	f.mu.Unlock()
	if err := f.replaceManifests(o, f.subject.program(spec), step); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	o.spec = spec
	f.deploy(o, scheduler.Task)
	return nil
}

// processes returns the live processes.
func (f *fleet) processes() []*process.Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	var live []*process.Process
	for _, o := range f.operators {
		for _, replica := range o.replicas {
			if replica.process != nil && !replica.process.Dead() {
				live = append(live, replica.process)
			}
		}
	}
	return live
}

func (f *fleet) controllers() (actors []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for p := range f.replicas {
		if p.Actor == p.Spec.Name { // A second replica has the same ones.
			actors = append(actors, p.Controllers()...)
		}
	}
	return actors
}

// serving reports whether every operator that should run has a replica at work.
// crashLooping ones are not waited for.
func (f *fleet) serving() (serving, crashLooping bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	serving = true
	for _, o := range f.operators {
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
func (f *fleet) identity(p *process.Process) user.Info {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p == nil {
		return nil
	}
	namespace, name, bound := strings.Cut(cmp.Or(f.replicas[p].operator.deployment.ServiceAccount, f.replicas[p].account), "/")
	if !bound {
		return nil
	}
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(namespace, name),
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
	}
}
