package resource_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

func TestSharedPartsAreWhatTheConverterGives(t *testing.T) {
	g := NewWithT(t)
	content := func(containers []corev1.Container, phase corev1.PodPhase) map[string]any {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: containers}, Status: corev1.PodStatus{Phase: phase}}
		want, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
		g.Expect(err).NotTo(HaveOccurred())
		resource.StripHeader(want)
		got, err := resource.ContentOf(pod)
		g.Expect(got, err).To(Equal(want))
		return got["spec"].(map[string]any)
	}
	g.Expect(content([]corev1.Container{}, "")).NotTo(Equal(content(nil, "")))
	g.Expect(resource.Shared(content([]corev1.Container{{Name: "a"}}, corev1.PodPending), content([]corev1.Container{{Name: "a"}}, corev1.PodRunning))).To(BeTrue())
}
