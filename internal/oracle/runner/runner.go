package runner

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/internal/cluster/link"
	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/output/redact"
	"github.com/reconsim/reconsim/internal/play/bubble"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/properties/generate"
	"github.com/reconsim/reconsim/scenarios"
)

// Runner runs one scenario, and keeps what its runs share.
type Runner struct {
	subject    *Subject
	scenario   *scenarios.Scenario
	properties []properties.Property
	scheme     func() *runtime.Scheme
	invalid    error
	// built is true once the subject has the binary of each program.
	built bool
	// known holds the baselines of runs that are not serial, and of those that are.
	known [2]*baselines
}

// New returns a runner. What is wrong with the scenario shows in each outcome.
func New(subject *Subject, scenario *scenarios.Scenario) *Runner {
	if subject.Fallback && len(scenario.Programs) > 0 {
		subject = &Subject{}
	}
	r := &Runner{subject: subject, scenario: scenario, scheme: sync.OnceValue(subject.Scheme)}
	r.properties = append(properties.Builtin(), subject.Properties...)
	for _, rule := range scenario.Rules {
		property, err := properties.FromRule(rule)
		r.properties, r.invalid = append(r.properties, property), errors.Join(r.invalid, err)
	}
	return r
}

// Run does a job.
func (r *Runner) Run(job Job) Outcome {
	if job.Suite != nil {
		return r.runSuite(job)
	}
	if unbuilt := r.loadPrograms(job); unbuilt != nil {
		return Outcome{Unbuilt: unbuilt}
	}
	if job.Check || r.invalid != nil {
		return failed(errors.Join(r.invalid, engine.Check(&r.subject.Subject, r.scenario, job.Schemas)))
	}
	if r.subject.Servers.Socket != job.Servers {
		subject := *r.subject
		subject.Servers.Socket, r.subject = job.Servers, &subject
	}
	if job.Record || job.Answers != nil {
		return r.taped(job)
	}
	if job.NoWorkloads && !r.subject.NoWorkloads {
		subject := *r.subject
		subject.NoWorkloads = true
		other := New(&subject, r.scenario)
		other.built = true
		return other.Run(job)
	}
	if job.Bridge != "" {
		bridge, err := link.Dial(job.Bridge)
		if err != nil {
			return Outcome{NoVerdict: err.Error()}
		}
		defer bridge.Close()
		job.Cluster = bridge.Cluster
	}
	if job.Trial {
		return r.try(job)
	}
	known, err := r.baselines(job)
	if err != nil {
		return failed(err)
	}
	known.focus = job.Focus
	outcome := r.judged(job, known)
	if earlier, hidden := r.beforeLastDeletions(job, known, outcome); hidden {
		outcome = earlier
	}
	return known.unlessInherited(outcome)
}

// judged plays and judges the run of a job.
func (r *Runner) judged(job Job, known *baselines) Outcome {
	scenario := r.withSteps(StepsOf(r.scenario, job))
	if known.slow {
		job.Patience = engine.Throughout
	}
	played, err := r.play(scenario, job.Plan, known)
	if err == nil {
		err = r.questionPremise(&played, scenario, job, known)
	}
	if err != nil {
		return failed(err)
	}
	hide := sync.OnceValue(func() *redact.Redactor { return redact.New(r.scenario, played.Trace) })
	outcome := Outcome{
		Steps: played.Trace.Last(), Digest: record.Digest(played.Trace),
		NoVerdict: cmp.Or(played.doubt, played.NoVerdict), Leaked: played.Leaked, Unapplied: played.Unapplied, Lacks: played.Lacks,
	}
	outcome.Coverage = r.covered(played, scenario)
	if job.States {
		outcome.States = played.States
	}
	if tape := r.subject.Servers.Tape; tape != nil {
		outcome.secretAnswers = holdsSecret(tape, r.scenario)
	}
	if job.Calls {
		outcome.Calls = coverage.Calls(played.Trace)
		for i, call := range outcome.Calls {
			if len(r.scenario.Remotes)+len(r.subject.Remotes) > 0 || call.Remote {
				outcome.Calls[i].Move, outcome.Calls[i].Before = hide().Move(call.Move), hide().Move(call.Before)
			}
		}
	}
	if job.Full || (played.weight == failing && !job.Brief) {
		played.ResolveSites()
		r.judge(&played, scenario, known) // Again, to name source lines.
		outcome.Departures, outcome.Trace = hide().Departures(played.Departures()), hide().Trace()
	}
	if len(played.violations) > 0 {
		outcome.Violations, outcome.Warnings = split(scenario, hide().Violations(played.violations))
	}
	if outcome.NoVerdict != "" {
		outcome.NoVerdict = hide().Message(outcome.NoVerdict)
	}
	return outcome
}

func (r *Runner) try(job Job) Outcome {
	played, err := engine.Play(&r.subject.Subject, r.withSteps(StepsOf(r.scenario, job)), job.Plan)
	if err != nil {
		return failed(err)
	}
	outcome := Outcome{NoVerdict: played.NoVerdict, Lacks: played.Lacks, Wanted: played.Wanted}
	outcome.Trace = redact.New(r.scenario, played.Trace).Trace()
	return outcome
}

// StepsOf returns the steps that a job plays.
func StepsOf(scenario *scenarios.Scenario, job Job) []scenarios.Step {
	switch {
	case job.Steps != nil:
		return *job.Steps
	case scenario.Explore != nil:
		return append(slices.Clone(scenario.Steps), generate.ForSeed(scenario, job.Seed)...)
	default:
		return scenario.Steps
	}
}

func (r *Runner) withSteps(steps []scenarios.Step) *scenarios.Scenario {
	scenario := *r.scenario
	scenario.Steps = steps
	return &scenario
}

// failed turns the error of a run that never ended, or never began, into an outcome.
func failed(err error) Outcome {
	var stall *bubble.Stall
	if errors.As(err, &stall) {
		return Outcome{NoVerdict: stall.Diagnosis, Locked: stall.Lock, Spoiled: true}
	}
	return Outcome{Invalid: Problems(err)}
}

// Problems takes a joined error apart.
func Problems(err error) []*scenarios.Error {
	switch e := err.(type) { //nolint:errorlint // This walks the tree itself.
	case nil:
		return nil
	case *scenarios.Error:
		return []*scenarios.Error{e}
	case interface{ Unwrap() []error }:
		var all []*scenarios.Error
		for _, part := range e.Unwrap() {
			all = append(all, Problems(part)...)
		}
		return all
	default:
		return []*scenarios.Error{{Cause: err.Error()}}
	}
}
