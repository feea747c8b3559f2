package sim_test

import (
	"context"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

func hasStatus(status string) string {
	return "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, status: " + status + "}"
}

var _ = Describe("steps", func() {
	correct := widgets(reportSize, nil)

	It("race with the operator unless a settle comes first", func() {
		raced := func(between string) (count int) {
			for seed := range int64(12) {
				t := passes(checkWith(correct, noFaults+"steps:"+fixture.Apply("a", "1")+between+"\n  - delete: {"+widgetRef+"}", sim.Options{Seed: seed + 1, Runs: 1})).Trace()
				if reported := stepsNamed(t, "update Widget/status"); len(reported) == 0 || reported[0].Index > stepsNamed(t, "delete")[0].Index {
					count++
				}
			}
			return count
		}
		Expect(raced("")).To(And(BeNumerically(">", 0), BeNumerically("<", 12)))
		Expect(raced(settle)).To(BeZero())
	})

	It("apply drops what the last apply set, and keeps what others set", func() {
		cm := "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: "
		passes(check(correct, "steps:\n  - apply: "+cm+"{old: x, same: x}}\n  - patch: {apiVersion: v1, kind: ConfigMap, name: c, merge: {data: {theirs: x}}}"+
			"\n  - apply: "+cm+"{same: z}}\n  - assert: "+cm+"{old: null, same: z, theirs: x}}", 2))
	})

	DescribeTable("break assert", func(steps string, words ...string) {
		breaks(check(guarded(), guard+cloud+oneWidget+"\n  - "+steps, 1), "assert", words...)
	},
		Entry("when an assertion is false", "assert: "+hasStatus("{size: 7}"), "scenario.yaml:", "status.size is (none), want 7"),
		Entry("when an object is not absent", "absent: {"+widgetRef+"}", "Widget default/a exists"),
		Entry("when a webhook denies them", fixture.Apply("forbidden", "1")[5:], "that name is taken"),
		Entry("when they should be refused and are not", fixture.Apply("b", "1")[5:]+"\n    refused: taken", "it succeeded"),
		Entry("when they are refused for another reason", fixture.Apply("b", "-1")[5:]+"\n    refused: taken", "greater than or equal to 0"),
		Entry("when what they await never comes", "await: "+hasStatus("{size: 7}"), "after 1h"),
		Entry("when a webhook's operator is uninstalled", "uninstall: widgets\n  - patch: {"+widgetRef+", merge: {spec: {size: 2}}}\n  - upgrade: widgets", "connection refused"),
	)

	It("may be refused, and are tried again after an outage", func() {
		passes(check(guarded(), guard+cloud+"steps:\n  - restart: widgets"+fixture.Apply("a", "1")+fixture.Apply("forbidden", "1")+"\n    refused: that name is taken", 25))
	})

	It("see an outside actor's change during consistently", func() {
		meddle := "\n  - alongside: {name: meddler, steps: [{wait: 2m}, {patch: {" + widgetRef + ", merge: {spec: {size: 2}}}}]}"
		hold := func(length string) string {
			return noFaults + "script: [{early: {action: 'consistently*'}}]\n" + oneWidget + meddle + "\n  - consistently: {for: " + length + ", object: " + hasStatus("{size: 1}") + "}"
		}
		passes(checkWith(correct, hold("1m"), sim.Options{Seed: 1, Runs: 1}))
		breaks(check(correct, hold("5m"), 1), "assert", "status.size is 2, want 1", "meddler")
	})

	It("change a remote behind the operator's back", func() {
		breaks(check(widgets(thing(http.MethodPut), thing(http.MethodDelete)), cloud+noFaults+oneWidget+"\n  - remote: {method: DELETE, url: 'https://api.test/things/a'}", 1),
			"no-missed-wakeup", "made api.test: /things/a")
	})

	It("hold a workload back and let it go", func() {
		job := "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, "
		passes(check(correct, "steps:\n  - workload: {kind: Job, name: j, outcome: hold}\n  - apply: "+job+"spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}"+
			"\n  - assert: "+job+"status: {succeeded: null}}\n  - workload: {kind: Job, name: j, outcome: ready}\n  - assert: "+job+"status: {succeeded: 1}}", 3))
	})

	It("start from fixtures, deletion mark and all", func() {
		dumped := &fixture.Widget{ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "a", UID: "kept", Finalizers: []string{fixture.Finalizer, "gone.example.com/old"},
			DeletionTimestamp: &metav1.Time{Time: time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)},
		}}
		r := breaks(checkWith(correct, "steps:"+settle, sim.Options{Runs: 1, Given: []client.Object{dumped}}), "terminates", `finalizer "gone.example.com/old" holds it`)
		var w fixture.Widget
		Expect(r.Reader(0).Get(context.Background(), client.ObjectKeyFromObject(dumped), &w)).To(Succeed())
		Expect(w.UID).To(BeEquivalentTo("kept"))
	})

	It("are followed by the phases in their order", func() {
		var phases []trace.Phase
		for _, s := range passes(check(correct, noFaults+oneWidget, 1)).Trace().Steps {
			if len(phases) == 0 || phases[len(phases)-1] != s.Phase {
				phases = append(phases, s.Phase)
			}
		}
		Expect(phases).To(Equal([]trace.Phase{trace.Play, trace.Probe, trace.Teardown}))
	})

	DescribeTable("that name what does not exist are bad input", func(text, cause string) {
		_, err := correct.Check(parse(text), sim.Options{})
		Expect(err).To(MatchError(MatchRegexp(`scenario\.yaml:\d+: ` + cause)))
	},
		Entry("an operator", "operators: [widget]\n"+oneWidget, `unknown operator "widget"; did you mean "widgets"`),
		Entry("a version", "steps: [{upgrade: widgets@v9}]", `unknown operator "widgets@v9"`),
		Entry("a kind", "steps: [{delete: {apiVersion: example.com/v1, kind: Wigdet, name: a}}]", `no matches for kind "Wigdet".*did you mean "Widget"`),
		Entry("a rule's kind", "rules: [{name: r, kind: Widgets, always: 'false'}]\n"+oneWidget, `rule "r": the cluster has no kind "Widgets"; did you mean "Widget"`),
		Entry("a field of a sample", "explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {sise: 1}}]}",
			`Widget "a": unknown field "spec.sise"`),
		Entry("a field of a merge patch", "steps: [{patch: {"+widgetRef+", merge: {spec: {sise: null}}}}]", `Widget "a": unknown field "spec.sise"`),
		Entry("a field of a JSON patch", "steps: [{patch: {"+widgetRef+", json: [{op: add, path: /spec/sise, value: 1}]}}]", `Widget "a": unknown field "spec.sise"`),
		Entry("a field of a strategic patch", "steps: [{patch: {apiVersion: v1, kind: Pod, name: a, strategic: {spec: {containers: [{name: a, $patch: merge, imago: b}]}}}}]",
			`Pod "a": unknown field "spec.containers.0..imago"`),
		Entry("a field of a built-in kind", "steps: [{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}}]", `ConfigMap "a": unknown field "date"`),
	)

	It("may use a field that only an earlier or a later CRD has", func() {
		renamed := strings.ReplaceAll(fixture.CRD, `"note"`, `"remark"`)
		passes(check(correct, noFaults+"steps:"+fixture.Apply("a", "1, note: old")+"\n  - install: "+renamed+fixture.Apply("b", "1, remark: new"), 1))
	})
})

var _ = Describe("a body in Go", func() {
	create := func(c *sim.Cluster) (g Gomega, size func() (int, error)) {
		g = NewWithT(c)
		w := &fixture.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}, Spec: fixture.State{Size: 3}}
		g.Expect(c.Create(c.Context(), w)).To(Succeed())
		return g, func() (int, error) {
			err := c.Get(c.Context(), client.ObjectKeyFromObject(w), w)
			return w.Status.Size, err
		}
	}

	It("waits on the virtual clock", func() {
		passes(checkWith(widgets(reportSize, nil), "steps:"+settle, sim.Options{Runs: 10, Body: func(c *sim.Cluster) {
			g, size := create(c)
			c.Settle()
			g.Consistently(size, time.Hour, 10*time.Minute).Should(Equal(3))
		}}))
	})

	It("is caught when it assumes that the operator is quick", func() {
		breaks(checkWith(widgets(reportSize, nil), noFaults+"steps:"+settle, sim.Options{Runs: 30, Body: func(c *sim.Cluster) {
			g, size := create(c)
			g.Eventually(size, time.Second, 100*time.Millisecond).Should(Equal(3))
		}}), "assert", "steps_test.go:", "Timed out")
	})
})
