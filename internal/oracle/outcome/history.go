package outcome

import (
	"reflect"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/sim/trace"
)

// entry is a value that a field took, and the write that gave it.
type entry struct {
	value  any
	change trace.Change
}

// history is the values that a field has had since its object was made. A field within
// a list has the history of the whole list.
type history []entry

func (s side) historyOf(d Departure) (h history) {
	n := normaliser{generated: s.generated(), kind: d.Object.Kind}
	for _, c := range s.changes()[d.Object] {
		if c.At > s.step || c.New == nil {
			continue
		}
		if c.Old == nil {
			h = nil
		}
		if value := valueAt(n.value("", c.New.Object), d.Path); h == nil || !reflect.DeepEqual(value, h.last().value) {
			h = append(h, entry{value, c})
		}
	}
	return h
}

func (h history) last() entry {
	if len(h) == 0 {
		return entry{}
	}
	return h[len(h)-1]
}

func (h history) had(value any) bool {
	return slices.ContainsFunc(h, func(e entry) bool { return reflect.DeepEqual(e.value, value) })
}

// edits leaves out the value that the object was made with.
func (h history) edits() history { return h[min(1, len(h)):] }

// valueAt returns the field at a path, or the first list on the way to it. Keys may have dots.
func valueAt(value any, path string) any {
	fields, _ := value.(map[string]any)
	whole, _, _ := strings.Cut(path, "[")
	if found, ok := fields[whole]; ok {
		return found
	}
	for i := range whole {
		if inner, ok := fields[whole[:i]]; ok && whole[i] == '.' {
			if found := valueAt(inner, whole[i+1:]); found != nil {
				return found
			}
		}
	}
	return nil
}
