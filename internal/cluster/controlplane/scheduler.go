package controlplane

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// otherSchedulers is how long a Pod that names another scheduler is left to it.
const otherSchedulers = time.Minute

// schedule binds the Pod to a Node, or says why it cannot.
func (k *kubelet) schedule() intent {
	if len(k.pod.Spec.SchedulingGates) > 0 {
		return intent{}
	}
	node, problem := k.place(), k.unboundClaim()
	if problem == "" && node == nil {
		problem = fmt.Sprintf("0/%d nodes are available.", len(nodeKind.where(k.look, "", nil)))
	}
	var next intent
	if problem == "" {
		next = podKind.request(k.look, http.MethodPost, k.pod, "binding", &corev1.Binding{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
			ObjectMeta: metav1.ObjectMeta{Name: k.pod.Name, UID: k.pod.UID}, Target: corev1.ObjectReference{Kind: nodeKind.name, Name: node.Name},
		})
	} else if podCondition(&k.pod.Status, corev1.PodScheduled).Message != problem {
		next = podKind.updateStatus(k.look, k.pod, func(pod *corev1.Pod) {
			setPodCondition(&pod.Status, corev1.PodScheduled, corev1.PodReasonUnschedulable, problem)
		})
	}
	if !next.isNone() && k.pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		next = next.due(k.arrival("scheduled", func() time.Duration { return otherSchedulers }), Mandated)
	}
	return next.named("schedule")
}

// unboundClaim says which claim is not there to be mounted. One that is yet to be bound is waited for on the Node.
func (k *kubelet) unboundClaim() string {
	for _, name := range claimsOf(k.pod) {
		switch claim := claimKind.get(k.look, k.pod.Namespace, name); {
		case claim == nil && !k.wasGiven():
			return fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim != nil && isDeleted(claim):
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		}
	}
	return ""
}

// place picks the Node that has the fewest Pods of the same controller, or nil. A selector
// that no Node fits was written for another cluster, and is passed over.
func (k *kubelet) place() *corev1.Node {
	nodes := nodeKind.where(k.look, "", nil)
	if suited := those(nodes, func(node *corev1.Node) bool { return suits(k.pod, node) }); len(suited) > 0 || destinationOf(k.pod) != "" {
		nodes = suited
	}
	nodes = those(nodes, func(node *corev1.Node) bool {
		return !isUnreachable(node) && tolerates(k.pod, node, corev1.TaintEffectNoSchedule) && tolerates(k.pod, node, corev1.TaintEffectNoExecute)
	})
	if len(nodes) == 0 {
		return nil
	}
	load := map[string]int{}
	if controller := k.controllerOf(k.pod); controller != nil {
		for _, n := range k.dependents(controller) {
			if sibling, ok := n.typed.(*corev1.Pod); ok && isActive(sibling) {
				load[sibling.Spec.NodeName]++
			}
		}
	}
	return slices.MinFunc(nodes, func(a, b *corev1.Node) int {
		return cmp.Or(load[a.Name]-load[b.Name], cmp.Compare(hashOf(a.Name+k.pod.Name), hashOf(b.Name+k.pod.Name)))
	})
}

func suits(pod *corev1.Pod, node *corev1.Node) bool {
	fits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // A malformed term fits nothing.
	return fits && (pod.Spec.NodeName == "" || pod.Spec.NodeName == node.Name)
}

// tolerates reports whether a Pod puts up with a Node's taints of one effect. A cordon counts
// as one. The mark that every new Node gets does not, since no kubelet will come to lift it.
func tolerates(pod *corev1.Pod, node *corev1.Node, effect corev1.TaintEffect) bool {
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = append(slices.Clip(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	_, refused := scheduling.FindMatchingUntoleratedTaint(klog.Background(), taints, pod.Spec.Tolerations, func(t *corev1.Taint) bool {
		return t.Effect == effect && (t.Key != corev1.TaintNodeNotReady || readiness(node) == corev1.ConditionFalse)
	}, false)
	return !refused
}
