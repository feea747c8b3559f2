package hunt

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

func TestFindingsAreGroupedByRootCause(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{Runs: 100, Shrink: time.Minute}, twoBugs)
	r := rig.run(t)[0]
	g.Expect(r.Trouble()).To(Equal(Unexpected))
	g.Expect([]int{r.Runs, r.Steps, int(r.States)}).To(Equal([]int{100, 1000, 20}))
	g.Expect(r.Findings).To(HaveExactElements(
		And(HaveField("Cause", "leak"), HaveField("Count", 25), HaveField("Rate", 0.25), HaveField("Seed", int64(2))),
		And(HaveField("Cause", "stuck"), HaveField("Count", 10), HaveField("Rate", 0.1), HaveField("Violations", HaveLen(2))),
	))
	g.Expect(r.Seed).To(HaveValue(BeEquivalentTo(2)))
	g.Expect(r.Replay).To(Equal("leak-2.yaml"))
	g.Expect(r.Seeds).To(Equal([]Span{{First: 1, Last: 100, Step: 1}}))
	g.Expect(rig.jobs).To(HaveEach(HaveField("Brief", true)))
	g.Expect(textOf([]*Result{r})).To(ContainSubstring("Finding 2: 10 of 100 runs (10%), lowest seed 7"))
}

func TestTheResultDoesNotDependOnTheWorkers(t *testing.T) {
	var lines []string
	for _, workers := range []int{1, 2, 16} {
		rig := newRig(Options{Runs: 100, Shrink: time.Minute}, twoBugs)
		rig.workers = workers
		lines = append(lines, jsonOf(t, rig.run(t)))
	}
	NewWithT(t).Expect(lines).To(HaveEach(lines[0]))
}

func TestAFindingIsSavedAtOnceAndThenShrunkFromItsLowestSeed(t *testing.T) {
	rig := newRig(Options{Runs: 4, Shrink: time.Hour}, func(job runner.Job) runner.Outcome {
		if job.Seed == 0 {
			return runner.Outcome{}
		}
		return broken("no-leaks", "leak")
	})
	rig.workers = 5
	rig.cost = func(_ *scenarios.Scenario, job runner.Job) time.Duration {
		return time.Duration(10-job.Seed) * time.Second
	}
	rig.run(t)
	NewWithT(t).Expect(rig.saves).To(Equal([]save{{"leak", 4, false}, {"leak", 1, true}}))
}

func TestAnInterruptionDuringShrinkingKeepsTheFinding(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{For: time.Hour, Shrink: time.Hour}, twoBugs)
	rig.workers, rig.interrupt = 1, 3500*time.Millisecond
	rig.cost = func(*scenarios.Scenario, runner.Job) time.Duration { return time.Second }
	r := rig.run(t)[0]
	g.Expect(r.Trouble()).To(Equal(Unexpected))
	g.Expect(r.Interrupted).To(BeTrue())
	g.Expect(r.Findings).To(ConsistOf(HaveField("Files", Files{Replay: "leak-2.yaml"})))
}

func TestAnInterruptedHuntIsNoPassAndSaysWhichSeedsItRan(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{For: time.Hour}, passing)
	rig.interrupt = 2500 * time.Millisecond
	rig.cost = func(*scenarios.Scenario, runner.Job) time.Duration { return time.Second }
	r := rig.run(t)[0]
	g.Expect(r.Trouble()).To(Equal(NoVerdict))
	g.Expect(r.Reason).To(Equal("interrupted"))
	g.Expect([]int{r.Runs, r.Unjudged}).To(Equal([]int{5, 0}))
	g.Expect(r.Seeds).To(Equal([]Span{{First: 1, Last: 8, Step: 1, Skipped: []int64{6, 7, 8}}}))
}

func TestTimeIsSharedFairlyAndInStretches(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{For: time.Minute}, passing)
	costs := map[string]time.Duration{"a": 5 * time.Millisecond, "b": 50 * time.Millisecond, "c": 300 * time.Millisecond}
	rig.scenarios, rig.workers = []*scenarios.Scenario{{Name: "a"}, {Name: "b"}, {Name: "c"}}, 2
	rig.cost = func(s *scenarios.Scenario, _ runner.Job) time.Duration { return costs[s.Name] }
	for _, r := range rig.run(t) {
		g.Expect(r.Verdict).To(Equal(search.Pass))
		g.Expect(time.Duration(r.Runs) * costs[r.Scenario]).To(BeNumerically("~", 40*time.Second, 2*maxStretch))
	}
	g.Expect(rig.switches).To(BeNumerically("<=", 2*time.Minute/maxStretch+2))
	g.Expect(rig.took).To(BeNumerically("~", time.Minute, costs["c"]))
}

func TestAScenarioThatGetsNoTimeHasNoVerdict(t *testing.T) {
	rig := newRig(Options{For: 2500 * time.Millisecond}, passing)
	rig.scenarios, rig.workers = []*scenarios.Scenario{{Name: "a"}, {Name: "b"}}, 1
	rig.cost = func(*scenarios.Scenario, runner.Job) time.Duration { return time.Second }
	NewWithT(t).Expect(rig.run(t)).To(ConsistOf(
		HaveField("Trouble()", None),
		And(HaveField("Trouble()", NoVerdict), HaveField("Reason", ContainSubstring("the time ran out"))),
	))
}

func TestOnlyShardZeroPlaysTheReferenceRun(t *testing.T) {
	g := NewWithT(t)
	for index, want := range [][]int64{{0, 10, 12, 14}, {11, 13}} {
		rig := newRig(Options{Seed: 10, Runs: 5, Shard: Shard{index, 2}}, func(job runner.Job) runner.Outcome {
			if job.Directed {
				return broken("settles", "loop")
			}
			return runner.Outcome{}
		})
		r := rig.run(t)[0]
		var seeds []int64
		for _, job := range rig.jobs {
			seeds = append(seeds, job.Seed)
		}
		g.Expect(seeds).To(ConsistOf(want))
		if index == 0 {
			g.Expect(r.Runs).To(Equal(3))
			g.Expect(textOf([]*Result{r})).To(And(HavePrefix("FAIL"), ContainSubstring("only in the plain order")))
		} else {
			g.Expect(r.Trouble()).To(Equal(None))
		}
	}
}

func TestAMutexMakesAScenarioSerial(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{Runs: 10}, func(job runner.Job) runner.Outcome {
		if job.Seed >= 3 && !job.Serial {
			return runner.Outcome{Locked: true, NoVerdict: "stalled on a mutex"}
		}
		return twoBugs(job)
	})
	rig.workers = 1
	r := rig.run(t)[0]
	g.Expect([]int{r.Runs, r.Unjudged, len(rig.jobs)}).To(Equal([]int{10, 0, 12}))
	g.Expect(r.Serial).To(Equal("stalled on a mutex"))
	g.Expect(r.Findings).To(HaveExactElements(HaveField("Repeat", "run a 2 false"), HaveField("Repeat", "run a 7 true")))
}

func TestRunsWithNoVerdictAreCountedAndTheHuntGoesOn(t *testing.T) {
	g := NewWithT(t)
	r := newRig(Options{Runs: 100}, func(job runner.Job) runner.Outcome {
		if job.Seed%3 == 2 {
			return runner.Outcome{NoVerdict: "it hangs"}
		}
		return runner.Outcome{}
	}).run(t)[0]
	g.Expect(r.Trouble()).To(Equal(NoVerdict))
	g.Expect(r.Runs).To(Equal(100))
	g.Expect(r.Reasons).To(Equal([]Reason{{"it hangs", 33, 2}}))
}

func TestAScenarioThatNeverHasAVerdictIsGivenUp(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{For: time.Minute}, func(job runner.Job) runner.Outcome {
		return runner.Outcome{NoVerdict: "reason " + strconv.FormatInt(job.Seed, 10)}
	})
	rig.workers = 1
	r := rig.run(t)[0]
	g.Expect([]int{r.Unjudged, len(r.Reasons)}).To(Equal([]int{giveUpAfter, maxReasons}))
	g.Expect(textOf([]*Result{r})).To(ContainSubstring("no verdict in 10 more runs for other reasons"))
}

func TestExpectations(t *testing.T) {
	for name, test := range map[string]struct {
		expect  scenarios.Expectation
		outcome func(runner.Job) runner.Outcome
		want    Trouble
		saved   []string
	}{
		"beside another finding": {scenarios.Expectation{Violation: "terminates"}, twoBugs, None, []string{"leak"}},
		"behind the root cause":  {scenarios.Expectation{Violation: "no-leaks"}, twoBugs, None, nil},
		"with another message":   {scenarios.Expectation{Violation: "terminates", Message: "x-ray"}, twoBugs, Unexpected, []string{"leak", "stuck"}},
		"never shown":            {scenarios.Expectation{Violation: "terminates"}, passing, Unexpected, nil},
	} {
		t.Run(name, func(t *testing.T) {
			g, rig := NewWithT(t), newRig(Options{Runs: 20}, test.outcome)
			rig.scenarios[0].Expect = &test.expect
			r := rig.run(t)[0]
			g.Expect(r.Trouble()).To(Equal(test.want))
			var saved []string
			for _, s := range rig.saves {
				saved = append(saved, s.cause)
			}
			slices.Sort(saved)
			g.Expect(slices.Compact(saved)).To(Equal(test.saved))
			g.Expect(r.unmet() == "").To(Equal(test.want == None))
		})
	}
}

func TestEndlessCausesTakeBoundedRoomAndDoNotHideTheExpectedOne(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{Runs: 1000}, func(job runner.Job) runner.Outcome {
		if job.Seed == 900 {
			return broken("terminates", "stuck")
		}
		return broken("settles", strconv.FormatInt(job.Seed, 10))
	})
	rig.scenarios[0].Expect = &scenarios.Expectation{Violation: "terminates"}
	r := rig.run(t)[0]
	g.Expect(r.Findings).To(HaveLen(maxFindings + 1))
	g.Expect(r.Ungrouped).To(Equal(1000 - maxFindings)) // The reference run has a cause, but is not counted.
	g.Expect(r.AsExpected).To(BeTrue())
}

func TestWaivedViolationsAreCountedAndAreNoFindings(t *testing.T) {
	g := NewWithT(t)
	r := newRig(Options{Runs: 10}, func(runner.Job) runner.Outcome {
		v := trace.Violation{Property: "no-leaks", Message: "kept", Waiver: "on purpose"}
		return runner.Outcome{Violations: []trace.Violation{v, v}}
	}).run(t)[0]
	g.Expect(r.Trouble()).To(Equal(None))
	g.Expect(r.Waived).To(Equal([]search.Waived{{Property: "no-leaks", Reason: "on purpose", Message: "kept", Runs: 10}}))
}

func TestErrorsComeWithTheResults(t *testing.T) {
	g, rig := NewWithT(t), newRig(Options{For: time.Minute}, func(job runner.Job) runner.Outcome {
		if job.Seed == 5 {
			return runner.Outcome{Invalid: []*scenarios.Error{{Pos: scenarios.Position{File: "a.yaml", Line: 3}, Cause: "wrong"}}}
		}
		return twoBugs(job)
	})
	rig.workers, rig.saveError = 1, errors.New("the disk is full")
	r := rig.run(t)[0]
	g.Expect(rig.err).To(MatchError("a.yaml:3: wrong\nthe disk is full"))
	g.Expect(r.Runs).To(Equal(5))
	g.Expect(r.Findings).To(ConsistOf(And(HaveField("Seed", int64(2)), HaveField("Replay", ""))))
}

func TestContentDependsOnWhatAScenarioSaysAndNotOnWhereItIs(t *testing.T) {
	at := func(file string, within time.Duration) string {
		pos := scenarios.Position{File: file, Line: len(file)}
		return contentOf(&scenarios.Scenario{Name: "a", Path: file, Pos: pos, Within: within, Steps: []scenarios.Step{{Pos: pos}}})
	}
	NewWithT(t).Expect(at("a.yaml", time.Hour)).To(And(Equal(at(`C:\"x"\a.yaml`, time.Hour)), Not(Equal(at("a.yaml", time.Minute)))))
}
