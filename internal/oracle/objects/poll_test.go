package objects

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	for change, want := range map[[2]string]bool{
		{`"status":{"polls":1}`, `"status":{"polls":2}`}:                                                               true,
		{`"status":{"polls":1}`, `"status":{"polls":3}`}:                                                               false,
		{`"spec":{"polls":1}`, `"spec":{"polls":2}`}:                                                                   false,
		{`"status":{"latencyMs":9}`, `"status":{"latencyMs":4}`}:                                                       true,
		{`"status":{"stage":"a"}`, `"status":{"stage":"b"}`}:                                                           false,
		{`"status":{"at":[` + early + `]}`, `"status":{"at":[` + early + `,` + late + `]}`}:                            true,
		{`"status":{"at":["a"]}`, `"status":{"at":["a","a"]}`}:                                                         false,
		{`"status":{"log":[{"at":` + early + `}]}`, `"status":{"log":[{"at":` + early + `},{"at":` + late + `}]}`}:     true,
		{`"status":{"log":[{"at":` + early + `}]}`, `"status":{"log":[{"at":` + early + `},{"failed":` + late + `}]}`}: false,
	} {
		if got := OnlyNoted(object(change[0]), object(change[1])); got != want {
			t.Errorf("%s to %s: got %t", change[0], change[1], got)
		}
	}
}
