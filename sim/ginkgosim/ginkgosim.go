// Package ginkgosim runs Ginkgo specs under many seeds, and has Gomega matchers
// for the results.
//
// A spec that was written for envtest keeps its shape:
//
//	It("becomes ready", func() {
//		ginkgosim.Run(harness, "testdata/cluster.yaml", func(g Gomega, c *sim.Cluster) {
//			g.Expect(c.Create(c.Context(), widget())).To(Succeed())
//			g.Eventually(phaseOf(c)).Should(Equal("Ready"))
//		})
//	})
//
// The body runs once for each seed, on a virtual clock. It must use the Gomega and
// the context that it is given, not the global Expect or a SpecContext, which
// belong to the real clock.
package ginkgosim

import (
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

// Body is a spec's body. c.Settle waits until all is quiet.
type Body func(g gomega.Gomega, c *sim.Cluster)

// Run runs a body after a scenario's steps, under the scenario's seeds, and fails
// the spec if a run breaks an assertion or a property. The body may be nil.
func Run(h sim.Harness, scenario string, body Body) {
	ginkgo.GinkgoHelper()
	if result := Check(h, scenario, body); !result.AsExpected {
		ginkgo.Fail(result.String())
	}
}

// Check is Run, but returns the result for the matchers of this package. It fails
// the spec only for bad input.
func Check(h sim.Harness, scenario string, body Body) *sim.Result {
	ginkgo.GinkgoHelper()
	loaded, err := scenarios.Load(scenario)
	if err == nil && len(loaded) != 1 {
		err = fmt.Errorf("%s names %d scenarios, and a spec takes one", scenario, len(loaded))
	}
	if err != nil {
		ginkgo.Fail(err.Error())
	}
	var options sim.Options
	if body != nil {
		options.Body = func(c *sim.Cluster) { body(gomega.NewWithT(c), c) }
	}
	result, err := h.Check(loaded[0], options)
	if err != nil {
		ginkgo.Fail(err.Error())
	}
	return result
}
