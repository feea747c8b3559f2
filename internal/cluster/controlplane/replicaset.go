package controlplane

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

func sizeOf(set *appsv1.ReplicaSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }

// nextForReplicaSet makes or deletes all the Pods that it has to before it reports, as the
// real controller does in one burst.
func nextForReplicaSet(l *look, set *appsv1.ReplicaSet) intent {
	if l.outcomeOf(l.node) == Ignore {
		return intent{}
	}
	refs, owned := replicaSetKind.controls(set), podKind.of(l, set)
	active := those(owned, isActive)
	act, reason := podKind.claim(l, set, refs, set.Spec.Selector, owned), "FailedCreate"
	switch surplus := len(active) - int(sizeOf(set)); {
	case !act.isNone() || isDeleted(set):
	case surplus < 0:
		act = podKind.create(l, newPod(set, refs, &set.Spec.Template, nil))
	case surplus > 0:
		act, reason = podKind.remove(l, leastMissed(active)), "FailedDelete"
	}
	refused := !act.isNone() && l.refusal != nil
	if !act.isNone() && !refused {
		return act
	}

	available, template := availability{now: l.now, minReadySeconds: set.Spec.MinReadySeconds}, labels.SelectorFromValidatedSet(set.Spec.Template.Labels)
	s := appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation, Replicas: int32(len(active)), ReadyReplicas: count(active, isReady), AvailableReplicas: count(active, available.of),
		FullyLabeledReplicas: count(active, func(pod *corev1.Pod) bool { return template.Matches(labels.Set(pod.Labels)) }),
	}
	if refused {
		if s.Conditions = set.Status.Conditions; len(s.Conditions) == 0 {
			s.Conditions = []appsv1.ReplicaSetCondition{{
				Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: reason, Message: l.refusal.Error(), LastTransitionTime: metav1.NewTime(l.now),
			}}
		}
	}
	if !equality.Semantic.DeepEqual(s, set.Status) {
		report := replicaSetKind.updateStatus(l, set, func(set *appsv1.ReplicaSet) { set.Status = s })
		report.excuse = refused
		return report
	}
	if refused {
		return act
	}
	return available.wait()
}

// leastMissed picks the Pod to delete: the one that has come the least far, costs least, or is newest.
func leastMissed(candidates []*corev1.Pod) *corev1.Pod {
	progress := func(pod *corev1.Pod) int32 {
		return count([]bool{pod.Spec.NodeName != "", pod.Status.Phase == corev1.PodRunning, isReady(pod)}, func(b bool) bool { return b })
	}
	cost := func(pod *corev1.Pod) int {
		n, _ := strconv.Atoi(pod.Annotations[corev1.PodDeletionCost]) // Without one, the cost is 0.
		return n
	}
	newestFirst := slices.Clone(candidates)
	slices.Reverse(newestFirst)
	return slices.MinFunc(newestFirst, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(progress(a), progress(b)), cmp.Compare(cost(a), cost(b)))
	})
}
