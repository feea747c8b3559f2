package builtin

import (
	"slices"
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var leases = hooks[*coordinationv1.Lease]{
	check: func(l *coordinationv1.Lease) (errs field.ErrorList) {
		if seconds := l.Spec.LeaseDurationSeconds; seconds != nil && *seconds <= 0 {
			errs = append(errs, field.Invalid(specPath.Child("leaseDurationSeconds"), *seconds, "must be greater than 0"))
		}
		return append(errs, notNegative(specPath.Child("leaseTransitions"), l.Spec.LeaseTransitions)...)
	},
	columns: []string{"Holder"},
	cells:   func(l *coordinationv1.Lease) []any { return []any{ptr.Deref(l.Spec.HolderIdentity, "")} },
}

var nodes = hooks[*corev1.Node]{
	defaults: func(n *corev1.Node) {
		if n.Status.Allocatable == nil {
			n.Status.Allocatable = n.Status.Capacity.DeepCopy()
		}
	},
	// A real cluster lifts this taint once the node's kubelet reports that it is ready.
	admit: func(n *corev1.Node) {
		notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&notReady) }) {
			n.Spec.Taints = append(n.Spec.Taints, notReady)
		}
	},
	fields: func(n *corev1.Node) fields.Set {
		return fields.Set{"spec.unschedulable": strconv.FormatBool(n.Spec.Unschedulable)}
	},
}

var priorityClasses = hooks[*schedulingv1.PriorityClass]{
	defaults: func(c *schedulingv1.PriorityClass) { fillPointer(&c.PreemptionPolicy, corev1.PreemptLowerPriority) },
}

var endpoints = hooks[*corev1.Endpoints]{ //nolint:staticcheck // Deprecated, but still served.
	defaults: func(e *corev1.Endpoints) { //nolint:staticcheck // As above.
		for _, subset := range e.Subsets {
			for i := range subset.Ports {
				fill(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
	},
}

var endpointSlices = hooks[*discoveryv1.EndpointSlice]{
	defaults: func(e *discoveryv1.EndpointSlice) {
		for i := range e.Ports {
			fillPointer(&e.Ports[i].Name, "")
			fillPointer(&e.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	},
}

var networkPolicies = hooks[*networkingv1.NetworkPolicy]{
	defaults: func(p *networkingv1.NetworkPolicy) {
		defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
			for i := range ports {
				fillPointer(&ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
		for _, rule := range p.Spec.Ingress {
			defaultPorts(rule.Ports)
		}
		for _, rule := range p.Spec.Egress {
			defaultPorts(rule.Ports)
		}
		if len(p.Spec.PolicyTypes) == 0 {
			p.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
			if len(p.Spec.Egress) > 0 {
				p.Spec.PolicyTypes = append(p.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
			}
		}
	},
}

// IngressClassAnnotation is the older way in which an Ingress names its class.
const IngressClassAnnotation = "kubernetes.io/ingress.class"
