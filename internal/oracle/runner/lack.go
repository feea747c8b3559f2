package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// despiteLacks returns the violations that stand although an operator asked for something
// that the simulator does not have. An operator cannot be blamed for work that it could
// not finish, nor be passed for it: doubt says so, unless a violation stands.
func despiteLacks(scenario *scenarios.Scenario, played *engine.Played, violations []trace.Violation) (standing []trace.Violation, doubt string) {
	if len(played.Lacks) == 0 {
		return violations, ""
	}
	standing = slices.DeleteFunc(slices.Clone(violations), func(v trace.Violation) bool {
		return !traitsOf(v.Property).Safety && !played.Trace.Steps[v.Step].Panic
	})
	hindered := len(standing) < len(violations) || played.NoVerdict != "" || lack.Hinder(played.Lacks)
	if !hindered || fails(scenario, standing) {
		return standing, ""
	}
	return standing, "the operator needs what the simulation lacks: " + lack.List(played.Lacks)
}
