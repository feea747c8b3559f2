package objects

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/sim/trace"
)

// The clock is virtual, so a field that holds a measurement of time is known by its value,
// whatever its name.
var timeUnits = []time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second, time.Minute}

// Took returns the time that a value says the calls before a write took, and whether it does:
// one call of its reconcile, with or without its earlier tries, or all up to one.
func Took(t *trace.Trace, write trace.Change, value any) (time.Duration, bool) {
	n, isNumber := amount(value)
	reconcile := t.ReconcileOf(t.Steps[write.Step])
	if !isNumber || reconcile == nil {
		return 0, false
	}
	first, last := reconcile, reconcile
	for _, s := range t.Steps[reconcile.Index+1 : write.Step] {
		if s.Cause != reconcile.Index || s.Call == nil {
			continue
		}
		if s.Action != last.Action {
			first = last
		}
		for _, from := range []*trace.Step{last, first, reconcile} {
			// A program's clock goes on a little at each reading.
			if slices.ContainsFunc(timeUnits[:4], func(unit time.Duration) bool { return reads(n, unit, s.At-from.At, 50*time.Microsecond) }) {
				return s.At - from.At, true
			}
		}
		last = s
	}
	return 0, false
}

// Measured reports whether a difference that a write made to status is one in how long
// something took, has lasted or has left. earlier is the write to the object before it.
func Measured(t *trace.Trace, earlier, write trace.Change, d Difference) bool {
	if !strings.HasPrefix(d.Path, "status.") {
		return false
	}
	_, tookThen := Took(t, earlier, d.Old)
	if _, tookNow := Took(t, write, d.New); (tookThen && tookNow) || IsDuration(d.New) {
		return true
	}
	old, wasNumber := amount(d.Old)
	now, isNumber := amount(d.New)
	between := t.Steps[write.At].At - t.Steps[earlier.At].At
	return wasNumber && isNumber && slices.ContainsFunc(timeUnits, func(unit time.Duration) bool {
		// A change by a few units is as likely to be a count of things.
		return between >= 5*unit-unit/2 && reads(math.Abs(now-old), unit, between, unit/2)
	})
}

// reads reports whether n of a unit is a reading of a time. A whole number may have been
// cut off or rounded, but 0 seconds says nothing.
func reads(n float64, unit, took, slack time.Duration) bool {
	low, high := float64(took-slack)/float64(unit), float64(took+slack)/float64(unit)
	if n == math.Trunc(n) {
		low, high = math.Floor(low), math.Round(high)
	}
	return low <= n && n <= high && (n > 0 || unit == time.Millisecond)
}

// amount takes an absent field for 0.
func amount(value any) (float64, bool) {
	switch v := value.(type) {
	case nil:
		return 0, true
	case int64:
		return float64(v), true
	case float64:
		return v, true
	default:
		return 0, false
	}
}

// IsDuration reports whether a value is a text such as "1h30m".
func IsDuration(value any) bool {
	text, _ := value.(string)
	_, err := time.ParseDuration(text)
	return err == nil && text != "0"
}
