package engine

import (
	"time"

	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

// findSchedule reports whether the changes that outlasted a wait are scheduled work with a
// short period, and has later waits take them as such. They are if they come in regular
// rounds, and timers that go off between two rounds find nothing to do. A poll that
// changes something each time it runs is not.
func (a *actor) findSchedule() bool {
	r := a.run
	var rest time.Duration
	r.recorder.Update(func(t *trace.Trace) { rest = schedule.Rest(t) })
	if rest >= schedule.LongRest {
		return false
	}
	changed := func() time.Time {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.activity.changed
	}
	staysCalm := func() bool {
		before := changed()
		a.sleep(rest / 4)
		return changed().Equal(before)
	}
	if atOnce := staysCalm(); !atOnce && !staysCalm() { // The last round may still be under way.
		return false
	}
	for _, p := range r.processes() {
		p.FireTimers()
	}
	if !staysCalm() {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.shortRest = rest
	return true
}
