package scenarios

import (
	"slices"
	"strings"
	"testing"
)

func TestAnIncludedFileAddsToTheScenario(t *testing.T) {
	inFolder(t, map[string]string{
		"cmd/main.go": "package main\n",
		"s.yaml":      head + "include: more/with.yaml\nprograms: [{name: p, main: cmd, args: [-a], env: {A: own, B: own}}]\nremotes: [{fake: newrelic}]\nsteps: []\n",
		"more/with.yaml": "remotes: [{hosts: [a.test], collections: [{name: a, path: /a}]}]\ninstall: widget.yaml\nsamples: widget.yaml\n" +
			"args: [-b]\nenv: {B: added}\nfaults: [crash]\nwaive: [{property: no-leaks, reason: kept}]\n",
		"more/widget.yaml": widget,
	})
	s := mustLoad(t, "s.yaml")[0]
	if p := s.Programs[0]; !slices.Equal(p.Args, []string{"-a", "-b"}) || p.Env["A"] != "own" || p.Env["B"] != "added" {
		t.Errorf("the program is %+v", p)
	}
	if len(s.Remotes) != 2 || s.Remotes[1].Pos.String() != "more/with.yaml:1" || len(s.Install) != 1 || len(s.Waive) != 1 || !slices.Equal(s.Faults, []Fault{Crash}) {
		t.Errorf("the scenario is %+v", s)
	}
	if samples, err := IncludedSamples("more/with.yaml"); err != nil || len(samples) != 1 {
		t.Errorf("got %v, %v", samples, err)
	}
}

func TestAMistakeInAnIncludedFileHasItsOwnLine(t *testing.T) {
	for text, want := range map[string]string{
		"args: []\nremote: []\n":          `with.yaml:2: unknown field "remote"`,
		"\nremotes: [{fake: newrelic}]\n": `with.yaml:2: the host "api.newrelic.com" already has a remote`,
		"args: []\n---\nenv: {}\n":        "with.yaml:3: the file must hold one document",
		"# nothing\n":                     "with.yaml:1: the file is empty",
	} {
		inFolder(t, map[string]string{"s.yaml": head + "include: with.yaml\nremotes: [{fake: newrelic}]\nsteps: []\n", "with.yaml": text})
		if _, err := Load("s.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
