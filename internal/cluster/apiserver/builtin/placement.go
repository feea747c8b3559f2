package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// This file judges what steers a Pod to a node.

const (
	hardRules = "requiredDuringSchedulingIgnoredDuringExecution"
	softRules = "preferredDuringSchedulingIgnoredDuringExecution"
)

func checkAffinity(path *field.Path, a corev1.Affinity) field.ErrorList {
	return slices.Concat(
		given(path.Child("nodeAffinity"), a.NodeAffinity, func(path *field.Path, n corev1.NodeAffinity) field.ErrorList {
			return append(given(path.Child(hardRules), n.RequiredDuringSchedulingIgnoredDuringExecution, checkNodeSelector),
				each(path.Child(softRules), n.PreferredDuringSchedulingIgnoredDuringExecution, func(path *field.Path, t corev1.PreferredSchedulingTerm) field.ErrorList {
					return append(checkWeight(path, t.Weight), checkNodeTerm(path.Child("preference"), t.Preference)...)
				})...)
		}),
		given(path.Child("podAffinity"), a.PodAffinity, checkPodAffinity),
		given(path.Child("podAntiAffinity"), (*corev1.PodAffinity)(a.PodAntiAffinity), checkPodAffinity))
}

func checkWeight(term *field.Path, weight int32) field.ErrorList {
	return invalidIf(term.Child("weight"), weight < 1 || weight > 100, weight, "must be in the range 1-100")
}

func checkNodeSelector(path *field.Path, s corev1.NodeSelector) field.ErrorList {
	path = path.Child("nodeSelectorTerms")
	return append(missingIf(path, len(s.NodeSelectorTerms) == 0, "must have at least one node selector term"),
		each(path, s.NodeSelectorTerms, func(path *field.Path, t corev1.NodeSelectorTerm) field.ErrorList {
			// Only a term that must hold is refused for a value that no label can have.
			return append(checkNodeTerm(path, t), each(path.Child("matchExpressions"), t.MatchExpressions,
				func(path *field.Path, r corev1.NodeSelectorRequirement) field.ErrorList {
					return each(path.Child("values"), r.Values, isLabelValue.check)
				})...)
		})...)
}

func checkNodeTerm(path *field.Path, t corev1.NodeSelectorTerm) field.ErrorList {
	return append(each(path.Child("matchExpressions"), t.MatchExpressions, checkNodeLabel), each(path.Child("matchFields"), t.MatchFields, checkNodeField)...)
}

func checkNodeLabel(path *field.Path, r corev1.NodeSelectorRequirement) (errs field.ErrorList) {
	switch values := path.Child("values"); r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		errs = missingIf(values, len(r.Values) == 0, "must be specified when `operator` is 'In' or 'NotIn'")
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		errs = forbiddenIf(values, len(r.Values) > 0, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		errs = missingIf(values, len(r.Values) != 1, "must be specified single value when `operator` is 'Lt' or 'Gt'")
	default:
		errs = invalidIf(path.Child("operator"), true, r.Operator, "not a valid selector operator")
	}
	return append(errs, isQualifiedName.check(path.Child("key"), r.Key)...)
}

func checkNodeField(path *field.Path, r corev1.NodeSelectorRequirement) field.ErrorList {
	return append(
		first(invalidIf(path.Child("operator"), r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpNotIn, r.Operator, "not a valid selector operator"),
			missingIf(path.Child("values"), len(r.Values) != 1, "must be only one value when `operator` is 'In' or 'NotIn' for node field selector")),
		first(invalidIf(path.Child("key"), r.Key != "metadata.name", r.Key, "not a valid field selector key"),
			each(path.Child("values"), r.Values, isSubdomain.check))...)
}

func checkPodAffinity(path *field.Path, a corev1.PodAffinity) field.ErrorList {
	return append(each(path.Child(hardRules), a.RequiredDuringSchedulingIgnoredDuringExecution, checkPodTerm),
		each(path.Child(softRules), a.PreferredDuringSchedulingIgnoredDuringExecution, func(path *field.Path, t corev1.WeightedPodAffinityTerm) field.ErrorList {
			return append(checkWeight(path, t.Weight), checkPodTerm(path.Child("podAffinityTerm"), t.PodAffinityTerm)...)
		})...)
}

func checkPodTerm(path *field.Path, t corev1.PodAffinityTerm) field.ErrorList {
	return slices.Concat(
		checkSelector(path.Child("labelSelector"), t.LabelSelector),
		checkSelector(path.Child("namespaceSelector"), t.NamespaceSelector),
		each(path, t.Namespaces, func(_ *field.Path, name string) field.ErrorList { return isLabel.check(path.Child("namespace"), name) }),
		checkLabelKeys(path.Child("matchLabelKeys"), t.MatchLabelKeys, t.LabelSelector != nil),
		checkLabelKeys(path.Child("mismatchLabelKeys"), t.MismatchLabelKeys, t.LabelSelector != nil),
		missingIf(path.Child("topologyKey"), t.TopologyKey == "", "can not be empty"),
		isQualifiedName.check(path.Child("topologyKey"), t.TopologyKey))
}

func checkLabelKeys(path *field.Path, keys []string, hasSelector bool) field.ErrorList {
	return first(forbiddenIf(path, len(keys) > 0 && !hasSelector, "must not be specified when labelSelector is not set"), each(path, keys, isQualifiedName.check))
}

func checkSpread(path *field.Path, constraints []corev1.TopologySpreadConstraint) (errs field.ErrorList) {
	const aboveZero = "must be greater than zero"
	for i, c := range constraints {
		at := path.Index(i)
		errs = slices.Concat(errs,
			invalidIf(at.Child("maxSkew"), c.MaxSkew <= 0, c.MaxSkew, aboveZero),
			missingIf(at.Child("topologyKey"), c.TopologyKey == "", "can not be empty"),
			oneOf(at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway"),
			given(at.Child("minDomains"), c.MinDomains, func(path *field.Path, n int32) field.ErrorList {
				return append(invalidIf(path, n <= 0, n, aboveZero), invalidIf(path, c.WhenUnsatisfiable != corev1.DoNotSchedule, n,
					"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not "+string(c.WhenUnsatisfiable))...)
			}),
			optionalOneOf(at.Child("nodeAffinityPolicy"), c.NodeAffinityPolicy, "Honor", "Ignore"),
			optionalOneOf(at.Child("nodeTaintsPolicy"), c.NodeTaintsPolicy, "Honor", "Ignore"),
			checkLabelKeys(at.Child("matchLabelKeys"), c.MatchLabelKeys, c.LabelSelector != nil),
			checkSelector(at.Child("labelSelector"), c.LabelSelector))
		if slices.ContainsFunc(constraints[i+1:], func(other corev1.TopologySpreadConstraint) bool {
			return other.TopologyKey == c.TopologyKey && other.WhenUnsatisfiable == c.WhenUnsatisfiable
		}) {
			errs = append(errs, field.Duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%s, %s}", c.TopologyKey, c.WhenUnsatisfiable)))
		}
	}
	return errs
}

func checkEffect(path *field.Path, effect corev1.TaintEffect) field.ErrorList {
	return requiredOneOf(path, effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
}

func checkToleration(path *field.Path, t corev1.Toleration) field.ErrorList {
	operator, exists := path.Child("operator"), t.Operator == corev1.TolerationOpExists
	errs := slices.Concat(
		isQualifiedName.optional(path.Child("key"), t.Key),
		invalidIf(operator, t.Key == "" && !exists, t.Operator, "operator must be Exists when `key` is empty, which means \"match all values and all keys\""),
		invalidIf(path.Child("effect"), t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute, t.Effect,
			"effect must be 'NoExecute' when `tolerationSeconds` is set"),
		given(path.Child("effect"), nonZero(t.Effect), checkEffect))
	if exists {
		return append(errs, invalidIf(operator, t.Value != "", t.Value, "value must be empty when `operator` is 'Exists'")...)
	}
	return append(errs, first(optionalOneOf(operator, nonZero(t.Operator), "Equal", "Exists"), isLabelValue.optional(operator, t.Value))...)
}
