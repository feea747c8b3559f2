package shrink

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/scenarios"
)

func caseOf(steps, holds int) (c Case) {
	for i := range steps {
		c.Steps = append(c.Steps, scenarios.Step{Actor: fmt.Sprint(i)})
	}
	for i := range holds {
		c.Departures = append(c.Departures, scenarios.Departure{Hold: &scenarios.Move{Nth: i}, Until: &scenarios.Move{}})
	}
	return c
}

func has(c Case, step, hold int) bool {
	return slices.ContainsFunc(c.Steps, func(s scenarios.Step) bool { return s.Actor == fmt.Sprint(step) }) &&
		slices.ContainsFunc(c.Departures, func(d scenarios.Departure) bool { return d.Hold.Nth == hold })
}

func never() bool { return false }

func TestShrinkKeepsJustWhatTheFailureNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step, holds := rapid.IntRange(0, 9).Draw(t, "step"), rapid.SliceOfNDistinct(rapid.IntRange(0, 199), 1, 4, rapid.ID).Draw(t, "holds")
		got, ok := Shrink(caseOf(10, 200), Options{Spent: never, Try: func(c Case) Attempt {
			return Attempt{Fails: !slices.ContainsFunc(holds, func(hold int) bool { return !has(c, step, hold) })}
		}})
		loose := !slices.ContainsFunc(got.Departures, func(d scenarios.Departure) bool { return d.Until != nil })
		if !ok || len(got.Steps) != 1 || len(got.Departures) != len(holds) || !loose {
			t.Fatalf("got %v", got)
		}
	})
}

func TestShrinkKeepsAStepWhoseLossBreaksSomethingElse(t *testing.T) {
	got, _ := Shrink(caseOf(5, 1), Options{Spent: never, Try: func(c Case) Attempt { return Attempt{Fails: has(c, 3, 0), Novel: !has(c, 1, 0)} }})
	if len(got.Steps) != 2 || !has(got, 1, 0) {
		t.Errorf("got %v", got.Steps)
	}
}

func TestShrinkStopsWhenItsBudgetIsSpent(t *testing.T) {
	tries := 0
	got, ok := Shrink(caseOf(5, 64), Options{Spent: func() bool { return tries >= 5 }, Try: func(c Case) Attempt {
		tries++
		return Attempt{Fails: has(c, 0, 0)}
	}})
	if !ok || tries != 5 || !has(got, 0, 0) || len(got.Departures) != 32 {
		t.Errorf("ok %t after %d tries with %d departures", ok, tries, len(got.Departures))
	}
}

func TestShrinkSaysWhenNoDirectedRunFails(t *testing.T) {
	if _, ok := Shrink(caseOf(1, 3), Options{Spent: never, Try: func(Case) Attempt { return Attempt{} }}); ok {
		t.Error("it claims to have shrunk a case that does not fail")
	}
}
