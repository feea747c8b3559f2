package objects

import (
	"fmt"
	"maps"
	"slices"
)

// Mismatch says where actual departs from a partial value, or returns "".
//
// A map matches when each of its fields does, a list when each of its elements
// matches some element of the actual list. An empty list demands an empty one,
// and null demands that the field is absent.
func Mismatch(path string, partial, actual any) string {
	switch want := partial.(type) {
	case map[string]any:
		got, ok := actual.(map[string]any)
		if !ok && actual != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if problem := Mismatch(join(path, key), want[key], got[key]); problem != "" {
				return problem
			}
		}
		return ""
	case []any:
		got, ok := actual.([]any)
		if (!ok && actual != nil) || (len(want) == 0 && len(got) > 0) {
			break
		}
		for _, element := range want {
			if !slices.ContainsFunc(got, func(item any) bool { return Mismatch("", element, item) == "" }) {
				return fmt.Sprintf("%s has no element like %s: it is %s", path, Show(element), Show(actual))
			}
		}
		return ""
	default:
		if number(partial) == number(actual) {
			return ""
		}
	}
	return fmt.Sprintf("%s is %s, want %s", path, Show(actual), Show(partial))
}

// number makes 2.0 equal to 2.
func number(value any) any {
	if f, ok := value.(float64); ok && f == float64(int64(f)) {
		return int64(f)
	}
	return value
}
