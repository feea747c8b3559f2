package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/program"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/project"
	"github.com/reconsim/reconsim/scenarios"
)

// CannotBuild starts the error of a program that does not compile.
const CannotBuild = "cannot build"

// builds holds the programs of a pool. Each is built once, when a job first needs it.
type builds struct {
	mu       sync.Mutex
	dir      string
	binaries map[mainPackage]built
}

type mainPackage struct{ dir, path string }

type built struct {
	binary build.Binary
	err    error
}

// building is an executor that builds what another finds missing. Only that one knows
// the programs of its harness.
type building struct {
	inner Executor
	pool  *Pool
}

func (b building) Run(ctx context.Context, scenario *scenarios.Scenario, job runner.Job) runner.Outcome {
	outcome := b.run(ctx, scenario, job)
	if !job.Check {
		b.pool.jobs.Add(1)
	}
	return withoutSecrets(scenario, outcome)
}

func (b building) run(ctx context.Context, scenario *scenarios.Scenario, job runner.Job) runner.Outcome {
	if scenario.HasServers() && !job.Check {
		var err error
		if job.Servers, err = b.pool.servers(); err != nil {
			return runner.Outcome{NoVerdict: "cannot lend a server to a worker: " + err.Error()}
		}
	}
	job.Builds = b.pool.builds.folder()
	outcome := b.inner.Run(ctx, scenario, job)
	if outcome.Unbuilt == nil {
		return outcome
	}
	for _, p := range outcome.Unbuilt {
		if err := b.pool.provide(ctx, p, !job.Schemas); ctx.Err() != nil {
			return runner.Outcome{NoVerdict: "interrupted"}
		} else if err != nil {
			return runner.Outcome{Invalid: runner.Problems(err)}
		}
	}
	job.Builds = b.pool.builds.folder()
	if outcome = b.inner.Run(ctx, scenario, job); outcome.Unbuilt != nil {
		outcome.NoVerdict = "a worker cannot read the programs in " + job.Builds
	}
	return outcome
}

func (b *builds) folder() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.dir
}

// provide works out what a program leaves open, builds it, and writes it down for workers.
func (p *Pool) provide(ctx context.Context, written scenarios.Program, compile bool) error {
	b := &p.builds
	b.mu.Lock()
	defer b.mu.Unlock()
	release, err := project.Resolve(ctx, written)
	if err == nil && b.dir == "" {
		b.binaries = map[mainPackage]built{}
		b.dir, err = os.MkdirTemp("", "reconsim-")
	}
	if err != nil {
		return err
	}
	full := engine.Program{Program: written}
	full.Deployment, full.Container, full.Args, full.Install = release.Deployment, release.Container, release.Args, release.Install
	key := mainPackage{release.Dir, release.Package}
	made, known := b.binaries[key]
	if name := (scenarios.Operator{Name: written.Name, Version: written.Version}).String(); !known && compile {
		made.binary, made.err = build.Program(ctx, release.Dir, release.Package, b.dir, func(compiled, total int) {
			if p.Building != nil {
				p.Building(name, compiled, total)
			}
		})
		if made.err != nil {
			made.err = fmt.Errorf("%s %s from %s in %s:\n%w", CannotBuild, name, release.Package, release.Dir, made.err)
		}
		b.binaries[key] = made
	}
	full.Binary = made.binary
	text, err := json.Marshal(full)
	if err = errors.Join(made.err, err); err != nil {
		return &scenarios.Error{Pos: written.Pos, Cause: err.Error()}
	}
	file := runner.BuildFile(b.dir, written)
	return errors.Join(os.WriteFile(file+".draft", text, 0o600), os.Rename(file+".draft", file))
}

func (b *builds) remove() {
	if dir := b.folder(); dir != "" {
		program.Retire(dir)
		_ = os.RemoveAll(dir) // A leftover in the temporary folder does no harm.
	}
}
