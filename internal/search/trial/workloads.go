package trial

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// remedies are for what the control plane cannot know, since no container runs.
// One is kept only if it has helped.
var remedies = []struct {
	workloads scenarios.Outcome
	needed    func(played) bool
	helped    func(before, after []played) bool
}{
	{
		scenarios.Hold,
		func(p played) bool {
			return lacksAtWork(p) > 0 && p.Trace != nil && slices.ContainsFunc(p.Trace.Steps, startsWorkload)
		},
		// If it lacks something either way, ready workloads show more of it.
		func(_, after []played) bool { return sum(after, lacksAtWork) == 0 },
	},
	{
		scenarios.Run,
		func(p played) bool { return completions(p) > fewCompletions },
		func(before, after []played) bool { return 2*sum(after, created) < sum(before, created) },
	},
}

// fewCompletions is more Pods than a few samples need for their own sake.
const fewCompletions = 10

func sum(all []played, count func(played) int) (total int) {
	for _, p := range all {
		total += count(p)
	}
	return total
}

func startsWorkload(s *trace.Step) bool {
	return objects.OfWorkloads(s) && strings.Contains(s.Action, " Pod ")
}

func lacksAtWork(p played) int {
	return len(slices.DeleteFunc(slices.Clone(p.Lacks), func(l lack.Lack) bool { return !l.AtWork }))
}

func countChanges(p played, counts func(trace.Change) bool) int {
	if p.Trace == nil {
		return 0
	}
	return len(slices.DeleteFunc(slices.Clone(p.Trace.Changes), func(c trace.Change) bool { return !counts(c) }))
}

func completions(p played) int {
	complete := func(o *unstructured.Unstructured) bool {
		status, _ := o.Object["status"].(map[string]any)
		return status["phase"] == string(corev1.PodSucceeded) && objects.Marks(o) == 0
	}
	return countChanges(p, func(c trace.Change) bool {
		return startsWorkload(p.Trace.Steps[c.Step]) && c.Old != nil && c.New != nil && complete(c.New) && !complete(c.Old)
	})
}

// created counts the objects that reconciles made, less Events.
func created(p played) int {
	return countChanges(p, func(c trace.Change) bool {
		return c.Old == nil && !c.Routine && p.Trace.ReconcileOf(p.Trace.Steps[c.Step]) != nil
	})
}
