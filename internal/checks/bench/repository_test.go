package bench

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/bridge"
	"github.com/reconsim/reconsim/internal/operator/inprocess"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/cputime"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/project"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/trial"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

var (
	repository = flag.String("repository", "", "the `folder` of an operator, as for check; by default examples/widgets")
	with       = flag.String("with", "", "the `file` of what it needs, as for check")
	coldBuild  = flag.Bool("cold", false, "also build it with empty caches, which takes minutes")
	edited     = flag.String("edit", "", "also build a copy of it after an edit to this `file`, which is relative to its folder")
)

// BenchmarkRepository measures what check does with an operator's repository.
func BenchmarkRepository(b *testing.B) {
	options := project.Options{Dir: *repository, With: *with}
	if options.Dir == "" {
		options = project.Options{Dir: "../../../examples/widgets", With: "with.yaml"}
	}
	worker.TuneRuntime()
	scenario := firstVerdict(b, options)
	b.Run("first-verdict=warm", func(b *testing.B) {
		for b.Loop() {
			firstVerdict(b, options)
		}
	})
	if *coldBuild {
		b.Run("first-verdict=cold", func(b *testing.B) {
			for b.Loop() {
				b.Setenv("GOCACHE", b.TempDir())
				b.Setenv("XDG_CACHE_HOME", b.TempDir())
				firstVerdict(b, options)
			}
		})
	}
	if *edited != "" {
		b.Run("first-verdict=edited", func(b *testing.B) { afterEdit(b, options) })
	}
	b.Run("seeds", func(b *testing.B) { seeds(b, scenario) })
	var simulated float64
	b.Run("samples/on=reconsim", func(b *testing.B) {
		executor := started(b, scenario).Executors[0]
		for b.Loop() {
			playSamples(b, executor, scenario, "")
		}
		simulated = float64(b.Elapsed()) / float64(b.N)
	})
	b.Run("samples/on=kube-apiserver", func(b *testing.B) { onRealServer(b, scenario, simulated) })
}

func must[T any](value T, err error) func(*testing.B) T {
	return func(b *testing.B) T {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
		return value
	}
}

// firstVerdict does all that check does up to the verdict of the reference run.
func firstVerdict(b *testing.B, options project.Options) *scenarios.Scenario {
	pool := must(search.InProcess(&runner.Subject{}))(b)
	defer pool.Close()
	tried := must(trial.Run(b.Context(), pool, must(project.Read(b.Context(), options))(b), b.TempDir()))(b)[0]
	if tried.Useless != "" {
		b.Fatal(tried.Useless)
	}
	pool.Executors[0].Run(b.Context(), tried.Scenario, runner.Seeded(tried.Scenario, runner.ReferenceSeed, false))
	return tried.Scenario
}

// afterEdit also reports how many times as long as go build it takes.
func afterEdit(b *testing.B, options project.Options) {
	original := options.Dir
	options.Dir = b.TempDir()
	must(0, os.CopyFS(options.Dir, os.DirFS(original)))(b)
	main := firstVerdict(b, options).Programs[0].Main
	compile := func() time.Duration {
		began, build := time.Now(), exec.CommandContext(b.Context(), "go", "build", "-o", filepath.Join(b.TempDir(), "main"), main)
		build.Dir = options.Dir
		must(build.Output())(b)
		return time.Since(began)
	}
	compile()
	var plain time.Duration
	for file := filepath.Join(options.Dir, *edited); b.Loop(); {
		b.StopTimer()
		must(0, os.WriteFile(file, append(must(os.ReadFile(file))(b), "\nvar _ = len(\"edited\")\n"...), 0o600))(b)
		plain += compile()
		b.StartTimer()
		firstVerdict(b, options)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(plain), "x-go-build")
}

// started returns a pool that has built a scenario's programs, and run none of them.
func started(b *testing.B, scenario *scenarios.Scenario) *search.Pool {
	pool := must(search.InProcess(&runner.Subject{}))(b)
	b.Cleanup(pool.Close)
	must(0, pool.Check(b.Context(), scenario, false))(b)
	return pool
}

// seeds runs one seed in each iteration, as a hunt's worker does. The costs include all
// the fault-free runs that the seeds are compared with.
func seeds(b *testing.B, scenario *scenarios.Scenario) {
	pool := started(b, scenario)
	own, programs := cputime.Used(), cputime.UsedByChildren()
	steps, seed := 0, int64(0)
	took, count := map[bool]time.Duration{}, map[bool]float64{} // by whether the run is stuck
	for b.Loop() {
		seed++
		job, began := runner.Seeded(scenario, seed, false), time.Now()
		job.Brief = true
		o := pool.Executors[0].Run(b.Context(), scenario, job)
		must(0, search.Invalid(o))(b)
		if stuck := o.Failed() && (o.Violations[0].Property == "terminates" || o.Violations[0].Property == "settles"); stuck || !o.Failed() {
			took[stuck] += time.Since(began)
			count[stuck]++
		}
		steps += o.Steps
	}
	pool.Close() // A process is accounted for once it has ended.
	own, programs = cputime.Used()-own, cputime.UsedByChildren()-programs
	used := (own + programs).Seconds()
	b.ReportMetric(float64(b.N)/used, "runs/cpu-s")
	b.ReportMetric(float64(steps)/used, "steps/cpu-s")
	b.ReportMetric(100*own.Seconds()/used, "simulator-%")
	b.ReportMetric(100*programs.Seconds()/used, "operator-%")
	if len(count) == 2 {
		b.ReportMetric(took[true].Seconds()/count[true]/(took[false].Seconds()/count[false]), "stuck/passing")
	}
	reportPeak(b)
}

// playSamples makes the samples, restarts the operator and deletes them, in the plain order.
func playSamples(b *testing.B, executor search.Executor, scenario *scenarios.Scenario, realServer string) {
	job := runner.Job{Plan: engine.Plan{Directed: true}, Trial: true, NoWorkloads: true, Bridge: realServer}
	if o := executor.Run(b.Context(), scenario, job); o.Trace == nil || !o.Trace.Complete {
		b.Fatalf("the run did not end: %s %v", o.NoVerdict, o.Invalid)
	}
}

// onRealServer times the run on a control plane that is up, and reports it with the start as cold.
func onRealServer(b *testing.B, scenario *scenarios.Scenario, simulated float64) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		b.Skip("set KUBEBUILDER_ASSETS to a folder with a control plane")
	}
	inprocess.Logger()
	executor := started(b, scenario).Executors[0]
	var starting time.Duration
	for b.Loop() {
		b.StopTimer()
		began := time.Now()
		server := must(bridge.Start(b.Context(), ""))(b)
		stop := sync.OnceValue(server.Stop)
		b.Cleanup(func() { _ = stop() }) // It has been stopped, unless the run failed.
		starting += time.Since(began)
		b.StartTimer()
		playSamples(b, executor, scenario, server.Socket)
		b.StopTimer()
		must(0, stop())(b)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed()+starting)/float64(b.N), "cold-ns/op")
	if simulated > 0 {
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/simulated, "x-reconsim")
	}
}
