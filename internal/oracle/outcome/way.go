package outcome

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// tellsOfTheWay reports whether a departure is the operator's record of how it got there.
// Only a fault brings most of these about, so no fault-free run can show them. They are
// known by how the field came by its value.
func (c comparison) tellsOfTheWay(d Departure) bool {
	inStatus := strings.HasPrefix(d.Path, "status.")
	if !inStatus && !strings.Contains(d.Path, "metadata.annotations.") && !strings.HasPrefix(d.Path, "metadata.labels.") {
		return false
	}
	if c.echoesGeneration(d) || c.adopted(d) {
		return true
	}
	want, got := c.want.historyOf(d), c.got.historyOf(d)
	polled := func(e entry) bool { return e.change.Routine && inStatus }
	switch {
	case slices.ContainsFunc(want.edits(), polled), slices.ContainsFunc(got.edits(), polled):
		return true
	case inStatus && c.timesCalls(want, got):
		return true
	case got.last().value == nil, want.had(got.last().value):
		return false // It is missing or stale.
	case len(want) == 1 && want[0].value == nil && c.got.followsFailure(got.last().change):
		return true
	default:
		return countsFurther(want, got) || (inStatus && (isProse(d.New) || objects.IsDuration(d.New) || logsMore(d, got)))
	}
}

// timesCalls reports whether a field says how long calls took, where the other plain runs may
// not show that: they all took next to no time, or a fault held up this one.
func (c comparison) timesCalls(want, got history) bool {
	took, measured := objects.Took(c.got.trace, got.last().change, got.last().value)
	reference, _ := integer(want.last().value)
	return measured && got.last().value != nil && (reference == 0 || took > 100*time.Millisecond)
}

func integer(value any) (int64, bool) {
	if value == nil {
		return 0, true
	}
	n, err := strconv.ParseInt(fmt.Sprint(value), 10, 64)
	return n, err == nil
}

// echoesGeneration reports whether each side is the generation that one object has in its run.
func (c comparison) echoesGeneration(d Departure) bool {
	want, wasNumber := integer(d.Old)
	got, isNumber := integer(d.New)
	if !wasNumber || !isNumber || want == 0 || got == 0 {
		return false
	}
	for ref := range c.want.changes() {
		if c.want.generation(ref) == want && c.got.generation(ref) == got {
			return true
		}
	}
	return false
}

func (s side) generation(ref trace.Ref) int64 {
	for _, c := range slices.Backward(s.changes()[ref]) {
		if c.At <= s.step {
			return c.Object().GetGeneration()
		}
	}
	return 0
}

// countsFurther reports whether both runs only ever raised a number by one, and this one more often.
func countsFurther(want, got history) bool {
	tally := func(h history) (count int64, ok bool) {
		for _, e := range h {
			n, isNumber := integer(e.value)
			if !isNumber || n < count || n > count+1 {
				return 0, false
			}
			count = n
		}
		return count, true
	}
	less, counted := tally(want)
	more, countedToo := tally(got)
	return counted && countedToo && more > less
}

// followsFailure reports whether an earlier call of the reconcile that made a change failed.
func (s side) followsFailure(c trace.Change) bool {
	t := s.trace
	reconcile := t.ReconcileOf(t.Steps[c.Step])
	return reconcile != nil && slices.ContainsFunc(t.Steps[reconcile.Index:c.Step], func(call *trace.Step) bool {
		return call.Cause == reconcile.Index && call.Call != nil && call.Error != "" && call.Call.Code != http.StatusNotFound
	})
}

func isProse(value any) bool {
	text, _ := value.(string)
	return strings.Contains(text, " ")
}

// logsMore reports whether a departure is within a log, and has taken no entry from it.
func logsMore(d Departure, got history) bool {
	wanted, _ := d.Old.([]any)
	entries, _ := d.New.([]any)
	return len(entries) >= len(wanted) && inLog(got.last().change.New.Object, d.Path)
}

func inLog(value any, path string) bool {
	list, _ := valueAt(value, path).([]any)
	_, rest, deeper := strings.Cut(path, "].")
	return isLog(list) || (deeper && slices.ContainsFunc(list, func(item any) bool { return inLog(item, rest) }))
}

// adoption matches what an operator calls a thing that it has found in place of making it.
// Nothing but the word tells that from a failure to deal with it.
var adoption = regexp.MustCompile(`(?i)adopt|imported|reused|existing|existed|already.?exists|^(found|exists|updated?|unchanged)$`)

// adopted reports whether a departure says that the operator found what it had made itself.
func (c comparison) adopted(d Departure) bool {
	text, _ := d.New.(string)
	says := adoption.MatchString(d.Path) || adoption.MatchString(text) || (d.New == nil && isProse(d.Old) && strings.HasPrefix(d.Path, "status."))
	return says && c.got.madeUnawares()
}

// madeUnawares reports whether an operator may have lost track of something that it made:
// the reconcile went wrong from that call on, or it was told that the thing exists.
func (s side) madeUnawares() bool {
	making := map[int]bool{}
	for _, step := range s.trace.Steps[:s.step+1] {
		if step.Role != trace.Operator || step.Call == nil {
			continue
		}
		creates := step.Call.Verb == "create" && step.Object.IsState()
		making[step.Cause] = making[step.Cause] || creates || len(step.Made) > 0
		if (making[step.Cause] && (step.Error != "" || step.Fault != "")) || (step.Kind == trace.Remote && step.Call.Code == http.StatusConflict) {
			return true
		}
	}
	return false
}
