// Package schedule tells scheduled work, such as an expiry or a cron job, from the rest
// of what happens in a run. Such work is no sign of unrest, and a longer run has more of it.
package schedule

import (
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// LongRest is the rest after which any change is scheduled work.
const LongRest = 15 * time.Minute

// Shorter rests count once so many in a row have been of about the same length.
const (
	shortestRest = 30 * time.Second
	regularRests = 4
)

// Rest returns the rest after which a change of this run is scheduled work.
func Rest(t *trace.Trace) time.Duration {
	seen := map[uint64]bool{}
	changes := changingSteps(t, func(c trace.Change) bool {
		if c.Old == nil || c.New == nil {
			return true
		}
		state := objects.Fingerprint(c.New)
		flaps := seen[state] && onlyStatus(c)
		seen[state] = true
		return !flaps
	})
	rest := LongRest
	var rests []time.Duration
	var since time.Duration
	for i, s := range t.Steps {
		switch {
		case s.Role == trace.User, s.Fault != "":
			rests, since = nil, s.At
		case changes[i] && s.At-since >= shortestRest:
			rests, since = append(rests, s.At-since), s.At
			if last := rests[max(0, len(rests)-regularRests):]; len(last) == regularRests && slices.Min(last) > slices.Max(last)/2 {
				rest = min(rest, slices.Min(last)*3/4)
			}
		case changes[i]:
			since = s.At
		}
	}
	return rest
}

func onlyStatus(c trace.Change) bool {
	return !slices.ContainsFunc(objects.Diff(c.Old, c.New), func(d objects.Difference) bool { return !strings.HasPrefix(d.Path, "status") })
}

// changingSteps returns, by index, whether a step changed a remote or made a change that counts.
func changingSteps(t *trace.Trace, counts func(trace.Change) bool) []bool {
	changes := make([]bool, len(t.Steps))
	for i, s := range t.Steps {
		changes[i] = len(s.Made)+len(s.Removed) > 0
	}
	for _, c := range t.Changes {
		changes[c.Step] = (!c.Routine && counts(c)) || changes[c.Step]
	}
	return changes
}

// Rounds follows a run, and knows when its latest round of scheduled work began: something
// changed after a rest, and the user has done nothing since.
type Rounds struct {
	Rest time.Duration
	// Began is zero if there has been no such round.
	Began time.Time

	restsSince time.Time
}

// Step takes in a step, before its changes.
func (r *Rounds) Step(t *trace.Trace, s *trace.Step) {
	if s.Role == trace.User {
		r.Began, r.restsSince = time.Time{}, t.Start.Add(s.At)
	}
}

// Change takes in a change that counts.
func (r *Rounds) Change(at time.Time) {
	if !r.restsSince.IsZero() && at.Sub(r.restsSince) >= r.Rest {
		r.Began = at
	}
	if at.After(r.restsSince) {
		r.restsSince = at
	}
}

// Steps returns, by index, whether a step is scheduled work.
func Steps(t *trace.Trace, rest time.Duration) []bool {
	changes := changingSteps(t, func(trace.Change) bool { return true })
	scheduled, rounds := make([]bool, len(t.Steps)), Rounds{Rest: rest}
	for i, s := range t.Steps {
		if rounds.Step(t, s); changes[i] {
			rounds.Change(t.Start.Add(s.At))
		}
		scheduled[i] = !rounds.Began.IsZero()
	}
	return scheduled
}
