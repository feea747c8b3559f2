package sim_test

import (
	"context"
	"errors"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/ginkgosim"
)

func keyIsLost(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
	return ctrl.Result{}, errors.New("the key is lost")
}

var _ = Describe("terminates", func() {
	child := func() *corev1.Secret { return &corev1.Secret{ObjectMeta: configMap("child").ObjectMeta} }
	heldChild := makeChild(func() string { return "child" }, func(s *corev1.Secret) { s.Finalizers = []string{"gone.example.com/old"} })
	const childIsStuck = `Secret default/child is never deleted: finalizer "gone.example.com/old" holds it`

	It("names every stuck object", func() {
		r := breaks(check(widgets(nil, keyIsLost), noFaults+threeWidgets+settle, 1), "terminates")
		Expect(r.String()).To(And(ContainSubstring("Widget default/a"), MatchRegexp(`is also broken for Widget default/\w, Widget default/\w\n`)))
	})

	It("starts from the child that an operator waits for", func() {
		awaitChild := func(ctx context.Context, c client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			if err := c.Delete(ctx, child()); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, nil
		}
		r := breaks(check(widgets(heldChild, awaitChild), noFaults+oneWidget, 1), "terminates", "is also broken for Widget default/a")
		Expect(r.Violations[0].Message).To(HavePrefix(childIsStuck))
	})

	It("blames the child that holds up a deletion in the foreground", func() {
		r := breaks(check(widgets(heldChild, nil), noFaults+oneWidget+"\n  - delete: {"+widgetRef+", propagation: Foreground}", 1),
			"terminates", "Widget default/a waits for it in turn")
		Expect(r.Violations).To(ConsistOf(HaveField("Message", HavePrefix(childIsStuck))))
	})

	It("does not blame the operator for a finalizer that Kubernetes removes", func() {
		const protect = `  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: protect}, webhooks: [{name: protect.example.com,
     admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: gone, path: /protect}},
     rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [DELETE]}]}]}
`
		r := breaks(check(widgets(makeChild(func() string { return "child" }, func(*corev1.Secret) {}), nil),
			protect+noFaults+oneWidget+"\n  - delete: {"+widgetRef+", propagation: Foreground}", 1), "terminates")
		Expect(r.Violations[0].Message).To(And(
			ContainSubstring(metav1.FinalizerDeleteDependents), MatchRegexp(`cannot collect Secret default/child: .*protect.example.com`), Not(ContainSubstring("widgets/widget"))))
	})

	It("does not blame an outage that has ended", func() {
		neverTries := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			if time.Since(w.DeletionTimestamp.Time) < 10*time.Second {
				return ctrl.Result{}, c.Update(ctx, w)
			}
			return ctrl.Result{RequeueAfter: 5 * time.Minute}, nil
		}
		h := operator(func(ctx context.Context, mgr ctrl.Manager) error {
			mgr.GetWebhookServer().Register("/guard", &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
				return admission.Allowed("")
			})})
			return (&fixture.Reconciler{Cleanup: neverTries}).Setup(ctx, mgr)
		})
		script := "script: [{fault: webhook-down, for: 40s, at: {action: 'admit UPDATE*', nth: 2}}]\n"
		r := breaks(check(h, guard+noFaults+script+oneWidget, 1), "terminates")
		Expect(stepsNamed(r.Trace(), "update Widget")[1].Error).To(ContainSubstring("connection refused"))
		Expect(r.Violations[0].Message).To(HaveSuffix("widgets/widget looks at it every 5m0s and never removes it"))
	})

	It("is looked for by Terminate in the seeds after another property's failure", func() {
		giveUp := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			if w.Status.Note != "" {
				return keyIsLost(ctx, c, w)
			}
			if _, err := thing(http.MethodGet)(ctx, c, w); err != nil {
				return writeNote(func(*fixture.Widget) string { return "failed" }, ctrl.Result{RequeueAfter: time.Second})(ctx, c, w)
			}
			return ctrl.Result{}, nil
		}
		text := cloud + "faults: [remote-error]\n" + oneWidget + "\n  - absent: {" + widgetRef + "}"
		r := checkWith(widgets(nil, giveUp), text, sim.Options{Runs: 50, NoShrink: true})
		Expect(r.Violations).To(HaveEach(HaveField("Property", "assert")))
		Expect(r).NotTo(ginkgosim.Terminate())
		Expect(check(widgets(nil, nil), text, 5)).To(ginkgosim.Terminate())
	})
})
