package sim_test

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

var _ = Describe("a warning", func() {
	doubted := func(cleanup work) sim.Harness {
		h := widgets(reportSize, cleanup)
		h.Properties = []properties.Property{{Name: "custom/odd", Check: func(r *properties.Run) []trace.Violation {
			if r.Trace.Seed%2 == 0 {
				return nil
			}
			return []trace.Violation{{Message: "the seed is odd", Cause: "odd", Warning: true}, {Message: "again", Cause: "odd", Warning: true}}
		}}}
		return h
	}

	It("is reported once, and does not stop the search", func() {
		r := passes(check(doubted(nil), oneWidget, 6))
		Expect(r.Runs).To(Equal(6))
		Expect(r.Warnings).To(ConsistOf(HaveField("Message", "the seed is odd")))
		Expect(r.String()).To(And(ContainSubstring(", 1 warning\n"), ContainSubstring("Warning in 3 runs, first at seed 1")))
	})

	It("fails a strict scenario, but comes after a violation", func() {
		breaks(check(doubted(nil), "strict: true\n"+oneWidget, 6), "custom/odd", "custom/odd (warning): the seed is odd")
		breaks(check(doubted(keyIsLost), "strict: true\n"+oneWidget, 6), "terminates", "Also custom/odd")
	})

	It("fails under RECONSIM_STRICT", func() {
		GinkgoT().Setenv("RECONSIM_STRICT", "1")
		breaks(check(doubted(nil), oneWidget, 6), "custom/odd")
	})

	It("can be waived, and expected", func() {
		Expect(passes(check(doubted(nil), "strict: true\nwaive: [{property: custom/odd, reason: so it is}]\n"+oneWidget, 2)).Warnings).To(BeEmpty())
		Expect(check(doubted(nil), "expect: {violation: custom/odd}\n"+oneWidget, 2).AsExpected).To(BeTrue())
	})

	Describe("for an exit after a CRD was deleted", func() {
		const dropCRD = "\n  - delete: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: widgets.example.com}" + settle

		It("covers what the operator then leaves undone", func() {
			const held = "\n  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/held]}}"
			r := passes(check(widgets(nil, nil), noFaults+oneWidget+held+dropCRD+"\n  - restart: widgets", 2))
			Expect(r.Warnings).To(HaveExactElements(
				And(HaveField("Property", "stays-up"), HaveField("Message", HavePrefix("widgets exited after its CRD was deleted"))),
				HaveField("Property", "terminates")))
		})

		It("does not cover an operator that never used that CRD", func() {
			h := widgets(nil, nil)
			h.Operators = append(h.Operators, sim.Operator{Name: "other", Scheme: fixture.Scheme, Setup: func(context.Context, ctrl.Manager) error {
				return errors.New("no licence")
			}})
			r := breaks(check(h, noFaults+"operators: [widgets]\n"+oneWidget+dropCRD+"\n  - upgrade: other", 1), "stays-up")
			Expect(r.Violations[0].Message).To(HavePrefix("other exited: "))
		})
	})
})
