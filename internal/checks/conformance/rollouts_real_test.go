//go:build realcluster

package conformance

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

// A standIn does the scheduler's and the kubelet's work. It makes one change at a time in
// each namespace, so that the controllers see every state.
type standIn struct {
	client    kubernetes.Interface
	addresses int
}

func (s *standIn) tick(ctx context.Context) {
	list, err := s.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	served := map[string]bool{}
	for _, pod := range list.Items {
		if !served[pod.Namespace] {
			served[pod.Namespace] = s.advance(ctx, &pod)
		}
	}
}

// advance reports whether there was anything to do. What fails is done again at the next tick.
func (s *standIn) advance(ctx context.Context, pod *corev1.Pod) bool {
	pods := s.client.CoreV1().Pods(pod.Namespace)
	show := func(phase corev1.PodPhase, ready corev1.ConditionStatus) {
		pod.Status.Phase, pod.Status.Conditions = phase, []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()}}
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	runs := pod.Status.Phase == corev1.PodRunning
	switch {
	case runs && (pod.DeletionTimestamp != nil || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways):
		show(corev1.PodSucceeded, corev1.ConditionFalse)
	case pod.DeletionTimestamp != nil:
		_ = pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
	case pod.Spec.NodeName == "":
		node := "reconsim-1"
		if a := pod.Spec.Affinity; a != nil {
			node = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
		}
		_ = pods.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}, metav1.CreateOptions{})
	case pod.Status.Phase == corev1.PodPending:
		s.addresses++
		pod.Status.PodIP = fmt.Sprintf("10.244.%d.%d", s.addresses/200, 1+s.addresses%200)
		show(corev1.PodRunning, corev1.ConditionTrue)
	default:
		return false
	}
	return true
}

// TestRealRollouts checks the recordings against real controllers, or makes them.
func TestRealRollouts(t *testing.T) {
	g := NewWithT(t)
	cluster, err := realcluster.Start(t.Context(), realcluster.Options{
		Workloads: true, ServerFlags: map[string]string{"disable-admission-plugins": "ServiceAccount,TaintNodesByCondition"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(cluster.Stop()).To(Succeed()) }()
	transport, err := rest.TransportFor(cluster.Config)
	g.Expect(err).NotTo(HaveOccurred())
	kubelet := &standIn{client: kubernetes.NewForConfigOrDie(cluster.Config)}
	for _, name := range []string{"reconsim-1", "reconsim-2", "reconsim-3"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
		g.Expect(kubelet.client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	}
	go wait.UntilWithContext(t.Context(), kubelet.tick, 2*time.Second)

	var mu sync.Mutex
	var all sync.WaitGroup
	seen := map[string][]stretch{}
	for _, r := range readYAML[[]rollout](t, rolloutFile) {
		all.Go(func() {
			t.Run(r.Name, func(t *testing.T) {
				stretches := r.play(t, Target{URL: strings.TrimSuffix(cluster.Config.Host, "/"), Transport: transport}, 10*time.Second)
				mu.Lock()
				defer mu.Unlock()
				seen[r.Name] = stretches
			})
		})
	}
	all.Wait()
	if *record {
		data, err := yaml.Marshal(seen)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(recordingFile, data, 0o644)).To(Succeed())
	}
	// The statuses on the way depend on the real controllers' timing.
	for name, stretches := range readYAML[map[string][]stretch](t, recordingFile) {
		for i, s := range stretches {
			g.Expect(seen[name][i].End).To(Equal(s.End), name)
		}
	}
}
