package scenarios

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPrograms(t *testing.T) {
	body := head + `steps: []
programs:
  - {name: shop, version: 1.10, main: gone, ref: v0.9.0}
  - {name: shop, version: new, main: ./cmd, deployment: a/b, container: c, args: [--v=2, 3], env: {ON: yes, NONE: ""}, install: w.yaml}
  - {name: other, main: "module:example.com/other/cmd"}
`
	inFolder(t, map[string]string{"cmd/main.go": "", "w.yaml": widget, "s.yaml": body})
	got := mustLoad(t, "s.yaml")[0].Programs
	if len(got[1].Install) != 1 || got[1].Pos != (Position{"s.yaml", 7}) {
		t.Errorf("the second program is at %s, and installs %v", got[1].Pos, got[1].Install)
	}
	got[1].Install = nil
	want := []Program{
		{Name: "shop", Version: "1.10", Main: "gone", Ref: "v0.9.0"},
		{Name: "shop", Version: "new", Main: "./cmd", Deployment: "a/b", Container: "c", Args: []string{"--v=2", "3"}, Env: map[string]string{"ON": "yes", "NONE": ""}},
		{Name: "other", Main: "module:example.com/other/cmd"},
	}
	if diff := cmp.Diff(want, got, ignorePositions); diff != "" {
		t.Error(diff)
	}
	if err := checkAgainstSchema(t, body); err != nil {
		t.Error(err)
	}
}

func TestMistakesInProgramsAndFakes(t *testing.T) {
	inFolder(t, map[string]string{"cmd/main.go": ""})
	for body, want := range map[string]string{
		"programs: {main: cmd}":                                  `a program needs "name"`,
		"programs: {name: a}":                                    `a program needs "main"`,
		"programs: {name: a@b, main: cmd}":                       "a program's name has no @",
		"programs: [{name: a, main: cmd}, {name: a, main: cmd}]": `the program "a" is already defined on line 5`,
		"programs: {name: a, main: cmd, deployment: b}":          "deployment must be namespace/name",
		"programs: {name: a, main: cmd, container: b}":           `container needs "deployment"`,
		"programs: {name: a, main: cmds}":                        `cannot read the main package cmds: no such file or directory; did you mean "cmd"?`,
		"programs: {name: a, main: cmd/main.go}":                 "main is the folder of a main package",
		"programs: {name: a, main: cmd, ref: --all}":             "ref must be a git tag",
		"programs: {name: a, main: 'module:a.com/b@v1'}":         "write the import path",
		"programs: {name: a, main: 'module:a.com/b', ref: v1}":   "ref needs main to be a folder",
		"programs: {name: a, main: cmd, env: [A=b]}":             "env must be a mapping",
		"programs: {name: a, main: cmd, env: {A=b: c}}":          "a variable's name",
		"remotes: {fake: newrelik}":                              `unknown fake "newrelik"; did you mean "newrelic"?`,
		"remotes: {fake: newrelic, collections: []}":             `unknown field "collections"`,
		"remotes: [{fake: newrelic}, {fake: newrelic}]":          `the host "api.newrelic.com" already has a remote`,
	} {
		_, err := Parse("s.yaml", []byte(head+"steps: []\n"+body))
		wantError(t, err, "s.yaml:5: "+want)
	}
}

func TestAFakeBringsItsHosts(t *testing.T) {
	all, err := Parse("s.yaml", []byte(head+"steps: []\nremotes: [{fake: newrelic}, {fake: newrelic, hosts: staging.test}]"))
	if err != nil {
		t.Fatal(err)
	}
	want := []Remote{{Fake: "newrelic", Hosts: []string{"api.newrelic.com", "api.eu.newrelic.com", "api.jp.newrelic.com", "gov-api.newrelic.com"}}, {Fake: "newrelic", Hosts: []string{"staging.test"}}}
	if diff := cmp.Diff(want, all[0].Remotes, ignorePositions); diff != "" {
		t.Error(diff)
	}
}

func TestAReplayTakesItsProgramsFromTheScenario(t *testing.T) {
	inFolder(t, map[string]string{"cmd/main.go": "", "s.yaml": head + `steps: [settle]
programs:
  - {name: a, main: cmd, env: {API_TOKEN: hunter-one}, install: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter-two}}}
`})
	for _, secret := range []string{"hunter-one", "hunter-two"} {
		saved := Replay{Scenario: mustLoad(t, "s.yaml")[0], Violation: Expectation{Violation: "settles", Message: "refused " + secret}}
		if err := saved.Write("out/r.yaml"); err != nil {
			t.Fatal(err)
		}
		if text := mustRead(t, "out/r.yaml"); strings.Contains(text, "hunter") {
			t.Errorf("the file has a secret:\n%s", text)
		}
		loaded, err := LoadReplay("out/r.yaml")
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(saved.Scenario.Programs, loaded.Scenario.Programs); diff != "" {
			t.Error(diff)
		}
	}
}

// Shard files hold a hash of a scenario's JSON.
func TestUnusedFieldsStayOutOfTheJSON(t *testing.T) {
	data, err := json.Marshal(mustLoad(t, "testdata/everything.yaml")[0])
	if text := string(data); err != nil || strings.Contains(text, `"Programs"`) || strings.Contains(text, `"Fake"`) {
		t.Errorf("got %s, %v", text, err)
	}
}
