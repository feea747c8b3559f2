package sim_test

import (
	"context"
	"errors"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

// A database runs a widget as a StatefulSet with claims, or as a Deployment. The widget's status
// has the number of ready Pods, and where they are. With no field set it is sound.
type database struct {
	stateless bool
	// deaf does not watch Pods, ownerless leaves its workload behind, and restless changes the template each time.
	deaf, ownerless, restless bool
}

func (d database) harness() sim.Harness {
	return operator(func(_ context.Context, mgr ctrl.Manager) error {
		builder := ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).Owns(d.blank())
		if !d.deaf {
			builder.Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pod client.Object) []reconcile.Request {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.GetNamespace(), Name: pod.GetLabels()["widget"]}}}
			}))
		}
		return builder.Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: d.live})
	})
}

func (d database) blank() client.Object {
	if d.stateless {
		return &appsv1.Deployment{}
	}
	return &appsv1.StatefulSet{}
}

func (d database) live(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
	workload, labels, size := d.blank(), map[string]string{"widget": w.Name}, ptr.To(int32(w.Spec.Size))
	workload.SetNamespace(w.Namespace)
	workload.SetName(w.Name)
	_, err := ctrl.CreateOrUpdate(ctx, c, workload, func() error {
		var template *corev1.PodTemplateSpec
		switch o := workload.(type) {
		case *appsv1.Deployment:
			template, o.Spec.Replicas, o.Spec.Selector = &o.Spec.Template, size, &metav1.LabelSelector{MatchLabels: labels}
		case *appsv1.StatefulSet:
			template, o.Spec.Replicas, o.Spec.Selector = &o.Spec.Template, size, &metav1.LabelSelector{MatchLabels: labels}
			if o.UID == "" {
				o.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
					Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
				}}}
			}
		}
		if template.Labels, template.Annotations = labels, map[string]string{"note": w.Spec.Note}; workload.GetUID() == "" {
			template.Spec.Containers = []corev1.Container{{Name: "db", Image: "db"}}
		}
		if d.restless {
			template.Annotations["seen"] = workload.GetResourceVersion()
		}
		if d.ownerless {
			return nil
		}
		return ctrl.SetControllerReference(w, workload, c.Scheme())
	})
	var pods corev1.PodList
	if err = errors.Join(err, c.List(ctx, &pods, client.MatchingLabels(labels))); err != nil {
		return ctrl.Result{}, err
	}
	var places []string
	for _, pod := range pods.Items {
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }) {
			places = append(places, pod.Name+"@"+pod.Spec.NodeName)
		}
	}
	slices.Sort(places)
	if now := (fixture.State{Size: len(places), Note: strings.Join(places, ",")}); now != w.Status {
		w.Status = now
		return ctrl.Result{}, c.Status().Update(ctx, w)
	}
	return ctrl.Result{}, nil
}

const (
	newNote     = "\n  - patch: {" + widgetRef + ", merge: {spec: {note: new}}}"
	jobTemplate = "template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}"
	cronJob     = "\n  - apply: {apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: '* * * * *', jobTemplate: {spec: {" + jobTemplate + "}}}}"
)

func readyPods(n string) string {
	return "\n  - assert: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: {size: " + n + "}}"
}

var _ = Describe("workloads", func() {
	edits := "steps:" + fixture.Apply("a", "1") + fixture.Apply("a", "3") + newNote + fixture.Apply("a", "2") + readyPods("2")

	DescribeTable("raise no alarm about a sound operator, under every fault", func(d database) {
		passes(check(d.harness(), "strict: true\n"+edits, 15))
	}, Entry("of a StatefulSet", database{}), Entry("of a Deployment", database{stateless: true}))

	It("take the same steps each time that a seed is run", func() {
		first, again := check(database{}.harness(), edits, 6), check(database{}.harness(), edits, 6)
		Expect(again.Digest).To(And(Equal(first.Digest), Not(BeEmpty())))
	})

	for _, fault := range scenarios.AllFaults() {
		if faults.Named(fault).Sites&faults.Workloads == 0 {
			continue
		}
		It("are struck by "+string(fault)+" at a seed's choice, and recover", func() {
			var struck []*trace.Step
			for seed := int64(1); seed < 60 && len(struck) == 0; seed++ {
				r := passes(checkWith(database{}.harness(), "faults: ["+string(fault)+"]\n"+edits, sim.Options{Seed: seed, Runs: 1}))
				struck = stepsWhere(r.Trace(), func(s *trace.Step) bool { return s.Fault != "" })
			}
			Expect(struck).To(HaveEach(HaveField("Fault", HavePrefix(string(fault)))))
		})
	}

	It("show an operator that misses the replacement of a Pod", func() {
		h, steps := database{stateless: true, deaf: true}.harness(), "steps:"+fixture.Apply("a", "1")+settle
		breaks(check(h, noFaults+"script: [{fault: pod-eviction, at: {action: 'finish Pod*'}}]\n"+steps, 10), "no-missed-wakeup")
	})

	It("hide no leak and no hot loop", func() {
		breaks(check(database{ownerless: true}.harness(), noFaults+oneWidget, 1), "no-leaks", "StatefulSet default/a is left")
		breaks(check(database{stateless: true, restless: true}.harness(), noFaults+oneWidget, 1), "settles")
	})

	It("are no hot loop when they are large", func() {
		passes(check(database{}.harness(), noFaults+"steps:"+fixture.Apply("a", "42")+settle+newNote+readyPods("42"), 1))
	})

	It("do not hold up the deletion of a volume with a claim that they retain", func() {
		volume := "\n  - apply: {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: reconsim, " +
			"accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /d}}}" + settle
		passes(check(database{}.harness(), noFaults+"steps:"+volume+fixture.Apply("a", "1")+
			"\n  - assert: {apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, status: {phase: Bound}}", 2))
	})

	It("keep to a schedule only while the scenario waits", func() {
		h := widgets(reportSize, nil)
		Expect(stepsNamed(passes(check(h, oneWidget+cronJob+settle, 1)).Trace(), "launch")).To(BeEmpty())
		Expect(stepsNamed(passes(check(h, noFaults+oneWidget+cronJob+"\n  - wait: 5m", 1)).Trace(), "launch")).To(HaveLen(5))
		passes(check(h, oneWidget+cronJob+"\n  - wait: 5m", 10))
	})

	It("let a deadline run out when a step needs that", func() {
		job := "apiVersion: batch/v1, kind: Job, "
		passes(check(widgets(reportSize, nil), "steps:\n  - apply: {"+job+"metadata: {name: j}, spec: {ttlSecondsAfterFinished: 1, "+jobTemplate+"}}"+
			"\n  - assert: {"+job+"metadata: {name: j}, status: {succeeded: 1}}\n  - absent: {"+job+"name: j}", 3))
	})

	It("cost no step where there are none", func() {
		t := passes(check(widgets(reportSize, nil), oneWidget+"\n  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}"+
			"\n  - assert: {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: default}}"+
			"\n  - assert: {apiVersion: v1, kind: Node, metadata: {name: reconsim-1}}", 1)).Trace()
		Expect(stepsWhere(t, func(s *trace.Step) bool { return s.Actor == "workloads" })).To(BeEmpty())
	})

	It("run on the scenario's Nodes, if it has any", func() {
		passes(check(database{}.harness(), "steps:\n  - apply: {apiVersion: v1, kind: Node, metadata: {name: own}}"+fixture.Apply("a", "1")+
			"\n  - assert: {apiVersion: v1, kind: Pod, metadata: {name: a-0}, spec: {nodeName: own}}\n  - absent: {apiVersion: v1, kind: Node, name: reconsim-1}", 2))
	})
})

var _ = Describe("every cluster", func() {
	It("keeps its fittings out of rules and of names with a star", func() {
		passes(check(widgets(reportSize, nil), "rules: [{name: none, kind: ConfigMap, always: 'false'}]\n"+oneWidget+
			"\n  - absent: {apiVersion: v1, kind: ConfigMap, name: '*'}\n  - assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}}", 1))
	})

	It("issues a certificate without cert-manager's CRDs", func() {
		passes(check(widgets(reportSize, nil), oneWidget+"\n  - apply: {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: tls}}"+
			"\n  - assert: {apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls}", 3))
	})
})

var _ = Describe("a status rule", func() {
	It("plays another operator", func() {
		rule := "statuses: [{apiVersion: example.com/v1, kind: Widget, status: {size: 7, note: $(name)}}]\n"
		passes(check(widgets(nil, nil), rule+oneWidget+readyPods("7, note: a"), 5))
	})

	It("is refused if nothing defines its kind", func() {
		_, err := widgets(nil, nil).Check(parse("statuses: [{apiVersion: example.com/v1, kind: Wigdet, status: {size: 7}}]\n"+oneWidget), sim.Options{})
		Expect(err).To(MatchError(ContainSubstring(`scenario.yaml:6: no matches for kind "Wigdet"`)))
	})
})
