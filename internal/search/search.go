package search

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Options says which seeds to run.
type Options struct {
	// Seed is the first, or nil for 1. Runs is how many, or 0 for the scenario's number.
	Seed *int64
	Runs int
	// Serial starts with one reconcile at a time, without waiting for a mutex to
	// stall a run.
	Serial bool
	// GoOn also runs the seeds after a failure that the scenario does not expect, for Result.Others.
	GoOn bool
}

// Search runs seeds in order until one fails or has no verdict. If all pass it
// judges the reference run too, unless it was asked for one particular seed. The
// result does not depend on the size of the pool. The error is bad input.
func (p *Pool) Search(ctx context.Context, scenario *scenarios.Scenario, options Options) (*Result, error) {
	first, runs := int64(1), cmp.Or(options.Runs, scenario.Runs, 1)
	if options.Seed != nil {
		first = *options.Seed
	}
	result := &Result{Scenario: scenario, Verdict: Pass}
	if options.Serial {
		result.Serial = "as asked"
	}
	applied := make([]bool, len(scenario.Script))
	// take reports whether the search goes on.
	take := func(seed int64, o runner.Outcome, stalled string) bool {
		result.Serial = cmp.Or(result.Serial, stalled)
		if seed != runner.ReferenceSeed || seed >= first && result.Runs < runs {
			result.Count(o)
			result.Seed = seed
			for i := range applied {
				applied[i] = applied[i] || !slices.Contains(o.Unapplied, i)
			}
		}
		return result.judge(runner.Seeded(scenario, seed, result.Serial != ""), o) && stalled == "" // The seeds after a stall start again, as serial ones.
	}
	for result.Verdict == Pass && result.Runs < runs {
		p.inOrder(ctx, scenario, first+int64(result.Runs), runs-result.Runs, result.Serial != "", take)
	}
	if options.Seed == nil || runs > 1 {
		if result.Verdict == Pass {
			outcome, stalled := Play(ctx, p.Executors[0], scenario, new(runner.Seeded(scenario, runner.ReferenceSeed, result.Serial != "")))
			take(runner.ReferenceSeed, outcome, stalled)
		}
		if why := result.Hollow(); why != "" && result.Verdict == Pass {
			result.judge(runner.Seeded(scenario, runner.ReferenceSeed, result.Serial != ""), runner.Outcome{NoVerdict: why})
		}
	}
	if options.GoOn && result.Verdict == Fail && scenario.Expect == nil && !result.Outcome.Died {
		p.goOn(ctx, result, runs-result.Runs)
	}
	for i, d := range scenario.Script {
		if !applied[i] {
			result.Unscripted = append(result.Unscripted, d)
		}
	}
	return result, Invalid(result.Outcome)
}

// sameAgain is the number of failures with no new cause after which a search stops going on.
const sameAgain = 20

// goOn looks for other causes in so many more seeds. What the first failure's run has broken,
// as a cause or as an effect, is no other one.
func (p *Pool) goOn(ctx context.Context, r *Result, left int) {
	next, repeats := r.Seed+1, 0
	for left > 0 {
		p.inOrder(ctx, r.Scenario, next, left, r.Serial != "", func(seed int64, o runner.Outcome, stalled string) bool {
			next, left = seed+1, left-1
			if o.Failed() {
				v := o.Broken()[0]
				at := slices.IndexFunc(r.Others, func(w *Warning) bool { return Among(w.outcome.Broken(), v) })
				switch repeats++; {
				case Among(r.Outcome.Broken(), v):
				case at >= 0:
					r.Others[at].Count++
				case len(r.Others) < sameAgain:
					job := runner.Seeded(r.Scenario, seed, r.Serial != "" || stalled != "")
					repeats, r.Others = 0, append(r.Others, &Warning{Breach: Breach{v.Property, v.Message}, Count: 1, Seed: seed, Violation: v, job: job, outcome: o})
				}
			}
			if repeats >= sameAgain || o.NoVerdict != "" || o.Died || stalled != "" {
				left = 0
			}
			return left > 0 && !o.Failed()
		})
	}
	slices.SortStableFunc(r.Others, func(a, b *Warning) int { return b.Count - a.Count })
}

// judge takes a run's verdict for the result's, unless it passed.
func (r *Result) judge(job runner.Job, o runner.Outcome) (passed bool) {
	r.Add(o.Coverage)
	switch r.warn(job, o); {
	case o.Failed():
		r.Verdict = Fail
	case o.NoVerdict != "" || o.Invalid != nil:
		r.Verdict = Inconclusive
	default:
		return true
	}
	r.Seed, r.Outcome = job.Seed, o
	return false
}

// inOrder runs seeds on every executor, and hands their outcomes to take in the
// order of the seeds, until take returns false.
func (p *Pool) inOrder(ctx context.Context, scenario *scenarios.Scenario, first int64, count int, serial bool, take func(int64, runner.Outcome, string) bool) {
	type played struct {
		outcome runner.Outcome
		stalled string
	}
	var (
		issued  atomic.Int64
		mu      sync.Mutex
		ready   = map[int64]played{}
		taken   int64
		stopped bool
		// limit is the lowest offset that is known not to pass: no later one matters.
		limit = int64(count)
		all   sync.WaitGroup
	)
	for _, executor := range p.Executors[:min(len(p.Executors), count)] {
		all.Go(func() {
			for more := true; more; {
				offset := issued.Add(1) - 1
				if offset >= int64(count) {
					return
				}
				outcome, stalled := Play(ctx, executor, scenario, new(runner.Seeded(scenario, first+offset, serial)))
				mu.Lock()
				if ready[offset] = (played{outcome, stalled}); outcome.Failed() || stalled != "" || outcome.NoVerdict != "" {
					limit = min(limit, offset)
				}
				for o, ok := ready[taken]; ok && !stopped; o, ok = ready[taken] {
					delete(ready, taken)
					stopped = !take(first+taken, o.outcome, o.stalled)
					taken++
				}
				more = !stopped && issued.Load() <= limit
				mu.Unlock()
			}
		})
	}
	all.Wait()
}

// Trace plays the last run of a result again, in detail. It is nil if that stalls.
func (p *Pool) Trace(ctx context.Context, r *Result) *trace.Trace {
	job := runner.Seeded(r.Scenario, r.Seed, r.Serial != "")
	job.Full, job.Detail = true, true
	return p.Executors[0].Run(ctx, r.Scenario, job).Trace
}
