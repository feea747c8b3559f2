package search

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/search/shrink"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

func TestTheFirstGuessesAreTheCreationsAndTheFaultInTheEvidence(t *testing.T) {
	g := NewWithT(t)
	steps := fixture.Scenario(t, "steps:"+fixture.Apply("a", "1")+fixture.Apply("a", "2")+fixture.Apply("a", "3")).Steps
	struck := func(action string, nth int) scenarios.Departure {
		return scenarios.Departure{Fault: scenarios.APIError, As: scenarios.ServerError, At: scenarios.Move{Actor: "op", Action: action, Nth: nth}}
	}
	run := &trace.Trace{Steps: []*trace.Step{{}, {Index: 1, Actor: "op", Action: "create", Fault: "api-error 500"}, {Index: 2, Actor: "op", Action: "watch", Fault: "api-error 500"}}}
	whole := shrink.Case{Steps: steps, Departures: []scenarios.Departure{struck("create", 4), struck("watch", 2)}}

	cases := guesses(&scenarios.Scenario{Explore: &scenarios.Explore{}}, whole, run, trace.Violation{Evidence: []int{1}})
	made := []scenarios.Step{steps[0], {Verb: scenarios.Settle}}
	first, fourth := []scenarios.Departure{struck("create", 1)}, whole.Departures[:1]
	g.Expect(cases).To(Equal([]shrink.Case{
		{Steps: made}, {Steps: made, Departures: first}, {Steps: made, Departures: fourth},
		{Steps: steps}, {Steps: steps, Departures: first}, {Steps: steps, Departures: fourth},
	}))
}
