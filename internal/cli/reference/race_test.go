package reference_test

import (
	"testing"

	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

// A model that failed in every order would say nothing about the search.
func TestWebhookDenialIsARace(t *testing.T) {
	loaded, err := scenarios.Load("webhook-denial/bug")
	if err != nil {
		t.Fatal(err)
	}
	h, seen := reference.Harness(), map[sim.Verdict]int{}
	for seed := int64(1); seen[sim.Pass] == 0 || seen[sim.Fail] == 0; seed++ {
		if seed > 100 {
			t.Fatalf("100 seeds gave %v, want passes and failures", seen)
		}
		result, err := h.Check(loaded[0], sim.Options{Seed: seed, Runs: 1, NoShrink: true})
		if err != nil {
			t.Fatal(err)
		}
		seen[result.Verdict]++
	}
}
