package scheduler

import (
	"slices"

	"github.com/reconsim/reconsim/scenarios"
)

// history is what a run did, kept so that it can be told as departures.
type history struct {
	admitted []*Move
	released []*Move
	strikes  map[*Move]Strike
	steps    []*userStep
}

type userStep struct {
	actor, action string
	// startedAfter is the number of releases before a step that did not wait for
	// the run to settle, and otherwise -1.
	startedAfter int
}

func (h *history) admit(m *Move) {
	m.age, m.admitted = len(h.admitted), len(h.released)
	h.admitted = append(h.admitted, m)
}

func (h *history) release(m *Move, strike Strike) {
	h.released = append(h.released, m)
	if strike.Fault == "" {
		return
	}
	if h.strikes == nil {
		h.strikes = map[*Move]Strike{}
	}
	h.strikes[m] = strike
}

func (h *history) step(actor, action string) *userStep {
	step := &userStep{actor, action, -1}
	h.steps = append(h.steps, step)
	return step
}

// namer numbers the moves that share a label.
type namer map[scenarios.Move]int

func (n namer) next(actor, action string) *scenarios.Move {
	name := scenarios.Move{Actor: actor, Action: action}
	n[name]++
	name.Nth = n[name]
	return &name
}

// Departures tells the finished run as departures from the plain order, in the
// order in which they took effect. A directed run with them makes the same moves.
func (s *Scheduler) Departures() []scenarios.Departure {
	h := &s.log
	type dated struct {
		scenarios.Departure
		at int
	}
	var all []dated
	if lag := s.lag(); lag > 0 {
		all = append(all, dated{scenarios.Departure{Lag: lag}, 0})
	}
	names, position, releases := make([]*scenarios.Move, len(h.released)), map[*Move]int{}, namer{}
	for i, m := range h.released {
		names[i], position[m] = releases.next(m.Actor, m.Action), i
		if strike, struck := h.strikes[m]; struck {
			all = append(all, dated{scenarios.Departure{Fault: strike.Fault, As: strike.As, For: strike.For, At: *names[i]}, i})
		}
	}
	admissions := namer{}
	for _, m := range h.admitted {
		d := scenarios.Departure{Hold: admissions.next(m.Actor, m.Action), For: m.heldFor}
		end, released := position[m]
		if !released {
			end = min(len(h.released), m.admitted+longestHold)
		}
		if by := h.lastOvertaker(m, end); by >= 0 {
			d.Until, d.For = names[by], 0
			if m.heldFor > 0 {
				all = append(all, dated{scenarios.Departure{Hold: d.Hold, For: m.heldFor}, m.admitted})
			}
		}
		if d.Until != nil || d.For > 0 {
			all = append(all, dated{d, m.admitted})
		}
	}
	steps := namer{}
	for _, step := range h.steps {
		d := scenarios.Departure{Early: steps.next(step.actor, step.action)}
		if step.startedAfter > 0 {
			d.After = names[step.startedAfter-1]
		}
		if step.startedAfter >= 0 {
			all = append(all, dated{d, step.startedAfter})
		}
	}
	slices.SortStableFunc(all, func(a, b dated) int { return a.at - b.at })
	departures := make([]scenarios.Departure, len(all))
	for i, d := range all {
		departures[i] = d.Departure
	}
	return departures
}

// lastOvertaker returns the last release before end that the plain order would
// have put after m, or -1.
func (h *history) lastOvertaker(m *Move, end int) int {
	for i := end - 1; i >= m.admitted; i-- {
		if plainOrder(m, h.released[i]) < 0 {
			return i
		}
	}
	return -1
}
