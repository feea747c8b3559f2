package soak

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

var (
	cleanRuns = flag.Int("clean", 20, "runs that each correct scenario must pass")
	twiceRuns = flag.Int("twice", 4, "seeds of each scenario that are run twice")
	starts    = flag.Int("starts", 1, "starting seeds from which each bug must be found")
	replays   = flag.Int("replays", 1, "fresh processes in which each replay file must fail")
	table     = flag.String("table", "", "rewrite the table of bugs in this Markdown `file`")
)

func TestMain(m *testing.M) {
	if os.Getenv(worker.Variable) == "" {
		os.Exit(m.Run())
	}
	if err := worker.Serve(reference.Subject()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func command(t *testing.T) worker.Command {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return worker.Command{Path: self, ID: "soak"}
}

func workers(t *testing.T, size int) *search.Pool { return open(t, command(t), size) }

func open(t *testing.T, command worker.Command, size int) *search.Pool {
	t.Helper()
	pool, err := search.Workers(command, size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}

func allCores(t *testing.T) *search.Pool { return workers(t, runtime.GOMAXPROCS(0)) }

// each runs a subtest for each scenario of the catalogue that keep accepts.
func each(t *testing.T, keep func(*scenarios.Scenario) bool, test func(*testing.T, *scenarios.Scenario)) {
	all, err := scenarios.Catalog()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		if keep(s) {
			t.Run(s.Name, func(t *testing.T) { test(t, s) })
		}
	}
}

func buggy(s *scenarios.Scenario) bool   { return s.Expect != nil }
func correct(s *scenarios.Scenario) bool { return s.Expect == nil }

func mustSearch(t *testing.T, pool *search.Pool, s *scenarios.Scenario, seed int64, runs int) *search.Result {
	t.Helper()
	result, err := pool.Search(t.Context(), s, search.Options{Seed: &seed, Runs: runs})
	if err != nil {
		t.Fatal(err)
	}
	if !result.AsExpected() {
		t.Fatalf("from seed %d: %s", seed, result.JSON())
	}
	return result
}
