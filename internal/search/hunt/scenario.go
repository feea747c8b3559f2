package hunt

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

// giveUpAfter is how many runs in a row may lack a verdict before a scenario's time
// goes to the others.
const giveUpAfter = 20

// scenarioState is the state of the hunt in one scenario. The hunt's mutex guards it.
type scenarioState struct {
	Task
	options *Options
	result  *Result
	// spent is the workers' time that it has had or been promised.
	spent time.Duration

	// issued counts the shard's seeds that have been handed out, of size.
	issued, size     int64
	wantsReference   bool
	running, skipped []int64
	// unjudgedInARow counts the latest runs that had no verdict.
	unjudgedInARow int
	guide          guide
	// leads are the findings that are yet to be shrunk.
	leads []*lead
	// stale is true if the sketch has had input since result.States was estimated.
	stale bool
	// invalid is a mistake in the scenario, and unsaved the first failure to write a file.
	invalid, unsaved error
}

func newScenarioState(task Task, options *Options, harness int) *scenarioState {
	s := task.Scenario
	r := &Result{
		Line: search.Line{Scenario: s.Name}, Findings: []*Finding{}, Shard: options.Shard,
		Plan: Plan{Shards: options.Shard.Count, Seed: options.Seed, Runs: options.Runs, Content: contentOf(s), Harness: harness},
		File: s.Pos.File, FileLine: s.Pos.Line, Sketch: newSketch(),
	}
	if s.Expect != nil {
		r.Plan.Expect = s.Expect.Violation
	}
	if task.Useless != "" {
		r.Unjudged, r.Reasons = 1, []Reason{{task.Useless, 1, runner.ReferenceSeed}}
	}
	if options.Serial {
		r.Serial = "as asked"
	}
	q := &scenarioState{
		Task: task, options: options, result: r,
		size: options.Shard.size(options.Seed, options.Runs), wantsReference: options.Shard.Index == 0,
	}
	if task.Once {
		q.size = min(q.size, 1)
	} else if s.Explore != nil && options.Runs == 0 {
		q.guide.open(s)
	}
	return q
}

var position = regexp.MustCompile(`"Pos":\{"File":"(?:[^"\\]|\\.)*","Line":\d+\}`)

// contentOf hashes what a scenario says, but not where it is, since each machine
// may have its checkout somewhere else.
func contentOf(scenario *scenarios.Scenario) string {
	placeless := *scenario
	placeless.Path = ""
	encoded, _ := json.Marshal(&placeless) // It has been sent to a worker in this form.
	return fmt.Sprintf("%016x", objects.Hash(position.ReplaceAll(encoded, nil)))
}

func (q *scenarioState) hasSeeds() bool {
	return (q.wantsReference || q.issued < q.size) && q.invalid == nil && q.Useless == "" && q.unjudgedInARow < giveUpAfter
}

// issue hands out the next run: the reference run first, then the seeds in order. A hunt
// for a number of seeds has no guided runs, so that it gives the same answer each time.
func (q *scenarioState) issue() runner.Job {
	if job, ok := q.guide.next(); ok {
		job.Serial = q.result.Serial != ""
		return job
	}
	seed := int64(runner.ReferenceSeed)
	if !q.wantsReference {
		seed = q.options.Shard.seed(q.options.Seed, q.issued)
		q.issued++
	}
	q.wantsReference, q.running = false, append(q.running, seed)
	job := seeded(q.Scenario, seed, q.result.Serial != "")
	job.Calls = q.options.Runs == 0
	return job
}

func (q *scenarioState) end(job runner.Job) {
	q.running = slices.DeleteFunc(q.running, func(s int64) bool { return s == job.Seed && !job.Guided })
}

// skip notes that a run was cut short.
func (q *scenarioState) skip(job runner.Job) {
	q.end(job)
	if job.Seed != runner.ReferenceSeed && !job.Guided {
		q.skipped = append(q.skipped, job.Seed)
	}
}

func (q *scenarioState) record(job runner.Job, o runner.Outcome) {
	q.end(job)
	r, count := q.result, 0
	switch {
	case job.Guided:
		r.Guided++
		q.guide.opening = false
	case job.Seed == runner.ReferenceSeed:
		r.Reference = true
	default:
		count = 1
		r.Runs++
		r.Steps += o.Steps
		r.digest += objects.Mix(uint64(job.Seed), o.Digest) //nolint:gosec // Seeds are positive.
		var single search.Result
		single.Count(o)
		for _, w := range single.Waived {
			r.addWaived(w)
		}
	}
	r.Sketch.insert(o.States)
	r.Add(o.Coverage)
	q.stale = true
	q.warn(job, o, count)
	switch {
	case o.Failed():
		q.unjudgedInARow = 0
		q.sight(job, o, count)
	case o.NoVerdict != "" || o.Invalid != nil:
		if !job.Guided { // No seed would show why.
			q.unjudged(job.Seed, o)
		}
		q.guide.learn(q.Scenario, job, o.Calls) // What an operator lacks keeps only some properties from judging.
	default:
		q.unjudgedInARow = 0
		q.guide.learn(q.Scenario, job, o.Calls)
	}
}

func (q *scenarioState) unjudged(seed int64, o runner.Outcome) {
	reason := o.NoVerdict
	if o.Invalid != nil {
		var problems error
		for _, problem := range o.Invalid {
			problems = errors.Join(problems, problem)
		}
		q.invalid, reason = problems, problems.Error()
	}
	if len(o.Lacks) == 0 { // Another seed may yet show what is wrong whatever the backend does.
		q.unjudgedInARow++
	}
	q.result.Unjudged++
	q.result.addReason(Reason{reason, 1, seed})
}

func (q *scenarioState) states() uint64 {
	if q.stale {
		q.result.States, q.stale = q.result.Sketch.estimate(), false
	}
	return q.result.States
}

// finish returns the result. cut is true if the hunt ended before its time.
func (q *scenarioState) finish(cut bool) *Result {
	r, shard := q.result, q.options.Shard
	r.took = q.spent
	span := Span{Shard: shard.Index}
	if q.issued > 0 {
		span.First, span.Last, span.Step = shard.seed(q.options.Seed, 0), shard.seed(q.options.Seed, q.issued-1), shard.Count
		span.Skipped = slices.Sorted(slices.Values(q.skipped))
	}
	r.Seeds, r.Interrupted, q.stale = []Span{span}, r.Interrupted || (cut && q.hasSeeds()), false
	r.conclude()
	return r
}
