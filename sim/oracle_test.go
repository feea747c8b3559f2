package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

type fields = map[string]any

// loose is an operator of widgets whose status may hold anything. Its work returns the
// fields of status to set, and it is woken again after poll.
type loose struct {
	work func(ctx context.Context, c client.Client, w *unstructured.Unstructured, status fields) (fields, error)
	poll time.Duration
}

func (l loose) check(text string, runs int) *sim.Result {
	GinkgoHelper()
	widget := func() *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: fields{"apiVersion": "example.com/v1", "kind": "Widget"}}
	}
	h := operator(func(_ context.Context, mgr ctrl.Manager) error {
		c := mgr.GetClient()
		return ctrl.NewControllerManagedBy(mgr).For(widget()).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			w := widget()
			if err := c.Get(ctx, req.NamespacedName, w); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			status, _ := w.Object["status"].(fields)
			set, err := l.work(ctx, c, w, status)
			if set != nil {
				err = errors.Join(err, setStatus(ctx, c, w, set))
			}
			if err != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{RequeueAfter: l.poll}, nil
		}))
	})
	open := strings.Replace(fixture.Text("widgets", text), `"status": {"type": "object",`, `"status": {"x-kubernetes-preserve-unknown-fields": true, "type": "object",`, 1)
	parsed, err := scenarios.Parse(GinkgoT().TempDir()+"/scenario.yaml", []byte(open))
	Expect(err).NotTo(HaveOccurred())
	result, err := h.Check(parsed[0], sim.Options{Runs: runs, NoShrink: true})
	Expect(err).NotTo(HaveOccurred())
	return result
}

func setStatus(ctx context.Context, c client.Client, w client.Object, set fields) error {
	patch, err := json.Marshal(fields{"status": set})
	return errors.Join(err, c.Status().Patch(ctx, w, client.RawPatch(types.MergePatchType, patch)))
}

func sizeOf(w *unstructured.Unstructured) int64 {
	size, _, _ := unstructured.NestedInt64(w.Object, "spec", "size")
	return size
}

func createChild(ctx context.Context, c client.Client, owner client.Object, child *corev1.ConfigMap) error {
	if err := ctrl.SetControllerReference(owner, child, c.Scheme()); err != nil {
		return err
	}
	return c.Create(ctx, child)
}

func fault(fault, as, action string, nth int) string {
	return fmt.Sprintf("%sscript: [{fault: %s, as: '%s', at: {action: '%s', nth: %d}}]\n", noFaults, fault, as, action, nth)
}

var (
	resized    = oneWidget + fixture.Apply("a", "2") + settle
	threeMaps  = "given: [" + strings.Join([]string{namedMap("p"), namedMap("q"), namedMap("r")}, ", ") + "]\n"
	deleteLast = "\n  - delete: {" + widgetRef + "}"
)

func namedMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

// rounds is work that makes a new child in each period, and drops the last.
func rounds(period time.Duration) work {
	return func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		age := time.Since(w.CreationTimestamp.Time)
		child := func(round time.Duration) *corev1.ConfigMap { return configMap(fmt.Sprint("round-", int(round))) }
		err := errors.Join(client.IgnoreAlreadyExists(createChild(ctx, c, w, child(age/period))), client.IgnoreNotFound(c.Delete(ctx, child(age/period-1))))
		if err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{RequeueAfter: period - age%period}, nil
	}
}

var _ = Describe("the oracle raises no alarm for", func() {
	listsMaps := func(ctx context.Context, c client.Client, _ *unstructured.Unstructured, _ fields) (fields, error) {
		var all corev1.ConfigMapList
		if err := c.List(ctx, &all); err != nil {
			return nil, err
		}
		var names []string
		for _, m := range all.Items {
			if m.Name != "kube-root-ca.crt" {
				names = append(names, m.Name)
			}
		}
		return fields{"maps": names}, nil
	}

	DescribeTable("a list in the cache's order", func(poll time.Duration) {
		passes(loose{listsMaps, poll}.check(noFaults+threeMaps+"steps:"+settle+fixture.Apply("a", "1"), 8))
	}, Entry("written when woken", time.Duration(0)), Entry("written at each poll", 5*time.Minute))

	It("an empty list in place of none", func() {
		passes(loose{work: func(_ context.Context, _ client.Client, w *unstructured.Unstructured, _ fields) (fields, error) {
			if time.Since(w.GetCreationTimestamp().Time) < 10*time.Second {
				return fields{"size": 1}, nil
			}
			return fields{"peers": []string{}}, nil
		}}.check(noFaults+oneWidget, 2))
	})

	DescribeTable("a child that is found after its reply was lost", func(made, found fields, verdict sim.Verdict) {
		r := loose{work: func(ctx context.Context, c client.Client, w *unstructured.Unstructured, status fields) (fields, error) {
			if status != nil {
				return nil, nil
			}
			switch err := createChild(ctx, c, w, configMap("child")); {
			case err == nil:
				return made, nil
			case apierrors.IsAlreadyExists(err):
				return found, nil
			default:
				return nil, err
			}
		}}.check(fault("api-error", "500-after", "create ConfigMap*", 1)+oneWidget, 1)
		Expect(r.Verdict).To(Equal(verdict), r.String)
	},
		Entry("in a value", fields{"origin": "Created"}, fields{"origin": "Adopted"}, sim.Pass),
		Entry("in a field", fields{"ready": true}, fields{"ready": true, "adopted": true}, sim.Pass),
		Entry("in a sentence", fields{"says": "made the child"}, fields{"says": "the child was there"}, sim.Pass),
		Entry("but for one that it gives up on", fields{"phase": "Ready"}, fields{"phase": "Failed"}, sim.Fail),
		Entry("but for one that it forgets", fields{"ready": true, "child": "child"}, fields{"ready": true}, sim.Fail),
	)

	DescribeTable("a remote ID that differs after a 409", func(numeric bool) {
		const things = "https://api.test/things"
		ask := func(method, url string, into any) (int, error) {
			req, err := http.NewRequest(method, url, strings.NewReader(`{"name": "a", "size": 1, "zones": 2}`))
			if err != nil {
				return 0, err
			}
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				return 0, err
			}
			if resp.StatusCode < http.StatusNoContent {
				err = json.NewDecoder(resp.Body).Decode(into)
			}
			return resp.StatusCode, errors.Join(err, resp.Body.Close())
		}
		replaces := func(_ context.Context, _ client.Client, _ *unstructured.Unstructured, status fields) (fields, error) {
			if status != nil {
				return nil, nil
			}
			var made fields
			code, err := ask(http.MethodPost, things, &made)
			if code == http.StatusConflict {
				var all struct{ Items []fields }
				if _, err = ask(http.MethodGet, things, &all); err == nil {
					_, err = ask(http.MethodDelete, fmt.Sprint(things, "/", all.Items[0]["id"]), &made)
				}
			}
			if err != nil || code >= http.StatusBadRequest {
				return nil, errors.Join(err, errors.New("not made yet"))
			}
			return fields{"thing": made["id"], "link": fmt.Sprint(things, "/", made["id"])}, nil
		}
		r := passes(loose{work: replaces}.check(fmt.Sprintf("remotes: [{hosts: [api.test], collections: [{name: things, path: /things, unique: name, numericIDs: %t}]}]\n", numeric)+
			"waive: [{property: no-leaks, reason: it has no finalizer}]\n"+fault("remote-error", "500-after", "POST *", 1)+oneWidget, 1))
		Expect(stepsNamed(r.Trace(), "DELETE")).To(HaveLen(1))
	}, Entry("as a text", false), Entry("as a number", true))

	DescribeTable("how long a poll's call took, whatever its name", func(reading func(time.Duration) any) {
		passes(loose{func(ctx context.Context, c client.Client, w *unstructured.Unstructured, status fields) (fields, error) {
			began := time.Now()
			if last, _ := status["at"].(int64); began.Unix()-last < 60 {
				return nil, nil
			}
			err := c.Create(ctx, configMap("probe"), client.DryRunAll)
			return fields{"ping": reading(time.Since(began)), "at": began.Unix()}, err
		}, 5 * time.Minute}.check(oneWidget, 12))
	},
		Entry("in milliseconds", func(d time.Duration) any { return d.Milliseconds() }),
		Entry("in seconds", func(d time.Duration) any { return d.Seconds() }),
	)

	It("what it notes of a failure, whatever the fields are called", func() {
		passes(loose{work: func(ctx context.Context, c client.Client, w *unstructured.Unstructured, status fields) (fields, error) {
			if status["ready"] == true {
				return nil, nil
			}
			goes, _ := status["goes"].(int64)
			diary, _ := status["diary"].([]any)
			set := fields{"goes": goes + 1, "diary": append(diary, fields{"go": goes, "at": time.Now().Format(time.RFC3339)})}
			err := client.IgnoreAlreadyExists(createChild(ctx, c, w, configMap("child")))
			if set["ready"] = err == nil; err != nil {
				set["trouble"] = "Refused"
			}
			return set, err
		}}.check(fault("api-error", "500", "create ConfigMap*", 1)+oneWidget, 1))
	})

	DescribeTable("a cron job", func(period time.Duration) {
		passes(check(widgets(rounds(period), nil), oneWidget, 4))
	}, Entry("every ten minutes", 10*time.Minute), Entry("every two minutes", 2*time.Minute))

	It("a cron job on a ticker of its own", func() {
		passes(check(operator(func(ctx context.Context, mgr ctrl.Manager) error {
			return errors.Join((&fixture.Reconciler{}).Setup(ctx, mgr), mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
				wait.UntilWithContext(ctx, func(ctx context.Context) {
					var w fixture.Widget
					if mgr.GetClient().Get(ctx, client.ObjectKey{Namespace: "default", Name: "a"}, &w) == nil {
						_, _ = rounds(10*time.Minute)(ctx, mgr.GetClient(), &w) // The next tick tries again.
					}
				}, 10*time.Minute)
				return nil
			})))
		}), noFaults+oneWidget, 3))
	})
})

var _ = Describe("the oracle sees", func() {
	// halfway writes the size and then one more field, which it forgets if the second write fails.
	halfway := func(field string, value func(*unstructured.Unstructured) any) loose {
		return loose{work: func(ctx context.Context, c client.Client, w *unstructured.Unstructured, status fields) (fields, error) {
			if status["size"] == sizeOf(w) {
				return nil, nil
			}
			return fields{field: value(w)}, setStatus(ctx, c, w, fields{"size": sizeOf(w)})
		}}
	}
	secondHalfFails := fault("api-error", "500", "patch Widget/status*", 4)
	named := func(w *unstructured.Unstructured) any { return "worker-" + strings.Repeat("x", int(sizeOf(w))) }

	DescribeTable("a stale field whatever it is called", func(field string, value func(*unstructured.Unstructured) any) {
		breaks(halfway(field, value).check(secondHalfFails+resized, 1), "same-outcome", "status."+field+" is")
	},
		Entry(nil, "serviceAccount", named), Entry(nil, "lastApplied", named), Entry(nil, "clusterID", named), Entry(nil, "latencyClass", named),
		Entry(nil, "observedGeneration", func(w *unstructured.Unstructured) any { return w.GetGeneration() }),
		Entry(nil, "message", func(w *unstructured.Unstructured) any { return fmt.Sprint("the size is ", sizeOf(w)) }),
	)

	It("what was wrong before the last deletion", func() {
		breaks(halfway("worker", named).check(secondHalfFails+resized+deleteLast, 1), "same-outcome", "before the next deletion", "status.worker is")
	})

	copiesMap := func(ctx context.Context, c client.Client, _ *unstructured.Unstructured, _ fields) (fields, error) {
		source := configMap("source")
		err := c.Get(ctx, client.ObjectKeyFromObject(source), source)
		return fields{"copy": source.Data["value"]}, client.IgnoreNotFound(err)
	}
	const editsSource = "\n  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {value: new}}" + settle

	It("a missed wake-up before the last deletion", func() {
		breaks(loose{work: copiesMap}.check(noFaults+oneWidget+editsSource+deleteLast, 2), "no-missed-wakeup", "status.copy")
	})

	It("a missed wake-up that is left to a timer ten hours off", func() {
		breaks(loose{copiesMap, 10 * time.Hour}.check(noFaults+oneWidget+editsSource, 1), "no-missed-wakeup", "status.copy", "no other for 10h")
		By("but not to a poll")
		passes(loose{copiesMap, 10 * time.Minute}.check(noFaults+oneWidget+editsSource, 2))
	})

	It("no missed wake-up in what a far timer's key redoes or counts down", func() {
		passes(loose{func(_ context.Context, _ client.Client, w *unstructured.Unstructured, _ fields) (fields, error) {
			age := time.Since(w.GetCreationTimestamp().Time)
			return fields{"slot": fmt.Sprint("s", int(age/(10*time.Second))), "left": (24*time.Hour - age).Truncate(time.Hour).String()}, nil
		}, 24 * time.Hour}.check(noFaults+oneWidget+editsSource, 2))
	})

	It("a new order that the user asked for and the operator missed", func() {
		source := func(order string) string {
			return "\n  - apply: {apiVersion: v1, kind: ServiceAccount, metadata: {name: source}, imagePullSecrets: " + order + "}" + settle
		}
		breaks(loose{work: func(ctx context.Context, c client.Client, _ *unstructured.Unstructured, _ fields) (fields, error) {
			var source corev1.ServiceAccount
			err := c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "source"}, &source)
			return fields{"order": source.ImagePullSecrets}, err
		}}.check(noFaults+"steps:"+source("[{name: p}, {name: q}]")+fixture.Apply("a", "1")+settle+source("[{name: q}, {name: p}]"), 1), "no-missed-wakeup", "status.order")
	})

	DescribeTable("a key that is left behind on a copy", func(drops bool, warnings int) {
		copies := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			child := configMap("copy")
			_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
				if drops || child.Labels == nil {
					child.Labels = map[string]string{}
				}
				maps.Copy(child.Labels, w.Labels)
				return ctrl.SetControllerReference(w, child, c.Scheme())
			})
			return ctrl.Result{}, err
		}
		r := passes(check(widgets(copies, nil), noFaults+"steps:"+fixture.Apply("a, labels: {team: red, tier: gold}", "1")+settle+fixture.Apply("a, labels: {team: red}", "1"), 3))
		Expect(strings.Count(r.String(), "same-as-fresh (warning): ConfigMap default/copy is unlike in a fresh install of the same specs: metadata.labels.tier")).To(Equal(warnings), r.String)
	}, Entry("for good", false, 1), Entry("but not one that is taken away", true, 0))

	It("a poll that makes one more child each time, with no fault", func() {
		breaks(loose{func(ctx context.Context, c client.Client, w *unstructured.Unstructured, _ fields) (fields, error) {
			child := configMap("")
			child.GenerateName = "child-"
			return nil, createChild(ctx, c, w, child)
		}, 30 * time.Minute}.check(noFaults+oneWidget, 1), "no-duplicates", "at every reconcile")
	})

	DescribeTable("scheduled work that a fault makes it miss", func(savesFirst bool, verdict sim.Verdict, words string) {
		// It sleeps from the second hour of a widget's life to the fourth, and saves its size for then.
		sleeper := loose{func(ctx context.Context, c client.Client, w *unstructured.Unstructured, status fields) (fields, error) {
			hour := time.Since(w.GetCreationTimestamp().Time) / time.Hour
			switch night := hour == 2 || hour == 3; {
			case status == nil:
				return fields{"size": 3}, nil
			case night && status["size"] != int64(0) && savesFirst:
				return fields{"size": 0, "saved": status["size"]}, nil
			case night && status["size"] != int64(0):
				return fields{"saved": status["size"]}, setStatus(ctx, c, w, fields{"size": 0})
			case !night && status["saved"] != nil:
				return fields{"size": status["saved"], "saved": nil}, nil
			}
			return nil, nil
		}, 20 * time.Minute}
		r := sleeper.check(fault("api-error", "500", "patch Widget/status*", 3)+oneWidget+"\n  - wait: 6h", 1)
		Expect(r.Verdict).To(Equal(verdict), r.String)
		Expect(r.String()).To(ContainSubstring(words))
	}, Entry("for good", false, sim.Fail, "status.size is 0, not 3"), Entry("for a moment", true, sim.Pass, "PASS"))
})
