package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

var _ = Describe("a rare fault", func() {
	once := sim.Options{Seed: 1, Runs: 1, NoShrink: true}
	warns := func(r *sim.Result, property, premise string) {
		GinkgoHelper()
		Expect(passes(r).Warnings).To(ContainElement(And(HaveField("Property", property), HaveField("Details", ContainElement("it takes "+premise)))), r.String)
	}
	const exists = "\n  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"

	It("takes a watch down until its changes have merged", func() {
		r := passes(checkWith(widgets(nil, nil), noFaults+`script: [{fault: watch-outage, for: 2m, at: {action: deliver MODIFIED*, nth: 2}}, {early: {action: apply*, nth: 3}}]
`+oneWidget+fixture.Apply("a", "2")+fixture.Apply("a", "3")+exists, once))
		struck := stepsWhere(r.Trace(), func(s *trace.Step) bool { return s.Fault != "" })
		Expect(struck).To(HaveLen(1))
		later := stepsWhere(r.Trace(), func(s *trace.Step) bool {
			return s.Index > struck[0].Index && s.Phase == trace.Play && s.Kind == trace.Delivery
		})
		Expect(later).To(ConsistOf(HaveField("Action", "end the watch")))
		Expect(later[0].At - struck[0].At).To(BeNumerically("~", 2*time.Minute, time.Second))
	})

	DescribeTable("shows a restarted operator the past", func(as, steps string) {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			compare := func(ctx context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
				var stored fixture.Widget
				if mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(w), &stored) == nil && w.Spec.Size < stored.Spec.Size {
					panic("it is shown the past")
				}
				return ctrl.Result{}, nil
			}
			return (&fixture.Reconciler{Live: compare, Cleanup: compare}).Setup(ctx, mgr)
		})
		text := noFaults + "script: [{fault: stale-list, as: " + as + "}]\n" + oneWidget + steps + settle + "\n  - restart: widgets" + exists
		warns(checkWith(h, text, once), "stays-up", "an API server that is behind")
	},
		Entry("before an edit", "before-edit", fixture.Apply("a", "2")),
		Entry("before a removal", "before-removal", "\n  - delete: {"+widgetRef+"}"+settle+fixture.Apply("a", "2")),
	)

	It("hides a write from a remote's reads, and what follows is a warning", func() {
		checks := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_, err := thing(http.MethodPut)(ctx, c, w)
			if err == nil && len(things()) == 0 {
				panic("it is not there")
			}
			return ctrl.Result{}, err
		}
		warns(checkWith(widgets(checks, thing(http.MethodDelete)), cloud+"faults: [remote-lag]\n"+oneWidget, sim.Options{Runs: 10, NoShrink: true}),
			"stays-up", "a remote whose reads trail its writes")
	})

	It("puts a remote's list on pages", func() {
		firstPageOnly := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			for _, id := range things() {
				if id == w.Name {
					return thing(http.MethodDelete)(ctx, c, w)
				}
			}
			return ctrl.Result{}, nil
		}
		warns(checkWith(widgets(thing(http.MethodPut), firstPageOnly), cloud+"faults: [remote-pages]\n"+threeWidgets, sim.Options{Runs: 10, NoShrink: true}),
			"no-leaks", "a remote whose lists come in pages")
	})

	It("refuses a write for minutes, also while the run settles", func() {
		r := passes(checkWith(widgets(reportSize, nil), noFaults+"script: [{fault: write-refused, for: 3m, at: {action: update Widget/status*}}]\n"+oneWidget, once))
		writes := stepsNamed(r.Trace(), "update Widget/status")
		last := len(writes) - 1
		Expect(writes[:last]).To(And(HaveEach(HaveField("Call.Code", http.StatusForbidden)), HaveLen(16)))
		Expect(writes[last].Call.Code).To(Equal(http.StatusOK))
		Expect(r.Warnings).To(BeEmpty())
	})

	DescribeTable("leaves a violation one if it does not need that fault", func(patience int, verdict sim.Verdict) {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			failures := 0
			return (&fixture.Reconciler{Live: thing(http.MethodPut), Cleanup: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				if failures++; failures > patience {
					return reconcile.Result{}, nil
				}
				return thing(http.MethodDelete)(ctx, c, w)
			}}).Setup(ctx, mgr)
		})
		r := checkWith(h, cloud+noFaults+"script: [{fault: remote-outage, for: 3m, at: {action: "+map[int]string{0: "PUT", 10: "DELETE"}[patience]+"*}}]\n"+oneWidget, once)
		if verdict == sim.Pass {
			warns(r, "no-leaks", "a remote that is down for minutes")
		} else {
			breaks(r, "no-leaks")
		}
	}, Entry("with an operator that never cleans up", 0, sim.Fail), Entry("but not with one that gives up after ten tries", 10, sim.Pass))
})

// things returns the IDs on the first page of the cloud's list.
func things() (ids []string) {
	var page struct{ Items []struct{ ID string } }
	resp, err := http.Get("https://api.test/things")
	if err == nil {
		err = errors.Join(json.NewDecoder(resp.Body).Decode(&page), resp.Body.Close())
	}
	if err != nil {
		return nil // The process has been stopped.
	}
	for _, item := range page.Items {
		ids = append(ids, item.ID)
	}
	return ids
}
