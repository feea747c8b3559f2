package sim

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/variables"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

// settings is what the environment says about a test.
type settings struct {
	search       search.Options
	report, json string
	// replay is the one file to play, and breakAt the step for a debugger to stop at.
	replay    *scenarios.Replay
	breakAt   int
	shrink    time.Duration
	workers   int
	inProcess bool
	strict    bool
}

func readSettings() (settings, error) {
	s := settings{
		report: os.Getenv("RECONSIM_REPORT"), json: os.Getenv("RECONSIM_JSON"),
		shrink: search.ShrinkBudget, workers: runtime.GOMAXPROCS(0),
	}
	seed := func(text string) (*int64, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		return &n, err
	}
	err := errors.Join(
		variables.Check(),
		fromEnvironment("RECONSIM_SEED", &s.search.Seed, seed),
		fromEnvironment("RECONSIM_RUNS", &s.search.Runs, positive),
		fromEnvironment("RECONSIM_WORKERS", &s.workers, positive),
		fromEnvironment("RECONSIM_REPLAY", &s.replay, scenarios.LoadReplay),
		fromEnvironment("RECONSIM_BREAK", &s.breakAt, positive),
		fromEnvironment("RECONSIM_SHRINK", &s.shrink, time.ParseDuration),
		fromEnvironment("RECONSIM_IN_PROCESS", &s.inProcess, strconv.ParseBool),
		fromEnvironment("RECONSIM_STRICT", &s.strict, strconv.ParseBool),
		fromEnvironment("RECONSIM_SERIAL", &s.search.Serial, strconv.ParseBool),
	)
	s.inProcess = s.inProcess || s.breakAt > 0
	return s, err
}

// roleOf returns what a supervisor started this process for, or "" if a user started it.
func roleOf(t testing.TB) string {
	t.Helper()
	if err := variables.Check(); err != nil {
		t.Fatal(err)
	}
	return os.Getenv(worker.Variable)
}

func fromEnvironment[T any](name string, into *T, parse func(string) (T, error)) (err error) {
	if text := os.Getenv(name); text != "" {
		if *into, err = parse(text); err != nil {
			return fmt.Errorf("%s=%s: %w", name, text, err)
		}
	}
	return nil
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err == nil && n < 1 {
		err = errors.New("it must be at least 1")
	}
	return n, err
}

// appendJSON adds a result's line to the file that RECONSIM_JSON names, in one
// write, since the tests of several packages may share the file.
func (s settings) appendJSON(result *search.Result) error {
	if s.json == "" {
		return nil
	}
	file, err := os.OpenFile(s.json, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(result.JSON())
	return errors.Join(err, file.Close())
}

// shrinkBudget leaves most of the time before a test's deadline to the test.
func (s settings) shrinkBudget(deadline time.Time, set bool) time.Duration {
	if !set {
		return s.shrink
	}
	return min(s.shrink, time.Until(deadline)/4)
}
