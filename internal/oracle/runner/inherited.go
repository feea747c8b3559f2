package runner

import (
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/sim/trace"
)

// inheritanceProofs is how often the plain order must break a property that it first kept.
// An operator that is only not deterministic seldom does so every time.
const inheritanceProofs = 20

// unlessInherited takes the verdict from a failed run if the failure comes from what an
// operator in this process has kept from an earlier run, such as a package-level cache of
// what the remote holds. The sign is that the plain order passed at first, and no longer does.
func (b *baselines) unlessInherited(outcome Outcome) Outcome {
	inProcess := slices.ContainsFunc(b.runner.subject.Operators, func(o process.Spec) bool { return o.Main == "" })
	if !outcome.Failed() || !inProcess || b.focus != "" {
		return outcome
	}
	property := outcome.Broken()[0].Property
	outcome.Inheritable = true
	inherited, known := b.inherited[property]
	if !known {
		inherited = b.breaksOnlyAgain(property)
		b.inherited[property] = inherited
	}
	if b.err != nil {
		return failed(b.err)
	}
	if inherited {
		outcome.Violations, outcome.Warnings = nil, nil
		outcome.NoVerdict = fmt.Sprintf("a limit of the simulator: the operator keeps state from one run to the next, "+
			"such as a package-level cache, so the plain order kept %s the first time and breaks it now; make that state in Setup, or run the operator as a program", property)
	}
	return outcome
}

func (b *baselines) breaksOnlyAgain(property string) bool {
	scenario := b.runner.withSteps(b.own.steps)
	breaks := func(played *engine.Played) bool {
		violations, _ := b.runner.violations(played, scenario, b, b.own)
		return slices.ContainsFunc(violations, func(v trace.Violation) bool { return v.Property == property })
	}
	if breaks(b.first) {
		return false
	}
	for range inheritanceProofs {
		again, err := engine.Play(&b.runner.subject.Subject, scenario, engine.Plan{Directed: true, Serial: b.serial, Patience: engine.Throughout})
		if err != nil {
			b.err = err
		}
		if err != nil || !breaks(again) {
			return false
		}
	}
	return true
}
