package runner

import (
	"cmp"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// attempt is one playing of a job, with the violations that it was patient enough for.
type attempt struct {
	*engine.Played
	patience   engine.Patience
	violations []trace.Violation
	premise    premise
	// gaps names the properties that could not judge it.
	gaps []coverage.Gap
	// doubt says why it can neither pass nor fail, or is empty.
	doubt  string
	weight weight
}

// weight is the worst that an attempt shows.
type weight int

const (
	clean weight = iota
	warning
	unjudged
	failing
)

func (a attempt) weigh(scenario *scenarios.Scenario) weight {
	switch {
	case fails(scenario, a.violations):
		return failing
	case a.doubt != "" || a.NoVerdict != "":
		return unjudged
	case slices.ContainsFunc(a.violations, func(v trace.Violation) bool { return v.Waiver == "" }):
		return warning
	default:
		return clean
	}
}

// play plays a plan, and then again with as much patience as each violation needs, since
// a run that looked quiet may have been between two polls. Waiting longer can change all
// that follows, so a later attempt that passes does not acquit an earlier one.
func (r *Runner) play(scenario *scenarios.Scenario, plan engine.Plan, known *baselines) (attempt, error) {
	var worst attempt
	var played []engine.Patience
	for wanted := []engine.Patience{plan.Patience}; len(wanted) > 0; {
		plan.Patience = slices.Max(wanted)
		run, err := known.perform(&r.subject.Subject, scenario, plan)
		if err != nil {
			return attempt{}, err
		}
		a := attempt{Played: run, patience: plan.Patience}
		needed := r.judge(&a, scenario, known)
		if known.err != nil {
			return attempt{}, known.err
		}
		if a.weight = a.weigh(scenario); a.weight == failing && len(needed) == 0 {
			return a, nil
		}
		if worst.Played == nil || cmp.Or(int(a.weight-worst.weight), int(a.patience-worst.patience)) > 0 {
			worst = a
		}
		played = append(played, plan.Patience)
		wanted = slices.DeleteFunc(append(wanted, needed...), func(p engine.Patience) bool { return slices.Contains(played, p) })
	}
	return worst, nil
}
