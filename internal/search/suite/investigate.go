package suite

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/play/specs"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/shrink"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// One broken fixture can fail hundreds of specs, and each look takes several runs. So only so many
// failures of one rank are looked into, and fewer with one message. No look begins after so many
// times the budget for shrinking one.
const mostLookedAt, mostAlike, budgets = 12, 2, 4

// particulars differ between two failures that have one cause.
var particulars = regexp.MustCompile(`"[^"]*"|[\w-]*\d[\w.-]*`)

// investigate looks into the package's failures, on every executor.
func (t *target) investigate(ctx context.Context) (err error) {
	todo, ranks, alike := make(chan *Failure, len(t.result.Failures)), map[int]int{}, map[string]int{}
	deadline := time.Now().Add(max(budgets*t.Shrink, time.Minute))
	for _, f := range t.result.Failures {
		gist := particulars.ReplaceAllString(f.Message, "")
		if alike[gist]++; alike[gist] > mostAlike {
			continue
		}
		if ranks[f.rank()]++; ranks[f.rank()] <= mostLookedAt && !f.unjudged() && ctx.Err() == nil {
			todo <- f
		}
	}
	close(todo)
	total := len(todo)
	defer t.Progress.FollowLine(func(time.Duration) string {
		return fmt.Sprintf("%s: looking into failure %d of %d", t.result.Package, total-len(todo), total)
	})()
	var (
		mu  sync.Mutex
		all sync.WaitGroup
	)
	for _, executor := range t.Executors {
		all.Go(func() {
			for f := range todo {
				if time.Now().After(deadline) {
					return
				}
				look := &inquiry{target: t, ctx: ctx, executor: executor, failure: f, args: t.Args}
				warning, problem := look.run()
				mu.Lock()
				if err = errors.Join(err, problem); warning != "" && !slices.Contains(t.result.Warnings, warning) {
					t.result.Warnings = append(t.result.Warnings, warning)
				}
				mu.Unlock()
			}
		})
	}
	all.Wait()
	t.result.sortFailures()
	slices.Sort(t.result.Warnings)
	return err
}

// inquiry is the look into one failure.
type inquiry struct {
	*target
	ctx      context.Context
	executor search.Executor
	failure  *Failure
	// args are the binary's flags, which may focus on the spec.
	args []string
}

// play makes a run, and returns the spec if it fails there in the same place.
func (q *inquiry) play(job runner.Job) (runner.Outcome, *specs.Spec) {
	outcome := q.executor.Run(q.ctx, q.scenario, job)
	if outcome.Suite != nil {
		for _, spec := range outcome.Suite.Specs {
			if spec.Failed && spec.Key() == q.failure.spec.Key() && spec.Site == q.failure.spec.Site {
				return outcome, spec
			}
		}
	}
	return outcome, nil
}

// directed returns the run of the failure's seed that has only these delays and faults,
// and that ends with the spec.
func (q *inquiry) directed(args []string, departures []scenarios.Departure) runner.Job {
	job := q.job(q.failure.Seed, args)
	job.Directed, job.Departures, job.Suite.Until = true, departures, q.failure.spec.Key()
	return job
}

func (q *inquiry) failsUndelayed(args []string) bool {
	_, spec := q.play(q.directed(args, nil))
	return spec != nil
}

func (q *inquiry) run() (warning string, err error) {
	f := q.failure
	outcome, spec := q.tryAlone()
	if spec == nil && f.After == "" {
		job := q.job(f.Seed, q.args)
		job.Brief = false
		if outcome, spec = q.play(job); outcome.Digest != f.digest && q.ctx.Err() == nil {
			warning = fmt.Sprintf("seed %d gave another run the second time; the tests may depend on something that reconsim does not control", f.Seed)
		}
	}
	if spec == nil {
		return warning, nil
	}
	departures := outcome.Departures
	if q.Shrink > 0 || len(departures) == 0 {
		departures, f.Shrunk = q.shrink(departures, spec.Delayed)
	}
	job := q.directed(q.args, departures)
	job.Full, job.Detail = true, true
	if outcome, spec = q.play(job); spec == nil {
		f.Shrunk = false
		return warning, nil
	}
	return warning, q.tell(outcome, spec, departures)
}

// tryAlone focuses on the spec, if it then still fails for the same reason in one of its seeds.
func (q *inquiry) tryAlone() (runner.Outcome, *specs.Spec) {
	f, args := q.failure, focus(q.args, q.failure.spec)
	for i, s := range f.sightings {
		if args == nil || (i > 0 && !f.Flaky) {
			break
		}
		q.result.show(f, s)
		job := q.job(f.Seed, args)
		job.Brief = false
		outcome, spec := q.play(job)
		if spec == nil {
			continue
		}
		// A spec that builds on earlier ones fails alone whatever the delays are.
		if q.failsUndelayed(args) && !q.failsUndelayed(q.args) {
			break
		}
		q.result.show(f, sighting{seed: s.seed, spec: spec})
		q.args, f.Alone, f.Repeat = args, true, q.repeat(f.Seed, args)
		return outcome, spec
	}
	q.result.show(f, f.sightings[0])
	return runner.Outcome{}, nil
}

// focus returns the flags that run one spec, or nil if there are none.
func focus(args []string, spec *specs.Spec) []string {
	flag, pattern := "-"+ginkgoFocus+"=", regexp.QuoteMeta(spec.Name)+"$"
	switch spec.Kind {
	case wire.GinkgoNode:
		return nil
	case wire.GoTest:
		flag, pattern = "-test.run=", "^"+strings.ReplaceAll(pattern, "/", "$/^")
	case wire.GinkgoSpec:
	}
	return slices.Concat([]string{flag + pattern}, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, flag) }))
}

// leastTries is how many runs shrinking gets, however long they take. That mostly does for one spec's delays.
const leastTries = 20

// shrink drops the departures that the failure does not need. So many of the delays came before its spec.
func (q *inquiry) shrink(departures []scenarios.Departure, earlier int) ([]scenarios.Departure, bool) {
	if len(departures) == 0 {
		return nil, true
	}
	deadline, tries := time.Now().Add(q.Shrink), 0
	if earlier > 0 {
		own := slices.DeleteFunc(slices.Clone(departures), func(d scenarios.Departure) bool {
			if d.Hold != nil {
				earlier--
			}
			return d.Hold != nil && earlier >= 0
		})
		if _, spec := q.play(q.directed(q.args, own)); spec != nil {
			departures = own
		}
	}
	spent := func() bool { return q.ctx.Err() != nil || (tries >= leastTries && time.Now().After(deadline)) }
	smallest, ok := shrink.Shrink(shrink.Case{Departures: departures}, shrink.Options{
		Spent: spent,
		Try: func(cases []shrink.Case) []shrink.Attempt {
			c := cases[0]
			// A hold with no length lasts longer than a busy machine explains.
			if tries++; slices.ContainsFunc(c.Departures, func(d scenarios.Departure) bool { return d.Hold != nil && d.For == 0 }) {
				return []shrink.Attempt{{}}
			}
			outcome, spec := q.play(q.directed(q.args, c.Departures))
			return []shrink.Attempt{{Fails: spec != nil, Unapplied: outcome.Unapplied}}
		},
	})
	return smallest.Departures, ok && (len(smallest.Departures) <= mostNeeds || !spent())
}

// mostNeeds is how many delays are worth reading.
const mostNeeds = 8

// tell explains the failure by a run that has it, and writes that run's timeline.
func (q *inquiry) tell(outcome runner.Outcome, spec *specs.Spec, departures []scenarios.Departure) (err error) {
	f, t := q.failure, outcome.Trace
	v := trace.Violation{
		Property: "assert", Cause: q.result.Package + " " + spec.Key(), Step: spec.To, Evidence: []int{spec.From, spec.To},
		Message: objects.Shorten(strings.Join(strings.Fields(strings.ReplaceAll(spec.Message, q.result.repository+"/", "")), " "), 300),
	}
	if f.Shrunk {
		for _, d := range departures {
			sentence, evidence := need(t, spec, d)
			f.Needs, v.Evidence = append(f.Needs, sentence), append(v.Evidence, evidence...)
		}
	}
	slices.Sort(v.Evidence)
	v.Evidence = slices.Compact(v.Evidence)
	v.Details = f.Needs
	var story strings.Builder
	explain.Story(&story, t, v, v.Evidence[0])
	f.story = story.String()
	f.Report, err = artifact.WriteTimeline(q.Pages, &search.Finding{
		Violation: v, Outcome: outcome, Plain: f.Shrunk && len(departures) == 0 && (f.Seed == runner.ReferenceSeed || !f.Flaky),
		Replay: &scenarios.Replay{Scenario: &scenarios.Scenario{Name: f.Spec}, Seed: f.Seed, Shrunk: f.Shrunk, Departures: departures},
	}, f.Repeat)
	return err
}
