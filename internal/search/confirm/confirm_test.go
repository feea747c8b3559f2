package confirm_test

import (
	"context"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/confirm"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

func TestWithoutBinariesSaysHowToGetThem(t *testing.T) {
	file := save(t, "finalizer-rename/bug")
	for assets, want := range map[string]string{"": "KUBEBUILDER_ASSETS is not set", t.TempDir(): "has no etcd"} {
		t.Setenv(realcluster.AssetsVariable, assets)
		status, got := reconsim(t, "confirm", file)
		if status != 3 || got.Verdict != confirm.NotApplicable || !strings.Contains(got.Reason, want) || !strings.Contains(got.Reason, "micromamba create") {
			t.Errorf("with assets in %q: status %d, %+v", assets, status, got)
		}
	}
}

func TestRunThatNeedsWorkloadsIsNotApplicable(t *testing.T) {
	pool, err := search.InProcess(&runner.Subject{})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	result := confirm.Run(t.Context(), pool.Executors[0], replayOf(t, "testdata/workload.yaml", "assert"), t.TempDir())
	if result.Verdict != confirm.NotApplicable || !strings.Contains(result.Reason, "stand-ins for workloads") {
		t.Errorf("%s: %s", result.Verdict, result.Reason)
	}
}

type always runner.Outcome

func (a always) Run(context.Context, *scenarios.Scenario, runner.Job) runner.Outcome {
	return runner.Outcome(a)
}

func TestRunWithoutAnEndIsNotApplicable(t *testing.T) {
	for want, outcome := range map[string]always{
		"ends the operator's process": {Died: true, Violations: []trace.Violation{{Property: "stays-up", Message: "exit status 1"}}},
		"the step budget ran out":     {NoVerdict: "the step budget ran out"},
		"unknown operator":            {Invalid: []*scenarios.Error{{Cause: "unknown operator"}}},
	} {
		result := confirm.Run(t.Context(), outcome, replayOf(t, "finalizer-rename/bug", "stays-up"), t.TempDir())
		var text strings.Builder
		result.Explain(&text)
		if !strings.HasPrefix(text.String(), "NOT APPLICABLE") || !strings.Contains(text.String(), want) {
			t.Errorf("want %q in:\n%s", want, &text)
		}
	}
}
