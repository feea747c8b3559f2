package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	head   = "apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: s}\n"
	widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: a\n"
)

var ignorePositions = cmp.Options{cmpopts.IgnoreTypes(Position{}), cmpopts.EquateEmpty()}

// inFolder moves the test into a fresh folder that holds files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func mustLoad(t testing.TB, refs ...string) []*Scenario {
	t.Helper()
	all, err := Load(refs...)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func mustRead(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v\nwant an *Error with %q", err, want)
	}
}

func named(name string) string {
	return strings.Replace(head, "name: s", "name: "+name, 1) + "steps: [settle]\n"
}

func TestDefaults(t *testing.T) {
	all, err := Parse("s.yaml", []byte(head+"waive:\nsteps:\n- delete: {apiVersion: v1, kind: Pod, name: a}\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := &Scenario{
		Name: "s", Path: "s.yaml", Pos: Position{"s.yaml", 1}, Faults: AllFaults(), Runs: 100, Within: time.Hour,
		Steps: []Step{{Verb: Delete, Pos: Position{"s.yaml", 6}, Target: Target{"v1", "Pod", "", "a"}, Propagation: "Background"}},
	}
	if diff := cmp.Diff(want, all[0]); diff != "" {
		t.Error(diff)
	}
}

func TestEveryField(t *testing.T) {
	s := mustLoad(t, "testdata/everything.yaml")[0]
	var lines []string
	for _, step := range s.Steps {
		lines = append(lines, step.String())
	}
	for _, departure := range s.Script {
		lines = append(lines, departure.String())
	}
	want := `apply Widget shop/a, Secret token
apply Secret token
patch Secret token
patch Secret token
install ConfigMap settings-*
patch Widget/status shop/a
settle
wait 1h30m
assert Widget shop/a
await Pod a-*
consistently Pod a-* for 5s
restart widgets
restart
upgrade widgets@1.10
remote POST api.widgets.test/widgets
workload Job a-*: fail
tamper (edit)
timer
alongside olm
delete Widget shop/a (Foreground)
absent Widget shop/a
the 2nd "POST api.widgets.test/widgets" by widgets/* takes effect, but is answered with a 500, and the outage lasts 5s
"list Widget" is throttled with a 429
the operator crashes before "update Widget shop/a"
the 1st move by widgets/watch:Widget is held back until "delete *" by user
the 11th move by garbage-collector is held back for 5s
"delete Widget shop/a" comes right after "reconcile shop/a"
every watch event arrives 1.1s late`
	if diff := cmp.Diff(want, strings.Join(lines, "\n")); diff != "" {
		t.Error(diff)
	}
	api := s.Remotes[0].API
	got := []any{s.Operators[1], s.Faults, s.Runs, s.Within, api.Collections[0].ReadLag.Duration, api.RateLimit.Requests, s.Rules[1], s.Waive[0], *s.Expect}
	if diff := cmp.Diff([]any{
		Operator{Name: "gadgets", ServiceAccount: "system/gadgets", LeaderElection: true},
		[]Fault{APIError, Crash}, 7, 10 * time.Minute, time.Second, 10,
		Rule{Name: "sized", Kind: "Widget", Eventually: "has(self.status.size)"},
		Waiver{Property: "no-leaks", Kind: "Pod", Name: "a", Message: "left behind", Reason: "kept on purpose"},
		Expectation{Violation: "small", Message: "size"},
	}, got, ignorePositions); diff != "" {
		t.Error(diff)
	}
}

func TestScenariosSurviveJSON(t *testing.T) {
	s := mustLoad(t, "testdata/everything.yaml")[0]
	data, err := json.Marshal(s)
	var back *Scenario
	if err := errors.Join(err, json.Unmarshal(data, &back)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(s, back) {
		t.Error(cmp.Diff(s, back))
	}
}

func TestMistakes(t *testing.T) {
	inFolder(t, map[string]string{"widget.yaml": widget, "empty.yaml": "# nothing\n", "broken.yaml": widget + "  labels: {on: 1}\n"})
	const pod = "apiVersion: v1, kind: Pod, name: a"
	for body, want := range map[string]string{
		"stepz: []":                              `s.yaml:4: unknown field "stepz" in the scenario; did you mean "steps"?`,
		"runs: 1":                                `s.yaml:1: the scenario needs "steps"`,
		"steps: []\nsteps: []":                   `s.yaml:5: duplicate key "steps", first used on line 4`,
		"steps: []\nruns: many":                  `s.yaml:5: runs must be a whole number`,
		"steps: []\nwithin: 0s":                  `s.yaml:5: within must be longer than zero`,
		"steps: []\nfaults: [crahs]":             `s.yaml:5: unknown fault "crahs"; did you mean "crash"?`,
		"steps: []\nfaults: [none, crash]":       `s.yaml:5: faults is all, none or a list`,
		"steps: []\nsameOutcome: maybe":          `s.yaml:5: sameOutcome must be true or false`,
		"steps: []\noperators: [a@v1, a@v2]":     `s.yaml:5: the operator "a" is listed twice`,
		"steps: []\nwaive: [{property: assert}]": `s.yaml:5: a waiver needs "reason"`,
		"steps: []\nexpect: {violation: settle}": `s.yaml:5: unknown property "settle"; did you mean "settles"?`,
		"steps: []\nrules: [{name: a}]":          `s.yaml:5: a rule needs exactly one of: always, eventually`,
		"steps:\n\t- settle":                     `s.yaml:5: not valid YAML`,
		"steps: {settle: {}}":                    `s.yaml:4: steps must be a list`,
		"steps:\n- aply: widget.yaml":            `s.yaml:5: unknown step "aply"; did you mean "apply"?`,
		"steps:\n- wait: 10":                     `s.yaml:5: wait must be a duration such as`,
		"steps:\n- wait: -1s":                    `s.yaml:5: wait must be a duration such as`,
		"steps:\n- wait: 1s\n  settle: {}":       `s.yaml:6: a step has one verb`,
		"steps:\n- upgrade:":                     `s.yaml:5: an operator is written as name or name@version`,
		"steps:\n- apply:":                       `s.yaml:5: apply needs a path or an object`,
		"steps:\n- apply: widgte.yaml":           `s.yaml:5: cannot read widgte.yaml: no such file or directory; did you mean "widget.yaml"?`,
		"steps:\n- apply: empty.yaml":            `s.yaml:5: empty.yaml holds no Kubernetes object`,
		"steps:\n- apply: broken.yaml":           `broken.yaml:5: metadata.labels.on must be text; put 1 in quotes`,
		"steps:\n- assert: {" + pod + "}":        `s.yaml:5: the object needs metadata.name`,
		"steps:\n- patch: {" + pod + "}":         `s.yaml:5: patch needs exactly one of: merge, json, strategic`,
		"steps:\n- delete: {kind: Pod, name: a}": `s.yaml:5: delete needs "apiVersion"`,

		"steps:\n- delete: {" + pod + ", propagation: orphan}":          `s.yaml:5: unknown propagation "orphan"; did you mean "Orphan"?`,
		"steps:\n- remote: {method: GET, url: api.test/a}":              `s.yaml:5: url must have the form`,
		"steps: []\nscript: [{fault: crash, as: 500}]":                  `s.yaml:5: unknown manner of crash "500"; use one of: before, after`,
		"steps: []\nscript: [{lag: 1s, until: {}}]":                     `s.yaml:5: "until" does not go with "lag"`,
		"steps: []\nremotes:\n- hosts: [a]\n  collections:\n  - pth: a": `s.yaml:8: unknown field "pth" in collections; did you mean "path"?`,
		"steps: []\nremotes: [{hosts: [a], rateLimit: {requests: x}}]":  `s.yaml:5: requests must be of type int`,
		"steps: []\n---\n" + named("s"):                                 `s.yaml:6: the scenario name "s" is already used at s.yaml:1`,
	} {
		_, err := Parse("s.yaml", []byte(head+body+"\n"))
		wantError(t, err, want)
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("one mistake gave several errors:\n%v", err)
		}
	}
}

func TestMistakesAreReportedTogether(t *testing.T) {
	_, err := Parse("s.yaml", []byte(head+"runs: 0\nsteps:\n- nap: 1s\n"))
	wantError(t, err, "s.yaml:4: runs")
	wantError(t, err, "s.yaml:6: unknown step")
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	inFolder(t, map[string]string{"many.yaml": strings.Repeat(widget+"---\n", 100)})
	for want, body := range map[string]string{
		"aliases expand to more than": bomb,
		"inside the value that it":    "steps: &a [*a]",
		"nested deeper than":          "steps: " + strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"limit of 10000 steps":        "steps:\n" + strings.Repeat("- settle\n", maxSteps+1),
		"limit of 50000 objects":      "given:\n" + strings.Repeat("- many.yaml\n", 501),
		"limit of 32 MiB":             strings.Repeat(" ", maxFileBytes),
		"too many errors":             "steps:\n" + strings.Repeat("- nap\n", 100),
	} {
		_, err := Parse("s.yaml", []byte(head+body))
		wantError(t, err, want)
	}
}

func TestRefs(t *testing.T) {
	inFolder(t, map[string]string{
		"data/one.yaml":         named("one"),
		"data/two.yml":          named("two") + "---\n---\n" + named("three"),
		"data/widget.yaml":      widget,
		"data/saved.yaml":       "apiVersion: reconsim/v1\nkind: Replay\nsteps: []\n",
		"data/notes.txt":        "{",
		"data/.hidden.yaml":     "{",
		"manifests/widget.yaml": widget,
		"webhook-denial/a.yaml": named("local"),
		"typos/kind.yaml":       strings.Replace(named("a"), "Scenario", "Senario", 1),
		"typos/version.yaml":    strings.Replace(named("b"), "reconsim/v1", "v1", 1),
		"typos/header.yaml":     "steps: [settle]\n",
		"copy.yaml":             named("one"),
	})
	for refs, want := range map[string]string{
		"data":                 "one two three",
		"data/*":               "one two three",
		"data/*.yaml":          "one",
		"data/two.yml#three":   "three",
		"./data/one.yaml data": "one two three",
		"webhook-denial":       "local",
		"webhook-denial/bug":   "webhook-denial/bug",
	} {
		var got []string
		for _, s := range mustLoad(t, strings.Fields(refs)...) {
			got = append(got, s.Name)
			if again := mustLoad(t, s.Path); len(again) != 1 || again[0].Name != s.Name {
				t.Errorf("the path %q does not lead back to %s", s.Path, s.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("Load(%s) = %v, want %s", refs, got, want)
		}
	}
	for refs, want := range map[string]string{
		"manifests":          "manifests: holds no scenario",
		"data/*.json":        "data/*.json: no such file",
		"data/widget.yaml":   "data/widget.yaml:2: expected apiVersion: reconsim/v1 and kind: Scenario",
		"data/saved.yaml":    "data/saved.yaml:2: this is a replay file",
		"data/two.yml#tree":  `did you mean "three"?`,
		"webhook-denial/bgu": `did you mean "webhook-denial/bug"?`,
		"typos/k*":           "typos/kind.yaml:2: expected",
		"typos/v*":           "typos/version.yaml:1: apiVersion must be reconsim/v1",
		"typos/h*":           `typos/header.yaml:1: the scenario needs "apiVersion"`,
		"data copy.yaml":     `copy.yaml:1: the scenario name "one" is already used`,
	} {
		_, err := Load(strings.Fields(refs)...)
		wantError(t, err, want)
	}
}
