package objects

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ScheduleGap is the rest after which a change is scheduled work, such as an expiry
// or an hourly job. That is no sign of unrest, and a longer run has more of it.
const ScheduleGap = 15 * time.Minute

// Measurement matches the name of a field, or a path to one, that says how long
// something took or has lasted.
var Measurement = regexp.MustCompile(`(?i:latency|duration|elapsed|uptime|responseTime)\w*$|(?:^|\.)age$`)

// OnlyNoted reports whether a write changed nothing but timestamps, and what a poll
// notes in status of itself.
func OnlyNoted(before, after *unstructured.Unstructured) bool {
	return !slices.ContainsFunc(Diff(before, after), func(d Difference) bool {
		noted := strings.HasPrefix(d.Path, "status.") && (counted(d) || logged(d) || Measurement.MatchString(d.Path))
		return !noted && !d.OnlyTime()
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
		return !dated(entry) || !slices.ContainsFunc(old, func(known any) bool { return hashValue(known) == hashValue(entry) })
	})
}

func dated(value any) bool {
	if fields, ok := value.(map[string]any); ok {
		for _, field := range fields {
			if dated(field) {
				return true
			}
		}
	}
	text, _ := value.(string)
	number, _ := value.(int64)
	return Timeless(text) != text || isUnixTime(number)
}
