package controlplane

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// nodeNetwork holds the addresses of the Nodes.
const nodeNetwork = "172.18.0."

// readiness is empty for a Node that has no Ready condition.
func readiness(node *corev1.Node) corev1.ConditionStatus {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c.Status
		}
	}
	return ""
}

func isUnreachable(node *corev1.Node) bool { return readiness(node) == corev1.ConditionUnknown }

func addressOf(node *corev1.Node) string {
	if node != nil {
		for _, a := range node.Status.Addresses {
			if a.Type == corev1.NodeInternalIP {
				return a.Address
			}
		}
	}
	return nodeNetwork + "254"
}

// nextForNode plays the loss of a Node and its return. Each is a condition, and then taints to match.
func nextForNode(l *look, node *corev1.Node) intent {
	if l.mishap.kind != NodeLoss {
		return intent{}
	}
	report := func(status corev1.ConditionStatus, reason, message string) intent {
		return nodeKind.updateStatus(l, node, func(node *corev1.Node) {
			for i, c := range node.Status.Conditions {
				if c.Type == corev1.NodeReady {
					node.Status.Conditions[i] = corev1.NodeCondition{
						Type: c.Type, Status: status, Reason: reason, Message: message, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
					}
				}
			}
		})
	}
	isMark := func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable }
	marked := slices.ContainsFunc(node.Spec.Taints, isMark)
	switch {
	case !marked && !isUnreachable(node):
		return report(corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status.").named("lose").due(l.mishap.begins, Mandated)
	case !marked:
		return nodeKind.update(l, node, func(node *corev1.Node) {
			for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: effect})
			}
		})
	case isUnreachable(node):
		return report(corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status").named("regain").due(l.mishap.ends, Mandated)
	}
	next := nodeKind.update(l, node, func(node *corev1.Node) { node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isMark) })
	next.done = func() { l.mishap = mishap{} }
	return next
}
