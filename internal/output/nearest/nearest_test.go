package nearest

import "testing"

func TestHint(t *testing.T) {
	valid := []string{"apply", "await", "wait"}
	for name, want := range map[string]string{
		"aply":  `; did you mean "apply"?`,
		"APPLY": `; did you mean "apply"?`,
		"wiat":  `; did you mean "wait"?`,
		"awiat": `; did you mean "await"?`,
		"sleep": "; use one of: apply, await, wait",
		"":      "; use one of: apply, await, wait",
	} {
		if got := Hint(name, valid); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
	if got := Hint("apply", nil); got != "" {
		t.Errorf("with no valid names, Hint = %q", got)
	}
}
