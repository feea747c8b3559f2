package conformance

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// eachSheet runs f as a subtest for every sheet, with a namespace for it.
func eachSheet(t *testing.T, f func(t *testing.T, file, namespace string, s sheet)) {
	files, err := filepath.Glob("testdata/content/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no sheets: %v", err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".txt")
		t.Run(name, func(t *testing.T) {
			s, err := loadSheet(file)
			if err != nil {
				t.Fatal(err)
			}
			f(t, file, name, s)
		})
	}
}

// playSheet compares a server's answers with those in the sheet, or writes them into it.
func playSheet(t *testing.T, target Target, file, namespace string, s sheet, recording bool) {
	w, err := newWriter(t.Context(), target, namespace)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range s {
		answer, err := w.do(t.Context(), e)
		switch {
		case err != nil:
			t.Fatalf("%s:%d: %v", file, e.line, err)
		case recording:
			e.answer = answer
		case !slices.Equal(answer, e.answer):
			t.Errorf("%s:%d: %s%s", file, e.line, e.text, contrast(e.answer, answer))
		}
	}
}

// contrast shows the lines that only one of two answers has.
func contrast(genuine, simulated []string) (text string) {
	for _, line := range genuine {
		if !slices.Contains(simulated, line) {
			text += "\n  want " + line
		}
	}
	for _, line := range simulated {
		if !slices.Contains(genuine, line) {
			text += "\n   got " + line
		}
	}
	return text
}

func TestContent(t *testing.T) {
	eachSheet(t, func(t *testing.T, file, namespace string, s sheet) {
		playSheet(t, bare(), file, namespace, s, false)
	})
}
