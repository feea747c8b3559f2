package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Options tunes [Harness.Check]. Where a field is zero, the environment decides
// and then the scenario.
type Options struct {
	// Seed is the first seed, and Runs the number of seeds.
	Seed int64
	Runs int
	// Given are stored before the operators start, as a scenario's `given` are. They
	// can be the fixtures of a test that used the fake client.
	Given []client.Object
	// Body, if set, runs after the scenario's steps in every run.
	Body func(*Cluster)
	// NoShrink reports a failure as it was found. Use it under a tool that does its
	// own shrinking, such as rapid.
	NoShrink bool
}

// Verdict is "pass", "fail" or "inconclusive".
type Verdict string

// The verdicts. A search with no verdict is never a pass.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Result is what came of a scenario's seeds.
type Result struct {
	Verdict Verdict
	// AsExpected is true for a pass, or for the violation that the scenario expects.
	AsExpected bool
	// Runs counts the seeds run, Steps what the scheduler released in them, and
	// Digest hashes their traces.
	Runs, Steps int
	Digest      string
	// Seed is the last seed that was run, and Violations are what that run broke,
	// the root cause first.
	Seed       int64
	Violations []trace.Violation
	// Warnings has the first of each cause, from any of the runs.
	Warnings []trace.Violation

	subject *runner.Subject
	found   *search.Result
	trace   *trace.Trace
	// unplayed are the seeds that a failure kept from being run.
	unplayed []int64
}

// Check runs a scenario's seeds in this process until one fails. The error is bad
// input. An operator that exits, or panics in a goroutine of its own, ends the
// process; [Harness.Run] survives that.
//
// A scenario that is built in Go has the defaults of a file: every fault may strike
// if its Faults are nil. For none, give it an empty list.
func (h Harness) Check(scenario *scenarios.Scenario, options Options) (*Result, error) {
	s, err := readSettings()
	if err != nil {
		return nil, err
	}
	return h.check(context.Background(), scenario, options, s)
}

func (h Harness) check(ctx context.Context, scenario *scenarios.Scenario, options Options, s settings) (*Result, error) {
	subject, err := h.subject()
	if err != nil {
		return nil, err
	}
	replaying := options.Body != nil && s.replay != nil && isOfOne(s.replay, scenario)
	if replaying {
		scenario = s.replay.Scenario
	}
	if scenario, err = complete(scenario, options.Given, subject); err != nil {
		return nil, err
	}
	if scenario.Strict = scenario.Strict || s.strict; options.Body != nil {
		subject.Body = bodyOf(options.Body, subject.Scheme())
	}
	if options.Seed != 0 {
		s.search.Seed = &options.Seed
	}
	if s.search.Runs = cmp.Or(options.Runs, s.search.Runs, scenario.Runs); options.NoShrink {
		s.shrink = 0
	}
	pool, err := search.InProcess(subject)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	if err := pool.Check(ctx, scenario, false); err != nil {
		return nil, err
	}
	if replaying {
		file := *s.replay
		file.Scenario = scenario
		found := pool.Replay(ctx, &file).Result
		return newResult(subject, found), s.appendJSON(found)
	}
	found, err := pool.Search(ctx, scenario, s.search)
	if err != nil {
		return nil, err
	}
	pool.Investigate(ctx, found, s.shrink)
	if s.report != "" {
		err = artifact.SaveIf(s.report, found, func(f *search.Finding) bool { return h.failsFromItsFile(ctx, f) }, "--pkg", ".")
	}
	result := newResult(subject, found)
	result.unplayed = unplayed(found, s.search)
	return result, errors.Join(err, s.appendJSON(found))
}

// complete fills in what a scenario that was built in Go may leave out.
func complete(scenario *scenarios.Scenario, given []client.Object, subject *runner.Subject) (*scenarios.Scenario, error) {
	whole := *scenario
	whole.Name, whole.Within, whole.Runs = cmp.Or(whole.Name, "scenario"), cmp.Or(whole.Within, time.Hour), cmp.Or(whole.Runs, 100)
	if loaded := whole.Pos != (scenarios.Position{}); whole.Faults == nil && !loaded {
		whole.Faults = scenarios.AllFaults()
	}
	whole.Given = whole.Given[:len(whole.Given):len(whole.Given)]
	for _, fixture := range given {
		object, err := actions.Unstructured(fixture, subject.Scheme())
		if err != nil {
			return nil, fmt.Errorf("given object %s: %w", client.ObjectKeyFromObject(fixture), err)
		}
		whole.Given = append(whole.Given, scenarios.Object{Unstructured: object})
	}
	return &whole, nil
}

func newResult(subject *runner.Subject, found *search.Result) *Result {
	line := found.Line()
	var warnings []trace.Violation
	for _, w := range found.Warnings {
		warnings = append(warnings, w.Violation)
	}
	return &Result{
		Warnings: warnings, Verdict: Verdict(line.Verdict), AsExpected: line.AsExpected, Runs: line.Runs, Steps: line.Steps, Digest: line.Digest,
		Seed: found.Seed, Violations: found.Outcome.Broken(), subject: subject, found: found, trace: found.Outcome.Trace,
	}
}

// String explains the result as a failing test would.
func (r *Result) String() string {
	var text strings.Builder
	explain.Result(&text, r.found, repeatCommand("", r.found))
	return text.String()
}

// Trace returns the run of Seed, without the values of Secrets. A run that passed
// is played again for it. It is nil for a run that stalled.
func (r *Result) Trace() *trace.Trace {
	if r.trace == nil && r.Verdict == Pass {
		if pool, err := search.InProcess(r.subject); err == nil {
			defer pool.Close()
			r.trace = pool.Trace(context.Background(), r.found)
		}
	}
	return r.trace
}

// Reader returns controller-runtime's fake client over the cluster as it stood
// after a step of Trace. Trace().Outcome is the step before teardown.
func (r *Result) Reader(step int) client.Reader {
	return (&properties.Run{Trace: r.Trace(), Scheme: r.subject.Scheme()}).Reader(step)
}

// Actions returns the operators' API requests in Trace, in order, as client-go's
// fake clientset would have recorded them.
func (r *Result) Actions() []clienttesting.Action {
	var all []clienttesting.Action
	scheme := r.subject.Scheme()
	for _, step := range r.Trace().Steps {
		if step.Kind == trace.Request && step.Role == trace.Operator {
			all = append(all, actions.Of(step, scheme))
		}
	}
	return all
}
