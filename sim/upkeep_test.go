package sim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

// keeper is an operator of widgets whose spec and status take any field.
type keeper struct {
	work func(tending) error
	owns client.Object
	poll time.Duration
}

// tending is one reconcile of a live widget.
type tending struct {
	ctx context.Context
	client.Client
	w *unstructured.Unstructured
}

func (k keeper) check(text string, runs int) *sim.Result {
	GinkgoHelper()
	widget := func() *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: fields{"apiVersion": "example.com/v1", "kind": "Widget"}}
	}
	h := operator(func(_ context.Context, mgr ctrl.Manager) error {
		builder := ctrl.NewControllerManagedBy(mgr).For(widget())
		if k.owns != nil {
			builder = builder.Owns(k.owns)
		}
		return builder.Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			t := tending{ctx, mgr.GetClient(), widget()}
			if err := t.Get(ctx, req.NamespacedName, t.w); err != nil || t.w.GetDeletionTimestamp() != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			if err := k.work(t); err != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{RequeueAfter: k.poll}, nil
		}))
	})
	open := strings.NewReplacer(`"status": {"type"`, `"status": {"x-kubernetes-preserve-unknown-fields": true, "type"`,
		`"spec": {"type"`, `"spec": {"x-kubernetes-preserve-unknown-fields": true, "type"`).Replace(fixture.Text("widgets", text))
	parsed, err := scenarios.Parse(GinkgoT().TempDir()+"/scenario.yaml", []byte(open))
	Expect(err).NotTo(HaveOccurred())
	result, err := h.Check(parsed[0], sim.Options{Runs: runs, NoShrink: true})
	Expect(err).NotTo(HaveOccurred())
	return result
}

func (t tending) spec(field string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(t.w.Object, "spec", field)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func (t tending) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.w.GetNamespace(), Name: name}
}

func (t tending) own(child client.Object, shape func()) error {
	_, err := controllerutil.CreateOrUpdate(t.ctx, t, child, func() error {
		shape()
		return ctrl.SetControllerReference(t.w, child, t.Scheme())
	})
	return err
}

func (t tending) report(status fields) error {
	t.w.Object["status"] = status
	return t.Status().Update(t.ctx, t.w)
}

// send makes a request about the widget's thing in the cloud, and returns the status of the reply.
func (t tending) send(method string, body fields) (int, error) {
	data, _ := json.Marshal(body)
	req, err := http.NewRequestWithContext(t.ctx, method, "https://api.test/things/"+t.w.GetNamespace()+"."+t.w.GetName(), strings.NewReader(string(data)))
	if err != nil {
		return 0, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

// sizeMap keeps the widget's size in a ConfigMap.
func sizeMap(t tending) error {
	child := &corev1.ConfigMap{ObjectMeta: t.named(t.w.GetName() + "-size")}
	return t.own(child, func() { child.Data = map[string]string{"size": t.spec("size")} })
}

// warns demands a pass with a warning in these words, or for none, without any.
func warns(r *sim.Result, words string) {
	GinkgoHelper()
	if passes(r); words == "" {
		Expect(r.Warnings).To(BeEmpty(), r.String)
	} else {
		Expect(r.String()).To(ContainSubstring(words))
	}
}

const (
	// keepsThings is for operators that have no finalizer.
	keepsThings = "waive: [{property: no-leaks, reason: they are kept}]\n"
	sampleA     = "explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 2, secretName: login}}]}"
)

func tamper(deed string) string { return "\n  - tamper: {do: " + deed + "}" }

func patchA(spec string) string {
	return "\n  - patch: {" + widgetRef + ", merge: {spec: " + spec + "}}" + settle
}

var _ = Describe("same-as-fresh", func() {
	members := func(prunes bool) keeper {
		return keeper{owns: &corev1.ConfigMap{}, work: func(t tending) (err error) {
			for i := range int64(12) {
				child := &corev1.ConfigMap{ObjectMeta: t.named(fmt.Sprint(t.w.GetName(), "-", i))}
				if i < sizeOf(t.w) {
					err = errors.Join(err, t.own(child, func() {}))
				} else if prunes && t.Get(t.ctx, client.ObjectKeyFromObject(child), child) == nil {
					err = errors.Join(err, client.IgnoreNotFound(t.Delete(t.ctx, child)))
				}
			}
			return err
		}}
	}

	It("finds a child that is left over, even if a deletion then hides it", func() {
		steps := noFaults + resized + patchA("{size: 1}") + deleteLast
		warns(members(false).check(steps, 1), "ConfigMap default/a-1 is left over")
		warns(members(true).check(steps, 1), "")
	})

	It("finds that from a sample alone", func() {
		warns(members(false).check(noFaults+sampleA, 30), "is left over")
		warns(members(true).check(sampleA, 60), "")
	})

	DescribeTable("compares what a remote holds", func(clears bool, words string) {
		warns(keeper{work: func(t tending) error {
			body := fields{"size": sizeOf(t.w)}
			if note := t.spec("note"); note != "" {
				body["note"] = note
			} else if clears {
				body["note"] = nil
			}
			code, err := t.send(http.MethodPatch, body)
			if code == http.StatusNotFound {
				_, err = t.send(http.MethodPut, body)
			}
			return err
		}}.check(cloud+noFaults+keepsThings+"steps:"+fixture.Apply("a", "1, note: old")+settle+patchA("{note: null}"), 1), words)
	}, Entry("a field that stays", false, `note is "old", not (none)`), Entry("one that is cleared", true, ""))

	It("does not judge a remote that was written from an API server that is behind", func() {
		const behind = "script: [{fault: stale-list, as: before-edit}]\n"
		r := keeper{work: func(t tending) error {
			if status, _ := t.w.Object["status"].(fields); status["size"] == sizeOf(t.w) && sizeOf(t.w) == 2 {
				return nil
			}
			_, err := t.send(http.MethodPut, fields{"size": sizeOf(t.w)})
			return errors.Join(err, t.report(fields{"size": sizeOf(t.w)}))
		}}.check(cloud+noFaults+keepsThings+behind+resized+"\n  - restart: widgets\n  - wait: 1m", 1)
		warns(r, "")
		Expect(r.String()).To(ContainSubstring("faults stale-list"))
	})

	It("takes no password, note of history or kept disk for a relic", func() {
		warns(keeper{work: func(t tending) error {
			secret := &corev1.Secret{ObjectMeta: t.named("password")}
			err := t.own(secret, func() {
				secret.Data = map[string][]byte{"password": []byte(strings.ToUpper(string(t.w.GetUID())))}
				secret.Annotations = map[string]string{"example.com/generation": strconv.FormatInt(t.w.GetGeneration(), 10)}
			})
			return errors.Join(err, t.claim(fmt.Sprint("data-", sizeOf(t.w))))
		}}.check(noFaults+resized, 1), "")
	})

	It("finds an object that stays failed once its spec is mended", func() {
		warns(keeper{work: func(t tending) error {
			if phase, _, _ := unstructured.NestedString(t.w.Object, "status", "phase"); phase == "Failed" || sizeOf(t.w) == 1 {
				return t.report(fields{"phase": "Failed"})
			}
			return t.report(fields{"phase": "Ready"})
		}}.check(noFaults+resized, 1), `status is "not ready"`)
	})
})

func (t tending) claim(name string) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: t.named(name)}
	return t.own(claim, func() {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	})
}

var _ = DescribeTable("honest-status", func(ready func(*appsv1.Deployment) bool, words string) {
	warns(keeper{owns: &appsv1.Deployment{}, work: func(t tending) error {
		d, labels := &appsv1.Deployment{ObjectMeta: t.named("web")}, map[string]string{"app": "web"}
		if err := t.own(d, func() {
			if d.Spec.Selector == nil {
				d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
				d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web"}}
			}
			d.Spec.Template.Spec.Containers[0].Image = "web:" + t.spec("size")
		}); err != nil {
			return err
		}
		return t.report(fields{"ready": ready(d), "observedGeneration": t.w.GetGeneration()})
	}}.check(noFaults+resized+fixture.Apply("a", "1")+fixture.Apply("a", "2"), 8), words)
},
	Entry("Ready at once", func(*appsv1.Deployment) bool { return true }, "had 0 of 1 replicas ready"),
	Entry("Ready by the old Pods", func(d *appsv1.Deployment) bool { return d.Status.ReadyReplicas > 0 }, "had not begun to roll out"),
	Entry("Ready once rolled out", func(d *appsv1.Deployment) bool {
		return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == 1 && d.Status.UpdatedReplicas == 1 && d.Status.ReadyReplicas == 1
	}, ""),
)

var _ = DescribeTable("no-lost-update", func(options []client.MergeFromOption, words string) {
	const late = "script: [{hold: {actor: widgets/widget, action: 'patch Widget default/a'}, until: {actor: user, action: patch *}}, {early: {action: patch Widget a}, after: {action: reconcile default/a}}]\n"
	warns(keeper{work: func(t tending) error {
		before := t.w.DeepCopy()
		tags, _, _ := unstructured.NestedStringSlice(t.w.Object, "spec", "tags")
		if strings.Contains(t.spec("tags"), "managed") {
			return nil
		}
		return errors.Join(unstructured.SetNestedStringSlice(t.w.Object, append(tags, "managed"), "spec", "tags"),
			t.Patch(t.ctx, t.w, client.MergeFromWithOptions(before, options...)))
	}}.check(noFaults+late+"steps:"+fixture.Apply("a", "1, tags: [red]")+patchA("{tags: [red, green]}"), 6), words)
},
	Entry("a list that is written whole", nil, "undid a change to Widget default/a by user"),
	Entry("the same under a lock", []client.MergeFromOption{client.MergeFromWithOptimisticLock{}}, ""),
)

var _ = DescribeTable("backs-off", func(poll time.Duration, returnsError bool, words string) {
	warns(keeper{poll: poll, work: func(t tending) error {
		if err := t.Create(t.ctx, &corev1.ConfigMap{ObjectMeta: t.named("Not A Name")}); returnsError {
			return err
		}
		return nil
	}}.check(noFaults+"waive: [{property: settles, reason: it can never work}]\n"+oneWidget, 1), words)
},
	Entry("a fixed, short delay", 5*time.Second, false, "every 5s, although it is answered with 422"),
	Entry("a long one", 5*time.Minute, false, ""),
	Entry("the work queue's backoff", time.Duration(0), true, ""),
)

var _ = Describe("repairs-drift", func() {
	DescribeTable("of a child", func(k keeper, deed, words string) { warns(k.check(noFaults+oneWidget+tamper(deed), 2), words) },
		Entry("deleted, and not watched", keeper{work: sizeMap}, "delete", "ConfigMap default/a-size was deleted behind the operator's back"),
		Entry("deleted, and watched", keeper{work: sizeMap, owns: &corev1.ConfigMap{}}, "delete", ""),
		Entry("deleted, and polled", keeper{work: sizeMap, poll: 10 * time.Minute}, "delete", ""),
		Entry("edited, and kept in line", keeper{work: sizeMap, owns: &corev1.ConfigMap{}}, "edit", ""),
		Entry("edited, and only ever created", keeper{owns: &corev1.ConfigMap{}, work: func(t tending) error {
			child := &corev1.ConfigMap{ObjectMeta: t.named("once"), Data: map[string]string{"size": t.spec("size")}}
			return t.own(child, func() {})
		}}, "edit", "ConfigMap default/once was edited"),
	)

	publish := func(always bool) func(tending) error {
		return func(t tending) error {
			if t.w.Object["status"] != nil && !always {
				return nil
			}
			_, err := t.send(http.MethodPut, fields{"size": sizeOf(t.w)})
			return errors.Join(err, t.report(fields{"phase": "Ready"}))
		}
	}
	DescribeTable("of a remote resource", func(k keeper, words string) {
		warns(k.check(cloud+noFaults+keepsThings+oneWidget+tamper("delete"), 2), words)
	},
		Entry("by a poll that does not look", keeper{work: publish(false), poll: 5 * time.Minute}, "/things/default.a was deleted"),
		Entry("by a poll that does", keeper{work: publish(true), poll: 5 * time.Minute}, ""),
		Entry("is not asked of an operator that does not poll", keeper{work: publish(true)}, ""),
	)
})

var _ = Describe("spares-others", func() {
	login := func(checks bool) keeper {
		return keeper{owns: &corev1.Secret{}, poll: 10 * time.Minute, work: func(t tending) error {
			secret := &corev1.Secret{ObjectMeta: t.named(t.spec("secretName"))}
			if checks && t.Get(t.ctx, client.ObjectKeyFromObject(secret), secret) == nil && !metav1.IsControlledBy(secret, t.w) {
				return nil
			}
			return t.own(secret, func() { secret.Data = map[string][]byte{"user": []byte(t.w.GetName())} })
		}}
	}

	It("finds a takeover of what is in a child's place", func() {
		create := fixture.Apply("a", "1, secretName: login") + settle
		steps := noFaults + "steps:" + create + deleteLast + tamper("occupy") + create
		warns(login(false).check(steps, 1), "took over Secret default/login")
		warns(login(true).check(steps, 1), "")
	})

	It("finds that from a sample alone", func() {
		warns(login(false).check(noFaults+sampleA, 40), "took over Secret default/login")
		warns(login(true).check(noFaults+sampleA, 40), "")
	})

	It("finds a disk that is deleted and made again for the same spec", func() {
		warns(keeper{owns: &corev1.PersistentVolumeClaim{}, work: func(t tending) error {
			if t.w.GetLabels()["tier"] == "" || t.w.Object["status"] != nil {
				return t.claim("data")
			}
			return errors.Join(t.report(fields{"moved": true}), t.Delete(t.ctx, &corev1.PersistentVolumeClaim{ObjectMeta: t.named("data")}))
		}}.check(noFaults+oneWidget+fixture.Apply("a, labels: {tier: gold}", "1"), 1), "deleted PersistentVolumeClaim default/data, which Widget default/a still wanted")
	})
})

var _ = Describe("an unusual step", func() {
	rejects := keeper{work: func(t tending) error {
		if sizeOf(t.w) == 0 {
			return errors.New("the size must be positive")
		}
		if sizeOf(t.w) > 1 {
			return t.Create(t.ctx, &corev1.ConfigMap{ObjectMeta: t.named("a-size")})
		}
		return sizeMap(t)
	}}
	resize := func(size, modifier string) string {
		return noFaults + oneWidget + "\n  - patch: {" + widgetRef + ", merge: {spec: {size: " + size + "}}}" + modifier
	}

	It("makes a warning of what follows", func() {
		breaks(rejects.check(resize("2", ""), 1), "settles")
		warns(rejects.check(resize("2", "\n    unusual: true"), 1), "comes after an unusual step")
	})

	It("may be answered with an error of the operator's own", func() {
		breaks(rejects.check(resize("0", ""), 1), "settles")
		warns(rejects.check(resize("0", "\n    unusual: true"), 1), "")
	})
})

var _ = It("a timer step reaches work that is hours off", func() {
	const period = 5 * time.Hour
	ages := keeper{poll: period, work: func(t tending) error {
		return t.report(fields{"rounds": int64(time.Since(t.w.GetCreationTimestamp().Time) / period)})
	}}
	passes(ages.check(noFaults+oneWidget+"\n  - timer: {}\n  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {rounds: 1}}", 1))
})

var _ = It("a poll that only a restart frees has missed a wake-up", func() {
	h := operator(func(_ context.Context, mgr ctrl.Manager) error {
		first := map[string]types.UID{}
		return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			t := tending{ctx, mgr.GetClient(), &unstructured.Unstructured{Object: fields{"apiVersion": "example.com/v1", "kind": "Widget"}}}
			if err := t.Get(ctx, req.NamespacedName, t.w); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			if known, seen := first[req.Name]; seen && known != t.w.GetUID() {
				return ctrl.Result{RequeueAfter: 5 * time.Minute}, nil
			}
			first[req.Name] = t.w.GetUID()
			return ctrl.Result{}, sizeMap(t)
		}))
	})
	breaks(check(h, noFaults+oneWidget+deleteLast+settle+fixture.Apply("a", "1"), 1), "no-missed-wakeup", "after a restart")
})
