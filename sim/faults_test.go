package sim_test

import (
	"context"
	"net/http"
	"runtime/pprof"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

const guard = `  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: guard}, webhooks: [{name: guard.example.com,
     admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: guard, path: /guard}},
     rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}]}]}
`

// guarded has a webhook that refuses the name "forbidden", and a thing in the cloud.
func guarded() sim.Harness {
	return operator(func(ctx context.Context, mgr ctrl.Manager) error {
		mgr.GetWebhookServer().Register("/guard", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
			return admission.ValidationResponse(req.Name != "forbidden", "that name is taken")
		})})
		return (&fixture.Reconciler{Live: thing(http.MethodPut), Cleanup: thing(http.MethodDelete)}).Setup(ctx, mgr)
	})
}

// scripted returns a run with one scripted departure, and the step that a fault struck.
func scripted(h sim.Harness, before, departure, steps string) (*trace.Trace, *trace.Step) {
	GinkgoHelper()
	t := passes(checkWith(h, before+noFaults+"script: ["+departure+"]\n"+steps, sim.Options{Seed: 1, Runs: 1})).Trace()
	struck := stepsWhere(t, func(s *trace.Step) bool { return s.Fault != "" })
	Expect(struck).To(HaveLen(1))
	return t, struck[0]
}

func changed(t *trace.Trace, step *trace.Step) bool {
	for _, c := range t.Changes {
		if c.Step == step.Index {
			return true
		}
	}
	return len(step.Made) > 0
}

var _ = Describe("faults", func() {
	for _, fault := range scenarios.AllFaults() {
		if faults.Named(fault).Odds > 0 {
			continue // Each rare one needs a scenario of its own.
		}
		It("draws "+string(fault)+" and nothing else when told so, and a correct operator survives it", func() {
			struck := 0
			for seed := range int64(25) {
				r := passes(checkWith(guarded(), guard+cloud+"faults: ["+string(fault)+"]\n"+oneWidget, sim.Options{Seed: seed + 1, Runs: 1}))
				for _, s := range stepsWhere(r.Trace(), func(s *trace.Step) bool { return s.Fault != "" }) {
					Expect(s.Fault).To(HavePrefix(string(fault)))
					Expect(s.Phase).To(BeElementOf(trace.Play, trace.Teardown))
					struck++
				}
				if struck > 2 {
					return
				}
			}
			Expect(struck).To(BeNumerically(">", 0))
		})
	}

	DescribeTable("in a scenario that is built in Go", func(faults []scenarios.Fault, verdict sim.Verdict) {
		careless := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_, _ = thing(http.MethodDelete)(ctx, c, w) // The bug.
			return ctrl.Result{}, nil
		}
		file := parse(cloud + oneWidget)
		built := &scenarios.Scenario{Install: file.Install, Remotes: file.Remotes, Steps: file.Steps, Faults: faults}
		Expect(widgets(thing(http.MethodPut), careless).Check(built, sim.Options{NoShrink: true})).To(HaveField("Verdict", verdict))
	}, Entry("strike by default", nil, sim.Fail), Entry("are off with an empty list", []scenarios.Fault{}, sim.Pass))

	for fault, action := range map[string]string{"api-error": "update Widget*", "remote-error": "PUT *"} {
		DescribeTable(fault, func(manner string, code int, takesEffect bool) {
			t, step := scripted(guarded(), cloud, "{fault: "+fault+", as: '"+manner+"', at: {action: '"+action+"'}}", oneWidget)
			Expect(step.Call.Code).To(Equal(code))
			Expect(step.Error).NotTo(BeEmpty())
			Expect(changed(t, step)).To(Equal(takesEffect))
		},
			Entry(nil, "429", 429, false), Entry(nil, "500", 500, false), Entry(nil, "503", 503, false), Entry(nil, "timeout", 504, false),
			Entry(nil, "reset", 0, false), Entry(nil, "500-after", 500, true), Entry(nil, "timeout-after", 504, true), Entry(nil, "reset-after", 0, true),
		)
	}

	DescribeTable("strike a remote call that is made", func(around func(ctx context.Context, call func())) {
		put := func(ctx context.Context, c client.Client, w *fixture.Widget) (result ctrl.Result, err error) {
			around(ctx, func() { result, err = thing(http.MethodPut)(ctx, c, w) })
			return result, err
		}
		_, step := scripted(widgets(put, thing(http.MethodDelete)), cloud, "{fault: remote-error, at: {action: 'PUT *'}}", oneWidget)
		Expect(step.Actor).To(Equal("widgets/widget"))
		repeats(widgets(put, thing(http.MethodDelete)), cloud+threeWidgets, 20)
	},
		Entry("under pprof.Do", func(ctx context.Context, call func()) {
			pprof.Do(ctx, pprof.Labels("phase", "sync"), func(context.Context) { call() })
		}),
		Entry("after pprof.Do", func(ctx context.Context, call func()) {
			pprof.Do(ctx, pprof.Labels("phase", "sync"), func(context.Context) {})
			call()
		}),
		Entry("by a timer's function", func(_ context.Context, call func()) {
			done := make(chan struct{})
			time.AfterFunc(time.Microsecond, func() {
				defer close(done)
				call()
			})
			<-done
		}),
	)

	It("lets client-go wait out the Retry-After of a 429", func() {
		t, step := scripted(guarded(), cloud, "{fault: api-error, as: '429', at: {action: 'update Widget*'}}", oneWidget)
		again := stepsNamed(t, "update Widget")[1]
		Expect(again.Cause).To(Equal(step.Cause))
		Expect(again.At - step.At).To(BeNumerically(">=", time.Second))
	})

	DescribeTable("a crashed process has no further effect, even without a context", func(manner string, made int) {
		both := func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_ = call(http.DefaultClient, http.MethodPut, "https://api.test/things/first") // It goes on whatever happens.
			return ctrl.Result{}, call(http.DefaultClient, http.MethodPut, "https://api.test/things/second")
		}
		t, step := scripted(widgets(both, nil), cloud+"waive: [{property: no-leaks, reason: no cleanup}]\n", "{fault: crash, as: "+manner+", at: {action: '*first'}}", oneWidget)
		restart := stepsNamed(t, "start widgets")[1]
		Expect(restart.Index).To(BeNumerically(">", step.Index))
		Expect(t.Inventory(restart.Index)).To(HaveLen(made))
		Expect(t.Inventory(t.Outcome)).To(HaveLen(2))
	}, Entry(nil, "before", 0), Entry(nil, "after", 1))

	It("replaces a process once when both a request and its webhook crash it", func() {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			mgr.GetWebhookServer().Register("/guard", &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
				return admission.ValidationResponse(req.Operation == "CREATE" || call(http.DefaultClient, http.MethodGet, "https://api.test/things") == nil, "")
			})})
			return (&fixture.Reconciler{}).Setup(ctx, mgr)
		})
		script := "script: [{fault: crash, as: after, at: {action: 'update Widget*'}}, {fault: crash, at: {action: 'GET *'}}]\n"
		t := passes(checkWith(h, guard+cloud+noFaults+script+oneWidget, sim.Options{Seed: 1, Runs: 1})).Trace()
		Expect(stepsWhere(t, func(s *trace.Step) bool { return s.Fault != "" })).To(HaveLen(2))
		Expect(stepsWhere(t, func(s *trace.Step) bool { return s.Kind == trace.Start && s.Phase != trace.Probe })).To(HaveLen(2))
	})

	DescribeTable("a broken watch", func(manner string, tombstone bool) {
		var unknown []bool
		h := operator(func(_ context.Context, mgr ctrl.Manager) error {
			spy := predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
				unknown = append(unknown, e.DeleteStateUnknown)
				return true
			}}
			return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}, builder.WithPredicates(spy)).
				Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil }))
		})
		scripted(h, "", "{fault: watch-break, as: "+manner+", at: {action: 'deliver DELETED*'}}", oneWidget+"\n  - delete: {"+widgetRef+"}")
		Expect(unknown[len(unknown)-1]).To(Equal(tombstone))
	}, Entry("resumes when closed", "closed", false), Entry("lists again when expired, and leaves a tombstone", "expired", true))

	It("keeps a webhook out of reach for the length of its outage", func() {
		t, step := scripted(guarded(), guard+cloud, "{fault: webhook-down, for: 40s, at: {action: 'admit UPDATE*'}}", oneWidget)
		for _, update := range stepsNamed(t, "update Widget") {
			if update.At < step.At+40*time.Second {
				Expect(update.Error).To(ContainSubstring("connection refused"))
			}
		}
		Expect(len(stepsNamed(t, "update Widget"))).To(BeNumerically(">", 5))
	})

	It("fails every matching request for the length of a scripted outage", func() {
		t := passes(checkWith(guarded(), cloud+noFaults+"script: [{fault: remote-error, for: 5m, at: {action: 'PUT *'}}]\n"+oneWidget, sim.Options{Seed: 1, Runs: 1})).Trace()
		made := t.Steps[t.Inventory(t.Outcome)["api.test: /things/a"]]
		Expect(made.At - stepsNamed(t, "PUT")[0].At).To(BeNumerically(">=", 5*time.Minute))
	})

	Describe("an operator that retries without backoff", func() {
		spinning := func(timeout time.Duration) sim.Harness {
			return widgets(func(ctx context.Context, _ client.Client, _ *fixture.Widget) (ctrl.Result, error) {
				for ctx.Err() == nil && call(&http.Client{Timeout: timeout}, http.MethodPut, "https://api.test/things/a") != nil {
				}
				return ctrl.Result{}, nil
			}, thing(http.MethodDelete))
		}
		const outage = cloud + noFaults + "script: [{fault: remote-error, as: '503', for: 1m, at: {action: 'PUT *'}}]\n"

		DescribeTable("sees an outage through in few steps", func(timeout time.Duration, calls int) {
			t := passes(check(spinning(timeout), outage+oneWidget, 1)).Trace()
			Expect(t.Inventory(t.Outcome)).To(HaveLen(1))
			Expect(len(stepsNamed(t, "PUT"))).To(BeNumerically("<", calls))
			repeats(spinning(timeout), outage+oneWidget, 3)
		}, Entry("with no timeout", time.Duration(0), 200), Entry("with a timeout that is shorter than the longest wait", 500*time.Millisecond, 400))

		It("gets a verdict if the call never succeeds", func() {
			const locked = "remotes: [{hosts: [api.test], auth: {header: Key}, collections: [{name: things, path: /things, ids: client}]}]\n"
			breaks(check(spinning(0), locked+noFaults+oneWidget, 1), "settles", "has not returned")
		})
	})

	It("makes a slow call take effect late", func() {
		t, step := scripted(guarded(), cloud, "{fault: slow, for: 20s, at: {action: 'PUT *'}}", oneWidget)
		made := t.Steps[t.Inventory(t.Outcome)["api.test: /things/a"]]
		Expect(made.At - step.At).To(BeNumerically(">=", 20*time.Second))
	})

	It("holds one informer behind", func() {
		t, step := scripted(guarded(), cloud, "{fault: slow, for: 50s, at: {action: 'deliver MODIFIED*'}}", oneWidget)
		Expect(stepsNamed(t, "deliver MODIFIED")[1].At - step.At).To(BeNumerically(">=", 50*time.Second))
	})

	It("fails over to the other replica when the leader crashes", func() {
		leaders := map[string]bool{}
		for seed := range int64(6) {
			r := passes(checkWith(guarded(), cloud+noFaults+"operators: [{name: widgets, leaderElection: true}]\n"+
				"script: [{fault: crash, at: {action: 'PUT *'}}]\n"+oneWidget, sim.Options{Seed: seed + 1, Runs: 1}))
			puts := stepsNamed(r.Trace(), "PUT")
			Expect(puts[1].At-puts[0].At).To(BeNumerically(">", 10*time.Second), "the lease must run out first")
			leaders[puts[0].Actor+" then "+puts[1].Actor] = true
		}
		Expect(leaders).To(Or(HaveKey("widgets/widget then widgets#2/widget"), HaveKey("widgets#2/widget then widgets/widget")))
	})

	It("survives every fault with leader election on", func() {
		passes(check(guarded(), guard+cloud+"operators: [{name: widgets, leaderElection: true}]\n"+oneWidget, 10))
	})

	It("says when a line of the script never applies", func() {
		r := passes(check(guarded(), cloud+"script: [{fault: crash, at: {action: 'no such move'}}]\n"+oneWidget, 2))
		Expect(r.String()).To(ContainSubstring("applied in no run"))
	})

	It("offers requests to client-go's reactors, and lists them as actions", func() {
		h := widgets(reportSize, nil)
		h.Reactors = func() []clienttesting.Reactor {
			return []clienttesting.Reactor{&clienttesting.SimpleReactor{Verb: "update", Resource: "widgets", Reaction: func(a clienttesting.Action) (bool, runtime.Object, error) {
				w := a.(clienttesting.UpdateAction).GetObject().(*fixture.Widget)
				return a.GetSubresource() == "status" && w.Status.Size == 2, nil, apierrors.NewBadRequest("two is too many")
			}}}
		}
		var verbs []string
		for _, action := range passes(check(h, noFaults+oneWidget, 1)).Actions() {
			verbs = append(verbs, strings.TrimSpace(action.GetVerb()+" "+action.GetSubresource()))
		}
		Expect(verbs).To(ContainElements("watch", "update", "update status"))
		breaks(check(h, noFaults+"steps:"+fixture.Apply("a", "2"), 1), "settles", "two is too many")
	})
})
