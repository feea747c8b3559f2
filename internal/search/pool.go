// Package search runs a scenario's seeds until one fails, and turns a failure
// into a finding that a person can act on.
package search

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/redact"
	"github.com/reconsim/reconsim/internal/play/servers"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Executor does one job at a time.
type Executor interface {
	Run(context.Context, *scenarios.Scenario, runner.Job) runner.Outcome
}

// Pool is the executors that a search spreads its seeds over.
type Pool struct {
	Executors []Executor
	// Building, if set before the first job, hears how far the build of a program is.
	Building func(program string, compiled, total int)

	builds builds
	close  func()

	jobs atomic.Int64

	mu sync.Mutex
	// broker is nil until a scenario has a real server.
	broker *servers.Broker
}

// Close ends the pool's workers and servers, and removes the programs that it has built.
func (p *Pool) Close() {
	p.close()
	p.builds.remove()
	if p.broker != nil {
		p.broker.Close()
	}
}

// Jobs counts the jobs that have been done so far.
func (p *Pool) Jobs() int { return int(p.jobs.Load()) }

// withoutSecrets hides the scenario's secret values in what no run has redacted, since it never
// began or never ended.
func withoutSecrets(scenario *scenarios.Scenario, o runner.Outcome) runner.Outcome {
	if o.Exercised != nil || (!o.Died && o.NoVerdict == "" && o.Invalid == nil) {
		return o
	}
	hide := redact.New(scenario, cmp.Or(o.Trace, &trace.Trace{}))
	if o.Died && o.Trace != nil {
		o.Trace = hide.Trace()
	}
	for i, v := range o.Violations {
		o.Violations[i].Message = hide.Text(v.Message) // It quotes the operator's last words.
	}
	o.Violations, o.NoVerdict, o.Invalid = hide.Violations(o.Violations), hide.Message(o.NoVerdict), slices.Clone(o.Invalid)
	for i, problem := range o.Invalid {
		o.Invalid[i] = &scenarios.Error{Pos: problem.Pos, Cause: hide.Message(problem.Cause)}
	}
	return o
}

// servers returns the socket at which runs borrow real servers.
func (p *Pool) servers() (socket string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.broker == nil {
		if p.broker, err = servers.Listen(); err != nil {
			return "", err
		}
	}
	return p.broker.Socket, nil
}

func (p *Pool) add(e Executor) { p.Executors = append(p.Executors, building{e, p}) }

// Workers returns a pool of child processes.
func Workers(command worker.Command, size int) (*Pool, error) {
	kubeconfig, err := network.WriteKubeconfig()
	if err != nil {
		return nil, err
	}
	env := kubeconfig.Environment()
	maps.Copy(env, command.Env)
	command.Env = env
	pool, workers := &Pool{}, make([]*worker.Worker, size)
	for i := range workers {
		workers[i] = worker.New(command)
		pool.add(workers[i])
	}
	pool.close = func() {
		var closing sync.WaitGroup
		for _, w := range workers {
			closing.Go(w.Close)
		}
		closing.Wait()
		kubeconfig.Remove()
	}
	return pool, nil
}

// InProcess returns a pool that runs jobs in this process, one at a time.
func InProcess(subject *runner.Subject) (*Pool, error) {
	kubeconfig, err := network.WriteKubeconfig()
	if err != nil {
		return nil, err
	}
	pool := &Pool{close: kubeconfig.Remove}
	pool.add(&local{subject: subject, env: kubeconfig.Environment()})
	return pool, nil
}

type local struct {
	subject  *runner.Subject
	env      map[string]string
	scenario *scenarios.Scenario
	runner   *runner.Runner
}

// environment is held while the process's environment is a run's.
var environment sync.Mutex

func (l *local) Run(ctx context.Context, scenario *scenarios.Scenario, job runner.Job) runner.Outcome {
	if ctx.Err() != nil {
		return runner.Outcome{NoVerdict: "interrupted"}
	}
	if l.scenario != scenario {
		l.scenario, l.runner = scenario, runner.New(l.subject, scenario)
	}
	environment.Lock()
	defer environment.Unlock()
	for name, value := range l.env {
		// Setting a variable fails only for a malformed name.
		if before, set := os.LookupEnv(name); set {
			defer func() { _ = os.Setenv(name, before) }()
		} else {
			defer func() { _ = os.Unsetenv(name) }()
		}
		_ = os.Setenv(name, value)
	}
	return l.runner.Run(job)
}

// Check returns what is wrong with a scenario, as *scenarios.Error values, without
// running it. With schemas it also holds its objects against their CRDs.
func (p *Pool) Check(ctx context.Context, scenario *scenarios.Scenario, schemas bool) error {
	outcome := p.Executors[0].Run(ctx, scenario, runner.Job{Check: true, Schemas: schemas})
	if outcome.NoVerdict != "" {
		return errors.New(outcome.NoVerdict)
	}
	return Invalid(outcome)
}

// Invalid returns what an outcome says is wrong with its scenario.
func Invalid(outcome runner.Outcome) error {
	var problems []error
	for _, problem := range outcome.Invalid {
		problems = append(problems, problem)
	}
	return errors.Join(problems...)
}
