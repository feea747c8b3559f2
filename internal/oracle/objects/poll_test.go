package objects

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/sim/trace"
)

func TestOnlyNoted(t *testing.T) {
	const early, late = `"2040-01-01T00:00:00Z"`, `"2040-01-01T00:01:00Z"`
	object := func(fields string) *unstructured.Unstructured {
		var o unstructured.Unstructured
		if err := o.UnmarshalJSON([]byte(`{"kind":"Widget",` + fields + `}`)); err != nil {
			t.Fatal(err)
		}
		return &o
	}
	// Two polls, a minute apart, call a remote and write. The calls take 9.5 and 4.2 ms.
	run := &trace.Trace{Steps: []*trace.Step{{}}}
	for i, took := range []time.Duration{9500 * time.Microsecond, 4200 * time.Microsecond} {
		first, at := len(run.Steps), time.Duration(i)*time.Minute
		run.Steps = append(run.Steps,
			&trace.Step{Index: first, Kind: trace.Reconcile, At: at},
			&trace.Step{Index: first + 1, Kind: trace.Remote, Cause: first, Action: "GET", Call: &trace.Call{}, At: at + took},
			&trace.Step{Index: first + 2, Kind: trace.Request, Cause: first, Action: "update", Call: &trace.Call{}, At: at + 2*took})
	}
	for change, want := range map[[2]string]bool{
		{`"status":{"polls":1}`, `"status":{"polls":2}`}:                                                               true,
		{`"status":{"polls":1}`, `"status":{"polls":3}`}:                                                               false,
		{`"spec":{"polls":1}`, `"spec":{"polls":2}`}:                                                                   false,
		{`"status":{"ping":9}`, `"status":{"ping":4}`}:                                                                 true,
		{`"status":{"ping":0.0095}`, `"status":{"ping":0.0042}`}:                                                       true,
		{`"status":{"latencyMs":9}`, `"status":{"latencyMs":17}`}:                                                      false,
		{`"status":{"replicas":7}`, `"status":{"replicas":4}`}:                                                         false,
		{`"status":{"left":300}`, `"status":{"left":240}`}:                                                             true,
		{`"status":{"durationSeconds":300}`, `"status":{"durationSeconds":600}`}:                                       false,
		{`"status":{"up":"5m"}`, `"status":{"up":"6m"}`}:                                                               true,
		{`"status":{"stage":"a"}`, `"status":{"stage":"b"}`}:                                                           false,
		{`"status":{"at":[` + early + `]}`, `"status":{"at":[` + early + `,` + late + `]}`}:                            true,
		{`"status":{"at":["a"]}`, `"status":{"at":["a","a"]}`}:                                                         false,
		{`"status":{"log":[{"at":` + early + `}]}`, `"status":{"log":[{"at":` + early + `},{"at":` + late + `}]}`}:     true,
		{`"status":{"log":[{"at":` + early + `}]}`, `"status":{"log":[{"at":` + early + `},{"failed":` + late + `}]}`}: false,
	} {
		if got := OnlyNoted(run, trace.Change{Step: 3, At: 3}, trace.Change{Step: 6, At: 6, Old: object(change[0]), New: object(change[1])}); got != want {
			t.Errorf("%s to %s: got %t", change[0], change[1], got)
		}
	}
}
