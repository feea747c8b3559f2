package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/progress"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

// Run plays the scenarios that the patterns name (files, globs, folders), each as
// a subtest. A subtest fails if a seed breaks a property, unless the scenario
// expects that, and also if there is no verdict.
//
// A failure is shrunk and saved under testdata/reconsim, and from then on that
// file is played before any seed. Commit it to keep the bug fixed.
//
// The runs happen in worker processes: the test binary, started again to run only
// the calling test, up to this call. So that test should do nothing before the
// call that must happen only once.
func (h Harness) Run(t *testing.T, patterns ...string) {
	t.Helper()
	id := callID(t)
	if role := roleOf(t); role != "" {
		h.actAsWorker(t, role, worker.Announcement{ID: id, Test: t.Name(), Patterns: patterns})
		return
	}
	subject, err := h.subject()
	if err != nil {
		t.Fatal(err)
	}
	s := &suite{}
	if s.settings, err = readSettings(); err != nil {
		t.Fatal(err)
	}
	all, err := scenarios.Load(patterns...)
	if err != nil {
		t.Fatal(err)
	}
	if s.pool, err = s.open(t, id, subject); err != nil {
		t.Fatal(err)
	}
	defer s.pool.Close()
	if s.replay != nil {
		s.playOnly(t, all)
		return
	}
	if s.search.Seed == nil {
		s.regressions = loadRegressions(t)
	}
	for _, scenario := range all {
		t.Run(scenario.Name, func(t *testing.T) { s.run(t, scenario) })
	}
}

// calls counts each test's calls of Run, so that a worker can find the right one.
var calls sync.Map

func callID(t *testing.T) string {
	count, known := calls.LoadOrStore(t, new(int))
	if !known {
		t.Cleanup(func() { calls.Delete(t) })
	}
	*count.(*int)++
	return fmt.Sprintf("%s#%d", t.Name(), *count.(*int))
}

func (h Harness) actAsWorker(t *testing.T, role string, call worker.Announcement) {
	switch role {
	case worker.Listing:
		if err := worker.Announce(call); err != nil {
			t.Fatal(err)
		}
	case seekingReplay:
		answerSeeker(t, call.Patterns...)
	case call.ID:
		subject, err := h.subject()
		if err != nil {
			t.Fatal(err)
		}
		if err := worker.Serve(subject); err != nil {
			t.Fatal(err)
		}
		t.SkipNow() // The rest of the test is the supervisor's to run.
	}
}

// suite is one call of Run.
type suite struct {
	settings
	pool        *search.Pool
	regressions []*scenarios.Replay
}

// startDir is where the test binary began, and so where a worker must begin.
var startDir, _ = os.Getwd()

func (s *suite) open(t *testing.T, id string, subject *runner.Subject) (*search.Pool, error) {
	if s.inProcess {
		return search.InProcess(subject)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := append(worker.TestArgs(t.Name()), worker.InheritedArgs()...)
	return search.Workers(worker.Command{Path: self, Dir: startDir, Args: args, ID: id}, s.workers)
}

func loadRegressions(t *testing.T) []*scenarios.Replay {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(artifact.Regressions, "*.yaml")) // The pattern is well formed.
	var files []*scenarios.Replay
	for _, path := range paths {
		if file, err := scenarios.LoadReplay(path); err != nil {
			t.Errorf("a saved failure cannot be read; mend it or delete it:\n%v", err)
		} else {
			files = append(files, file)
		}
	}
	return files
}

func (s *suite) run(t *testing.T, scenario *scenarios.Scenario) {
	ctx := t.Context()
	scenario.Strict = scenario.Strict || s.strict
	if err := s.pool.Check(ctx, scenario, false); err != nil {
		t.Fatal(err)
	}
	regressed := s.playSaved(t, scenario)
	s.search.GoOn = true
	stop := progress.New(t.Output()).FollowRuns(scenario.Name, s.pool.Jobs)
	defer stop()
	result, err := s.pool.Search(ctx, scenario, s.search)
	if err != nil {
		t.Fatal(err)
	}
	if regressed != nil && result.Verdict == search.Pass {
		result = regressed
	} else {
		s.conclude(t, result, regressed)
	}
	if err := s.appendJSON(result); err != nil {
		t.Error(err)
	}
}

// playSaved plays a scenario's saved failures, and returns the result of the first
// that does not pass.
func (s *suite) playSaved(t *testing.T, scenario *scenarios.Scenario) (regressed *search.Result) {
	for _, file := range s.regressions {
		if file.Scenario.Name != scenario.Name || scenario.Expect != nil || !sameFile(file.Scenario.Path, scenario.Path) {
			continue
		}
		file.Scenario.Strict = file.Scenario.Strict || s.strict
		replayed := s.pool.Replay(t.Context(), file)
		var text strings.Builder
		explain.Replayed(&text, replayed)
		if replayed.Verdict == search.Pass {
			t.Log(text.String())
			continue
		}
		t.Error("\n" + text.String())
		if regressed == nil {
			regressed = replayed.Result
		}
	}
	return regressed
}

// playOnly plays the file that RECONSIM_REPLAY names, if it is for one of these scenarios.
func (s *suite) playOnly(t *testing.T, all []*scenarios.Scenario) {
	file := s.replay
	demandPlayer(t, file, all...)
	s.regressions = []*scenarios.Replay{file}
	unplayed := isOfOne(file, all...)
	for _, scenario := range all {
		t.Run(scenario.Name, func(t *testing.T) {
			if file.Scenario.Name != scenario.Name {
				t.Skip("RECONSIM_REPLAY names a file of another scenario")
			}
			if unplayed = false; s.breakAt > 0 {
				job := search.JobFor(file)
				job.BreakAt = s.breakAt
				s.pool.Executors[0].Run(t.Context(), file.Scenario, job)
			}
			s.playSaved(t, file.Scenario)
		})
	}
	if unplayed {
		t.Errorf("RECONSIM_REPLAY=%s: -run or -skip leaves out its scenario, %q", file.Path, file.Scenario.Name)
	}
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || (errFirst == nil && errSecond == nil && os.SameFile(first, second))
}

// conclude shrinks, saves and reports a search.
func (s *suite) conclude(t *testing.T, result, regressed *search.Result) {
	known := regressed != nil && regressed.Verdict == search.Fail && result.Verdict == search.Fail &&
		search.Same(regressed.Finding.Violation, result.Outcome.Broken()[0])
	if (!result.AsExpected() && !known) || s.report != "" {
		s.pool.Investigate(t.Context(), result, s.shrinkBudget(t.Deadline()))
	}
	var err error
	if known {
		result.Replay = regressed.Replay
	} else if result.Finding != nil && result.Scenario.Expect == nil {
		result.Replay, err = artifact.WriteReplay(artifact.Regressions, result.Finding)
	}
	for _, other := range result.Others {
		if other.Finding != nil && err == nil {
			other.Replay, err = artifact.WriteReplay(artifact.Regressions, other.Finding)
		}
	}
	if s.report != "" {
		if result.Replay != "" {
			t.Logf("%s is played first from now on", result.Replay) // The report names its own copy.
		}
		err = errors.Join(err, artifact.Save(s.report, result, "--pkg", "."))
	}
	if err != nil {
		t.Errorf("saving the failure: %v", err)
	}
	report(t, result)
}

func report(t *testing.T, result *search.Result) {
	t.Helper()
	var text strings.Builder
	explain.Result(&text, result, repeatCommand(t.Name(), result))
	if result.AsExpected() {
		t.Log(text.String())
	} else {
		t.Error("\n" + text.String())
	}
}

func repeatCommand(test string, result *search.Result) string {
	words := []string{"RECONSIM_SEED=" + strconv.FormatInt(result.Seed, 10), "RECONSIM_RUNS=1"}
	if result.Serial != "" {
		words = append(words, "RECONSIM_SERIAL=1")
	}
	if words = append(words, "go", "test"); test != "" {
		words = append(words, "-run", worker.TestPattern(test))
	}
	return explain.Command(words...)
}
