package ginkgosim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/gomega/types"

	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

// Pass matches a *sim.Result in which every seed held every property.
func Pass() types.GomegaMatcher {
	return matcher{"pass", func(r *sim.Result) bool { return r.Verdict == sim.Pass }}
}

// Terminate matches a *sim.Result in which every deleted object went away.
func Terminate() types.GomegaMatcher {
	return matcher{"terminate", func(r *sim.Result) bool { return !broke(r, "terminates") }}
}

// Violate matches a *sim.Result whose failing run broke the named property.
func Violate(property string) types.GomegaMatcher {
	return matcher{"violate " + property, func(r *sim.Result) bool { return broke(r, property) }}
}

func broke(r *sim.Result, property string) bool {
	return slices.ContainsFunc(r.Violations, func(v trace.Violation) bool { return v.Property == property })
}

type matcher struct {
	claim string
	holds func(*sim.Result) bool
}

// Match gives an error for a result with no verdict, so that neither the matcher
// nor its negation accepts one.
func (m matcher) Match(actual any) (bool, error) {
	result, ok := actual.(*sim.Result)
	switch {
	case !ok || result == nil:
		return false, fmt.Errorf("expected a *sim.Result, got %T", actual)
	case result.Verdict == sim.Inconclusive:
		return false, errors.New(result.String())
	default:
		return m.holds(result), nil
	}
}

func (m matcher) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario to %s:\n%s", m.claim, actual)
}

func (m matcher) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario not to %s:\n%s", m.claim, actual)
}
