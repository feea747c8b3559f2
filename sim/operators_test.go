package sim_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	legacyrand "math/rand"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

var threeWidgets = "steps:" + fixture.Apply("a", "1") + fixture.Apply("b", "2") + fixture.Apply("c", "3")

func repeats(h sim.Harness, text string, runs int) {
	GinkgoHelper()
	Expect(passes(check(h, text, runs)).Digest).To(Equal(passes(check(h, text, runs)).Digest))
}

func getNamespace(ctx context.Context, c client.Reader) error {
	return c.Get(ctx, client.ObjectKey{Name: "default"}, &corev1.Namespace{})
}

var _ = Describe("an unmodified operator", func() {
	DescribeTable("reaches its remote", func(transport func() http.RoundTripper, url string) {
		via := func(method string) work {
			return func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
				return ctrl.Result{}, call(&http.Client{Transport: transport(), Timeout: 30 * time.Second}, method, url+"/things/a")
			}
		}
		h := widgets(via(http.MethodPut), via(http.MethodDelete))
		repeats(h, cloud+oneWidget, 10)
		repeats(h, cloud+noFaults+"script: [{fault: slow, for: 40s, at: {action: PUT *, nth: 1}}]\n"+oneWidget, 20)
		made := stepsWhere(passes(check(h, cloud+noFaults+oneWidget, 1)).Trace(), func(s *trace.Step) bool { return len(s.Made) > 0 })
		Expect(made).To(ConsistOf(HaveField("Actor", "widgets/widget")))
	},
		Entry("through the default transport", func() http.RoundTripper { return nil }, "http://api.test"),
		Entry("through a clone of it", func() http.RoundTripper { return http.DefaultTransport.(*http.Transport).Clone() }, "https://api.test"),
		Entry("through a transport of its own", func() http.RoundTripper { return &http.Transport{DialContext: sim.Dial, DialTLSContext: sim.Dial} }, "https://api.test:8443"),
	)

	DescribeTable("repeats when its timeout is a multiple of", func(script string, attempt func(context.Context, client.Reader) error) {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			config := rest.CopyConfig(mgr.GetConfig())
			config.QPS, config.Burst = 20, 30 // A rate limiter looks at the deadline before each retry.
			limited, err := client.New(config, client.Options{})
			if err != nil {
				return err
			}
			return (&fixture.Reconciler{Live: func(ctx context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
				if time.Since(w.CreationTimestamp.Time) > 2*time.Minute {
					return ctrl.Result{}, nil
				}
				time.Sleep(time.Second) // Nothing else moves then, so the first call does not wait.
				ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
				defer cancel()
				return ctrl.Result{RequeueAfter: time.Second}, attempt(ctx, limited)
			}}).Setup(ctx, mgr)
		})
		repeats(h, noFaults+script+oneWidget, 20)
	},
		Entry("a Retry-After", "script: [{fault: api-error, as: '429', for: 2m, at: {action: 'get Namespace*'}}]\n", getNamespace),
		Entry("the wait after a reset", "script: [{fault: api-error, as: reset, for: 2m, at: {action: 'get Namespace*'}}]\n", getNamespace),
		Entry("its poll's interval", "", func(ctx context.Context, c client.Reader) error {
			return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
				_ = getNamespace(ctx, c) // It waits for what never comes.
				return false, nil
			})
		}),
	)

	It("finds the simulated cluster whatever KUBECONFIG says", func() {
		GinkgoT().Setenv("KUBECONFIG", "/no/such/file")
		r := passes(check(widgets(func(ctx context.Context, _ client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			config, err := ctrl.GetConfig()
			if err == nil {
				_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().Get(ctx, "default", metav1.GetOptions{})
			}
			return ctrl.Result{}, err
		}, nil), noFaults+oneWidget, 1))
		Expect(stepsNamed(r.Trace(), "get Namespace default")).To(ContainElement(HaveField("Actor", "widgets/widget")))
	})

	It("repeats with several workers, fan-out, cache lists, Events and seeded chance", func() {
		repeats(operator(func(_ context.Context, mgr ctrl.Manager) error {
			recorder := mgr.GetEventRecorderFor("widgets") //nolint:staticcheck // Most operators still use it.
			live := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				var all fixture.WidgetList
				errs := []error{c.List(ctx, &all), nil, nil, nil}
				data := map[string]string{"first": all.Items[0].Name, "chance": fmt.Sprint(rand.Text(), uuid.New(), utilrand.String(5), legacyrand.Int())}
				recorder.Event(w, "Normal", "One", "one")
				recorder.Event(w, "Normal", "Two", "two")
				var fanOut sync.WaitGroup
				for i := range 3 {
					fanOut.Go(func() {
						child := configMap(fmt.Sprint(w.Name, i))
						child.Data = data
						errs[i+1] = errors.Join(ctrl.SetControllerReference(w, child, c.Scheme()), client.IgnoreAlreadyExists(c.Create(ctx, child)))
					})
				}
				fanOut.Wait()
				return ctrl.Result{}, errors.Join(errs...)
			}
			return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).Owns(&corev1.ConfigMap{}, builder.OnlyMetadata).
				WithOptions(controller.Options{MaxConcurrentReconciles: 2}).Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: live})
		}), threeWidgets, 12)
	})

	It("loses none of the Events that it records at one instant", func() {
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			recorder := mgr.GetEventRecorder("widgets")
			return (&fixture.Reconciler{Cleanup: func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
				for _, reason := range []string{"One", "Two", "Three"} {
					recorder.Eventf(w, nil, "Normal", reason, "Clean", "a note")
				}
				return ctrl.Result{}, nil
			}}).Setup(ctx, mgr)
		})
		creates := stepsNamed(passes(check(h, noFaults+oneWidget, 1)).Trace(), "create Event")
		Expect(creates).To(HaveLen(3))
		Expect(creates).To(HaveEach(HaveField("Error", "")))
		repeats(h, threeWidgets, 12)
	})

	It("may repeat an Event for hours", func() {
		r := passes(check(operator(func(ctx context.Context, mgr ctrl.Manager) error {
			recorder := mgr.GetEventRecorder("widgets")
			return (&fixture.Reconciler{Live: func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
				recorder.Eventf(w, nil, "Normal", "Polled", "Poll", "a note")
				return ctrl.Result{RequeueAfter: 4 * time.Minute}, nil
			}}).Setup(ctx, mgr)
		}), noFaults+threeWidgets+"\n  - wait: 3h", 3))
		Expect(r.String()).NotTo(ContainSubstring("one reconcile at a time"))
		Expect(stepsNamed(r.Trace(), "patch Event")).To(HaveEach(HaveField("Call.Request", ContainSubstring(`"count":2,`))))
	})

	It("never has one key worked twice at once, and has others worked side by side", func() {
		var mu sync.Mutex
		most, twice := 0, false
		h := operator(func(_ context.Context, mgr ctrl.Manager) error {
			working := map[string]bool{}
			live := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
				mu.Lock()
				twice, working[w.Name] = twice || working[w.Name], true
				most = max(most, len(working))
				mu.Unlock()
				defer func() {
					time.Sleep(time.Second)
					mu.Lock()
					defer mu.Unlock()
					delete(working, w.Name)
				}()
				return reportSize(ctx, c, w)
			}
			return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).WithOptions(controller.Options{MaxConcurrentReconciles: 2}).
				Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: live})
		})
		passes(check(h, threeWidgets, 10))
		Expect(twice).To(BeFalse())
		Expect(most).To(Equal(2))
	})

	It("may have a request type of its own", func() {
		type ticket struct{ Name string }
		h := operator(func(_ context.Context, mgr ctrl.Manager) error {
			inner := &fixture.Reconciler{Client: mgr.GetClient(), Live: reportSize}
			tickets := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []ticket { return []ticket{{o.GetName()}} })
			return builder.TypedControllerManagedBy[ticket](mgr).Named("tickets").Watches(&fixture.Widget{}, tickets).
				Complete(reconcile.TypedFunc[ticket](func(ctx context.Context, t ticket) (ctrl.Result, error) {
					return inner.Reconcile(ctx, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "default", Name: t.Name}})
				}))
		})
		r := passes(check(h, oneWidget+"\n  - assert: "+hasStatus("{size: 1}"), 20))
		Expect(stepsNamed(r.Trace(), "reconcile {a}")).NotTo(BeEmpty())
	})

	It("that is not deterministic is reported with where two runs part", func() {
		calls := 0 // Outside Setup, so one run inherits it from the last.
		h := widgets(func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
			calls++
			return ctrl.Result{}, call(http.DefaultClient, http.MethodPut, fmt.Sprint("https://api.test/things/", calls))
		}, nil)
		r := check(h, cloud+noFaults+oneWidget, 1)
		Expect(r.Verdict).To(Equal(sim.Fail))
		Expect(r.String()).To(MatchRegexp(`came back in 10 of 10 runs(?s:.*)first part at step \d+.*PUT api.test/things/\d+.*_test.go:\d+`))
	})

	It("is shrunk to the fault that matters", func() {
		careless := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			_, _ = thing(http.MethodDelete)(ctx, c, w) // The bug.
			return ctrl.Result{}, nil
		}
		r := breaks(checkWith(widgets(thing(http.MethodPut), careless), cloud+"faults: [remote-error, slow, watch-break]\n"+threeWidgets+settle, sim.Options{Runs: 100}), "no-leaks")
		_, needs, _ := strings.Cut(r.String(), "differ from the plain order:\n")
		needs, _, _ = strings.Cut(needs, "\n\n")
		Expect(needs).To(MatchRegexp(`^    - "DELETE api.test/things/." by widgets/widget [^\n]*$`))
		Expect(strings.Count(r.String(), "user: apply")).To(Equal(1))
	})
})
