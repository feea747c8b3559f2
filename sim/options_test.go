package sim_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

var _ = Describe("controller-runtime's options hold:", func() {
	with := func(manager ctrl.Options, live work, controllers ...controller.Options) sim.Harness {
		h := operator(func(_ context.Context, mgr ctrl.Manager) (err error) {
			for _, options := range controllers {
				err = errors.Join(err, ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).WithOptions(options).Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: live}))
			}
			return err
		})
		h.Operators[0].Options = func() ctrl.Options { return manager }
		return h
	}
	reconciles := func(r *sim.Result, keep func(*trace.Step) bool) int {
		GinkgoHelper()
		return len(stepsWhere(passes(r).Trace(), func(s *trace.Step) bool { return s.Kind == trace.Reconcile && keep(s) }))
	}

	DescribeTable("an event cancels a key's timer only in the priority queue", func(manager, own *bool, timers int) {
		waitsOnce := func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
			return ctrl.Result{RequeueAfter: time.Duration(2-w.Spec.Size) * 5 * time.Hour}, nil
		}
		h := with(ctrl.Options{Controller: config.Controller{UsePriorityQueue: manager}}, waitsOnce, controller.Options{UsePriorityQueue: own})
		r := check(h, noFaults+resized+"\n  - wait: 6h", 1)
		Expect(reconciles(r, func(s *trace.Step) bool { return s.Trigger == trace.Timer })).To(Equal(timers))
	},
		Entry("by default", nil, nil, 0),
		Entry("turned off for the manager", new(false), nil, 1),
		Entry("turned off for the controller", nil, new(false), 1),
		Entry("turned on again for the controller", new(false), new(true), 0),
	)

	DescribeTable("EnableWarmup", func(operators string) {
		h := with(ctrl.Options{}, reportSize, controller.Options{EnableWarmup: new(true)})
		text := operators + "within: 2m\n" + oneWidget + "\n  - assert: " + hasStatus("{size: 1}")
		Expect(passes(check(h, text, 8)).String()).NotTo(ContainSubstring("one reconcile at a time"))
		repeats(h, text, 4)
	}, Entry("alone", ""), Entry("with leader election", "operators: [{name: widgets, leaderElection: true}]\n"))

	DescribeTable("a SyncPeriod", func(options func(period *time.Duration) cache.Options) {
		h := with(ctrl.Options{}, nil, controller.Options{})
		h.Operators[0].Options = func() ctrl.Options { return ctrl.Options{Cache: options(new(time.Minute))} }
		r := check(h, noFaults+oneWidget+"\n  - wait: 20m", 1)
		Expect(reconciles(r, func(s *trace.Step) bool { return s.At > 5*time.Minute && s.At < 16*time.Minute })).To(BeNumerically("~", 10, 1))
	},
		Entry("of a kind", func(period *time.Duration) cache.Options {
			return cache.Options{ByObject: map[client.Object]cache.ByObject{&fixture.Widget{}: {SyncPeriod: period}}}
		}),
		Entry("of a namespace", func(period *time.Duration) cache.Options {
			return cache.Options{DefaultNamespaces: map[string]cache.Config{"default": {SyncPeriod: period}}}
		}),
	)

	It("two controllers may have one name only if they say so", func() {
		breaks(check(with(ctrl.Options{}, nil, controller.Options{}, controller.Options{}), oneWidget, 1), "stays-up", "controller with name widget already exists")
		allowed := with(ctrl.Options{}, nil, controller.Options{}, controller.Options{SkipNameValidation: new(true)})
		Expect(reconciles(check(allowed, oneWidget, 3), func(s *trace.Step) bool { return s.Actor == "widgets/widget.2" })).NotTo(BeZero())
		repeats(allowed, oneWidget, 5)
		passes(check(with(ctrl.Options{}, nil, controller.Options{SkipNameValidation: new(false)}), oneWidget, 3))
	})
})
