package sim

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/properties/generate"
)

// The seed corpus has a few inputs, each long enough for a whole lifecycle.
const (
	corpusSize  = 8
	corpusBytes = 4096
)

// Fuzz lets `go test -fuzz` steer a scenario by the coverage of the operator's code.
// The fuzzer's bytes pick the seed and, for a scenario with `explore`, the steps.
func (h Harness) Fuzz(f *testing.F, scenario string) {
	f.Helper()
	if roleOf(f) != "" {
		f.SkipNow() // This process serves another call.
	}
	subject, err := h.subject()
	if err != nil {
		f.Fatal(err)
	}
	loaded := mustLoad(f, scenario)
	if len(loaded) != 1 {
		f.Fatalf("%s names %d scenarios, and Fuzz takes one", scenario, len(loaded))
	}
	pool, err := search.InProcess(subject)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(pool.Close)
	s, executor := loaded[0], pool.Executors[0]
	if err := pool.Check(f.Context(), s, false); err != nil {
		f.Fatal(err)
	}
	for i := range uint64(corpusSize) {
		input := make([]byte, corpusBytes)
		for j := range input {
			input[j] = byte(objects.Mix(i, uint64(j)))
		}
		f.Add(input)
	}
	serial := false
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) {
		job := runner.Seeded(s, rapid.Int64Min(1).Draw(t, "seed"), serial)
		if s.Explore != nil {
			steps := slices.Concat(s.Steps, generate.Steps(s).Draw(t, "steps"))
			job.Steps = &steps
		}
		outcome, _ := search.Play(t.Context(), executor, s, &job)
		serial = job.Serial
		if outcome.Failed() {
			var text strings.Builder
			explain.Finding(&text, search.Investigate(t.Context(), executor, s, job, outcome, 0))
			t.Fatal(text.String())
		}
		if outcome.NoVerdict != "" {
			t.Fatal("no verdict: " + outcome.NoVerdict)
		}
	}))
}
