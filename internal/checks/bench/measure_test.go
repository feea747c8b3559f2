package bench

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/cputime"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

// simulate runs one seed in each iteration, as a worker does, with every property on.
func simulate(b *testing.B, subject *runner.Subject, scenario *scenarios.Scenario) {
	b.Helper()
	worker.TuneRuntime()
	r := runner.New(subject, scenario)
	run := func(seed int64) int {
		o := r.Run(runner.Seeded(scenario, seed, false))
		if o.Failed() || o.NoVerdict != "" || o.Invalid != nil {
			b.Fatalf("seed %d: %v %s %v", seed, o.Broken(), o.NoVerdict, o.Invalid)
		}
		return o.Steps
	}
	began := cputime.Used()
	run(runner.ReferenceSeed) // A worker does this once for thousands of seeds.
	b.ReportAllocs()
	steps, seed, before := 0, int64(0), cputime.Used()
	for b.Loop() {
		seed++
		steps += run(seed)
	}
	used := (cputime.Used() - before).Seconds()
	b.ReportMetric(used*1e9/float64(b.N), "cpu-ns/op")
	b.ReportMetric(float64(b.N)/used, "runs/cpu-s")
	b.ReportMetric(float64(steps)/used, "steps/cpu-s")
	b.ReportMetric((before-began).Seconds()*1e3, "reference-cpu-ms")
	reportPeak(b)
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// reportPeak reports the most memory that the process has held so far, where the
// system says.
func reportPeak(b *testing.B) {
	status, _ := os.ReadFile("/proc/self/status") // Only Linux has it.
	if match := highWater.FindSubmatch(status); match != nil {
		kB, _ := strconv.ParseFloat(string(match[1]), 64) // The pattern allows only digits.
		b.ReportMetric(kB/1024, "peak-MiB")
	}
}
