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
func (k *kubectl) noteBadInput(step scenarios.Step, err error) {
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
	if (invalid && !denied && !k.lastWriteMutated()) || ((invalid || denied) && k.isNewSample(step)) {
		k.mu.Lock()
		defer k.mu.Unlock()
		problem := &scenarios.Error{Pos: pos, Cause: fmt.Sprintf("the API server refuses %q: %v", step, err)}
		if k.badInput == nil || !strings.Contains(k.badInput.Error(), problem.Error()) {
			k.badInput = errors.Join(k.badInput, problem)
		}
	}
}

// lastWriteMutated reports whether a webhook patched what the user last sent.
func (k *kubectl) lastWriteMutated() (mutated bool) {
	k.recorder.Update(func(t *trace.Trace) {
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
func (k *kubectl) isNewSample(step scenarios.Step) bool {
	if k.scenario.Explore == nil || step.Verb != scenarios.Apply {
		return false
	}
	o := step.Objects[0]
	at, err := k.locate(o.GroupVersionKind(), o.GetNamespace(), o.GetName())
	k.mu.Lock()
	defer k.mu.Unlock()
	return err == nil && k.applied[at.Ref] == nil &&
		slices.ContainsFunc(k.scenario.Explore.Samples, func(sample scenarios.Object) bool { return sample.Unstructured == o.Unstructured })
}
