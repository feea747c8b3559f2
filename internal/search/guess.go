package search

import (
	"slices"

	"github.com/reconsim/reconsim/internal/search/shrink"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// mostSuspects is how many faults are tried alone.
const mostSuspects = 3

// guesses returns small cases that often show what a large one does: the objects only made, and
// one fault or late event that is near the evidence. A right guess saves shrinking dozens of runs.
func guesses(scenario *scenarios.Scenario, whole shrink.Case, t *trace.Trace, v trace.Violation) (cases []shrink.Case) {
	lifecycles := [][]scenarios.Step{whole.Steps}
	if made := Creations(scenario, whole.Steps); scenario.Explore != nil && len(made) < len(whole.Steps) && v.Property != "assert" {
		lifecycles, cases = [][]scenarios.Step{made, whole.Steps}, []shrink.Case{{Steps: made}}
	}
	faults := suspects(whole.Departures, t, v)
	for _, steps := range lifecycles {
		if len(steps) == len(whole.Steps) {
			cases = append(cases, shrink.Case{Steps: steps})
		}
		for _, fault := range faults {
			first := fault
			first.At.Nth = min(fault.At.Nth, 1)
			for _, d := range slices.Compact([]scenarios.Departure{first, fault}) {
				cases = append(cases, shrink.Case{Steps: steps, Departures: []scenarios.Departure{d}})
			}
		}
		for _, late := range lateEvents(whole.Departures, t, v) {
			cases = append(cases, shrink.Case{Steps: steps, Departures: []scenarios.Departure{late}})
		}
	}
	return cases
}

// Creations returns a scenario's own steps, and those of a generated lifecycle that first make an object.
func Creations(scenario *scenarios.Scenario, steps []scenarios.Step) []scenarios.Step {
	own := min(len(scenario.Steps), len(steps))
	kept, made := slices.Clone(steps[:own]), map[scenarios.Target]bool{}
	for _, step := range steps[own:] {
		if step.Verb == scenarios.Apply && !step.Unusual && len(step.Objects) > 0 && !made[step.Objects[0].Target()] {
			made[step.Objects[0].Target()] = true
			kept = append(kept, step, scenarios.Step{Verb: scenarios.Settle})
		}
	}
	return kept
}

// suspects returns the faults that struck the evidence, then those that struck its reconciles, and then
// the latest that made a reconcile's call fail.
func suspects(departures []scenarios.Departure, t *trace.Trace, v trace.Violation) (faults []scenarios.Departure) {
	if t == nil {
		return nil
	}
	evidence := slices.DeleteFunc(append(slices.Clone(v.Evidence), v.Step), func(i int) bool { return i < 0 || i > t.Last() })
	var ranks [3][]scenarios.Departure
	left := slices.Clone(departures)
	slices.Reverse(left)
	for _, step := range slices.Backward(t.Steps) {
		if step.Fault == "" {
			continue
		}
		at := slices.IndexFunc(left, func(d scenarios.Departure) bool { return d.At.Actor == step.Actor && d.At.Action == step.Action })
		if at < 0 {
			continue
		}
		switch reconcile := t.ReconcileOf(step); {
		case slices.Contains(evidence, step.Index):
			ranks[0] = append(ranks[0], left[at])
		case reconcile == nil:
		case slices.ContainsFunc(evidence, func(i int) bool { return t.Steps[i] == reconcile || t.ReconcileOf(t.Steps[i]) == reconcile }):
			ranks[1] = append(ranks[1], left[at])
		case step.Error != "":
			ranks[2] = append(ranks[2], left[at])
		}
		left = slices.Delete(left, at, at+1)
	}
	faults = slices.Concat(ranks[:]...)
	return faults[:min(len(faults), mostSuspects)]
}

// lateEvents returns the run's lag, and a hold of each watch event that was on its way when
// the violation's reconcile began.
func lateEvents(departures []scenarios.Departure, t *trace.Trace, v trace.Violation) (late []scenarios.Departure) {
	late = slices.DeleteFunc(slices.Clone(departures), func(d scenarios.Departure) bool { return d.Lag == 0 })
	if t == nil || v.Step < 0 || v.Step > t.Last() {
		return late
	}
	reconcile := t.ReconcileOf(t.Steps[v.Step])
	if reconcile == nil {
		return late
	}
	for _, step := range t.Steps[reconcile.Index:] {
		if step.Kind == trace.Delivery && step.Cause > 0 && step.Cause < reconcile.Index && len(late) < mostSuspects {
			late = append(late, scenarios.Departure{Hold: &scenarios.Move{Actor: step.Actor, Action: step.Action}})
		}
	}
	return late
}
