package engine

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// noteBadInput notes a write that failed through the fault of whoever wrote the scenario:
// the server found it invalid as it was sent, or a webhook denied a sample.
func (r *run) noteBadInput(step scenarios.Step, err error) {
	var refusal *apierrors.StatusError
	// A JSON patch can fail for what the operator has not done.
	if step.Optional || step.PatchType == types.JSONPatchType || !errors.As(err, &refusal) {
		return
	}
	pos, code := step.Pos, refusal.Status().Code
	if len(step.Objects) > 0 {
		pos = step.Objects[0].Pos
	}
	denied := strings.HasPrefix(refusal.Error(), "admission webhook ") && code < http.StatusInternalServerError
	invalid := code == http.StatusBadRequest || code == http.StatusUnprocessableEntity
	if (invalid && !denied && !r.lastWriteMutated()) || ((invalid || denied) && r.isNewSample(step)) {
		r.mu.Lock()
		defer r.mu.Unlock()
		problem := &scenarios.Error{Pos: pos, Cause: fmt.Sprintf("the API server refuses %q: %v", step, err)}
		if r.badInput == nil || !strings.Contains(r.badInput.Error(), problem.Error()) {
			r.badInput = errors.Join(r.badInput, problem)
		}
	}
}

// lastWriteMutated reports whether a webhook patched what the user last sent.
func (r *run) lastWriteMutated() (mutated bool) {
	r.recorder.Update(func(t *trace.Trace) {
		for _, s := range slices.Backward(t.Steps) {
			if s.Role == trace.User && s.Kind == trace.Act {
				return
			}
			mutated = mutated || (s.Kind == trace.Webhook && s.Call != nil && bytes.Contains(s.Call.Reply, []byte(`"patch":`)))
		}
	})
	return mutated
}

// isNewSample reports whether a step applies a sample that the run has never stored.
func (r *run) isNewSample(step scenarios.Step) bool {
	if r.scenario.Explore == nil || step.Verb != scenarios.Apply {
		return false
	}
	o := step.Objects[0]
	at, err := r.locate(o.GroupVersionKind(), o.GetNamespace(), o.GetName())
	r.mu.Lock()
	defer r.mu.Unlock()
	return err == nil && r.applied[at.Ref] == nil &&
		slices.ContainsFunc(r.scenario.Explore.Samples, func(sample scenarios.Object) bool { return sample.Unstructured == o.Unstructured })
}
