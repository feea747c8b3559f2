package runner

import (
	"time"

	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
)

// perform plays a plan, and skips the polls of a run that is stuck where that comes to the same.
// An operator may count its attempts, so each cycle is first seen to last when none is skipped.
// If anything comes of one, the run is played with every poll.
func (b *baselines) perform(subject *engine.Subject, scenario *scenarios.Scenario, plan engine.Plan) (*engine.Played, error) {
	brief := plan
	if plan.Cluster == nil {
		// What ended by itself in the reference run is given twice as long.
		brief.SkipAfter = max(2*b.first.LongestStall, time.Second)
	}
	played, err := engine.Play(subject, scenario, brief)
	if err != nil || len(played.Cycles) == 0 {
		return played, err
	}
	// A departure may name one of the polls. While shrinking, many name nothing.
	stands := !played.CycleBroke && (len(played.Unapplied) == 0 || b.focus != "")
	for _, cycle := range played.Cycles {
		if stands && !b.lasting[cycle.Hash] {
			brief.PlaysOut, brief.BreakAt, brief.Detail = cycle.Number, 0, false
			whole, err := engine.Play(subject, scenario, brief)
			if err != nil {
				return nil, err
			}
			stands = !whole.CycleBroke && whole.NoVerdict == ""
			b.lasting[cycle.Hash] = stands
		}
	}
	if stands {
		return played, nil
	}
	return engine.Play(subject, scenario, plan)
}
