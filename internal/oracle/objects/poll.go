package objects

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// measurement matches the path to a field that says how long something took or has lasted.
var measurement = regexp.MustCompile(`(?i:latency|duration|elapsed|uptime|responseTime)\w*$|(?:^|\.)age$`)

// Measured reports whether the field is one of status that says how long something took or has lasted.
func (d Difference) Measured() bool {
	return strings.HasPrefix(d.Path, "status.") && measurement.MatchString(d.Path)
}

// IsDuration reports whether a value is a text such as "1h30m".
func IsDuration(value any) bool {
	text, _ := value.(string)
	_, err := time.ParseDuration(text)
	return err == nil && text != "0"
}

// OnlyNoted reports whether a write changed nothing but trifles, and what a poll
// notes in status of itself.
func OnlyNoted(before, after *unstructured.Unstructured) bool {
	return !slices.ContainsFunc(Changes(before, after), func(d Difference) bool {
		return !d.Measured() && (!strings.HasPrefix(d.Path, "status.") || (!counted(d) && !logged(d)))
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
