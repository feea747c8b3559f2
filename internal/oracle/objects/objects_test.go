package objects

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/sim/trace"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := json.Unmarshal([]byte(text), &o.Object); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, c := range []struct {
		before, after string
		same, counted bool
	}{
		{`{"metadata":{"resourceVersion":"1"}}`, `{"metadata":{"resourceVersion":"2","managedFields":[{}]}}`, true, true},
		{`{"status":{"at":"since 2040-01-01T00:00:01Z."}}`, `{"status":{"at":"since 2040-01-02T10:00:01.5+01:00."}}`, true, true},
		{`{"status":{"at":2208988801,"ms":"2208988801000"}}`, `{"status":{"at":2208988999,"ms":"2208988999000"}}`, true, true},
		{`{"status":{"polls":1}}`, `{"status":{"polls":2}}`, false, true},
		{`{"spec":{"replicas":1}}`, `{"spec":{"replicas":2}}`, false, false},
		{`{"metadata":{}}`, `{"metadata":{"deletionTimestamp":"2040-01-01T00:00:01Z"}}`, false, false},
		{`{"list":[1,2]}`, `{"list":[2,1]}`, true, true},
		{`{"list":[1,1,2]}`, `{"list":[1,2,2]}`, false, false},
		{`{"status":{"list":[1,2],"polls":1}}`, `{"status":{"list":[2,1],"polls":2}}`, false, true},
		{`{"status":{"list":[],"map":{},"none":null}}`, `{}`, true, true},
		{`{"rules":[{}]}`, `{"rules":[]}`, false, false},
		{`{"a":"x","b":"y"}`, `{"a":"y","b":"x"}`, false, false},
		{`{"mac":"00:11:22:33:44:55"}`, `{"mac":"00:11:22:33:44:56"}`, false, false},
	} {
		before, after := object(t, c.before), object(t, c.after)
		if same, counted := Fingerprint(before) == Fingerprint(after), OnlyNoted(&trace.Trace{Steps: []*trace.Step{{}}}, trace.Change{}, trace.Change{Old: before, New: after}); same != c.same || counted != c.counted {
			t.Errorf("%s to %s: same %t, only counted %t", c.before, c.after, same, counted)
		}
	}
}

func TestDiffWithholdsASecretsValues(t *testing.T) {
	got := fmt.Sprint(Diff(object(t, `{"kind":"Secret","type":"a","data":{"k":"eA=="}}`), object(t, `{"kind":"Secret","type":"b","data":{"k":"eQ=="}}`)))
	if want := `[data.k: (one secret value) -> (another) type: "a" -> "b"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMismatch(t *testing.T) {
	actual := object(t, `{"size":2,"conditions":[{"type":"A","ok":true},{"type":"B","ok":false}]}`)
	for partial, want := range map[string]string{
		`{"size":2.0,"gone":null,"none":[]}`:      "",
		`{"conditions":[{"type":"B"}]}`:           "",
		`{"size":"2"}`:                            `size is 2, want "2"`,
		`{"size":null}`:                           "size is 2, want (none)",
		`{"size":{"a":1}}`:                        `size is 2, want {"a":1}`,
		`{"deep":{"er":1}}`:                       "deep.er is (none), want 1",
		`{"conditions":[]}`:                       `conditions is [{"ok":true,"type":"A"},{"ok":false,"type":"B"}], want []`,
		`{"conditions":[{"type":"B","ok":true}]}`: `conditions has no element like {"ok":true,"type":"B"}: it is [{"ok":true,"type":"A"},{"ok":false,"type":"B"}]`,
	} {
		if got := Mismatch("", object(t, partial).Object, actual.Object); got != want {
			t.Errorf("%s: got %q, want %q", partial, got, want)
		}
	}
}
