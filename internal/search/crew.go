package search

import (
	"context"
	"sync"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
)

// Crew is an executor, and others that can take some of its work.
type Crew struct {
	Executor
	// Borrow returns those that have nothing else to do, until giveBack is called.
	Borrow func() (idle []Executor, giveBack func())
}

// Crew returns all the pool's executors as one.
func (p *Pool) Crew() Crew {
	return Crew{p.Executors[0], func() ([]Executor, func()) { return p.Executors[1:], func() {} }}
}

// runSome does the first of so many jobs, and with a crew one more for each that is idle.
func runSome(ctx context.Context, executor Executor, scenario *scenarios.Scenario, count int, job func(int) runner.Job) []runner.Outcome {
	all := []Executor{executor}
	if crew, is := executor.(Crew); is {
		idle, giveBack := crew.Borrow()
		defer giveBack()
		all = append(all, idle...)
	}
	outcomes := make([]runner.Outcome, min(count, len(all)))
	var running sync.WaitGroup
	for i := range outcomes {
		running.Go(func() { outcomes[i] = all[i].Run(ctx, scenario, job(i)) })
	}
	running.Wait()
	return outcomes
}
