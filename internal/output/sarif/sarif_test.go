package sarif

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func written(t *testing.T, log Log) string {
	t.Helper()
	var out, compact bytes.Buffer
	if err := Write(&out, log); err != nil {
		t.Fatal(err)
	}
	if err := json.Compact(&compact, out.Bytes()); err != nil {
		t.Fatal(err)
	}
	return compact.String()
}

func TestResults(t *testing.T) {
	text := written(t, Log{Compared: true, Results: []Result{
		{Rule: "no-leaks", Help: "Add a finalizer.", Message: "{0} [a](b)", Identity: "a", Place: Place{"my dir/a.go", 7}},
		{Rule: "no-leaks", Identity: "b", Warning: true, Known: true},
	}})
	for want, count := range map[string]int{
		`"id":"no-leaks"`: 1, "Add a finalizer.": 1, `"text":"{{0}} [a] (b)"`: 1, `"uri":"my%20dir/a.go"},"region":{"startLine":7}`: 1,
		`"level":"error"`: 1, `"level":"warning"`: 1, `"baselineState":"new"`: 1, `"unchanged","suppressions":[{"kind":"external"}]`: 1,
		`"primaryLocationLineHash":"ca978112ca1bbdca:1"`: 1, `"executionSuccessful":true`: 1,
	} {
		if got := strings.Count(text, want); got != count {
			t.Errorf("%s is there %d times, want %d:\n%s", want, got, count, text)
		}
	}
}

func TestNoVerdictIsNotAnEmptyListOfResults(t *testing.T) {
	if text := written(t, Log{}); !strings.Contains(text, `"results":[]`) {
		t.Errorf("a pass: %s", text)
	}
	text := written(t, Log{Void: true, Doubts: []string{"interrupted"}})
	if strings.Contains(text, `"results"`) || !strings.Contains(text, `"executionSuccessful":false`) || !strings.Contains(text, "interrupted") {
		t.Errorf("no verdict: %s", text)
	}
}

func TestASiteIsFoundOnlyIfItIsClearWhichFileItMeans(t *testing.T) {
	root, call := t.TempDir(), &fstest.MapFile{Data: []byte("package a\nr.Update(ctx, o)\n")}
	if err := os.CopyFS(root, fstest.MapFS{
		".git/HEAD": {}, "op/go.mod": {}, "op/only.go": call, "op/vendor/x/only.go": call,
		"op/widget/controller.go": call, "op/gadget/controller.go": call,
	}); err != nil {
		t.Fatal(err)
	}
	source := OpenSource(root + "/op/widget")
	if source.Module.File != "op/go.mod" {
		t.Errorf("the module is at %v", source.Module)
	}
	for _, c := range []struct{ site, text, want string }{
		{"only.go:2", "", "op/only.go"}, {"only.go:1", "", ""}, {"only.go:99", "", ""}, {"", "", ""},
		{"controller.go:2", "op/gadget made it", "op/gadget/controller.go"}, {"controller.go:2", "op/other made it", ""},
	} {
		if place, found := source.Find(c.site, c.text); place.File != c.want || found != (c.want != "") {
			t.Errorf("%s, %q: got %v, want %q", c.site, c.text, place, c.want)
		}
	}
}
