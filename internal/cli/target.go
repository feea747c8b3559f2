package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/progress"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

// target is the code that a command drives: the reference operators, or the
// harnesses of the user's test package.
type target struct {
	pkg, test string
	inProcess bool
	strict    bool
	workers   int
	stderr    func() io.Writer

	harnesses []harness
	buildDir  string
	progress  *progress.Meter
}

type harness struct {
	pool *search.Pool
	// patterns are what its test passes to Harness.Run.
	patterns []string
}

// task is a scenario and the pool that runs it.
type task struct {
	scenario *scenarios.Scenario
	pool     *search.Pool
}

func (t *target) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.pkg, "pkg", "", "drive the harness in this test `package`, not the reference operators")
	flags.StringVar(&t.test, "test", "", "with --pkg, look only at the tests that match this `regexp`")
	flags.BoolVar(&t.inProcess, "in-process", false, "run in this process, for a debugger; an operator that exits takes it down")
	t.addWorkersFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("pkg", "in-process")
}

func (t *target) addWorkersFlag(cmd *cobra.Command) {
	t.stderr = cmd.ErrOrStderr
	cmd.Flags().IntVar(&t.workers, "workers", 0, "number of worker processes (default: one for each core)")
}

// addStrictFlag is for every command that judges. The variable is its default, since a
// test may start the command; a value that is not plainly false counts as true.
func addStrictFlag(cmd *cobra.Command, strict *bool) {
	asked, err := strconv.ParseBool(cmp.Or(os.Getenv("RECONSIM_STRICT"), "0"))
	cmd.Flags().BoolVar(strict, "strict", asked || err != nil, "let a warning fail the run")
}

// words returns the flags that another command needs to drive the same code.
func (t *target) words() []string {
	var words []string
	if t.pkg != "" {
		words = append(words, "--pkg", t.pkg)
	}
	if t.test != "" {
		words = append(words, "--test", t.test)
	}
	if t.strict {
		words = append(words, "--strict")
	}
	return words
}

// repeat returns the command that runs one seed again.
func (t *target) repeat(scenario *scenarios.Scenario, seed int64, serial bool) string {
	path := scenario.Path
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	words := append([]string{"reconsim", "run", path, "--seed", strconv.FormatInt(seed, 10), "--runs", "1"}, t.words()...)
	if serial {
		words = append(words, "--serial")
	}
	return explain.Command(words...)
}

// open readies the pools. The caller must call close, whatever open returns.
func (t *target) open(ctx context.Context) error {
	t.progress = progress.New(t.stderr())
	switch {
	case t.workers < 0:
		return errors.New("--workers must not be negative")
	case t.workers == 0:
		t.workers = runtime.GOMAXPROCS(0)
	}
	if t.pkg != "" {
		return t.openPackage(ctx)
	}
	if t.inProcess {
		return t.add(nil)(search.InProcess(reference.Subject()))
	}
	return t.openOwn(nil)
}

// openOwn has this command serve as the workers.
func (t *target) openOwn(patterns []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return t.add(patterns)(search.Workers(worker.Command{Path: self, ID: "reference"}, t.workers))
}

func (t *target) add(patterns []string) func(*search.Pool, error) error {
	return func(pool *search.Pool, err error) error {
		if err == nil {
			pool.Building = t.progress.Building
			t.harnesses = append(t.harnesses, harness{pool, patterns})
		}
		return err
	}
}

// openPackage builds the user's test binary, whose tests then serve as workers.
func (t *target) openPackage(ctx context.Context) (err error) {
	dir, err := goCommand(ctx, "list", "-f", "{{.Dir}}", "--", t.pkg)
	if err != nil {
		return err
	}
	// The test that init writes has no harness. Its scenarios name their programs.
	own := fromHere(dir, "testdata")
	if loaded, _ := scenarios.Load(own); len(loaded) > 0 && len(loaded[0].Programs) > 0 {
		imports, err := goCommand(ctx, "list", "-deps", "-test", "--", t.pkg)
		if err == nil && !strings.Contains(imports, "/reconsim/sim\n") {
			return t.openOwn([]string{own})
		}
	}
	if t.buildDir, err = os.MkdirTemp("", "reconsim-"); err != nil {
		return err
	}
	binary := filepath.Join(t.buildDir, "sim.test.exe")
	if _, err := goCommand(ctx, "test", "-c", "-vet=off", "-ldflags=-w", "-o", binary, dir); err != nil {
		return err
	}
	listed, err := worker.Command{Path: binary, Dir: dir}.List(t.test)
	for _, failure := range listed.Failures {
		fmt.Fprintf(t.stderr(), "warning: %s: %s\n  Any harness that it had yet to reach is left out. --test narrows the tests that are run.\n", t.pkg, failure)
	}
	if errors.Is(err, os.ErrNotExist) || (err == nil && len(listed.Harnesses) == 0) {
		return fmt.Errorf("no test of %s calls sim.Harness.Run", t.pkg)
	}
	for _, a := range listed.Harnesses {
		for i, pattern := range a.Patterns {
			a.Patterns[i] = fromHere(dir, pattern)
		}
		command := worker.Command{Path: binary, Dir: dir, Args: worker.TestArgs(a.Test), ID: a.ID}
		err = errors.Join(err, t.add(a.Patterns)(search.Workers(command, t.workers)))
	}
	return err
}

// fromHere turns a pattern that is relative to a package into one that is relative
// to the working directory. One that matches no file is a catalogue name.
func fromHere(dir, pattern string) string {
	joined := filepath.Join(dir, pattern)
	if matches, _ := filepath.Glob(joined); filepath.IsAbs(pattern) || len(matches) == 0 {
		return pattern
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, joined); err == nil {
			return relative
		}
	}
	return joined
}

func goCommand(ctx context.Context, args ...string) (string, error) {
	var problems strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(problems.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

func (t *target) close() {
	for _, h := range t.harnesses {
		h.pool.Close()
	}
	if t.buildDir != "" {
		_ = os.RemoveAll(t.buildDir) // A leftover in the temporary folder does no harm.
	}
}

// tasks loads and checks scenarios. With none named it takes the whole catalogue,
// or those of the package's tests.
func (t *target) tasks(ctx context.Context, refs []string, schemas bool) ([]task, error) {
	defer t.progress.Clear()
	var tasks []task
	var err error
	if len(refs) == 0 && t.pkg != "" {
		for _, h := range t.harnesses {
			loaded, problems := scenarios.Load(h.patterns...)
			for _, s := range loaded {
				s.Strict = s.Strict || t.strict
				tasks, problems = append(tasks, task{s, h.pool}), errors.Join(problems, h.pool.Check(ctx, s, schemas))
			}
			err = errors.Join(err, problems)
		}
		return tasks, err
	}
	var loaded []*scenarios.Scenario
	if len(refs) == 0 {
		loaded, err = scenarios.Catalog()
	} else {
		loaded, err = scenarios.Load(refs...)
	}
	for _, s := range loaded {
		pool, problems := t.poolFor(ctx, s, schemas)
		tasks, err = append(tasks, task{s, pool}), errors.Join(err, problems)
	}
	return tasks, err
}

// poolFor returns the pool of the harness whose test runs a scenario, or else of
// the first one that can. The error is what is wrong with the scenario.
func (t *target) poolFor(ctx context.Context, s *scenarios.Scenario, schemas bool) (*search.Pool, error) {
	s.Strict = s.Strict || t.strict
	candidates := slices.Clone(t.harnesses)
	if len(candidates) > 1 {
		if at := slices.IndexFunc(candidates, func(h harness) bool { return h.lists(s) }); at >= 0 {
			candidates = candidates[at : at+1]
		}
	}
	var first error
	for _, h := range candidates {
		err := h.pool.Check(ctx, s, schemas)
		if err == nil {
			return h.pool, nil
		}
		if first == nil {
			first = err
		}
	}
	return candidates[0].pool, first
}

func (h harness) lists(s *scenarios.Scenario) bool {
	own, _ := scenarios.Load(h.patterns...) // A harness whose own files are broken lists nothing.
	return slices.ContainsFunc(own, func(other *scenarios.Scenario) bool { return other.Name == s.Name })
}
