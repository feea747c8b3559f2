package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/search/shrink"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// ShrinkBudget is the time that shrinking gets unless the user says otherwise.
const ShrinkBudget = 8 * time.Second

// flakyTries is how often a failure that does not repeat exactly is run again.
const flakyTries = 10

// Finding is a failure, made as small and as plain as it can be.
type Finding struct {
	// Violation is the one that the finding is about, and Outcome the run that shows
	// it, with its trace unless the run killed its worker too early.
	Violation trace.Violation
	Outcome   runner.Outcome
	// Replay plays that run again.
	Replay *scenarios.Replay
	// Plain is true if its steps have been seen to show it in the plain order, seed 0.
	// NeedsSeed is true if they have been seen not to.
	Plain, NeedsSeed bool
	// Unfinished is true if the time for shrinking ran out while it might still get smaller.
	Unfinished bool
	// Flaky is set if the seed does not give the same run every time.
	Flaky *Flaky
}

// Flaky describes an operator that is not deterministic.
type Flaky struct {
	// The violation came back in Repeats of Tries further runs.
	Repeats, Tries int
	// Divergence says where two runs of the seed first part.
	Divergence string
	// Servers has the hosts whose real server has answered otherwise, which is then the likely cause.
	Servers []string
}

// Investigate runs a failed job again to see whether it repeats, and then shrinks
// it for as long as the budget allows.
func Investigate(ctx context.Context, executor Executor, scenario *scenarios.Scenario, job runner.Job, failure runner.Outcome, budget time.Duration) *Finding {
	target, expected := Expected(scenario, failure.Broken())
	if !expected {
		target = failure.Broken()[0]
	}
	return Follow(ctx, executor, scenario, job, failure, target, budget)
}

// Follow is Investigate for a given one of a run's violations and warnings.
func Follow(ctx context.Context, executor Executor, scenario *scenarios.Scenario, job runner.Job, failure runner.Outcome, target trace.Violation, budget time.Duration) *Finding {
	run := func(job runner.Job) runner.Outcome {
		job.Detail, job.Full, job.Brief = true, true, false
		return executor.Run(ctx, scenario, job)
	}
	f := &Finding{Violation: target, Outcome: failure}
	again := run(job)
	if f.adopt(again); again.Digest != failure.Digest && ctx.Err() == nil {
		f.Flaky = &Flaky{Tries: flakyTries, Divergence: divergence(failure.Trace, again.Trace)}
		if again.Exercised != nil {
			f.Flaky.Servers = again.Exercised.VaryingServers
		}
		for range flakyTries {
			if f.adopt(run(job)) {
				f.Flaky.Repeats++
			}
		}
	}
	played := *scenario
	played.Steps = runner.StepsOf(scenario, job)
	f.Replay = &scenarios.Replay{
		Scenario: &played, Seed: job.Seed, Serial: job.Serial, Shrunk: job.Directed, Departures: job.Departures,
		Pods: objects.HasWorkloads(f.Outcome.Trace), Flaky: f.Flaky != nil,
		Violation: scenarios.Expectation{Violation: target.Property, Message: f.Violation.Message},
	}
	if budget > 0 && (f.Flaky == nil || f.Flaky.Repeats == flakyTries) {
		if f.Outcome.Died {
			// It left no departures, but a run that stops just short of the death has the same.
			job.StopAt = max(f.Outcome.Steps, 1)
			f.Outcome.Departures = run(job).Departures
		}
		f.shrink(ctx, executor, scenario, budget)
	}
	f.tryPlainOrder(ctx, executor)
	if scenario.HasServers() {
		f.recordAnswers(ctx, executor)
	}
	return f
}

// recordAnswers gives the replay file what real servers say in its run, if that fails again.
func (f *Finding) recordAnswers(ctx context.Context, executor Executor) {
	job := JobFor(f.Replay)
	job.Record = true
	if again := executor.Run(ctx, f.Replay.Scenario, job); f.adopt(again) {
		f.Replay.Answers = again.Answers
	}
}

// tryPlainOrder sets Plain. A run with no departures still has what its seed picks,
// such as the order of a cache's lists.
func (f *Finding) tryPlainOrder(ctx context.Context, executor Executor) {
	if !f.Replay.Shrunk || len(f.Replay.Departures) > 0 {
		return
	}
	job := runner.Seeded(f.Replay.Scenario, runner.ReferenceSeed, f.Replay.Serial)
	job.Steps, job.Brief = &f.Replay.Scenario.Steps, true
	if f.Plain = f.Replay.Seed == runner.ReferenceSeed; !f.Plain {
		plain := executor.Run(ctx, f.Replay.Scenario, job)
		f.Plain = Among(plain.Unwaived(), f.Violation)
		f.NeedsSeed = !f.Plain && plain.NoVerdict == "" && plain.Invalid == nil
	}
}

// Same reports whether two violations are sightings of one bug.
func Same(a, b trace.Violation) bool { return a.Property == b.Property && a.Cause == b.Cause }

// adopt makes a run the one that the finding shows, if it has the same violation.
func (f *Finding) adopt(o runner.Outcome) bool {
	shown := f.asGrave(o)
	at := slices.IndexFunc(shown, func(v trace.Violation) bool { return Same(v, f.Violation) })
	if at >= 0 {
		f.Violation, f.Outcome = shown[at], o
	}
	return at >= 0
}

// asGrave returns what a run shows, less its warnings if the finding is a violation.
func (f *Finding) asGrave(o runner.Outcome) []trace.Violation {
	if f.Violation.Warning {
		return o.Unwaived()
	}
	return o.Broken()
}

func (f *Finding) shrink(ctx context.Context, executor Executor, scenario *scenarios.Scenario, budget time.Duration) {
	jobFor := func(c shrink.Case) runner.Job {
		plan := engine.Plan{Seed: f.Replay.Seed, Directed: true, Departures: c.Departures, Serial: f.Replay.Serial}
		return runner.Job{Plan: plan, Steps: new(append([]scenarios.Step{}, c.Steps...)), Brief: true, Focus: f.Violation.Property}
	}
	original := shrink.Case{Steps: f.Replay.Scenario.Steps, Departures: f.Outcome.Departures}
	if f.Replay.Shrunk {
		original.Departures = f.Replay.Departures
	}
	deadline := time.Now().Add(budget)
	smallest, ok := shrink.Shrink(original, shrink.Options{
		Spent:   func() bool { return ctx.Err() != nil || time.Now().After(deadline) },
		Guesses: guesses(scenario, original, f.Outcome.Trace, f.Violation),
		// Without an earlier step, an assertion can fail with any operator.
		KeepEarlierSteps: f.Violation.Property == "assert",
		Try: func(cases []shrink.Case) (attempts []shrink.Attempt) {
			for _, o := range runSome(ctx, executor, scenario, len(cases), func(i int) runner.Job { return jobFor(cases[i]) }) {
				attempts = append(attempts, shrink.Attempt{
					Fails:     Among(f.asGrave(o), f.Violation),
					Novel:     slices.ContainsFunc(o.Broken(), func(v trace.Violation) bool { return !Among(f.Outcome.Broken(), v) }),
					Unapplied: o.Unapplied,
				})
			}
			return attempts
		},
	})
	f.Unfinished, f.NeedsSeed = smallest.Unfinished, !ok && !smallest.Unfinished
	// How patient a run is depends on its scenario's own steps, so play it as its file will be.
	file, played := *f.Replay, *f.Replay.Scenario
	played.Steps, played.Explore = smallest.Steps, nil
	file.Scenario, file.Shrunk, file.Departures = &played, true, smallest.Departures
	if ok && f.adopt(executor.Run(ctx, file.Scenario, JobFor(&file))) {
		file.Violation.Message = f.Violation.Message
		*f.Replay = file
	}
}

// divergence says where two runs of one seed first part.
func divergence(a, b *trace.Trace) string {
	if a == nil || b == nil {
		return ""
	}
	for i := range min(len(a.Steps), len(b.Steps)) {
		x, y := a.Steps[i], b.Steps[i]
		if record.StepDigest(x) == record.StepDigest(y) || (x.Action == y.Action && x.Kind == trace.Reconcile && x.At == y.At) {
			continue // How a reconcile ends follows from its calls, which come later.
		}
		if x.Actor == y.Actor && x.Action == y.Action {
			return fmt.Sprintf("at step %d, %s differs in its content or its time", i, describe(x))
		}
		return fmt.Sprintf("at step %d, one has %s and the other %s", i, describe(x), describe(y))
	}
	return fmt.Sprintf("after step %d, or in how a reconcile ends", min(a.Last(), b.Last()))
}

func describe(s *trace.Step) string {
	text := fmt.Sprintf("%q by %s", s.Action, s.Actor)
	if s.Site != "" {
		text += " (" + s.Site + ")"
	}
	return text
}

// Investigate fills in the result's Finding, if it failed, and those of its warnings.
func (p *Pool) Investigate(ctx context.Context, r *Result, budget time.Duration) {
	if r.Verdict == Fail {
		r.Finding = Investigate(ctx, p.Crew(), r.Scenario, runner.Seeded(r.Scenario, r.Seed, r.Serial != ""), r.Outcome, budget)
	}
	// The rest share one budget, or many of them would hold up a search that passed.
	warnings := slices.Concat(r.Others, r.Tolerated())
	for _, w := range warnings {
		w.Finding = Follow(ctx, p.Crew(), r.Scenario, w.job, w.outcome, w.Violation, budget/time.Duration(len(warnings)))
	}
}
