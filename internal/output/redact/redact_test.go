package redact

import (
	"encoding/base64"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

func withSecret(value string) *Redactor {
	made := func(kind string, data map[string]any) trace.Change {
		return trace.Change{New: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": "db", "namespace": "shop"}, "data": data,
		}}}
	}
	return New(&scenarios.Scenario{}, &trace.Trace{Steps: []*trace.Step{{}}, Changes: []trace.Change{
		made("Service", nil), made("Secret", map[string]any{"key": base64.StdEncoding.EncodeToString([]byte(value))}),
	}})
}

func TestACauseKeepsNoPieceOfAValue(t *testing.T) {
	found := trace.Violation{Message: `login failed with "Heron4 \"<Marmot>"`, Cause: `login failed with _<Marmot>"`}
	if cause := withSecret(`Heron4 "<Marmot>`).Violations([]trace.Violation{found})[0].Cause; strings.Contains(cause, "Marmot") || !strings.HasPrefix(cause, "login failed") {
		t.Error(cause)
	}
}

func TestTheAddressOfAServiceIsNoSecret(t *testing.T) {
	const text = "cannot reach db.shop.svc:5432"
	if got := withSecret("db.shop.svc").Text(text); got != text {
		t.Error(got)
	}
}
