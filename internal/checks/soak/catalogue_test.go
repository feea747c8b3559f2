package soak

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

const (
	runsToFind     = 200
	mostDepartures = 5
)

func TestCorrectOperatorsPass(t *testing.T) {
	pool := allCores(t)
	each(t, correct, func(t *testing.T, s *scenarios.Scenario) {
		if result := mustSearch(t, pool, s, 1, *cleanRuns); result.Leaked > 0 {
			t.Errorf("%d runs left goroutines behind", result.Leaked)
		}
	})
}

func TestBugsAreFound(t *testing.T) {
	pool := workers(t, 1) // A second worker would mostly run seeds past the failing one.
	rows := []string{"| Scenario | Property | Median runs | Most runs |", "| --- | --- | ---: | ---: |"}
	each(t, buggy, func(t *testing.T, s *scenarios.Scenario) {
		var runs []int
		for start := range int64(*starts) {
			result := mustSearch(t, pool, s, 1+1000*start, runsToFind)
			if result.Seed == runner.ReferenceSeed {
				t.Errorf("from seed %d, only the plain order shows it", 1+1000*start)
			}
			runs = append(runs, result.Runs)
		}
		slices.Sort(runs)
		median := float64(runs[len(runs)/2]+runs[(len(runs)-1)/2]) / 2
		rows = append(rows, fmt.Sprintf("| `%s` | `%s` | %g | %d |", s.Name, s.Expect.Violation, median, slices.Max(runs)))
	})
	if *table != "" && !t.Failed() {
		rewriteTable(t, strings.Join(rows, "\n"))
	}
}

var tableInDoc = regexp.MustCompile(`(?m)^\| Scenario \| Property \| Median.*(\n\|.*)*`)

func rewriteTable(t *testing.T, rows string) {
	doc, err := os.ReadFile(*table)
	if err != nil || !tableInDoc.Match(doc) {
		t.Fatalf("%s has no table to rewrite (%v)", *table, err)
	}
	if err := os.WriteFile(*table, tableInDoc.ReplaceAllLiteral(doc, []byte(rows)), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestWebhookDenialIsARace(t *testing.T) {
	executor := workers(t, 1).Executors[0]
	each(t, func(s *scenarios.Scenario) bool { return s.Name == "webhook-denial/bug" }, func(t *testing.T, s *scenarios.Scenario) {
		calm := *s
		calm.Faults = nil
		for seed := range int64(runsToFind) {
			if o := executor.Run(t.Context(), &calm, runner.Seeded(&calm, seed+1, false)); !o.Failed() && o.NoVerdict == "" {
				return
			}
		}
		t.Error("no order passes")
	})
}

// TestBugsBecomeRegressionTests follows each bug from its seed to a file that fails
// in fresh processes, and that passes with the fix.
func TestBugsBecomeRegressionTests(t *testing.T) {
	pool := workers(t, 1)
	each(t, func(s *scenarios.Scenario) bool { return buggy(s) && (path.Base(s.Name) == "bug" || *replays > 1) }, func(t *testing.T, s *scenarios.Scenario) {
		result := mustSearch(t, pool, s, 1, runsToFind)
		began := time.Now()
		pool.Investigate(t.Context(), result, time.Hour) // The budget is wall time, which a test must not depend on.
		found := result.Finding
		t.Logf("shrunk in %s to %d steps and %d departures", time.Since(began).Round(time.Millisecond), len(found.Replay.Scenario.Steps), len(found.Replay.Departures))
		if !found.Replay.Shrunk || len(found.Replay.Departures) > mostDepartures || found.Flaky != nil {
			t.Fatalf("shrunk: %t, flaky: %v, departures: %v", found.Replay.Shrunk, found.Flaky, found.Replay.Departures)
		}
		saved, err := artifact.WriteReplay(t.TempDir(), found)
		if err != nil {
			t.Fatal(err)
		}
		file, err := scenarios.LoadReplay(saved)
		if err != nil {
			t.Fatal(err)
		}
		for range *replays {
			fresh := workers(t, 1)
			if replayed := fresh.Replay(t.Context(), file); !replayed.Repeats || replayed.Outcome.Digest != found.Outcome.Digest {
				t.Fatalf("the file plays another run: %s", replayed.JSON())
			}
			fresh.Close()
		}
		if mend(t, file) {
			if replayed := pool.Replay(t.Context(), file); replayed.Verdict != search.Pass {
				t.Errorf("with the fix: %s", replayed.JSON())
			}
		}
	})
}

// mend gives a replay file the operators and manifests of its folder's fixed
// scenario. It reports false if the fix is one to the steps.
func mend(t *testing.T, file *scenarios.Replay) bool {
	if path.Base(file.Scenario.Name) != "bug" || file.Violation.Violation == "assert" {
		return false
	}
	loaded, err := scenarios.Load(path.Dir(file.Scenario.Name) + "/fixed")
	if err != nil {
		t.Fatal(err)
	}
	mended, steps := *loaded[0], slices.Clone(file.Scenario.Steps)
	isUpgrade := func(step scenarios.Step) bool { return step.Verb == scenarios.Upgrade }
	if from, to := slices.IndexFunc(steps, isUpgrade), slices.IndexFunc(mended.Steps, isUpgrade); to >= 0 && from >= 0 {
		steps[from] = mended.Steps[to]
	} else if to >= 0 {
		steps = slices.Concat(mended.Steps[:to+1], steps)
	}
	mended.Steps, file.Scenario = steps, &mended
	return true
}
