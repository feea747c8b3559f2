package suite

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
)

// giveUpAfter is how many runs in a row may have no verdict.
const giveUpAfter = 5

// hunt runs the shard's seeds on every executor, until the deadline if there is one.
func (t *target) hunt(ctx context.Context, deadline time.Time) {
	var (
		mu       sync.Mutex
		all      sync.WaitGroup
		offset   = int64(t.Shard.Index)
		unjudged int
		tally    = newTally(t.result)
	)
	next := func() (seed int64, first, ok bool) {
		mu.Lock()
		defer mu.Unlock()
		first = offset == int64(t.Shard.Index)
		late := !deadline.IsZero() && !first && time.Now().After(deadline)
		if late || ctx.Err() != nil || t.result.Invalid || unjudged >= giveUpAfter || tally.hollow() != "" || (t.Runs > 0 && offset >= int64(t.Runs)) || offset > math.MaxInt64-t.Seed {
			return 0, false, false
		}
		seed, offset = t.Seed+offset, offset+int64(t.Shard.Count)
		return seed, first, true
	}
	take := func(seed int64, outcome runner.Outcome) {
		mu.Lock()
		defer mu.Unlock()
		if unjudged++; outcome.NoVerdict == "" {
			unjudged = 0
		}
		for _, name := range tally.add(seed, outcome) {
			t.Progress.Say(fmt.Sprintf("seed %d fails %s", seed, name))
		}
	}
	stop := t.Progress.FollowLine(func(elapsed time.Duration) string {
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprintf("%s: %s, %s, %s", t.result.Package, elapsed.Round(time.Second), explain.Count(t.result.Runs, "run"), explain.Count(tally.failing, "failing spec"))
	})
	for _, executor := range t.Executors {
		all.Go(func() {
			for seed, first, ok := next(); ok; seed, first, ok = next() {
				job := t.job(seed, t.Args)
				job.Detail = first && t.Verbose
				if outcome := executor.Run(ctx, t.scenario, job); ctx.Err() == nil {
					take(seed, outcome)
				}
			}
		})
	}
	all.Wait()
	stop()
	tally.close(ctx.Err() != nil, t.Strict)
	for _, f := range slices.Concat(t.result.Failures, t.result.LeftOut) {
		f.Repeat = t.repeat(f.Seed, t.Args)
	}
}
