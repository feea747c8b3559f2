// Package shrink makes a failing run small: few steps, and few departures from
// the plain order.
package shrink

import (
	"slices"

	"github.com/reconsim/reconsim/scenarios"
)

// Case is a directed run.
type Case struct {
	Steps      []scenarios.Step
	Departures []scenarios.Departure
}

// Attempt is what came of running a Case.
type Attempt struct {
	// Fails is true if it has the violation that is being kept.
	Fails bool
	// Novel is true if it also has one that the original run did not.
	Novel bool
	// Unapplied lists the positions of the departures that had no effect.
	Unapplied []int
}

// Options is what shrinking needs from its caller.
type Options struct {
	// Try runs the first of some cases, and as many of those after it as it can at the same
	// time. How many that is makes no difference to the result.
	Try func([]Case) []Attempt
	// Spent reports whether the budget has run out.
	Spent func() bool
	// Guesses are small cases that are likely to fail, and are tried first. One must be the
	// original's steps alone.
	Guesses []Case
	// KeepEarlierSteps only lets whole steps go, and only from the end.
	KeepEarlierSteps bool
}

// Result is the smallest failing case that was found.
type Result struct {
	Case
	// Unfinished is true if the budget ran out while there were more to try.
	Unfinished bool
}

type shrinker struct {
	Options
	Result
}

// pass returns the cases that are one move simpler than a case, the likeliest first.
type pass func(Case) []Case

// Shrink reports false if no directed run shows the failure at all.
func Shrink(original Case, options Options) (Result, bool) {
	s := &shrinker{options, Result{Case: original}}
	// Most failures need no departure, or none of the many that only reorder.
	starts := []Case{{Steps: original.Steps}, {original.Steps, slices.DeleteFunc(slices.Clone(original.Departures), isHold)}, original}
	starts = slices.CompactFunc(starts, func(a, b Case) bool { return len(a.Departures) == len(b.Departures) })
	if len(s.Guesses) > 0 {
		starts = slices.Concat(s.Guesses, starts[1:])
	}
	if s.first(starts) < 0 {
		return s.Result, false
	}
	// What costs little and gains much comes first, and is tried again after any other gain.
	costly := []pass{strikeSooner, replaceHolds(original.Departures)}
	if !s.KeepEarlierSteps {
		costly = append(costly, dropStepAndRecount, dropObjects)
	}
	for progress := true; progress; {
		for again := true; again; {
			again = s.halving(len(s.Departures), dropDepartures)
			again = s.dropSteps() || again
			again = s.exhaust(loosen) || again
		}
		progress = slices.ContainsFunc(costly, s.exhaust)
	}
	if !s.KeepEarlierSteps {
		s.exhaust(dropFields)
	}
	return s.Result, true
}

// first keeps the first case that fails in the same way, less the departures that did nothing,
// and returns its position, or -1.
func (s *shrinker) first(cases []Case) int {
	for at := 0; at < len(cases); {
		if s.Spent() {
			s.Unfinished = true
			return -1
		}
		for _, attempt := range s.Try(cases[at:]) {
			c := cases[at]
			// With other steps, a new violation may well be the scenario's own fault.
			sameSteps := len(c.Steps) == len(s.Steps) && (len(c.Steps) == 0 || &c.Steps[0] == &s.Steps[0])
			if attempt.Fails && (!attempt.Novel || sameSteps) {
				s.Case = Case{Steps: c.Steps}
				for i, d := range c.Departures {
					if !slices.Contains(attempt.Unapplied, i) {
						s.Departures = append(s.Departures, d)
					}
				}
				return at
			}
			at++
		}
	}
	return -1
}

// exhaust goes through a pass once, on from where each gain was, and reports whether there was any.
func (s *shrinker) exhaust(simpler pass) (gained bool) {
	for from := 0; !s.Unfinished; gained = true {
		cases := simpler(s.Case)
		at := s.first(cases[min(from, len(cases)):])
		if at < 0 {
			break
		}
		from += at
	}
	return gained
}

// halving drops ever shorter stretches of so many things.
func (s *shrinker) halving(count int, drop func(size int) pass) (gained bool) {
	for size := (count + 1) / 2; size > 0; size /= 2 {
		gained = s.exhaust(drop(size)) || gained
	}
	return gained
}

func (s *shrinker) dropSteps() bool {
	if !s.KeepEarlierSteps {
		return s.halving(len(s.Steps), dropSteps)
	}
	return s.exhaust(func(c Case) []Case { return dropSteps(1)(c)[:min(1, len(c.Steps))] })
}
