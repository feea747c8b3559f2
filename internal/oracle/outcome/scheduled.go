package outcome

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/sim/trace"
)

// scheduled reports whether a departure is in what scheduled work changes, of which one
// run may have had more than the other.
func (c comparison) scheduled(d Departure) bool {
	return c.want.comesAndGoes(d) || c.got.comesAndGoes(d) || c.want.edited(d) || c.got.edited(d)
}

// comesAndGoes reports whether scheduled work made or removed the object, or for a
// departure in the number of things, any of its kind.
func (s side) comesAndGoes(d Departure) bool {
	scheduled := s.onSchedule()
	if !slices.Contains(scheduled[:s.step+1], true) {
		return false
	}
	for _, c := range s.trace.Changes {
		if c.At <= s.step && scheduled[c.Step] && (c.Old == nil || c.New == nil) {
			if ref := StableRef(c.Object()); ref == d.Object || (d.Path == "" && ref.Kind == d.Object.Kind) {
				return true
			}
		}
	}
	ofHost := func(name string) bool { return strings.HasPrefix(name, d.Object.Kind+": ") }
	for i, step := range s.trace.Steps[:s.step+1] {
		if scheduled[i] && (slices.ContainsFunc(step.Made, ofHost) || slices.ContainsFunc(step.Removed, ofHost)) {
			return true
		}
	}
	return false
}

func (s side) edited(d Departure) bool {
	return d.Path != "" && slices.Contains(s.onSchedule()[:s.step+1], true) &&
		slices.ContainsFunc(s.historyOf(d).edits(), func(e entry) bool { return s.onSchedule()[e.change.Step] })
}

// lateness is how long after the reference a run may do its scheduled work.
const lateness = 10 * time.Minute

// overdue reports whether the run has missed scheduled work: the reference took the field
// on from the value that the run still has, and by the clock and by the time since the
// field got that value, the run should have too.
func (c comparison) overdue(d Departure) bool {
	if d.Path == "" || !c.want.edited(d) || c.want.comesAndGoes(d) || c.got.comesAndGoes(d) {
		return false
	}
	want, got := c.want.historyOf(d), c.got.historyOf(d).last()
	since, now := c.got.at(got), c.got.now()
	// What fell due between the user's writes in one run need not have in the other.
	asked, askedToo := c.want.lastAsked(), c.got.lastAsked()
	for i, next := range want.edits() {
		from, to := c.want.at(want[i]), c.want.at(next)
		if reflect.DeepEqual(want[i].value, got.value) && c.want.onSchedule()[next.change.Step] &&
			max(since, asked, askedToo) < to && now > max(to, since+to-from, askedToo+to-asked)+lateness {
			return true
		}
	}
	return false
}

func (s side) at(e entry) time.Duration { return s.trace.Steps[e.change.At].At }

// lastAsked is the time of the user's last write.
func (s side) lastAsked() time.Duration {
	for _, step := range slices.Backward(s.trace.Steps[:s.step+1]) {
		if step.Role == trace.User && step.Call != nil {
			return step.At
		}
	}
	return 0
}

// now is when the wait that the comparison follows came to its end.
func (s side) now() time.Duration {
	now := s.trace.Steps[s.step].At
	for _, wait := range s.trace.Settles {
		if wait.To == s.step && wait.From < wait.To {
			now = max(now, s.trace.Steps[wait.From].At+wait.Waited)
		}
	}
	return now
}
