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
	Try func(Case) Attempt
	// Spent reports whether the budget has run out.
	Spent func() bool
	// KeepEarlierSteps only lets steps go from the end.
	KeepEarlierSteps bool
}

type shrinker struct {
	Options
	best Case
}

// Shrink returns the smallest failing case that it finds. It reports false if no
// directed run shows the failure at all.
func Shrink(original Case, options Options) (Case, bool) {
	s := &shrinker{Options: options, best: original}
	without := func(drop func(scenarios.Departure) bool) []scenarios.Departure {
		return slices.DeleteFunc(slices.Clone(original.Departures), drop)
	}
	// Most failures need no departure, or none of the many that only reorder.
	if !s.tryDepartures(nil) && !s.tryDepartures(without(isHold)) && !s.tryDepartures(original.Departures) {
		return original, false
	}
	for progress := true; progress && !s.Spent(); {
		before := s.size()
		s.dropDepartures()
		s.dropSteps()
		s.loosen()
		if progress = s.size() < before; !progress {
			progress = s.strikeSooner() || s.replace(original.Departures)
		}
	}
	return s.best, true
}

func isHold(d scenarios.Departure) bool { return d.Hold != nil }

// size counts what a reader has to take in.
func (s *shrinker) size() int {
	size := 4 * (len(s.best.Steps) + len(s.best.Departures))
	for _, d := range s.best.Departures {
		if d.Until != nil || d.After != nil {
			size++
		}
	}
	return size
}

// try keeps a case if it fails in the same way, less the departures that did nothing.
func (s *shrinker) try(c Case) bool {
	if s.Spent() {
		return false
	}
	attempt := s.Try(c)
	// With a step missing, a new violation may well be the scenario's own fault.
	if !attempt.Fails || (attempt.Novel && len(c.Steps) < len(s.best.Steps)) {
		return false
	}
	s.best = Case{Steps: c.Steps}
	for i, d := range c.Departures {
		if !slices.Contains(attempt.Unapplied, i) {
			s.best.Departures = append(s.best.Departures, d)
		}
	}
	return true
}

func (s *shrinker) tryDepartures(departures []scenarios.Departure) bool {
	return s.try(Case{s.best.Steps, departures})
}

// dropDepartures removes ever smaller runs of departures, from the end backwards:
// what comes after the cause matters least, and removing it disturbs nothing.
func (s *shrinker) dropDepartures() {
	for size := (len(s.best.Departures) + 1) / 2; size > 0; size /= 2 {
		for end := len(s.best.Departures); end > 0 && !s.Spent(); end = min(end-size, len(s.best.Departures)) {
			s.tryDepartures(slices.Delete(slices.Clone(s.best.Departures), max(end-size, 0), end))
		}
	}
}

func (s *shrinker) dropSteps() {
	for i := len(s.best.Steps) - 1; i >= 0; i-- {
		if !s.try(Case{slices.Delete(slices.Clone(s.best.Steps), i, i+1), s.best.Departures}) && s.KeepEarlierSteps {
			return
		}
	}
}

// loosen frees departures from the moves that they wait for. "Held back until
// nothing else can move" reads better, survives more changes to the code, and
// often makes other holds needless.
func (s *shrinker) loosen() {
	for i := 0; i < len(s.best.Departures); i++ {
		if d, changed := loosened(s.best.Departures[i]); changed {
			candidate := slices.Clone(s.best.Departures)
			candidate[i] = d
			s.tryDepartures(candidate)
		}
	}
}

func loosened(d scenarios.Departure) (scenarios.Departure, bool) {
	changed := d.Until != nil || d.After != nil
	d.Until, d.After = nil, nil
	return d, changed
}

// strikeSooner drops a departure that only makes a call come again, by moving the
// fault on the repeat to the call before it.
func (s *shrinker) strikeSooner() bool {
	for struck, d := range s.best.Departures {
		if d.Fault == "" || d.At.Nth < 2 {
			continue
		}
		for dropped := range struck {
			candidate := slices.Clone(s.best.Departures)
			candidate[struck].At.Nth--
			if s.tryDepartures(slices.Delete(candidate, dropped, dropped+1)) {
				return true
			}
		}
	}
	return false
}

// fewEnough is the number of departures that is not worth a costly search.
const fewEnough = 2

// replace looks for one loose hold that does the work of all the holds that are
// left. They name their moves by number, so each tends to need the others.
func (s *shrinker) replace(original []scenarios.Departure) bool {
	others := slices.DeleteFunc(slices.Clone(s.best.Departures), isHold)
	if len(s.best.Departures) <= fewEnough || len(s.best.Departures)-len(others) < 2 {
		return false
	}
	tried := map[scenarios.Move]bool{}
	for _, d := range slices.Concat(s.best.Departures, original) {
		if d.Hold == nil || tried[*d.Hold] {
			continue
		}
		tried[*d.Hold] = true
		if s.tryDepartures(append(slices.Clone(others), scenarios.Departure{Hold: d.Hold})) {
			return true
		}
	}
	return false
}
