package sim_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

func writeNote(note func(*fixture.Widget) string, then ctrl.Result) work {
	return func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		w.Status.Note = note(w)
		return then, c.Status().Update(ctx, w)
	}
}

func makeChild(name func() string, fill func(*corev1.Secret)) work {
	return func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		child := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name()}}
		fill(child)
		return ctrl.Result{}, errors.Join(ctrl.SetControllerReference(w, child, c.Scheme()), client.IgnoreAlreadyExists(c.Create(ctx, child)))
	}
}

var _ = Describe("a correct operator raises no alarm when it", func() {
	It("follows edits, restarts and a delete and recreate", func() {
		passes(check(widgets(reportSize, nil), oneWidget+fixture.Apply("a", "2")+"\n  - restart: widgets\n  - delete: {"+widgetRef+"}"+fixture.Apply("a", "3")+
			"\n  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {size: 3}}", 40))
	})

	It("polls behind a predicate, with a timestamp and a counter", func() {
		passes(check(operator(func(_ context.Context, mgr ctrl.Manager) error {
			poll := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				w.Status.Size++
				return writeNote(func(*fixture.Widget) string { return "synced at " + time.Now().Format(time.RFC3339) }, ctrl.Result{RequeueAfter: 5 * time.Minute})(ctx, c, w)
			}
			wake := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.NewPredicateFuncs(func(o client.Object) bool {
				return o.(*fixture.Widget).Status.Size == 0
			}))
			return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}, builder.WithPredicates(wake)).Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: poll})
		}), "steps:"+fixture.Apply("a", "1")+fixture.Apply("b", "1"), 15))
	})

	It("polls so often that a watch event is always under way", func() {
		passes(check(operator(func(_ context.Context, mgr ctrl.Manager) error {
			poll := writeNote(func(*fixture.Widget) string { return time.Now().Format(time.RFC3339Nano) }, ctrl.Result{RequeueAfter: 3 * time.Second})
			wake := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
				return len(e.ObjectOld.GetFinalizers()) == 0 || e.ObjectNew.GetDeletionTimestamp() != nil
			}}
			return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}, builder.WithPredicates(wake)).Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: poll})
		}), noFaults+"within: 2m\nscript: [{lag: 2s}]\nsteps:"+fixture.Apply("a", "1")+"\n  - wait: 1500ms"+fixture.Apply("b", "1"), 5))
	})

	It("polls in silence for twenty minutes before its child can be made, and for ten before it can go", func() {
		after := func(d time.Duration, since func(*fixture.Widget) time.Time, then work) work {
			return func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				if time.Since(since(w)) < d {
					return ctrl.Result{RequeueAfter: time.Minute}, nil
				}
				return then(ctx, c, w)
			}
		}
		r := passes(check(widgets(
			after(20*time.Minute, func(w *fixture.Widget) time.Time { return w.CreationTimestamp.Time }, makeChild(func() string { return "child" }, func(*corev1.Secret) {})),
			after(10*time.Minute, func(w *fixture.Widget) time.Time { return w.DeletionTimestamp.Time }, thing(http.MethodDelete)),
		), cloud+oneWidget, 15))
		Expect(r.Reader(r.Trace().Outcome).Get(context.Background(), client.ObjectKey{Namespace: "default", Name: "child"}, &corev1.Secret{})).To(Succeed())
	})

	It("is woken only by a ticker of its own, every ten minutes, whatever steps are generated", func() {
		passes(check(operator(func(_ context.Context, mgr ctrl.Manager) error {
			ticks := make(chan event.GenericEvent, 100)
			tick := func(ctx context.Context) {
				var all fixture.WidgetList
				_ = mgr.GetClient().List(ctx, &all) // The next tick tries again.
				for _, w := range all.Items {
					ticks <- event.GenericEvent{Object: &w}
				}
			}
			slow := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				if time.Since(w.CreationTimestamp.Time) < 90*time.Second {
					return ctrl.Result{}, nil
				}
				return reportSize(ctx, c, w)
			}
			return errors.Join(
				mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
					wait.UntilWithContext(ctx, tick, 10*time.Minute)
					return nil
				})),
				ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).WatchesRawSource(source.Channel(ticks, &handler.EnqueueRequestForObject{})).
					Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: slow}))
		}), "explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}]}", 40))
	})

	It("polls for minutes before it is ready, whatever steps are generated", func() {
		slow := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			if time.Since(w.CreationTimestamp.Time) < 3*time.Minute {
				return ctrl.Result{RequeueAfter: 20 * time.Second}, nil
			}
			return reportSize(ctx, c, w)
		}
		passes(check(widgets(slow, nil), "explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}]}", 60))
		By("and just before its cache resyncs")
		r := passes(check(widgets(slow, nil), noFaults+"steps:\n  - wait: 8h58m"+fixture.Apply("a", "1"), 1))
		var w fixture.Widget
		Expect(r.Reader(r.Trace().Outcome).Get(context.Background(), client.ObjectKey{Namespace: "default", Name: "a"}, &w)).To(Succeed())
		Expect(w.Status.Size).To(Equal(1))
	})

	DescribeTable("makes a new child and drops the last", func(period time.Duration) {
		passes(check(widgets(rounds(period), nil), oneWidget, 12))
	}, Entry("every 20 minutes", 20*time.Minute), Entry("every hour", time.Hour))

	It("hands out the first free number to objects that one step applies", func() {
		allocate := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			for n := 0; ; n++ {
				claim := configMap(fmt.Sprint("number-", n))
				claim.Data = map[string]string{"holder": w.Name}
				err := errors.Join(ctrl.SetControllerReference(w, claim, c.Scheme()), client.IgnoreAlreadyExists(c.Create(ctx, claim)))
				held := configMap("")
				if err = cmp.Or(err, c.Get(ctx, client.ObjectKeyFromObject(claim), held)); err != nil || held.Data["holder"] == w.Name {
					return ctrl.Result{}, err
				}
			}
		}
		widget := "{apiVersion: example.com/v1, kind: Widget, spec: {size: 1}, metadata: {name: %s}}"
		passes(check(widgets(allocate, nil), "steps:\n  - apply: ["+fmt.Sprintf(widget, "a")+", "+fmt.Sprintf(widget, "b")+"]", 30))
	})

	It("has little time to settle, which faults do not count against", func() {
		passes(check(guarded(), guard+cloud+"within: 20s\n"+oneWidget+"\n  - delete: {"+widgetRef+"}", 40))
	})

	It("registers a metric at every start", func() {
		passes(check(operator(func(ctx context.Context, mgr ctrl.Manager) error {
			metrics.Registry.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "widgets_total"}))
			return (&fixture.Reconciler{}).Setup(ctx, mgr)
		}), oneWidget, 2))
	})

	It("makes up a password", func() {
		passes(check(widgets(makeChild(func() string { return "child" }, func(s *corev1.Secret) { s.StringData = map[string]string{"password": rand.Text()} }), nil), oneWidget, 15))
	})

	DescribeTable("keeps a hash of", func(input func(*fixture.Widget) string) {
		passes(check(widgets(func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			return makeChild(func() string { return "child" }, func(s *corev1.Secret) {
				s.Annotations = map[string]string{"example.com/config-hash": fmt.Sprintf("%x", sha256.Sum256([]byte(input(w))))}
			})(ctx, c, w)
		}, nil), "steps:"+fixture.Apply("a", "1")+settle+fixture.Apply("a", "2"), 30))
	},
		Entry("a resource version", func(w *fixture.Widget) string { return w.ResourceVersion }),
		Entry("the time", func(*fixture.Widget) string { return time.Now().Format(time.DateTime) }),
	)

	It("writes an object of its own afresh at every start, and exits if it cannot", func() {
		passes(check(operator(func(ctx context.Context, mgr ctrl.Manager) error {
			return errors.Join((&fixture.Reconciler{}).Setup(ctx, mgr), mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
				own := configMap("certificate")
				_, err := controllerutil.CreateOrUpdate(ctx, mgr.GetClient(), own, func() error {
					own.Data = map[string]string{"key": rand.Text()}
					return nil
				})
				return err
			})))
		}), oneWidget, 40))
	})

	It("keeps its finalizer for as long as the object is in use", func() {
		inUse := func(ctx context.Context, c client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			if err := c.Get(ctx, client.ObjectKeyFromObject(configMap("user")), configMap("")); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, nil
		}
		passes(check(widgets(nil, inUse), oneWidget+"\n  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: user}}"+settle+"\n  - delete: {"+widgetRef+"}", 15))
	})

	It("has children that the user orphans", func() {
		passes(check(widgets(makeChild(func() string { return "child" }, func(*corev1.Secret) {}), nil), oneWidget+"\n  - delete: {"+widgetRef+", propagation: Orphan}", 15))
	})
})

var _ = Describe("a violation", func() {
	It("names the chain from a namespace to the finalizer that holds it", func() {
		breaks(check(widgets(nil, keyIsLost), "steps:\n  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}"+fixture.Apply("a, namespace: shop", "1")+settle, 1),
			"terminates", "Widget shop/a is never deleted", fixture.Finalizer, "the key is lost", "Namespace shop waits for it")
	})

	It("is said to need no unusual order only if the plain order shows it", func() {
		const claim = "It needs no fault and no unusual order"
		breaks(checkWith(widgets(nil, keyIsLost), oneWidget, sim.Options{Runs: 1}), "terminates", claim)

		var plainUID types.UID
		passes(check(widgets(func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
			plainUID = cmp.Or(plainUID, w.UID) // The reference run is played first.
			return ctrl.Result{}, nil
		}, nil), oneWidget, 1))
		picky := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			if w.UID == plainUID {
				return ctrl.Result{}, nil
			}
			return keyIsLost(ctx, c, w)
		}
		r := breaks(checkWith(widgets(nil, picky), oneWidget, sim.Options{Runs: 1}), "terminates", "seed 0 does not show it")
		Expect(r.String()).NotTo(ContainSubstring(claim))
	})

	It("names both writers and the field of a fight", func() {
		h := operator(func(_ context.Context, mgr ctrl.Manager) (err error) {
			for _, name := range []string{"left", "right"} {
				live := writeNote(func(*fixture.Widget) string { return name }, ctrl.Result{})
				err = errors.Join(err, ctrl.NewControllerManagedBy(mgr).Named(name).For(&fixture.Widget{}).Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: live}))
			}
			return err
		})
		breaks(check(h, noFaults+oneWidget, 3), "settles", "fight over status.note", "widgets/left (properties_test.go:", "widgets/right")
	})

	It("catches writes that a timer keeps going", func() {
		flip := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			return writeNote(func(*fixture.Widget) string { return fmt.Sprint("side ", time.Now().Minute()/5%2) }, ctrl.Result{RequeueAfter: 5 * time.Minute})(ctx, c, w)
		}
		breaks(check(widgets(flip, nil), noFaults+oneWidget, 1), "settles", "still changes status.note")
	})

	It("catches a loop that never repeats a state", func() {
		breaks(check(widgets(writeNote(func(w *fixture.Widget) string { return "saw " + w.ResourceVersion }, ctrl.Result{}), nil), noFaults+"steps:"+fixture.Apply("a", "1"), 1), "settles", "hot loop")
	})

	It("catches a remote resource that every poll replaces", func() {
		replace := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_, removed := thing(http.MethodDelete)(ctx, c, w)
			_, made := thing(http.MethodPut)(ctx, c, w)
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, errors.Join(removed, made)
		}
		breaks(check(widgets(replace, thing(http.MethodDelete)), cloud+noFaults+oneWidget, 1), "settles", "things/a are made or removed without end")
	})

	It("blames the poll that rolls a Deployment, and not the rollout", func() {
		roll := func(ctx context.Context, c client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			patch := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{"at":%q}}}}}`, time.Now().Format(time.RFC3339))
			web := &appsv1.Deployment{ObjectMeta: configMap("web").ObjectMeta}
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, c.Patch(ctx, web, client.RawPatch(types.MergePatchType, []byte(patch)))
		}
		breaks(check(widgets(roll, nil), noFaults+"steps:\n  - apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}}, "+
			"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: web}]}}}}"+settle+fixture.Apply("a", "1"), 1),
			"settles", "widgets/widget (properties_test.go:", "still changes spec.template.metadata.annotations.at")
	})

	expires := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		if time.Since(w.CreationTimestamp.Time) < 40*time.Minute || w.Status.Note != "" {
			return ctrl.Result{}, nil // It should ask to be woken.
		}
		return writeNote(func(*fixture.Widget) string { return "expired" }, ctrl.Result{})(ctx, c, w)
	}

	It("catches a requeue that is missing only after a long time", func() {
		breaks(check(widgets(expires, nil), oneWidget, 1), "no-missed-wakeup", "expired")
	})

	It("catches a missed wake-up that a polling controller reacts to", func() {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			mirror := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				_, err := makeChild(func() string { return "child" + w.Status.Note }, func(*corev1.Secret) {})(ctx, c, w)
				return ctrl.Result{RequeueAfter: 10 * time.Minute}, err
			}
			return errors.Join((&fixture.Reconciler{Live: expires}).Setup(ctx, mgr),
				ctrl.NewControllerManagedBy(mgr).Named("mirror").For(&fixture.Widget{}).Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: mirror}))
		})
		breaks(check(h, noFaults+oneWidget, 1), "no-missed-wakeup", "expired")
	})

	It("catches a hash that a crash leaves stale", func() {
		twoSteps := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			if w.Status.Size == w.Spec.Size {
				return ctrl.Result{}, nil
			}
			_, err := reportSize(ctx, c, w)
			if err == nil {
				w.Annotations = map[string]string{"example.com/config-hash": fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, w.Spec.Size)))}
				err = c.Update(ctx, w)
			}
			return ctrl.Result{}, err
		}
		breaks(check(widgets(twoSteps, nil), oneWidget+fixture.Apply("a", "2")+"\nscript: [{fault: crash, as: after, at: {action: update Widget/status default/a, nth: 2}}]\n"+noFaults, 1),
			"same-outcome", "config-hash is")
	})

	It("is found in cleanup that gives up after four failures in a row", func() {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			failures := 0
			return (&fixture.Reconciler{Live: thing(http.MethodPut), Cleanup: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				result, err := thing(http.MethodDelete)(ctx, c, w)
				if failures++; failures == 4 {
					err = nil
				}
				return result, err
			}}).Setup(ctx, mgr)
		})
		breaks(check(h, cloud+"faults: [remote-error]\n"+oneWidget, 100), "no-leaks")
	})

	It("catches a reconcile that never returns", func() {
		hang := func(ctx context.Context, _ client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			<-ctx.Done()
			return ctrl.Result{}, nil
		}
		breaks(check(widgets(hang, nil), noFaults+oneWidget, 1), "settles", "has not returned")
	})

	It("names a leaked object and who made it", func() {
		unowned := func(ctx context.Context, c client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, configMap("left")))
		}
		breaks(check(widgets(unowned, nil), oneWidget, 1), "no-leaks", "ConfigMap default/left is left", "properties_test.go:")
		r := passes(check(widgets(unowned, nil), "waive: [{property: no-leaks, kind: ConfigMap, reason: kept on purpose}]\n"+oneWidget, 2))
		Expect(r.String()).To(ContainSubstring("because kept on purpose"))
		breaks(check(widgets(unowned, nil), "waive: [{property: no-leaks, name: other, reason: kept on purpose}]\n"+oneWidget, 1), "no-leaks")
	})

	It("is found in a panic that the controller recovers from", func() {
		breaks(check(widgets(func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) { panic("boom") }, nil), oneWidget, 1), "stays-up", "properties_test.go:", "boom")
	})

	It("is found in a Setup that fails", func() {
		breaks(check(operator(func(context.Context, ctrl.Manager) error { return errors.New("no licence") }), oneWidget, 1), "stays-up", "no licence", "crash-loops")
	})

	It("shows no Secret's value", func() {
		leaky := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			var s corev1.Secret
			if err := c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "key"}, &s); err != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{}, fmt.Errorf("cannot log in with %s", s.Data["token"])
		}
		r := breaks(check(widgets(leaky, nil), noFaults+"steps:\n  - apply: {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {token: hunter2-hunter2}}"+
			fixture.Apply("a", "1"), 1), "settles", "cannot log in with (secret 1)")
		everything := r.String()
		for _, s := range r.Trace().Steps {
			if everything += fmt.Sprintf("%+v", s); s.Call != nil {
				everything += string(s.Call.Request) + string(s.Call.Reply)
			}
		}
		for _, c := range r.Trace().Changes {
			everything += fmt.Sprint(c.Old, c.New)
		}
		Expect(everything).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("aHVudGVyMi")))
	})
})

var _ = Describe("a user's own property", func() {
	growAndShrink := noFaults + oneWidget + fixture.Apply("a", "9") + settle + fixture.Apply("a", "2")

	DescribeTable("in CEL", func(rule string, verdict sim.Verdict, words string) {
		r := check(widgets(reportSize, nil), "rules: [{name: mine, "+rule+"}]\n"+growAndShrink, 2)
		Expect(r.Verdict).To(Equal(verdict), r.String)
		Expect(r.String()).To(ContainSubstring(words))
	},
		Entry("always, kept", "kind: Widget, always: 'self.spec.size < 10'", sim.Pass, "PASS"),
		Entry("always, broken for a moment", "kind: Widget, always: 'self.?status.size.orValue(0) < 9'", sim.Fail, "mine: after update Widget/status default/a"),
		Entry("eventually, kept", "kind: Widget, eventually: 'self.status.size == self.spec.size'", sim.Pass, "PASS"),
		Entry("eventually, broken", "eventually: \"objects.exists(o, o.kind == 'ConfigMap')\"", sim.Fail, "is false"),
		Entry("a missing field", "kind: Widget, always: 'self.status.size >= 0'", sim.Fail, "cannot be evaluated"),
	)

	It("is refused with its line if it does not compile", func() {
		_, err := widgets(nil, nil).Check(parse("rules: [{name: mine, always: 'objects +'}]\n"+oneWidget), sim.Options{})
		Expect(err).To(MatchError(ContainSubstring(`scenario.yaml:6: rule "mine"`)))
	})

	DescribeTable("is not excused by a patient run that takes another course", func(needsPatience bool) {
		poll := func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, nil
		}
		h, broke := widgets(poll, thing(http.MethodDelete)), false
		h.Properties = []properties.Property{{Name: "custom/unlucky", Check: func(r *properties.Run) (violations []trace.Violation) {
			t := r.Trace
			if hasty := t.Steps[t.Outcome].At < 30*time.Minute; hasty && needsPatience {
				violations = append(violations, trace.Violation{Message: "not yet", Step: t.Outcome})
			}
			for _, s := range stepsWhere(t, func(s *trace.Step) bool { return s.Fault != "" }) {
				violations, broke = append(violations, trace.Violation{Message: "struck", Step: s.Index}), true
			}
			return violations
		}}}
		failures := 0
		for seed := range int64(40) {
			broke = false
			r := checkWith(h, cloud+"faults: [remote-error]\n"+oneWidget, sim.Options{Seed: seed + 1, Runs: 1, NoShrink: true})
			Expect(r.Violations).NotTo(ContainElement(HaveField("Message", "not yet")))
			if Expect(r.Verdict == sim.Fail).To(Equal(broke), r.String); broke {
				failures++
			}
		}
		Expect(failures).To(BeNumerically(">", 0))
	}, Entry("alone", false), Entry("beside a violation that patience does excuse", true))

	It("sees a change that does not count as state", func() {
		h := widgets(nil, nil)
		h.Properties = []properties.Property{properties.Always("no-events", func(ctx context.Context, c client.Reader) error {
			var all corev1.EventList
			if err := c.List(ctx, &all); err != nil || len(all.Items) == 0 {
				return err
			}
			return errors.New("there is an event")
		})}
		const event = "apiVersion: v1, kind: Event"
		breaks(check(h, noFaults+oneWidget+"\n  - apply: {"+event+", metadata: {name: e}, involvedObject: {namespace: default}}\n  - delete: {"+event+", name: e}", 1),
			"custom/no-events", "there is an event")
	})

	It("reads the cluster through the fake client in Go", func() {
		below := func(limit int) func(context.Context, client.Reader) error {
			return func(ctx context.Context, c client.Reader) error {
				var all fixture.WidgetList
				err := c.List(ctx, &all)
				if len(all.Items) > 0 && all.Items[0].Status.Size >= limit {
					err = fmt.Errorf("size %d", all.Items[0].Status.Size)
				}
				return err
			}
		}
		h := widgets(reportSize, nil)
		h.Properties = []properties.Property{properties.Eventually("small", below(3)), properties.Always("modest", below(10))}
		passes(check(h, growAndShrink, 1))
		h.Properties = []properties.Property{properties.Always("small", below(3))}
		breaks(check(h, growAndShrink, 1), "custom/small", "size 9")
		h.Properties = []properties.Property{properties.Eventually("tiny", below(2))}
		breaks(check(h, growAndShrink, 1), "custom/tiny", "size 2")
	})
})
