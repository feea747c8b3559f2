package soak

import (
	"runtime"
	"sync"
	"testing"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

// TestASeedGivesOneTrace runs each seed in two processes at once, one with a single
// thread and one with two, and in opposite orders, so that nothing can carry over
// from one run to the next unnoticed.
func TestASeedGivesOneTrace(t *testing.T) {
	var executors [2]search.Executor
	for i, threads := range []string{"1", "2"} {
		self := command(t)
		self.Env = map[string]string{"GOMAXPROCS": threads}
		executors[i] = open(t, self, 1).Executors[0]
	}
	each(t, func(*scenarios.Scenario) bool { return true }, func(t *testing.T, s *scenarios.Scenario) {
		var digests [2][]uint64
		var both sync.WaitGroup
		for i, executor := range executors {
			digests[i] = make([]uint64, *twiceRuns)
			both.Go(func() {
				for n := range *twiceRuns {
					seed := []int{n + 1, *twiceRuns - n}[i]
					job := runner.Seeded(s, int64(seed), false)
					job.Brief = true
					o := executor.Run(t.Context(), s, job)
					if digests[i][seed-1] = o.Digest; o.NoVerdict != "" || (correct(s) && o.Failed()) {
						t.Errorf("seed %d: %s %v", seed, o.NoVerdict, o.Broken())
					}
				}
			})
		}
		both.Wait()
		distinct := map[uint64]bool{}
		for n, digest := range digests[0] {
			if distinct[digest] = true; digest != digests[1][n] {
				t.Errorf("seed %d gave two traces", n+1)
			}
		}
		if len(distinct) < *twiceRuns*3/4 {
			t.Errorf("%d seeds gave only %d traces", *twiceRuns, len(distinct))
		}
	})
}

func TestTheResultDoesNotDependOnTheNumberOfWorkers(t *testing.T) {
	one, many := workers(t, 1), workers(t, runtime.GOMAXPROCS(0)+1)
	each(t, func(s *scenarios.Scenario) bool { return s.Name == "late-id/bug" || s.Name == "late-id/fixed" }, func(t *testing.T, s *scenarios.Scenario) {
		if a, b := mustSearch(t, one, s, 1, 60).JSON(), mustSearch(t, many, s, 1, 60).JSON(); string(a) != string(b) {
			t.Errorf("one worker: %smany: %s", a, b)
		}
	})
}
