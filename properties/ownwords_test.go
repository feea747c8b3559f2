package properties

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/sim/trace"
)

func TestOwnWordsAreTheLatest(t *testing.T) {
	widget := func(conditions ...any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"kind": "Widget", "metadata": map[string]any{"uid": "1"}, "status": map[string]any{"conditions": conditions},
		}}
	}
	stuck := widget(map[string]any{"status": "False", "message": "condition"})
	condition, rewrite := trace.Change{Old: widget(), New: stuck}, trace.Change{Old: stuck, New: stuck}
	warning := trace.Change{New: &unstructured.Unstructured{Object: map[string]any{
		"kind": "Event", "type": "Warning", "message": "warning", "involvedObject": map[string]any{"uid": "1"},
	}}}
	for want, changes := range map[string][]trace.Change{"condition": {warning, condition}, "warning": {condition, warning, rewrite}} {
		if got := ownWords(&Run{Trace: &trace.Trace{Changes: changes}}, stuck); got != want {
			t.Errorf("got the %s, want the %s", got, want)
		}
	}
}
