package runner

import (
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// AfterUnusualFault ends the cause of what goes wrong only then.
const AfterUnusualFault = " after an unusual fault"

// premise is an unusual fault that struck a run, such as an API server that is behind.
type premise struct {
	what string
	// anyway has the violations that the same run has without it.
	anyway []trace.Violation
}

// questionPremise makes warnings of what an attempt shows only because of an unusual fault.
// To learn which that is, it plays the same moves without those faults.
func (r *Runner) questionPremise(a *attempt, scenario *scenarios.Scenario, job Job, known *baselines) error {
	var all []string
	for _, s := range a.Trace.Steps {
		if kind, _ := faults.Read(s.Fault); kind.Premise != "" && !slices.Contains(all, kind.Premise) {
			all = append(all, kind.Premise)
		}
	}
	if len(all) == 0 || len(a.violations) == 0 {
		return nil
	}
	slices.Sort(all)
	a.premise.what = strings.Join(all, " and ")
	if job.Bridge == "" { // A real control plane serves one run.
		plan := job.Plan
		plan.Directed, plan.BreakAt = true, 0
		plan.Departures = slices.DeleteFunc(a.Departures(), func(d scenarios.Departure) bool { return faults.Named(d.Fault).Premise != "" })
		usual, err := r.play(scenario, plan, known)
		if err != nil {
			return err
		}
		a.premise.anyway = usual.violations
	}
	a.premise.excuse(a.violations)
	a.weight = a.weigh(scenario)
	return nil
}

func (p premise) excuse(violations []trace.Violation) {
	if p.what == "" {
		return
	}
	for i, v := range violations {
		if !slices.ContainsFunc(p.anyway, func(usual trace.Violation) bool { return usual.Property == v.Property && usual.Cause == v.Cause }) {
			v.Warning, v.Cause, v.Details = true, v.Cause+AfterUnusualFault, append(v.Details, "it takes "+p.what)
			violations[i] = v
		}
	}
	rank(violations)
}
