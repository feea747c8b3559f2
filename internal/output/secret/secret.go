// Package secret finds secret values in a text, however programs and formats have spelt them.
package secret

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// shortest is the length from which a value is looked for. Anything shorter turns up by
	// chance in ordinary words.
	shortest = 5
	// cutMark ends a text that has been shortened, perhaps in the middle of a value.
	cutMark = "..."
)

// Set is some secret values. Its zero value is empty.
type Set struct {
	// Public, if not nil, reports whether a text is one that a report cannot do without.
	Public func(text string) bool

	numbers map[string]int
	// starts has the spellings by their first bytes, the longest first.
	starts map[[4]byte][]spelling
	firsts [256]bool
}

type spelling struct {
	text   string
	number int
	// word is true for what may as well be an ordinary word. It counts only as a whole one.
	word bool
}

// Name gives a value its number, so that a diff still shows a change, and returns that.
func (s *Set) Name(value string) int {
	if s.numbers == nil {
		s.numbers, s.starts = map[string]int{}, map[[4]byte][]spelling{}
	}
	if s.numbers[value] == 0 {
		s.numbers[value] = len(s.numbers) + 1
	}
	return s.numbers[value]
}

// Empty reports whether no value has been named.
func (s *Set) Empty() bool { return len(s.numbers) == 0 }

// Placeholder stands for the value that has a number.
func Placeholder(number int) string { return fmt.Sprintf("(secret %d)", number) }

// Add has a value looked for, and those of its parts that an operator may use alone.
func (s *Set) Add(value string) {
	number := s.Name(value)
	for _, part := range partsOf(value) {
		if len(strings.TrimSpace(part)) < shortest {
			continue
		}
		for _, text := range spellingsOf(part) {
			if len(text) < shortest || (s.Public != nil && s.Public(text)) {
				continue
			}
			start := [4]byte([]byte(text[:4]))
			if !slices.ContainsFunc(s.starts[start], func(known spelling) bool { return known.text == text }) {
				s.starts[start], s.firsts[text[0]] = append(s.starts[start], spelling{text, number, isWord(text)}), true
				slices.SortStableFunc(s.starts[start], func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
			}
		}
	}
}

// HasPiece reports whether a text is part of any spelling of a value.
func (s *Set) HasPiece(text string) bool {
	for _, known := range s.starts {
		if slices.ContainsFunc(known, func(known spelling) bool { return strings.Contains(known.text, text) }) {
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isWord(text string) bool {
	return isLetter(text[0]) && !strings.ContainsFunc(text[1:], func(c rune) bool { return c < 'a' || c > 'z' })
}

// Match is where a text has a value.
type Match struct {
	From, To int
	// Number is the value's, and Word says that it could be an ordinary word.
	Number int
	Word   bool
}

// Find returns the first match at or after a position.
func (s *Set) Find(text string, from int) (Match, bool) {
	for at := from; at+4 <= len(text); at++ {
		if !s.firsts[text[at]] {
			continue
		}
		for _, known := range s.starts[[4]byte{text[at], text[at+1], text[at+2], text[at+3]}] {
			end := at
			for end < len(text) && end-at < len(known.text) && text[end] == known.text[end-at] {
				end++
			}
			whole, cut := end-at == len(known.text), !known.word && strings.HasPrefix(text[end:], cutMark)
			within := known.word && ((at > 0 && isLetter(text[at-1]) && (at < 2 || text[at-2] != '\\')) || (end < len(text) && isLetter(text[end])))
			if (whole || cut) && !within {
				return Match{at, end, known.number, known.word}, true
			}
		}
	}
	return Match{}, false
}

// Replace returns a text with what with returns in place of each match.
func (s *Set) Replace(text string, with func(m Match) string) string {
	var clean strings.Builder
	from := 0
	for m, found := s.Find(text, 0); found; m, found = s.Find(text, from) {
		clean.WriteString(text[from:m.From] + with(m))
		from = m.To
	}
	if from == 0 {
		return text
	}
	return clean.String() + text[from:]
}

// Hide returns a text with a placeholder for each value.
func (s *Set) Hide(text string) string {
	return s.Replace(text, func(m Match) string { return Placeholder(m.Number) })
}

// Of returns the set of some values.
func Of(values []string) *Set {
	s := &Set{}
	for _, value := range values {
		s.Add(value)
	}
	return s
}
