package markdown

import (
	"strings"
	"testing"
)

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

func TestAManifestStandsUnderItsStepOnce(t *testing.T) {
	apply := Step{"Apply Widget a.", "kind: Widget\nspec: {}\n"}
	has(t, Issue{Title: "no-leaks: it stays", Steps: []Step{apply, {Text: "Delete Widget a."}, apply}, Repeat: "reconsim replay a.yaml"}.String(),
		"# no-leaks: it stays\n",
		"1. Apply Widget a.\n\n   ```yaml\n   kind: Widget\n   spec: {}\n   ```\n\n2. Delete Widget a.\n\n3. Apply Widget a. The YAML is that of step 1.\n",
		"```sh\nreconsim replay a.yaml\n```\n")
}

func TestTextStaysText(t *testing.T) {
	has(t, Issue{Title: "<img src=x>\n@all #1 [a](b) http://a.test *b* a`b", Scenario: "a\n`b`", Explanation: "```\n# out"}.String(),
		"# `<img` `src=x>` `@all` `#1` `[a](b)` `http://a.test` `*b*` `` a`b ``\n", "`` a `b` ``", "````text\n```\n# out\n````\n")
}

func TestAnIssueCanBePosted(t *testing.T) {
	steps := []Step{{"Apply a.", strings.Repeat("a: b\n", 20000)}, {"Apply b.", strings.Repeat("c: d\n", 50)}}
	text := Issue{Steps: steps}.String()
	has(t, text, "1. Apply a. (Its YAML is too long for an issue.)\n", "<summary>50 lines of YAML</summary>", "c: d")
	if len(text) > maxLength || steps[0].YAML == "" {
		t.Errorf("the issue has %d bytes, and the caller's first step %d", len(text), len(steps[0].YAML))
	}
}
