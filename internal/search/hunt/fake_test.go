package hunt

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// rig is a hunt over fake executors, on virtual time.
type rig struct {
	scenarios []*scenarios.Scenario
	workers   int
	options   Options
	// outcome and cost say what comes of a job and how long it takes.
	outcome func(runner.Job) runner.Outcome
	cost    func(*scenarios.Scenario, runner.Job) time.Duration
	// interrupt is when the context ends, if ever.
	interrupt time.Duration
	saveError error

	mu sync.Mutex
	// jobs has the hunt's own, without those of shrinking.
	jobs     []runner.Job
	switches int
	saves    []save
	took     time.Duration
	err      error
}

type save struct {
	cause  string
	seed   int64
	shrunk bool
}

func newRig(options Options, outcome func(runner.Job) runner.Outcome) *rig {
	return &rig{
		scenarios: []*scenarios.Scenario{{Name: "a"}}, workers: 3, options: options, outcome: outcome,
		// Runs end in another order than they start.
		cost: func(_ *scenarios.Scenario, job runner.Job) time.Duration {
			return time.Duration(1+job.Seed*7%11) * time.Millisecond
		},
	}
}

func (r *rig) Wants(expected bool) bool { return !expected }

func (r *rig) Save(f *search.Finding) (Files, error) {
	if r.saveError != nil {
		return Files{}, r.saveError
	}
	r.saves = append(r.saves, save{f.Violation.Cause, f.Replay.Seed, f.Replay.Shrunk})
	return Files{Replay: fmt.Sprintf("%s-%d.yaml", f.Violation.Cause, f.Replay.Seed), Shrunk: f.Replay.Shrunk}, nil
}

type fakeExecutor struct {
	*rig
	current *scenarios.Scenario
}

func (e *fakeExecutor) Run(ctx context.Context, scenario *scenarios.Scenario, job runner.Job) runner.Outcome {
	e.mu.Lock()
	if job.States {
		e.jobs = append(e.jobs, job)
	}
	if e.current != scenario {
		e.current, e.switches = scenario, e.switches+1
	}
	e.mu.Unlock()
	select {
	case <-ctx.Done():
		return runner.Outcome{NoVerdict: "interrupted"}
	case <-time.After(e.cost(scenario, job)):
	}
	o := e.outcome(job)
	o.Steps, o.Digest, o.States = 10, uint64(job.Seed), []uint64{0, uint64(job.Seed % 20)}
	return o
}

func (r *rig) run(t *testing.T) (results []*Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if r.interrupt > 0 {
			time.AfterFunc(r.interrupt, cancel)
		}
		var executors []search.Executor
		for range r.workers {
			executors = append(executors, &fakeExecutor{rig: r})
		}
		var tasks []Task
		for _, s := range r.scenarios {
			tasks = append(tasks, Task{Scenario: s, Executors: executors})
		}
		o := r.options
		if o.Seed = max(o.Seed, 1); o.Shard.Count == 0 {
			o.Shard = Whole
		}
		o.Store, o.Found = r, func(string, Finding) {}
		o.Repeat = func(s *scenarios.Scenario, seed int64, serial bool) string {
			return fmt.Sprint("run ", s.Name, " ", seed, " ", serial)
		}
		start := time.Now()
		results, r.err = New(tasks, o).Run(ctx)
		r.took = time.Since(start)
	})
	return results
}

func broken(property string, causes ...string) (o runner.Outcome) {
	for _, cause := range causes {
		o.Violations = append(o.Violations, trace.Violation{Property: property, Cause: cause, Message: "because of " + cause})
	}
	return o
}

func passing(runner.Job) runner.Outcome { return runner.Outcome{} }

// twoBugs leaks at every fourth seed, and is stuck, which also leaks, at 7, 17, 27 and so on.
func twoBugs(job runner.Job) runner.Outcome {
	switch {
	case job.Seed%10 == 7:
		return runner.Outcome{Violations: append(broken("terminates", "stuck").Violations, broken("no-leaks", "leak").Violations...)}
	case job.Seed%4 == 2:
		return broken("no-leaks", "leak")
	default:
		return runner.Outcome{}
	}
}

func jsonOf(t *testing.T, results []*Result) string {
	t.Helper()
	var text strings.Builder
	NewWithT(t).Expect(WriteJSON(&text, results)).To(Succeed())
	return text.String()
}

func textOf(results []*Result) string {
	var text strings.Builder
	_ = WriteText(&text, results)
	return text.String()
}
