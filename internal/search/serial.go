package search

import (
	"context"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
)

// Play does a job. If that stalls on a mutex, it makes the job serial and does it again;
// stalled then says where, and later jobs of the scenario should be serial from the start.
func Play(ctx context.Context, executor Executor, scenario *scenarios.Scenario, job *runner.Job) (outcome runner.Outcome, stalled string) {
	outcome = executor.Run(ctx, scenario, *job)
	if !outcome.Locked || job.Serial {
		return outcome, ""
	}
	job.Serial = true
	return executor.Run(ctx, scenario, *job), outcome.NoVerdict
}
