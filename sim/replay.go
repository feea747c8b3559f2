package sim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

// Replay plays a saved failure, as [scenarios.LoadReplay] reads it, in this
// process. The verdict is [Fail] if a property breaks again. [Harness.Run] demands
// that saved failures stay fixed; this is for a test that one is still there, such
// as a bug in a dependency.
func (h Harness) Replay(file *scenarios.Replay) (*Result, error) {
	subject, err := h.subject()
	if err != nil {
		return nil, err
	}
	pool, err := search.InProcess(subject)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return newResult(subject, pool.Replay(context.Background(), file).Result), nil
}

// failsFromItsFile reports whether a finding's replay file is any use. A file holds no
// test body and nothing that Go code added to the scenario, and one that needs them
// would pass with the bug still in.
func (h Harness) failsFromItsFile(ctx context.Context, f *search.Finding) bool {
	dir, err := os.MkdirTemp("", "reconsim-")
	if err != nil {
		return false
	}
	defer func() { _ = os.RemoveAll(dir) }() // A leftover in the temporary folder does no harm.
	path, err := artifact.WriteReplay(dir, f)
	if err != nil {
		return false
	}
	file, err := scenarios.LoadReplay(path)
	if err != nil {
		return false
	}
	subject, _ := h.subject() // It has just run.
	pool, err := search.InProcess(subject)
	if err != nil {
		return false
	}
	defer pool.Close()
	return search.Among(pool.Executors[0].Run(ctx, file.Scenario, search.JobFor(file)).Unwaived(), f.Violation)
}

// seekingReplay is the role of a test binary that is started only to hear whether
// any of its tests has the scenario of the file that RECONSIM_REPLAY names.
const seekingReplay = "replay"

func answerSeeker(t *testing.T, patterns ...string) {
	file, err := scenarios.LoadReplay(os.Getenv("RECONSIM_REPLAY"))
	if err != nil {
		t.Fatal(err)
	}
	if all, _ := scenarios.Load(patterns...); isOfOne(file, all...) { // The test itself reports a broken file.
		if err := worker.Announce(worker.Announcement{ID: t.Name()}); err != nil {
			t.Fatal(err)
		}
	}
}

func isOfOne(file *scenarios.Replay, all ...*scenarios.Scenario) bool {
	return slices.ContainsFunc(all, func(s *scenarios.Scenario) bool { return s.Name == file.Scenario.Name })
}

// seeks keeps the answer for each file, since finding it runs the package's tests.
var seeks sync.Map

// demandPlayer fails a test unless it, or another that is being run, will play a
// file. Nothing is called when the last test ends, so this cannot wait to see.
func demandPlayer(t *testing.T, file *scenarios.Replay, own ...*scenarios.Scenario) {
	t.Helper()
	if isOfOne(file, own...) {
		return
	}
	seek, _ := seeks.LoadOrStore(file.Path, sync.OnceValue(func() error { return seekPlayer(file) }))
	if err := seek.(func() error)(); err != nil {
		t.Fatal(err)
	}
}

func seekPlayer(file *scenarios.Replay) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	listed, err := worker.Command{Path: self, Dir: startDir, Args: worker.InheritedArgs(), ID: seekingReplay}.List(worker.RunPattern())
	if err != nil || len(listed.Harnesses) > 0 {
		return err
	}
	problem := fmt.Sprintf("RECONSIM_REPLAY=%s: none of the tests that are run in this package has its scenario, %q", file.Path, file.Scenario.Name)
	return errors.New(strings.Join(append([]string{problem}, listed.Failures...), "\n"))
}
