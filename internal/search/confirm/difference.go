package confirm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// Difference is a call that the real run and the simulated one disagree on.
type Difference struct {
	// Step is its index in the real run, or 0 if that did not make it.
	Step   int    `json:"step,omitempty"`
	Actor  string `json:"actor"`
	Action string `json:"action"`
	// Field is the first that differs, if the replies have the same status.
	Field     string `json:"field,omitempty"`
	Simulated string `json:"simulated"`
	Real      string `json:"real"`
}

const notMade = "no such call"

type move struct{ actor, action string }

// FirstDifference pairs the nth call of a name in one run with the nth in the other,
// and returns the first of the real run's that was answered otherwise, or nil. A
// call that only one run makes is a difference, but one more repeat of a call is not.
func FirstDifference(simulated, actual *trace.Trace) *Difference {
	waiting, made := map[move][]*trace.Step{}, map[move]bool{}
	for _, s := range calls(simulated) {
		waiting[move{s.Actor, s.Action}] = append(waiting[move{s.Actor, s.Action}], s)
	}
	for _, s := range calls(actual) {
		name := move{s.Actor, s.Action}
		d := &Difference{Step: s.Index, Actor: s.Actor, Action: s.Action, Simulated: notMade, Real: status(s)}
		twins, known := waiting[name]
		if !known {
			return d
		}
		if made[name] = true; len(twins) > 0 {
			if waiting[name] = twins[1:]; d.compare(twins[0], s) {
				return d
			}
		}
	}
	for _, s := range calls(simulated) {
		if !made[move{s.Actor, s.Action}] {
			return &Difference{Actor: s.Actor, Action: s.Action, Simulated: status(s), Real: notMade}
		}
	}
	return nil
}

func calls(t *trace.Trace) (calls []*trace.Step) {
	for _, s := range t.Steps {
		if s.Call != nil {
			calls = append(calls, s)
		}
	}
	return calls
}

// compare fills in how two replies differ, and reports whether they do.
func (d *Difference) compare(simulated, actual *trace.Step) bool {
	if d.Simulated = status(simulated); neutral(d.Simulated) != neutral(d.Real) {
		return true
	}
	if actual.Error != "" {
		return false
	}
	fields := objects.DiffValues("", content(simulated), content(actual))
	if len(fields) > 0 {
		d.Field = fields[0].Path
		d.Simulated, d.Real = fields[0].Sides()
	}
	return len(fields) > 0
}

func status(s *trace.Step) string {
	switch {
	case s.Call.Code == 0:
		return cmp.Or(s.Error, "no reply")
	case s.Error == "":
		return strconv.Itoa(s.Call.Code)
	default:
		return fmt.Sprintf("%d %s", s.Call.Code, s.Error)
	}
}

var (
	uid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// A real server calls each webhook at another address, and the error has the connection's own words.
	webhookError = regexp.MustCompile(`(failed to call webhook): .*`)
)

// neutral takes out of a text what differs between any two clusters.
func neutral(text string) string {
	return objects.Timeless(webhookError.ReplaceAllString(uid.ReplaceAllString(text, "<uid>"), "$1"))
}

func content(s *trace.Step) any {
	var value any
	if json.Unmarshal(s.Call.Reply, &value) != nil {
		value = string(s.Call.Reply)
	}
	return neutralValue(value)
}

func neutralValue(value any) any {
	switch v := value.(type) {
	case string:
		return neutral(v)
	case []any:
		for i, item := range v {
			v[i] = neutralValue(item)
		}
	case map[string]any:
		for field, item := range v {
			v[field] = neutralValue(item)
		}
		// A reply in protobuf has no empty fields, and no kinds in the items of a list.
		maps.DeleteFunc(v, func(field string, item any) bool { return slices.Contains(incidental, field) || isEmpty(item) })
	}
	return value
}

var incidental = []string{"resourceVersion", "managedFields", "clientConfig", "kind", "apiVersion"}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	default:
		return value == nil || value == ""
	}
}
