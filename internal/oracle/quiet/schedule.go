package quiet

import (
	"time"

	"github.com/reconsim/reconsim/internal/oracle/schedule"
)

// FindSchedule reports whether the changes that outlasted a wait are scheduled work with a
// short period, and has later waits take them as such. rest is schedule.Rest of the run so
// far. They are if they come in regular rounds, and timers that go off between two rounds
// find nothing to do. A poll that changes something each time it runs is not.
func (m *Monitor) FindSchedule(run Run, rest time.Duration) bool {
	if rest >= schedule.LongRest {
		return false
	}
	changed := func() time.Time {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.changed
	}
	staysCalm := func() bool {
		before := changed()
		run.Sleep(rest / 4)
		return changed().Equal(before)
	}
	if atOnce := staysCalm(); !atOnce && !staysCalm() { // The last round may still be under way.
		return false
	}
	for _, p := range run.Processes() {
		p.FireTimers()
	}
	if !staysCalm() {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rounds.Rest = rest
	return true
}
