package baseline

import (
	"os"
	"strings"
	"testing"
)

func read(t *testing.T, content string) (*File, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("b.yaml", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read("b.yaml", false)
}

func TestAddingKeepsWhatIsThere(t *testing.T) {
	leak, odd := Entry{Scenario: "a", Property: "no-leaks", Cause: "x"}, Entry{Scenario: "a", Property: "assert", Cause: " no: \"b\"\n#c"}
	for content, want := range map[string]int{
		"": 2, "findings:\n": 2, "---\n": 2,
		"\ufeff---\r\nfindings:\r\n  # ticket 12\r\n  - {property: no-leaks, cause: x}\r\n---\r\n": 1,
	} {
		f, err := read(t, content)
		if err != nil {
			t.Fatal(err)
		}
		if added, err := f.Add([]Entry{leak, odd, odd}); err != nil || added != want {
			t.Fatalf("%q: added %d, want %d: %v", content, added, want, err)
		}
		text, _ := os.ReadFile("b.yaml")
		if f, err = Read("b.yaml", false); err != nil || !f.Has(leak) || !f.Has(odd) || strings.Contains(content, "ticket") != strings.Contains(string(text), "# ticket 12") {
			t.Fatalf("%q: %v, after writing:\n%s", content, err, text)
		}
		if f.Has(Entry{Scenario: "b", Property: odd.Property, Cause: odd.Cause}) || f.Has(Entry{Scenario: "a", Property: "no-leaks", Cause: "y"}) {
			t.Errorf("%q: another scenario or cause counts as known", content)
		}
	}
}

func TestMistakes(t *testing.T) {
	for content, want := range map[string]string{
		"kind: Scenario":                  "b.yaml:1: not a baseline",
		"findings: 3":                     "b.yaml:1: findings must be a list",
		"findings:\n- property: a":        "b.yaml:2: a finding needs",
		"findings: []\n---\nfindings: []": "b.yaml:3: a baseline holds one",
		"findings: [":                     "b.yaml: yaml: line",

		"findings:\n- property: a\n  cause: b\n  senario: c": `b.yaml:4: unknown field "senario"`,
	} {
		if _, err := read(t, content); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
	if _, err := Read("absent.yaml", false); err == nil {
		t.Error("a file that does not exist reads as an empty one")
	}
}
