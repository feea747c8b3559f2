package scenarios

import (
	"errors"
	"fmt"
	"slices"
)

// The limits on input. Each is far above real use, and keeps a mistaken or
// hostile file from exhausting memory.
const (
	maxFileBytes  = 32 << 20
	maxAliasBytes = 16 << 20
	maxNesting    = 200
	maxSteps      = 10_000
	maxObjects    = 50_000
	maxErrors     = 20
)

// Error is a mistake in an input file. Functions of this package return it as
// *Error, and several of them joined by errors.Join.
type Error struct {
	// Pos has no line when the mistake concerns the file as a whole.
	Pos   Position
	Cause string
}

// Error returns "file:line: cause".
func (e Error) Error() string {
	if e.Pos.Line == 0 {
		return e.Pos.File + ": " + e.Cause
	}
	return e.Pos.String() + ": " + e.Cause
}

// mistakes collects errors, so that one attempt reports all that is wrong.
type mistakes struct {
	found []Error
	// count includes repeats, and errors past maxErrors.
	count int
}

func (m *mistakes) add(pos Position, format string, args ...any) {
	m.count++
	if len(m.found) > maxErrors {
		return
	}
	e := Error{pos, fmt.Sprintf(format, args...)}
	if len(m.found) == maxErrors {
		e.Cause = "too many errors"
	}
	if !slices.Contains(m.found, e) {
		m.found = append(m.found, e)
	}
}

func (m *mistakes) err() error {
	var all []error
	for i := range m.found {
		all = append(all, &m.found[i])
	}
	return errors.Join(all...)
}
