// Package nearest finds the valid name that a misspelt one was meant to be.
package nearest

import (
	"fmt"
	"strings"
)

// listed is the most names that Hint spells out.
const listed = 20

// Suggest returns the name in valid that is closest to name, or "" when none is
// close enough to be a likely misspelling. Case is ignored, and the first of
// equally close names wins.
func Suggest(name string, valid []string) string {
	typed := []rune(strings.ToLower(name))
	best, least := "", min(3, max(1, (len(typed)+1)/3))+1
	for _, candidate := range valid {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) >= least {
			continue
		}
		if d := distance(typed, meant); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Hint returns the end of an error message about an unknown name: the likely
// spelling, or else the valid names if they are few. It starts with its own
// punctuation, and may be empty.
func Hint(name string, valid []string) string {
	if meant := Suggest(name, valid); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	if len(valid) == 0 || len(valid) > listed {
		return ""
	}
	return "; use one of: " + strings.Join(valid, ", ")
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			row[j+1] = min(previous[j+1]+1, row[j]+1, previous[j]+cost)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
