package sim_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
)

var _ = Describe("a run that seems stuck", func() {
	// Only a fault makes the cleanup poll, so the reference run does not show how long that takes.
	scenario := "script: [{fault: api-error, at: {action: get Widget default/a}}]\n" + noFaults + oneWidget
	pollsUntil := func(done func(polls int, waited time.Duration) bool) sim.Harness {
		return operator(func(ctx context.Context, mgr ctrl.Manager) error {
			polls := 0
			return (&fixture.Reconciler{Cleanup: func(ctx context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
				if polls == 0 && mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(w), w) == nil {
					return ctrl.Result{}, nil
				}
				if polls++; done(polls, time.Since(w.DeletionTimestamp.Time)) {
					return ctrl.Result{}, nil
				}
				return ctrl.Result{RequeueAfter: 10 * time.Second}, nil
			}}).Setup(ctx, mgr)
		})
	}
	never := pollsUntil(func(int, time.Duration) bool { return false })

	It("skips most of its polls, and still waits for all of the time", func() {
		t := breaks(check(never, scenario, 1), "terminates").Trace()
		Expect(len(stepsNamed(t, "reconcile"))).To(BeNumerically("<", 50))
		Expect(t.Steps[t.Last()].At).To(BeNumerically(">", time.Hour))
	})

	It("gives the same trace whether or not its cycle is known", func() {
		Expect(checkWith(never, scenario, sim.Options{Runs: 1}).String()).NotTo(ContainSubstring("not deterministic"))
	})

	DescribeTable("passes if its polls come to an end", func(done func(int, time.Duration) bool, polls int) {
		r := passes(checkWith(pollsUntil(done), scenario, sim.Options{Seed: 1, Runs: 1}))
		Expect(len(stepsNamed(r.Trace(), "reconcile"))).To(BeNumerically(">", polls))
	},
		Entry("after a time", func(_ int, waited time.Duration) bool { return waited > 40*time.Minute }, 240),
		Entry("after a number of them", func(polls int, _ time.Duration) bool { return polls > 300 }, 300),
		Entry("within a short window", func(_ int, waited time.Duration) bool { return waited.Truncate(time.Minute) == 20*time.Minute }, 120),
	)
})
