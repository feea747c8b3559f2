// Package hunt runs as many seeds as fit in a given time, goes on after a failure,
// and groups the failures by cause. It also joins the results of hunts that shared
// their seeds among machines, and writes results for people and for CI systems.
package hunt

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

// A worker that moves to another scenario must play its baselines again, so it stays
// for a stretch: this long, or less if each scenario would get fewer than minTurns.
const (
	maxStretch = 2 * time.Second
	minTurns   = 4
)

// Task is a scenario and the executors that can run it. Worker i of the hunt uses
// executor i, so all tasks must have the same number.
type Task struct {
	Scenario  *scenarios.Scenario
	Executors []search.Executor
	// Useless, if set, is why the scenario gets no run and no verdict.
	Useless string
	// Once asks for one seed only, beside the reference run.
	Once bool
}

// Options says how far a hunt goes. At least one of For and Runs must be set.
type Options struct {
	// For is the time after which no seed is started.
	For time.Duration
	// Seed is the first of each scenario, at least 1. Runs bounds the number of its
	// seeds in all shards together.
	Seed  int64
	Runs  int
	Shard Shard
	// Shrink is the time allowed for shrinking each finding. None goes on for longer
	// than this after For.
	Shrink time.Duration
	// ShrinkLast leaves all of For to seeds. The findings then share twice Shrink.
	ShrinkLast bool
	// Serial starts with one reconcile at a time.
	Serial bool
	Store  Store
	// Repeat returns the command that runs a seed again.
	Repeat func(scenario *scenarios.Scenario, seed int64, serial bool) string
	// Found is told of each new cause, once it is on disk. It must not call the hunt.
	Found func(scenario string, f Finding)
}

// Hunt is a search in progress.
type Hunt struct {
	options  Options
	workers  int
	stretch  time.Duration
	deadline time.Time

	// mu guards the scenarios' states and what they hold.
	mu        sync.Mutex
	scenarios []*scenarioState
	// resting has the workers that have run out of work, and that no other has borrowed.
	resting []int
}

// New returns a hunt that has not started.
func New(tasks []Task, options Options) *Hunt {
	h := &Hunt{options: options, stretch: maxStretch}
	named := map[string]int{}
	for _, task := range tasks {
		h.scenarios, h.workers = append(h.scenarios, newScenarioState(task, &h.options, named[task.Scenario.Name])), len(task.Executors)
		named[task.Scenario.Name]++
	}
	if options.For > 0 && len(tasks) > 0 {
		h.stretch = min(maxStretch, options.For/time.Duration(minTurns*len(tasks))*time.Duration(h.workers))
	}
	return h
}

// Unfinished returns the results of a hunt that is interrupted before its first run.
func Unfinished(tasks []Task, options Options) []*Result {
	var results []*Result
	for _, q := range New(tasks, options).scenarios {
		results = append(results, q.finish(true))
	}
	return results
}

// Run hunts until the time or the seeds are used up or ctx ends, and returns a
// result for each task. They hold even if there is an error, which is a mistake in
// a scenario or a file that could not be written.
func (h *Hunt) Run(ctx context.Context) ([]*Result, error) {
	if h.options.For > 0 {
		h.deadline = time.Now().Add(h.options.For)
	}
	var all sync.WaitGroup
	for worker := range h.workers {
		all.Go(func() { h.work(ctx, worker) })
	}
	all.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	var results []*Result
	var err error
	for _, q := range h.scenarios {
		results, err = append(results, q.finish(ctx.Err() != nil && !h.late())), errors.Join(err, q.invalid, q.unsaved)
	}
	return results, err
}

// overtime is how long a run may go on after the time for its kind of work is up.
const overtime = 30 * time.Second

// within returns a context that ends a run which would hold up the hunt for long.
func (h *Hunt) within(ctx context.Context, afterDeadline time.Duration) (context.Context, context.CancelFunc) {
	if h.deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, h.deadline.Add(afterDeadline+overtime))
}

func (h *Hunt) late() bool { return !h.deadline.IsZero() && !time.Now().Before(h.deadline) }

func (h *Hunt) work(ctx context.Context, worker int) {
	var q *scenarioState
	for ctx.Err() == nil {
		if q = h.claim(q); q == nil {
			h.rest(worker)
			return
		}
		start := time.Now()
		for more := true; more; {
			more = h.step(ctx, q, q.Executors[worker]) && ctx.Err() == nil && time.Since(start) < h.stretch
		}
		h.mu.Lock()
		q.spent += time.Since(start) - h.stretch
		h.mu.Unlock()
	}
}

// claim returns the scenario with work left that has had the least time, and books a
// stretch on it. Work that is not ready yet falls to the worker that it waits for.
func (h *Hunt) claim(current *scenarioState) *scenarioState {
	h.mu.Lock()
	defer h.mu.Unlock()
	var best *scenarioState
	late := h.late()
	for _, q := range h.scenarios {
		if (late || !q.hasSeeds()) && q.ripe() < 0 {
			continue
		}
		if best == nil || q.spent < best.spent || (q.spent == best.spent && q == current) {
			best = q
		}
	}
	if best != nil {
		best.spent += h.stretch
	}
	return best
}

// step shrinks a finding or runs a seed, and reports whether there was one.
func (h *Hunt) step(ctx context.Context, q *scenarioState, executor search.Executor) bool {
	h.mu.Lock()
	if l := h.takeLead(q); l != nil {
		budget := h.shrinkBudget(q.urgency(l))
		hurried := budget < 0 && q.urgency(l) == 0
		h.mu.Unlock()
		ctx, cancel := h.within(ctx, 2*h.options.Shrink)
		defer cancel()
		if hurried && !l.standsAlone(ctx, executor, q.Scenario) {
			return true // An effect has its file, and gets only one line.
		}
		found := l.investigate(ctx, h.crew(q, executor), q.Scenario, budget)
		h.mu.Lock()
		defer h.mu.Unlock()
		q.solve(l, found)
		return true
	}
	if h.late() || !q.hasSeeds() {
		h.mu.Unlock()
		return false
	}
	job := q.issue()
	h.mu.Unlock()
	bounded, cancel := h.within(ctx, 0)
	defer cancel()
	outcome, stalled := search.Play(bounded, executor, q.Scenario, &job)
	h.mu.Lock()
	defer h.mu.Unlock()
	q.result.Serial = cmp.Or(q.result.Serial, stalled)
	if outcome.NoVerdict != "" && !outcome.Failed() && bounded.Err() != nil {
		q.skip(job)
		q.result.Interrupted = q.result.Interrupted || ctx.Err() != nil
	} else {
		q.record(job, outcome)
	}
	return true
}

func (h *Hunt) rest(workers ...int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.resting = append(h.resting, workers...)
}

// crew lets the workers that rest help with shrinking.
func (h *Hunt) crew(q *scenarioState, own search.Executor) search.Crew {
	return search.Crew{Executor: own, Borrow: func() (idle []search.Executor, giveBack func()) {
		h.mu.Lock()
		defer h.mu.Unlock()
		workers := h.resting
		for _, worker := range workers {
			idle = append(idle, q.Executors[worker])
		}
		h.resting = nil
		return idle, func() { h.rest(workers...) }
	}}
}

func (h *Hunt) takeLead(q *scenarioState) *lead {
	if h.options.ShrinkLast && !h.late() && q.hasSeeds() {
		return nil
	}
	return q.takeLead()
}

// shrinkBudget is the time for a lead that has just been taken. The caller holds h.mu.
func (h *Hunt) shrinkBudget(urgency int) time.Duration {
	switch {
	case !h.late():
		return h.options.Shrink
	case !h.options.ShrinkLast:
		return h.options.Shrink - time.Since(h.deadline)
	}
	waiting := 0
	for _, q := range h.scenarios {
		for _, l := range q.leads {
			waiting += q.urgency(l)
		}
	}
	return min(h.options.Shrink, (2*h.options.Shrink-time.Since(h.deadline))/time.Duration(waiting/(h.workers*max(urgency, 1))+1))
}

// seeded returns a hunt's job for a seed. It asks for no trace, so that a run that
// fails costs little more than one that passes.
func seeded(scenario *scenarios.Scenario, seed int64, serial bool) runner.Job {
	job := runner.Seeded(scenario, seed, serial)
	job.Brief, job.States = true, true
	return job
}
