package runner

import (
	"slices"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// beforeLastDeletions probes the state that a scenario's last deletions do away with, by
// playing its steps without them. That costs a run, so only the plain order gets it, once
// that has passed.
func (r *Runner) beforeLastDeletions(job Job, known *baselines, whole Outcome) (earlier Outcome, failed bool) {
	plain := job.Directed && len(job.Departures) == 0 && job.Bridge == "" && job.StopAt == 0 && job.BreakAt == 0
	if !plain || whole.Failed() || whole.NoVerdict != "" || whole.Invalid != nil {
		return Outcome{}, false
	}
	steps := StepsOf(r.scenario, job)
	kept := withoutLastDeletions(steps)
	if len(kept) == len(steps) {
		return Outcome{}, false
	}
	job.Steps = &kept
	earlier = r.judged(job, known)
	// The other properties may rightly depend on the deletions.
	earlier.Violations = slices.DeleteFunc(earlier.Violations, func(v trace.Violation) bool { return !traitsOf(v.Property).Probes })
	earlier.Warnings = whole.Warnings
	return earlier, earlier.Failed()
}

// withoutLastDeletions cuts the steps at the first deletion after which nothing else is changed.
func withoutLastDeletions(steps []scenarios.Step) []scenarios.Step {
	kept := steps
	for i, step := range slices.Backward(steps) {
		switch step.Verb {
		case scenarios.Delete:
			kept = steps[:i:i]
		case scenarios.Settle, scenarios.Assert, scenarios.Absent, scenarios.Wait, scenarios.Await, scenarios.Consistently:
		default:
			return kept
		}
	}
	return kept
}
