package sim

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// Find returns a violation or a warning of one property, or nil if that held in every run. A search
// stops at its first failure, so where another property broke first, Find plays the
// seeds that were left. The error is a run that could not be judged.
func (r *Result) Find(property string) (*trace.Violation, error) {
	find := func(all []trace.Violation) *trace.Violation {
		if at := slices.IndexFunc(all, func(v trace.Violation) bool { return v.Property == property }); at >= 0 {
			return &all[at]
		}
		return nil
	}
	if r.Verdict == Inconclusive {
		return nil, fmt.Errorf("seed %d has no verdict: %s", r.Seed, r.found.Outcome.NoVerdict)
	}
	if v := find(slices.Concat(r.Violations, r.Warnings)); v != nil || r.Verdict == Pass {
		return v, nil
	}
	if why := r.found.Outcome.NoVerdict; why != "" {
		return nil, fmt.Errorf("seed %d was cut short: %s", r.Seed, why)
	}
	pool, err := search.InProcess(r.subject)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	scenario := r.found.Scenario
	for _, seed := range r.unplayed {
		outcome := pool.Executors[0].Run(context.Background(), scenario, runner.Seeded(scenario, seed, r.found.Serial != ""))
		if v := find(outcome.Unwaived()); v != nil {
			v.Message = fmt.Sprintf("in seed %d, %s", seed, v.Message)
			return v, nil
		}
		if outcome.NoVerdict != "" {
			return nil, fmt.Errorf("seed %d has no verdict: %s", seed, outcome.NoVerdict)
		}
	}
	return nil, nil
}

// unplayed returns the seeds that a search would have gone on to, had it not failed.
func unplayed(found *search.Result, options search.Options) (seeds []int64) {
	left := options.Runs - found.Runs
	for i := range int64(left) {
		seeds = append(seeds, found.Seed+1+i)
	}
	if found.Seed != runner.ReferenceSeed && (options.Seed == nil || options.Runs > 1) {
		seeds = append(seeds, runner.ReferenceSeed)
	}
	return seeds
}
