package hunt

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// lead is a finding that is yet to be shrunk, and its run with the lowest seed.
type lead struct {
	finding *Finding
	job     runner.Job
	outcome runner.Outcome
	target  trace.Violation
}

// subject returns the violation that a failed run is filed under: its root cause,
// unless it shows the one that the scenario expects.
func subject(scenario *scenarios.Scenario, o runner.Outcome) (v trace.Violation, expected bool) {
	if v, expected = search.Expected(scenario, o.Broken()); !expected {
		v = o.Broken()[0]
	}
	return v, expected
}

// sight files a failed run under its cause. A new cause is saved at once, since
// shrinking takes seconds that the process may not have.
func (q *scenarioState) sight(job runner.Job, o runner.Outcome, count int) {
	v, expected := subject(q.Scenario, o)
	known := len(q.result.Findings)
	f := q.result.addFinding(Finding{
		Property: v.Property, Cause: v.Cause, Expected: expected, Warning: v.Warning, Count: count,
		Sighting: q.sighting(job, v, search.Breaches(q.Scenario, o.Broken())),
	})
	l := &lead{f, job, o, v}
	if len(q.result.Findings) == known {
		q.updateLead(l)
		return
	}
	if q.options.Store.Wants(expected) {
		q.addLead(l)
	}
	q.options.Found(q.Scenario.Name, *f)
}

func (q *scenarioState) sighting(job runner.Job, v trace.Violation, all []search.Breach) Sighting {
	s := Sighting{Seed: job.Seed, Guided: job.Guided, Message: v.Message, Violations: all}
	if !job.Guided {
		s.Repeat = q.options.Repeat(q.Scenario, job.Seed, job.Serial)
	}
	return s
}

func (q *scenarioState) addLead(l *lead) {
	q.leads = append(q.leads, l)
	q.save(l.finding, search.Follow(context.Background(), played(l.outcome), q.Scenario, l.job, l.outcome, l.target, 0))
}

// updateLead has a finding shrunk from this run, if its seed is the lowest. Where shrinking waits
// for all runs, it is the simplest that counts.
func (q *scenarioState) updateLead(l *lead) {
	at := slices.IndexFunc(q.leads, func(known *lead) bool { return known.finding == l.finding })
	switch {
	case at < 0:
	case q.options.ShrinkLast && slices.Compare(l.size(), q.leads[at].size()) < 0, !q.options.ShrinkLast && l.finding.Seed == l.job.Seed && !l.job.Guided:
		q.leads[at] = l
	}
}

// size orders the runs of a finding: first those in which it stands alone, then those in the plain order.
func (l *lead) size() []int64 {
	rank := func(worse bool) int64 {
		if worse {
			return 1
		}
		return 0
	}
	return []int64{rank(rootOf(l.target, l.outcome) != Name{}), rank(!l.job.Directed), int64(len(l.job.Departures)), int64(l.outcome.Steps), l.job.Seed}
}

// played is an executor that runs nothing, and gives the outcome that a job has had.
type played runner.Outcome

func (p played) Run(context.Context, *scenarios.Scenario, runner.Job) runner.Outcome {
	return runner.Outcome(p)
}

func (q *scenarioState) save(f *Finding, found *search.Finding) {
	if q.superseded(f) {
		return
	}
	files, err := q.options.Store.Save(found)
	f.Files, q.unsaved = cmp.Or(files, f.Files), cmp.Or(q.unsaved, err)
}

// superseded reports whether a warning has since been seen to fail a run. The two have one file.
func (q *scenarioState) superseded(f *Finding) bool {
	return !slices.Contains(q.result.Findings, f) && slices.ContainsFunc(q.result.Findings, f.sameCause)
}

// ripe returns the position of a lead for which no lower seed is still running, or
// -1. Waiting for those makes the saved file independent of the number of workers.
func (q *scenarioState) ripe() int {
	return slices.IndexFunc(q.leads, func(l *lead) bool { return len(q.running) == 0 || l.job.Guided || slices.Min(q.running) > l.job.Seed })
}

// takeLead prefers causes to effects, and violations to warnings.
func (q *scenarioState) takeLead() *lead {
	q.leads = slices.DeleteFunc(q.leads, func(l *lead) bool { return q.superseded(l.finding) })
	slices.SortStableFunc(q.leads, func(a, b *lead) int { return q.urgency(b) - q.urgency(a) })
	at := q.ripe()
	if at < 0 {
		return nil
	}
	l := q.leads[at]
	q.leads = slices.Delete(q.leads, at, at+1)
	return l
}

// urgency is also a lead's share of the time for shrinking.
func (q *scenarioState) urgency(l *lead) int {
	switch {
	case q.result.causeOf(l.finding) != nil:
		return 0
	case l.finding.Warning:
		return 1
	default:
		return 2
	}
}

// standsAlone reports whether a warning that has only been seen after something else also shows
// by itself, in the plain order. If so, that run becomes the lead's.
func (l *lead) standsAlone(ctx context.Context, executor search.Executor, scenario *scenarios.Scenario) bool {
	if rootOf(l.target, l.outcome) == (Name{}) || strings.HasSuffix(l.target.Cause, runner.AfterUnusualFault) {
		return false
	}
	job := seeded(scenario, runner.ReferenceSeed, l.job.Serial)
	job.Steps = new(runner.StepsOf(scenario, l.job))
	plain := executor.Run(ctx, scenario, job)
	if !search.Among(plain.Unwaived(), l.target) || rootOf(l.target, plain) != (Name{}) {
		return false
	}
	l.job, l.outcome = job, plain
	return true
}

func (l *lead) investigate(ctx context.Context, executor search.Executor, scenario *scenarios.Scenario, budget time.Duration) *search.Finding {
	// Follow compares a further run with this one, which so far has no trace.
	job, failure := l.job, l.outcome
	job.Brief, job.States, job.Calls = false, false, false
	if again := executor.Run(ctx, scenario, job); search.Among(again.Unwaived(), l.target) {
		failure = again
	}
	found := search.Follow(ctx, executor, scenario, job, failure, l.target, budget)
	found.Unfinished = found.Unfinished || budget < 0
	return found
}

// solve replaces a finding's files by those of its shrunk run.
func (q *scenarioState) solve(l *lead, found *search.Finding) {
	var story strings.Builder
	explain.Finding(&story, found)
	if l.finding.story = story.String(); found.Replay.Shrunk {
		l.finding.After = rootOf(found.Violation, found.Outcome)
	}
	q.save(l.finding, found)
}
