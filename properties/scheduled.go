package properties

import (
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// scheduledSteps returns, by index, whether a step is scheduled work: it or an earlier
// one changed something after a long rest, and the user has done nothing since.
func scheduledSteps(t *trace.Trace) []bool {
	changes := make([]bool, len(t.Steps))
	for _, c := range t.Changes {
		changes[c.Step] = changes[c.Step] || !c.Routine
	}
	scheduled, under := make([]bool, len(t.Steps)), false
	var restingSince time.Duration
	for i, s := range t.Steps {
		switch {
		case s.Role == trace.User:
			under, restingSince = false, s.At
		case changes[i] || changedRemote(s):
			under, restingSince = under || s.At-restingSince >= objects.ScheduleGap, s.At
		}
		scheduled[i] = under
	}
	return scheduled
}

// scheduledKinds returns the kinds, and the hosts of the remotes, that scheduled work
// changed before these runs' outcomes.
func scheduledKinds(traces ...*trace.Trace) map[string]bool {
	kinds := map[string]bool{}
	for _, t := range traces {
		scheduled := scheduledSteps(t)[:t.Outcome+1]
		for _, c := range t.Changes {
			if c.Step <= t.Outcome && scheduled[c.Step] && !c.Routine {
				kinds[c.Object().GetKind()] = true
			}
		}
		for i, s := range t.Steps[:t.Outcome+1] {
			for _, names := range [][]string{s.Made, s.Removed} {
				if scheduled[i] && len(names) > 0 {
					kinds[hostOf(names[0])] = true
				}
			}
		}
	}
	return kinds
}
