package sim_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

// watching is an operator that keeps a watch of its own open.
func watching(options metav1.ListOptions) sim.Harness {
	return operator(func(ctx context.Context, mgr ctrl.Manager) error {
		if err := (&fixture.Reconciler{Live: reportSize}).Setup(ctx, mgr); err != nil {
			return err
		}
		client, err := corev1client.NewForConfig(mgr.GetConfig())
		if err != nil {
			return err
		}
		return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			for ctx.Err() == nil {
				if w, err := client.ConfigMaps(corev1.NamespaceDefault).Watch(ctx, options); err == nil {
					for range w.ResultChan() { //nolint:revive // Only its end matters.
					}
				}
			}
			return nil
		}))
	})
}

// lifeOfFirstWatch lists the deliveries up to the first end of a watch, with their times.
func lifeOfFirstWatch(t *trace.Trace) (life []string) {
	opened := stepsNamed(t, "watch ConfigMap")[0]
	for _, s := range stepsWhere(t, func(s *trace.Step) bool { return s.Kind == trace.Delivery && s.Actor == opened.Actor }) {
		if life = append(life, fmt.Sprint((s.At-opened.At).Round(time.Second), " ", s.Action)); strings.HasPrefix(s.Action, "time out") {
			break
		}
	}
	return life
}

var _ = Describe("a watch", func() {
	DescribeTable("of the operator's own ends on time, and the run still settles", func(options metav1.ListOptions, life ...string) {
		t := passes(check(watching(options), noFaults+oneWidget+"\n  - wait: 40m", 1)).Trace()
		Expect(lifeOfFirstWatch(t)).To(Equal(life))
	},
		Entry("with a timeout", metav1.ListOptions{TimeoutSeconds: ptr.To[int64](10)}, "10s time out the watch"),
		Entry("with none", metav1.ListOptions{}, "30m0s time out the watch"),
		Entry("with bookmarks", metav1.ListOptions{TimeoutSeconds: ptr.To[int64](150), AllowWatchBookmarks: true},
			"1m0s deliver BOOKMARK", "2m0s deliver BOOKMARK", "2m30s deliver BOOKMARK", "2m30s time out the watch"),
	)

	It("of an informer costs no step in quiet time, and resumes after its next event", func() {
		t := passes(check(widgets(reportSize, nil), noFaults+oneWidget+"\n  - wait: 5h"+fixture.Apply("a", "2")+settle+"\n  - assert: "+hasStatus("{size: 2}"), 1)).Trace()
		changed := stepsNamed(t, "apply")[1]
		Expect(stepsWhere(t, func(s *trace.Step) bool { return s.At > time.Hour && s.Index < changed.Index })).To(BeEmpty())
		ended, resumed := stepsNamed(t, "time out the watch")[0], stepsNamed(t, "watch Widget")[1]
		Expect(ended.At - changed.At).To(BeNumerically("~", 0, 5*time.Second))
		Expect(resumed.Index).To(BeNumerically(">", ended.Index))
		Expect(resumed.Call.URL).To(And(ContainSubstring("resourceVersion="), Not(ContainSubstring("sendInitialEvents"))))
	})
})
