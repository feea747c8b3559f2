package scenarios

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
)

const savedAt = "out/reconsim/r.yaml"

// everythingReplay moves to a folder with the scenario that uses every field,
// and returns a replay of it.
func everythingReplay(t *testing.T) *Replay {
	t.Helper()
	inFolder(t, map[string]string{"in/s.yaml": mustRead(t, "testdata/everything.yaml") + "---\n" + named("other")})
	s := mustLoad(t, "in/s.yaml#everything")[0]
	s.Explore, s.Expect = nil, nil
	return &Replay{Scenario: s, Seed: -12, Departures: s.Script, Violation: Expectation{Violation: "small", Message: "a\nb: c"}, Shrunk: true, Path: savedAt}
}

func save(t *testing.T, r *Replay) string {
	t.Helper()
	if err := r.Write(savedAt); err != nil {
		t.Fatal(err)
	}
	return mustRead(t, savedAt)
}

func wantReloaded(t *testing.T, want *Replay) {
	t.Helper()
	got, err := LoadReplay(savedAt)
	if diff := cmp.Diff(want, got, ignorePositions); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestReplayRoundTrip(t *testing.T) {
	r := everythingReplay(t)
	save(t, r)
	wantReloaded(t, r)

	r.Scenario.Steps, r.Departures, r.Serial, r.Shrunk = nil, nil, true, false
	r.Scenario.Operators = []Operator{{Name: "widgets", Version: "fixed"}}
	save(t, r)
	wantReloaded(t, r)
	if entries, _ := os.ReadDir("out/reconsim"); len(entries) != 1 {
		t.Errorf("writing left %v", entries)
	}
}

func TestReplayOfTheCatalogue(t *testing.T) {
	inFolder(t, nil)
	all, _ := Catalog()
	for _, s := range all {
		s.Explore, s.Expect = nil, nil
		r := &Replay{Scenario: s, Seed: 1, Violation: Expectation{Violation: "terminates"}, Shrunk: true, Path: savedAt}
		if file := save(t, r); !strings.Contains(file, "\nscenario: "+s.Name+"\n") {
			t.Errorf("the file does not name %s:\n%s", s.Name, file)
		}
		wantReloaded(t, r)
	}
}

func TestReplayKeepsSecretsOut(t *testing.T) {
	r := everythingReplay(t)
	// With the first step gone, the second's value must still not be taken for its.
	r.Scenario.Steps = slices.Clone(r.Scenario.Steps[1:])
	r.Violation.Message = "data.other is hunter-three"
	file := save(t, r)
	for _, secret := range []string{"hunter", "aHVudGVy"} {
		if strings.Contains(file, secret) {
			t.Errorf("the file holds %q:\n%s", secret, file)
		}
	}
	r.Violation.Message = "data.other is "
	wantReloaded(t, r)

	_, err := parseReplay(place{path: savedAt}, []byte(strings.Replace(file, "(redacted 2)", "(redacted 9)", 1)))
	wantError(t, err, "stringData.key of Secret token is redacted, and the scenario does not have its value")
}

func TestTruncatedReplay(t *testing.T) {
	file := strings.TrimSuffix(save(t, everythingReplay(t)), "\n")
	for length := range len(file) {
		if _, err := parseReplay(place{path: savedAt}, []byte(file[:length])); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("cut after %q: %v", file[max(0, length-30):length], err)
		}
	}
}

func TestEditedReplay(t *testing.T) {
	file := save(t, everythingReplay(t))
	edited := func(old, replacement string) (*Replay, error) {
		return parseReplay(place{path: savedAt}, []byte(strings.Replace(file, old, replacement, 1)))
	}
	r, err := edited("departures:\n", "  - wait: 3s # added\ndepartures:\n")
	if err != nil || r.Scenario.Steps[len(r.Scenario.Steps)-1].String() != "wait 3s" {
		t.Errorf("an added step was lost: %v", err)
	}
	for want, edit := range map[string][2]string{
		"a newer format needs a newer reconsim": {"reconsim/v1", "reconsim/v2\nnovelty: 1"},
		`did you mean "departures"?`:            {"departures:", "depatures:"},
		"seed must be a whole number":           {"seed: -12", "seed: twelve"},
		"cannot read the scenario at":           {"in/s.yaml", "gone.yaml"},
		`there is no scenario "renamed"`:        {"name: everything", "name: renamed"},
		"this is a scenario, not a replay file": {"kind: Replay", "kind: Scenario"},
	} {
		_, err := edited(edit[0], edit[1])
		wantError(t, err, want)
	}
}

func TestAnyTextSurvivesAReplay(t *testing.T) {
	inFolder(t, map[string]string{"s.yaml": named("s")})
	s := mustLoad(t, "s.yaml")[0]
	awkward := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+.:0-9_eExob ,#&*!|>'"%@{}\[\]?~<=\n\tyn]{0,6}`))
	rapid.Check(t, func(t *rapid.T) {
		key, value := awkward.Draw(t, "key"), awkward.Draw(t, "value")
		s.Steps = []Step{{Verb: Apply, Objects: []Object{{Unstructured: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"},
			"data": map[string]any{key: value}, "numbers": []any{rapid.Int64().Draw(t, "int"), 1.5e-9, 1e21},
		}}}}}}
		want := &Replay{Scenario: s, Departures: []Departure{{Hold: &Move{Action: value}}}, Violation: Expectation{Violation: "assert", Message: key}, Path: "r.yaml"}
		data, err := want.encode(".")
		if err != nil {
			t.Fatal(err)
		}
		got, err := parseReplay(place{path: "r.yaml"}, data)
		if diff := cmp.Diff(want, got, ignorePositions); err != nil || diff != "" {
			t.Fatalf("%v\n%s\n%s", err, diff, data)
		}
	})
}
