// Package confirm plays a saved failure against a real control plane, to learn
// whether it is the operator's or only the simulator's.
package confirm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/cluster/bridge"
	"github.com/reconsim/reconsim/internal/operator/inprocess"
	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Verdict is what the real control plane says of a failure.
type Verdict string

// The verdicts.
const (
	Confirmed     Verdict = "confirmed"
	NotReproduced Verdict = "not-reproduced"
	NotApplicable Verdict = "not-applicable"
)

// Result is what came of confirming one file.
type Result struct {
	File    *scenarios.Replay
	Verdict Verdict
	// Reason says why the file is not applicable.
	Reason string
	// Server is the version of kube-apiserver.
	Server string
	// Simulated and Real are the two runs of the file.
	Simulated, Real runner.Outcome
	// Violation is the confirmed one, as the real run broke it.
	Violation trace.Violation
	// Difference is nil if the two runs got the same replies.
	Difference *Difference
}

// Run plays a file on the simulator and then on a real control plane, which it starts
// from the binaries in assets, or else in $KUBEBUILDER_ASSETS. No process of that
// outlives the call, even if ctx ends.
func Run(ctx context.Context, executor search.Executor, file *scenarios.Replay, assets string) *Result {
	r := &Result{File: file}
	job, err := r.simulate(ctx, executor)
	if err == nil {
		err = r.playReal(ctx, executor, job, assets)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil {
		r.Verdict, r.Reason = NotApplicable, err.Error()
		return r
	}
	if r.judge(); r.Verdict == NotReproduced && lacksAggregation(r.Real.Trace) {
		r.Verdict, r.Reason = NotApplicable, "the operator was refused a right, and the real control plane does not fill in a ClusterRole that has an aggregationRule"
	}
	return r
}

func lacksAggregation(t *trace.Trace) bool {
	return t != nil && slices.ContainsFunc(t.Steps, coverage.Forbidden) &&
		slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return c.Object().Object["aggregationRule"] != nil })
}

// simulate makes the run that the real one is compared with, and returns its job.
func (r *Result) simulate(ctx context.Context, executor search.Executor) (runner.Job, error) {
	job := search.JobFor(r.File)
	// The runner would repeat a less patient run, and a real cluster serves only one.
	job.Patience = engine.AfterTheSteps
	usual, _ := search.Play(ctx, executor, r.File.Scenario, &job)
	if err := unjudged(usual); err != nil {
		return job, fmt.Errorf("on the simulator: %w", err)
	}
	job.NoWorkloads = true
	r.Simulated = executor.Run(ctx, r.File.Scenario, job)
	if unjudged(r.Simulated) != nil || !covers(usual, r.Simulated) || !covers(r.Simulated, usual) {
		return job, errors.New("the run ends otherwise without the stand-ins for workloads, and the real control plane has no node to run them")
	}
	return job, nil
}

func (r *Result) playReal(ctx context.Context, executor search.Executor, job runner.Job, assets string) (err error) {
	inprocess.Logger() // envtest logs through controller-runtime, which complains if it has no logger.
	b, err := bridge.Start(ctx, assets)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Stop()) }()
	r.Server, job.Bridge = b.Version, b.Socket
	r.Real = executor.Run(b.Context(), r.File.Scenario, job)
	if err := context.Cause(b.Context()); err != nil {
		return err
	}
	return unjudged(r.Real)
}

// unjudged says why a run cannot be compared with another, or returns nil.
func unjudged(o runner.Outcome) error {
	switch {
	case len(o.Invalid) > 0:
		return o.Invalid[0]
	case o.NoVerdict != "" && (len(o.Lacks) == 0 || !o.Failed()): // Some properties judge whatever an operator lacks.
		return errors.New(o.NoVerdict)
	case o.Died:
		return errors.New("the run ends the operator's process, and with it the link to a real control plane: " + o.Violations[0].Message)
	default:
		return nil
	}
}

// covers reports whether a has every violation of b.
func covers(a, b runner.Outcome) bool {
	return !slices.ContainsFunc(b.Broken(), func(v trace.Violation) bool { return !search.Among(a.Broken(), v) })
}

// judge confirms the failure if the real run breaks the file's property, and for the
// same cause if the simulated run breaks it too.
func (r *Result) judge() {
	r.Verdict, r.Difference = NotReproduced, FirstDifference(r.Simulated.Trace, r.Real.Trace)
	simulated := r.saved(r.Simulated)
	for _, v := range r.saved(r.Real) {
		// same-outcome compares with a simulated run, so any gap between the two servers breaks it.
		trusted := v.Property != "same-outcome" || v.Message == r.File.Violation.Message
		if search.Among(simulated, v) || (len(simulated) == 0 && trusted) {
			r.Verdict, r.Violation = Confirmed, v
			return
		}
	}
}

// saved returns a run's violations of the file's property.
func (r *Result) saved(o runner.Outcome) []trace.Violation {
	return slices.DeleteFunc(o.Unwaived(), func(v trace.Violation) bool { return v.Property != r.File.Violation.Violation })
}

// Unapplied returns the departures that took effect on the simulator only.
func (r *Result) Unapplied() (departures []scenarios.Departure) {
	for _, i := range r.Real.Unapplied {
		if !slices.Contains(r.Simulated.Unapplied, i) {
			departures = append(departures, r.File.Departures[i])
		}
	}
	return departures
}
