// Package suite hunts flakes in test suites that were written for envtest. It builds each
// package's tests as a program, runs them under seeds, tells the specs that always fail
// from those that flake, and finds the few delays that each flake needs.
package suite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/progress"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/hunt"
	"github.com/reconsim/reconsim/scenarios"
)

// Options says how suites are built and run.
type Options struct {
	Flags
	// Env has "NAME" for a variable of the machine's, or "NAME=VALUE".
	Env         []string
	Controllers bool
	Faults      []scenarios.Fault
	// Strict lets a warning fail its package.
	Strict bool

	// Seed is the first. Runs, if not 0, counts the seeds of all shards together.
	Seed  int64
	Runs  int
	Shard hunt.Shard
	// For, if not 0, is the time after which no seed starts, but for a package's first.
	// Shrink is the time for each flake.
	For, Shrink time.Duration

	Executors []search.Executor
	// Builds takes the binaries, and Pages the timelines.
	Builds, Pages string
	Progress      *progress.Meter
}

// Faults are those that can strike a suite. A crash would end the tests too, and they
// bring their own remotes.
var Faults = []scenarios.Fault{scenarios.APIError, scenarios.WatchBreak, scenarios.WebhookDown, scenarios.Slow}

func (o *Options) build() build.TestOptions {
	return build.TestOptions{Dir: ".", Into: o.Builds, Tags: o.Tags, Cover: o.cover()}
}

// List returns a result for each package that has tests: one with nothing run yet if they
// use envtest, and otherwise one that is skipped.
func List(ctx context.Context, o *Options, patterns []string) (results []*Result, err error) {
	packages, err := build.Packages(ctx, o.build(), patterns)
	for _, pkg := range packages {
		r := &Result{Package: pkg.ImportPath, Verdict: search.Inconclusive, Failures: []*Failure{}, Reasons: []string{"it has not run"}, pkg: pkg}
		switch {
		case !pkg.Tested:
			r.Skipped = "no test files"
		case !pkg.Envtest:
			r.Skipped = "its tests do not use envtest"
		}
		results = append(results, r)
	}
	return results, err
}

// Run builds and hunts in each package that is not skipped, and fills in its result. done
// hears of each result as it is final. The error is that of a file that cannot be written.
func Run(ctx context.Context, o *Options, results []*Result, done func(*Result)) error {
	var targets []*target
	for _, r := range results {
		if r.Skipped != "" || ctx.Err() != nil {
			done(r)
		} else if t := newTarget(ctx, o, r); t == nil {
			done(r)
		} else {
			targets = append(targets, t)
		}
	}
	left := o.For
	for i, t := range targets {
		var deadline time.Time
		began := time.Now()
		if o.For > 0 {
			deadline = began.Add(left / time.Duration(len(targets)-i))
		}
		t.hunt(ctx, deadline)
		left -= time.Since(began)
		err := t.investigate(ctx)
		o.Progress.Clear()
		if done(t.result); err != nil {
			return err
		}
	}
	return nil
}

// target is a package whose tests have been built.
type target struct {
	*Options
	result   *Result
	scenario *scenarios.Scenario
	suite    engine.Suite
	ginkgo   bool
}

// newTarget returns nil if the package cannot be built.
func newTarget(ctx context.Context, o *Options, r *Result) *target {
	binary, err := build.Test(ctx, o.build(), r.pkg, func(compiled, total int) { o.Progress.Building(r.Package, compiled, total) })
	if o.Progress.Clear(); ctx.Err() != nil {
		return nil
	} else if err != nil {
		r.Invalid, r.Reasons = true, []string{fmt.Sprintf("%s its tests:\n%v", search.CannotBuild, err)}
		return nil
	}
	r.repository = repositoryOf(binary.Source)
	t := &target{Options: o, result: r, ginkgo: binary.Ginkgo, scenario: &scenarios.Scenario{Name: r.Package, Faults: o.Faults}}
	t.suite = engine.Suite{Binary: binary.Binary, Container: container(binary, r.pkg, o.Env), Controllers: o.Controllers}
	if o.cover() != nil {
		t.suite.Leaves = coverProfile
	}
	return t
}

// job returns the run of a seed, with flags for the binary. Those come last, so that they win.
func (t *target) job(seed int64, args []string) runner.Job {
	suite := t.suite
	suite.Args = []string{"-test.paniconexit0"}
	if t.ginkgo {
		suite.Args = append(suite.Args, "-ginkgo.seed="+strconv.FormatInt(seed, 10))
	}
	if suite.Leaves != "" {
		suite.Args = append(suite.Args, "-test.coverprofile="+suite.Leaves)
	}
	for _, arg := range args {
		// With ./..., some packages may lack Ginkgo.
		if t.ginkgo || !strings.HasPrefix(arg, "-ginkgo.") {
			suite.Args = append(suite.Args, arg)
		}
	}
	return runner.Job{Plan: engine.Plan{Seed: seed, Directed: seed == runner.ReferenceSeed}, Suite: &suite, Brief: true}
}

// repeat returns the command that makes that run again.
func (t *target) repeat(seed int64, args []string) string {
	pkg := t.result.Package
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, t.result.pkg.Dir); err == nil && filepath.IsLocal(relative) {
			pkg = strings.TrimSuffix("./"+filepath.ToSlash(relative), "/.")
		}
	}
	words := []string{"reconsim", "test", pkg, "--seed", strconv.FormatInt(seed, 10), "--runs", "1"}
	if t.Controllers {
		words = append(words, "--controllers")
	}
	for _, fault := range t.Faults {
		words = append(words, "--faults", string(fault))
	}
	for _, entry := range t.Env {
		words = append(words, "--env", entry)
	}
	if t.Tags != "" {
		args = slices.Concat([]string{"-tags=" + t.Tags}, args)
	}
	if len(args) > 0 {
		words = slices.Concat(words, []string{"--"}, args)
	}
	return explain.Command(words...)
}
