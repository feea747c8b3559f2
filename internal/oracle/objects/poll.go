package objects

import (
	"slices"
	"strings"

	"github.com/reconsim/reconsim/sim/trace"
)

// OnlyNoted reports whether a write changed nothing but trifles, and what a poll
// notes in status of itself. earlier is the write to the object before it.
func OnlyNoted(t *trace.Trace, earlier, write trace.Change) bool {
	return !slices.ContainsFunc(Changes(write.Old, write.New), func(d Difference) bool {
		return !strings.HasPrefix(d.Path, "status.") || (!counted(d) && !logged(d) && !Measured(t, earlier, write, d))
	})
}

func counted(d Difference) bool {
	old, wasNumber := d.Old.(int64)
	now, isNumber := d.New.(int64)
	return wasNumber && isNumber && now == old+1
}

// logged reports whether a list has gained only entries that differ from its others
// in their time.
func logged(d Difference) bool {
	old, _ := d.Old.([]any)
	now, _ := d.New.([]any)
	return len(now) > len(old) && !slices.ContainsFunc(now, func(entry any) bool {
		return !Dated(entry) || !slices.ContainsFunc(old, func(known any) bool { return hashValue(known) == hashValue(entry) })
	})
}

// Dated reports whether a value is a time, or a text or a map with one in it.
func Dated(value any) bool {
	if fields, ok := value.(map[string]any); ok {
		for _, field := range fields {
			if Dated(field) {
				return true
			}
		}
	}
	text, _ := value.(string)
	number, _ := value.(int64)
	if fraction, ok := value.(float64); ok {
		number = int64(fraction)
	}
	return Timeless(text) != text || isUnixTime(number)
}
