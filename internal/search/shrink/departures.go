package shrink

import (
	"slices"

	"github.com/reconsim/reconsim/scenarios"
)

func isHold(d scenarios.Departure) bool { return d.Hold != nil }

// without returns a list without each stretch of a size, from the end backwards: what comes
// after the cause matters least, and removing it disturbs nothing.
func without[T any](list []T, size int) (shorter [][]T) {
	for end := len(list); end > 0; end -= size {
		shorter = append(shorter, slices.Concat(list[:max(end-size, 0)], list[end:]))
	}
	return shorter
}

func dropDepartures(size int) pass {
	return func(c Case) (cases []Case) {
		for _, fewer := range without(c.Departures, size) {
			cases = append(cases, Case{c.Steps, fewer})
		}
		return cases
	}
}

// loosen frees departures from the moves that they wait for. "Held back until
// nothing else can move" reads better, survives more changes to the code, and
// often makes other holds needless.
func loosen(c Case) (cases []Case) {
	for i, d := range c.Departures {
		if d.Until != nil || d.After != nil {
			loose := slices.Clone(c.Departures)
			loose[i].Until, loose[i].After = nil, nil
			cases = append(cases, Case{c.Steps, loose})
		}
	}
	return cases
}

// fewEnough is the number of departures that is not worth a costly search, and tooMany the
// number at which it would never end.
const fewEnough, tooMany = 2, 20

// strikeSooner drops a departure that only makes a call come again, by moving the
// fault on the repeat to the call before it.
func strikeSooner(c Case) (cases []Case) {
	for struck, d := range c.Departures[:min(len(c.Departures), tooMany)] {
		for dropped := 0; dropped < struck && d.Fault != "" && d.At.Nth > 1; dropped++ {
			sooner := slices.Clone(c.Departures)
			sooner[struck].At.Nth--
			cases = append(cases, Case{c.Steps, slices.Delete(sooner, dropped, dropped+1)})
		}
	}
	return cases
}

// replaceHolds looks for one loose hold that does the work of all the holds that are
// left. They name their moves by number, so each tends to need the others.
func replaceHolds(original []scenarios.Departure) pass {
	return func(c Case) (cases []Case) {
		others := slices.DeleteFunc(slices.Clone(c.Departures), isHold)
		if len(c.Departures) <= fewEnough || len(c.Departures)-len(others) < 2 {
			return nil
		}
		tried := map[scenarios.Move]bool{}
		for _, d := range slices.Concat(c.Departures, original) {
			if d.Hold != nil && !tried[*d.Hold] {
				tried[*d.Hold] = true
				cases = append(cases, Case{c.Steps, append(slices.Clone(others), scenarios.Departure{Hold: d.Hold})})
			}
		}
		return cases
	}
}

// farthestRecount bounds by how much a departure's count is lowered when a step goes.
const farthestRecount = 6

// recounted returns departures in which one that names a move by its number names an earlier one.
func recounted(departures []scenarios.Departure) (all [][]scenarios.Departure) {
	for i, d := range departures[:min(len(departures), fewEnough+1)] {
		for by := 1; by <= farthestRecount; by++ {
			earlier := slices.Clone(departures)
			lower := func(m *scenarios.Move) *scenarios.Move {
				return &scenarios.Move{Actor: m.Actor, Action: m.Action, Nth: m.Nth - by}
			}
			switch {
			case d.Fault != "" && d.At.Nth > by:
				earlier[i].At = *lower(&d.At)
			case d.Hold != nil && d.Hold.Nth > by:
				earlier[i].Hold = lower(d.Hold)
			case d.Early != nil && d.Early.Nth > by:
				earlier[i].Early = lower(d.Early)
			default:
				continue
			}
			all = append(all, earlier)
		}
	}
	return all
}
