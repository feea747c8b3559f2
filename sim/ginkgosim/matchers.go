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

// Terminate matches a *sim.Result in which every deleted object went away, in every
// seed. If another property stopped the search, it plays the seeds that were left.
func Terminate() types.GomegaMatcher { return &termination{} }

// Violate matches a *sim.Result whose failing run broke the named property.
func Violate(property string) types.GomegaMatcher {
	return matcher{"violate " + property, func(r *sim.Result) bool { return broke(r, property) }}
}

func broke(r *sim.Result, property string) bool {
	return slices.ContainsFunc(r.Violations, func(v trace.Violation) bool { return v.Property == property })
}

// termination remembers the violation that it found, which the result may not have.
type termination struct{ stuck *trace.Violation }

func (m *termination) Match(actual any) (bool, error) {
	result, err := judged(actual)
	if err == nil {
		m.stuck, err = result.Find("terminates")
	}
	return err == nil && m.stuck == nil, err
}

func (m *termination) FailureMessage(actual any) string {
	if m.stuck == nil {
		return fmt.Sprintf("Expected the scenario to terminate:\n%s", actual)
	}
	return fmt.Sprintf("Expected the scenario to terminate, but %s\n%s", m.stuck.Message, actual)
}

func (m *termination) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario not to terminate:\n%s", actual)
}

type matcher struct {
	claim string
	holds func(*sim.Result) bool
}

// judged gives an error for a result with no verdict, so that neither a matcher
// nor its negation accepts one.
func judged(actual any) (*sim.Result, error) {
	result, ok := actual.(*sim.Result)
	switch {
	case !ok || result == nil:
		return nil, fmt.Errorf("expected a *sim.Result, got %T", actual)
	case result.Verdict == sim.Inconclusive:
		return nil, errors.New(result.String())
	default:
		return result, nil
	}
}

func (m matcher) Match(actual any) (bool, error) {
	result, err := judged(actual)
	return err == nil && m.holds(result), err
}

func (m matcher) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario to %s:\n%s", m.claim, actual)
}

func (m matcher) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario not to %s:\n%s", m.claim, actual)
}
