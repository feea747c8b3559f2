package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// nearbySeeds is how many seeds are searched for a file that no longer fits the code.
const nearbySeeds = 50

// flakyReplays is how often the run of an operator that is not deterministic must pass.
const flakyReplays = 30

// Replayed is what came of playing a replay file.
type Replayed struct {
	// Result has a Finding if a property broke. Its Outcome always has the trace.
	*Result
	File *scenarios.Replay
	// Repeats is true if the file's own property broke again.
	Repeats bool
	// Stale lists the file's departures that no longer apply, and Nearby counts the
	// seeds that were run because of them.
	Stale  []scenarios.Departure
	Nearby int
	// Tries counts how often the file's own run was played.
	Tries int
}

// JobFor returns the job that plays a replay file.
func JobFor(file *scenarios.Replay) runner.Job {
	plan := engine.Plan{Seed: file.Seed, Directed: file.Shrunk, Departures: file.Departures, Serial: file.Serial, Detail: true}
	return runner.Job{Plan: plan, Full: true, Answers: file.Answers}
}

// Replay plays a saved failure. If that passes although the code has moved on, so
// that the run is no longer the one that the file describes, it also searches the
// runs around it.
func (p *Pool) Replay(ctx context.Context, file *scenarios.Replay) *Replayed {
	executor, scenario, job := p.Executors[0], file.Scenario, JobFor(file)
	r := &Replayed{Result: &Result{Scenario: scenario, Verdict: Pass, Seed: file.Seed, Replay: file.Path}, File: file}
	if err := p.Check(ctx, scenario, false); err != nil {
		r.judge(job, runner.Outcome{NoVerdict: "its steps cannot be played: " + err.Error()})
		return r
	}
	outcome, stalled := Play(ctx, executor, scenario, &job)
	r.Serial = stalled
	for r.Tries = 1; file.Flaky && r.Tries < flakyReplays && len(outcome.Unwaived()) == 0 && outcome.NoVerdict == ""; r.Tries++ {
		outcome = executor.Run(ctx, scenario, job)
	}
	r.Count(outcome)
	r.Outcome = outcome
	for _, i := range outcome.Unapplied {
		r.Stale = append(r.Stale, file.Departures[i])
	}
	if broken := outcome.Broken(); len(broken) > 0 && file.Violation.Violation != "assert" && onlyUnplayable(outcome) {
		outcome.NoVerdict, outcome.Violations = "its steps cannot be played: "+broken[0].Message, nil
	}
	passed := r.judge(job, outcome)
	// A file from before workloads had Pods counts their moves and events otherwise.
	shifted := !file.Pods && len(file.Departures) > 0 && objects.HasWorkloads(outcome.Trace)
	for passed && r.ownWarning() == nil && (len(r.Stale) > 0 || !file.Shrunk || shifted) && r.Nearby < nearbySeeds {
		r.Nearby++
		job.Plan = engine.Plan{Seed: file.Seed + int64(r.Nearby), Serial: job.Serial}
		if job.Full = false; r.Nearby%2 == 1 {
			job.Departures = file.Departures
		}
		outcome = executor.Run(ctx, scenario, job)
		r.Count(outcome)
		passed = r.judge(job, outcome)
	}
	if r.Verdict == Fail {
		r.describeFailure(ctx, executor, job)
	} else if w := r.ownWarning(); w != nil && r.Nearby == 0 {
		r.Repeats, r.Finding = true, &Finding{Violation: w.Violation, Outcome: outcome, Replay: file}
		r.Finding.tryPlainOrder(ctx, executor)
	}
	return r
}

// ownWarning returns a warning of the file's property, or nil.
func (r *Replayed) ownWarning() *Warning {
	for _, w := range r.Warnings {
		if w.Property == r.File.Violation.Violation {
			return w
		}
	}
	return nil
}

// onlyUnplayable reports whether the first thing to go wrong was a step of the file.
func onlyUnplayable(o runner.Outcome) bool {
	return !slices.ContainsFunc(o.Broken(), func(v trace.Violation) bool { return v.Property != "assert" }) &&
		o.Trace != nil && slices.ContainsFunc(o.Trace.Failures, func(f trace.Failure) bool { return f.Object == trace.Ref{} })
}

func (r *Replayed) describeFailure(ctx context.Context, executor Executor, job runner.Job) {
	broken := r.Outcome.Broken()
	at := slices.IndexFunc(broken, func(v trace.Violation) bool { return v.Property == r.File.Violation.Violation })
	r.Repeats = at >= 0
	if r.Nearby > 0 {
		r.Finding = Investigate(ctx, executor, r.Scenario, job, r.Outcome, ShrinkBudget)
	} else {
		r.Finding = &Finding{Violation: broken[max(at, 0)], Outcome: r.Outcome, Replay: r.File}
		r.Finding.tryPlainOrder(ctx, executor)
	}
}

// Shrink goes on shrinking a file's own failure, and reports whether there was one.
func (p *Pool) Shrink(ctx context.Context, r *Replayed, budget time.Duration) bool {
	if r.Repeats && r.Nearby == 0 {
		r.Finding = Follow(ctx, p.Crew(), r.Scenario, JobFor(r.File), r.Finding.Outcome, r.Finding.Violation, budget)
		r.Outcome, r.Finding.Replay.Path = r.Finding.Outcome, r.File.Path
	}
	return r.Repeats && r.Nearby == 0
}

// Why says in a sentence why a replay passed.
func (r *Replayed) Why() string {
	switch property := r.File.Violation.Violation; {
	case r.ownWarning() != nil:
		return property + " breaks again, but that is a warning"
	case len(r.Stale) > 0:
		return fmt.Sprintf("the code no longer makes every move that the file names, and %s held in the rest of the run and in %d seeds near it", property, r.Nearby)
	case r.Nearby > 0:
		return fmt.Sprintf("%s held in the file's seed and in %d seeds near it", property, r.Nearby)
	case len(r.File.Departures) > 0:
		return fmt.Sprintf("every departure still applies, and %s now holds in that order", property)
	default:
		return fmt.Sprintf("the same steps were played in the plain order, and %s now holds", property)
	}
}
