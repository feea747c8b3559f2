package controlplane

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/component-helpers/apps/poddisruptionbudget"
	"k8s.io/utils/ptr"
)

// nextForBudget keeps the status that the API server judges evictions by.
func nextForBudget(l *look, budget *policyv1.PodDisruptionBudget) intent {
	covered := podKind.selected(l, budget.Namespace, selectorOf(budget.Spec.Selector), nil)
	next := &policyv1.PodDisruptionBudget{Status: *budget.Status.DeepCopy()}
	s := &next.Status
	// An eviction that has been granted counts until its Pod is seen to be deleted.
	maps.DeleteFunc(s.DisruptedPods, func(name string, _ metav1.Time) bool {
		return !slices.ContainsFunc(covered, func(pod *corev1.Pod) bool { return pod.Name == name && !isDeleted(pod) })
	})
	s.ObservedGeneration = budget.Generation
	s.CurrentHealthy = count(covered, func(pod *corev1.Pod) bool {
		_, granted := s.DisruptedPods[pod.Name]
		return isReady(pod) && !isDeleted(pod) && !granted
	})
	switch least, most := budget.Spec.MinAvailable, budget.Spec.MaxUnavailable; {
	case most != nil:
		s.ExpectedPods = expectedPods(l, covered)
		s.DesiredHealthy = max(s.ExpectedPods-share(most, s.ExpectedPods, true), 0)
	case least != nil && least.Type == intstr.Int:
		s.ExpectedPods, s.DesiredHealthy = int32(len(covered)), least.IntVal
	case least != nil:
		s.ExpectedPods = expectedPods(l, covered)
		s.DesiredHealthy = share(least, s.ExpectedPods, true)
	}
	if s.DisruptionsAllowed = max(s.CurrentHealthy-s.DesiredHealthy, 0); s.ExpectedPods == 0 {
		s.DisruptionsAllowed = 0
	}
	if poddisruptionbudget.UpdateDisruptionAllowedCondition(next); equality.Semantic.DeepEqual(s, &budget.Status) {
		return intent{}
	}
	return budgetKind.updateStatus(l, budget, func(b *policyv1.PodDisruptionBudget) { b.Status = *s })
}

// expectedPods adds up the replicas of the Pods' workloads. Another kind of controller counts the Pods that it has.
func expectedPods(l *look, covered []*corev1.Pod) (sum int32) {
	seen := map[types.UID]bool{}
	for _, pod := range covered {
		line := l.lineage(podKind.nodeOf(l, pod))
		top := line[len(line)-1]
		if seen[top.uid] || l.controllerOf(pod) == nil {
			continue
		}
		seen[top.uid] = true
		switch workload := l.lookUp(top.key).typed.(type) {
		case *appsv1.Deployment:
			sum += ptr.Deref(workload.Spec.Replicas, 1)
		case *appsv1.ReplicaSet:
			sum += sizeOf(workload)
		case *appsv1.StatefulSet:
			sum += ptr.Deref(workload.Spec.Replicas, 1)
		default:
			seen[top.uid] = false
			sum++
		}
	}
	return sum
}
