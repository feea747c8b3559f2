package apiserver

import (
	"encoding/json"
	"reflect"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
)

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case kind == 0:
		return nil
	case kind == 1 || depth == 0:
		return rapid.Int64Range(0, 2).Draw(t, "number")
	case kind == 2:
		return []any{drawValue(t, depth-1)}
	}
	return drawMap(t, depth-1)
}

func drawMap(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for _, key := range []string{"a", "b"} {
		if rapid.Bool().Draw(t, "has "+key) {
			object[key] = drawValue(t, depth)
		}
	}
	return object
}

func TestMergeAgreesWithTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := drawMap(t, 3)
		before, _ := json.Marshal(object)
		patch, _ := json.Marshal(drawMap(t, 3))
		merged, ok := mergeOrdinary(object, patch)
		if !ok {
			t.Skip("declined")
		}
		expected, err := jsonpatch.MergePatch(before, patch)
		var got, want any
		if err != nil || json.Unmarshal(merged, &got) != nil || json.Unmarshal(expected, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s with %s: got %s, want %s (%v)", before, patch, merged, expected, err)
		}
		if after, _ := json.Marshal(object); string(after) != string(before) {
			t.Fatalf("the stored object changed to %s", after)
		}
	})
}
