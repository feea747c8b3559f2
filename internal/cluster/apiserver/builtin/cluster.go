package builtin

import (
	"slices"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var leases = hooks[*coordinationv1.Lease]{
	check: func(l *coordinationv1.Lease) field.ErrorList {
		return append(given(specPath.Child("leaseDurationSeconds"), l.Spec.LeaseDurationSeconds, positive), notNegative(specPath.Child("leaseTransitions"), l.Spec.LeaseTransitions)...)
	},
	columns: []string{"Holder"},
	cells:   func(l *coordinationv1.Lease) []any { return []any{ptr.Deref(l.Spec.HolderIdentity, "")} },
}

var nodes = hooks[*corev1.Node]{
	defaults: func(n *corev1.Node) {
		if n.Status.Allocatable == nil {
			n.Status.Allocatable = n.Status.Capacity.DeepCopy()
		}
		if spec := &n.Spec; spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR) {
			spec.PodCIDRs = []string{spec.PodCIDR}
		} else if len(spec.PodCIDRs) > 0 {
			spec.PodCIDR = spec.PodCIDRs[0]
		}
	},
	// A real cluster lifts this taint once the node's kubelet reports that it is ready.
	admit: func(n *corev1.Node) {
		notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
		if !slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&notReady) }) {
			n.Spec.Taints = append(n.Spec.Taints, notReady)
		}
	},
	check: checkNode,
	checkUpdate: func(n, old *corev1.Node) field.ErrorList {
		fixed := func(name, shown, next, previous string) field.ErrorList {
			return forbiddenIf(specPath.Child(name), previous != "" && next != previous, "node updates may not change "+shown+` except from "" to valid`)
		}
		return append(fixed("podCIDRs", "podCIDR", n.Spec.PodCIDR, old.Spec.PodCIDR), fixed("providerID", "providerID", n.Spec.ProviderID, old.Spec.ProviderID)...)
	},
	fields: func(n *corev1.Node) fields.Set {
		return fields.Set{"spec.unschedulable": strconv.FormatBool(n.Spec.Unschedulable)}
	},
}

func checkNode(n *corev1.Node) field.ErrorList {
	seen := map[corev1.Taint]bool{}
	// A real server reports taints as if they were metadata.
	return append(each(field.NewPath("metadata", "taints"), n.Spec.Taints, func(path *field.Path, t corev1.Taint) field.ErrorList {
		return slices.Concat(isQualifiedName.check(path.Child("key"), t.Key), isLabelValue.optional(path.Child("value"), t.Value),
			checkEffect(path.Child("effect"), t.Effect), unique(path, corev1.Taint{Key: t.Key, Effect: t.Effect}, seen))
	}), each(specPath.Child("podCIDRs"), n.Spec.PodCIDRs, checkCIDR)...)
}

var priorityClasses = hooks[*schedulingv1.PriorityClass]{
	defaults: func(c *schedulingv1.PriorityClass) { fillPointer(&c.PreemptionPolicy, corev1.PreemptLowerPriority) },
	check: func(c *schedulingv1.PriorityClass) field.ErrorList {
		value, system := systemPriorities[c.Name]
		return append(first(
			forbiddenIf(namePath, strings.HasPrefix(c.Name, "system-") && (!system || value != c.Value),
				"priority class names with 'system-' prefix are reserved for system use only. error: "+c.Name+" is not a known system priority class"),
			forbiddenIf(field.NewPath("value"), !system && c.Value > 1_000_000_000, "maximum allowed value of a user defined priority is 1000000000")),
			checkPreemption(field.NewPath("preemptionPolicy"), *c.PreemptionPolicy)...)
	},
	checkUpdate: func(c, old *schedulingv1.PriorityClass) field.ErrorList {
		return append(forbiddenIf(field.NewPath("value"), c.Value != old.Value, "may not be changed in an update."),
			immutable(field.NewPath("preemptionPolicy"), c.PreemptionPolicy, old.PreemptionPolicy)...)
	},
	columns: []string{"Value", "Global-Default"},
	cells:   func(c *schedulingv1.PriorityClass) []any { return []any{int64(c.Value), c.GlobalDefault} },
}

var disruptionBudgets = hooks[*policyv1.PodDisruptionBudget]{
	check: func(b *policyv1.PodDisruptionBudget) field.ErrorList {
		spec := &b.Spec
		return slices.Concat(
			invalidIf(specPath, spec.MinAvailable != nil && spec.MaxUnavailable != nil, spec, "minAvailable and maxUnavailable cannot be both set"),
			given(specPath.Child("minAvailable"), spec.MinAvailable, checkShare),
			given(specPath.Child("maxUnavailable"), spec.MaxUnavailable, checkShare),
			checkSelector(specPath.Child("selector"), spec.Selector),
			optionalOneOf(specPath.Child("unhealthyPodEvictionPolicy"), spec.UnhealthyPodEvictionPolicy, "AlwaysAllow", "IfHealthyBudget"))
	},
	checkStatus: func(_ string, b, _ *policyv1.PodDisruptionBudget) field.ErrorList {
		s := &b.Status
		return append(metavalidation.ValidateConditions(s.Conditions, conditionsPath), checkTallies(tally{"disruptionsAllowed", s.DisruptionsAllowed},
			tally{"currentHealthy", s.CurrentHealthy}, tally{"desiredHealthy", s.DesiredHealthy}, tally{"expectedPods", s.ExpectedPods})...)
	},
	columns: []string{"Allowed Disruptions"},
	cells:   func(b *policyv1.PodDisruptionBudget) []any { return []any{int64(b.Status.DisruptionsAllowed)} },
}

var runtimeClasses = hooks[*nodev1.RuntimeClass]{
	check: func(c *nodev1.RuntimeClass) field.ErrorList {
		return isLabel.check(field.NewPath("handler"), c.Handler)
	},
	checkUpdate: func(c, old *nodev1.RuntimeClass) field.ErrorList {
		return immutable(field.NewPath("handler"), c.Handler, old.Handler)
	},
}
