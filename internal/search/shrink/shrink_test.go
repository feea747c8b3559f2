package shrink

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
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

func atOnce(width int, try func(Case) Attempt) func([]Case) []Attempt {
	return func(cases []Case) (attempts []Attempt) {
		for _, c := range cases[:min(width, len(cases))] {
			attempts = append(attempts, try(c))
		}
		return attempts
	}
}

func oneByOne(try func(Case) Attempt) func([]Case) []Attempt { return atOnce(1, try) }

func never() bool { return false }

func TestShrinkKeepsJustWhatTheFailureNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step, holds := rapid.IntRange(0, 9).Draw(t, "step"), rapid.SliceOfNDistinct(rapid.IntRange(0, 199), 1, 4, rapid.ID).Draw(t, "holds")
		got, ok := Shrink(caseOf(10, 200), Options{Spent: never, Try: oneByOne(func(c Case) Attempt {
			return Attempt{Fails: !slices.ContainsFunc(holds, func(hold int) bool { return !has(c, step, hold) })}
		})})
		loose := !slices.ContainsFunc(got.Departures, func(d scenarios.Departure) bool { return d.Until != nil })
		if !ok || got.Unfinished || len(got.Steps) != 1 || len(got.Departures) != len(holds) || !loose {
			t.Fatalf("got %v", got)
		}
	})
}

func TestShrinkKeepsAStepWhoseLossBreaksSomethingElse(t *testing.T) {
	got, _ := Shrink(caseOf(5, 1), Options{Spent: never, Try: oneByOne(func(c Case) Attempt { return Attempt{Fails: has(c, 3, 0), Novel: !has(c, 1, 0)} })})
	if len(got.Steps) != 2 || !has(got.Case, 1, 0) {
		t.Errorf("got %v", got.Steps)
	}
}

func TestShrinkStopsWhenItsBudgetIsSpent(t *testing.T) {
	tries := 0
	got, ok := Shrink(caseOf(5, 64), Options{Spent: func() bool { return tries >= 5 }, Try: oneByOne(func(c Case) Attempt {
		tries++
		return Attempt{Fails: has(c, 0, 0)}
	})})
	if !ok || tries != 5 || !got.Unfinished || !has(got.Case, 0, 0) || len(got.Departures) != 16 {
		t.Errorf("ok %t after %d tries with %d departures", ok, tries, len(got.Departures))
	}
}

func TestShrinkSaysWhenNoDirectedRunFails(t *testing.T) {
	if _, ok := Shrink(caseOf(1, 3), Options{Spent: never, Try: oneByOne(func(Case) Attempt { return Attempt{} })}); ok {
		t.Error("it claims to have shrunk a case that does not fail")
	}
}

// Each object is patched once, and the failure needs a fault at the patch of "c" while that has a size.
func TestShrinkDropsObjectsAndFieldsAndCountsAgain(t *testing.T) {
	object := func(name string) scenarios.Object {
		return scenarios.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"name": name}, "spec": map[string]any{"size": "1", "extra": map[string]any{"a": "b"}},
		}}}
	}
	original := Case{
		Steps: []scenarios.Step{
			{Verb: scenarios.Apply, Objects: []scenarios.Object{object("a"), object("b")}},
			{Verb: scenarios.Apply, Objects: []scenarios.Object{object("c"), object("d"), object("e")}},
		},
		Departures: []scenarios.Departure{{Fault: scenarios.APIError, At: scenarios.Move{Nth: 3}}},
	}
	try := func(c Case) Attempt {
		var patched []scenarios.Object
		for _, step := range c.Steps {
			patched = append(patched, step.Objects...)
		}
		if len(c.Departures) == 0 || c.Departures[0].At.Nth > len(patched) {
			return Attempt{}
		}
		struck := patched[c.Departures[0].At.Nth-1]
		_, sized, _ := unstructured.NestedString(struck.Object, "spec", "size")
		return Attempt{Fails: struck.GetName() == "c" && sized}
	}
	for _, width := range []int{1, 3} {
		got, _ := Shrink(original, Options{Spent: never, Try: atOnce(width, try)})
		if len(got.Steps) != 1 || len(got.Steps[0].Objects) != 1 || fmt.Sprint(got.Steps[0].Objects[0].Object["spec"]) != "map[size:1]" || got.Departures[0].At.Nth != 1 {
			t.Errorf("with %d at once, got %v", width, got)
		}
	}
	if spec := fmt.Sprint(original.Steps[1].Objects[0].Object["spec"]); spec != "map[extra:map[a:b] size:1]" {
		t.Errorf("the scenario's own object has become %s", spec)
	}
}
