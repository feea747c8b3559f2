package builtin

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func checkAutoscaler(h *autoscalingv2.HorizontalPodAutoscaler) field.ErrorList {
	spec, least := &h.Spec, *h.Spec.MinReplicas
	outside := slices.ContainsFunc(spec.Metrics, func(m autoscalingv2.MetricSpec) bool {
		return m.Type == autoscalingv2.ObjectMetricSourceType || m.Type == autoscalingv2.ExternalMetricSourceType
	})
	target, err := schema.ParseGroupVersion(spec.ScaleTargetRef.APIVersion)
	return slices.Concat(
		invalidIf(specPath.Child("minReplicas"), least < 1, least, "must be greater than or equal to 1"),
		positive(specPath.Child("maxReplicas"), spec.MaxReplicas),
		invalidIf(specPath.Child("maxReplicas"), spec.MaxReplicas < least, spec.MaxReplicas, "must be greater than or equal to `minReplicas`"),
		checkTypedRef(specPath.Child("scaleTargetRef"), nil, spec.ScaleTargetRef.Kind, spec.ScaleTargetRef.Name),
		invalidIf(specPath.Child("scaleTargetRef", "apiVersion"), err != nil || target.Group == "" && spec.ScaleTargetRef.Kind != "ReplicationController",
			spec.ScaleTargetRef.APIVersion, "apiVersion must specify API group"),
		each(specPath.Child("metrics"), spec.Metrics, checkMetric),
		forbiddenIf(specPath.Child("metrics"), least == 0 && !outside, "must specify at least one Object or External metric to support scaling to zero replicas"),
		given(specPath.Child("behavior"), spec.Behavior, func(path *field.Path, b autoscalingv2.HorizontalPodAutoscalerBehavior) field.ErrorList {
			return append(given(path.Child("scaleUp"), b.ScaleUp, checkScaling), given(path.Child("scaleDown"), b.ScaleDown, checkScaling)...)
		}))
}

func checkMetric(path *field.Path, m autoscalingv2.MetricSpec) field.ErrorList {
	errs := append(missingIf(path.Child("type"), m.Type == "", "must specify a metric source type"),
		oneOf(path.Child("type"), m.Type, "ContainerResource", "External", "Object", "Pods", "Resource")...)
	if len(errs) > 0 {
		return errs
	}
	wanted, chosen := strings.ToLower(string(m.Type[:1]))+string(m.Type[1:]), alternatives(m)
	for _, name := range chosen {
		errs = append(errs, forbiddenIf(path.Child(name), name != wanted && len(chosen) > 1, "must populate the given metric source only")...)
	}
	return slices.Concat(errs,
		missingIf(path.Child(wanted), !slices.Contains(chosen, wanted), "must populate information for the given metric source"),
		given(path.Child("object"), m.Object, func(path *field.Path, s autoscalingv2.ObjectMetricSource) field.ErrorList {
			return slices.Concat(checkTypedRef(path.Child("describedObject"), nil, s.DescribedObject.Kind, s.DescribedObject.Name), checkNamedMetric(path, s.Metric, s.Target),
				missingIf(path.Child("target", "averageValue"), s.Target.Value == nil && s.Target.AverageValue == nil, "must set either a target value or averageValue"))
		}),
		given(path.Child("external"), m.External, func(path *field.Path, s autoscalingv2.ExternalMetricSource) field.ErrorList {
			return slices.Concat(checkNamedMetric(path, s.Metric, s.Target),
				missingIf(path.Child("target", "averageValue"), s.Target.Value == nil && s.Target.AverageValue == nil,
					"must set either a target value for metric or a per-pod target"),
				forbiddenIf(path.Child("target", "value"), s.Target.Value != nil && s.Target.AverageValue != nil, "may not set both a target value for metric and a per-pod target"))
		}),
		given(path.Child("pods"), m.Pods, func(path *field.Path, s autoscalingv2.PodsMetricSource) field.ErrorList {
			return append(checkNamedMetric(path, s.Metric, s.Target),
				missingIf(path.Child("target", "averageValue"), s.Target.AverageValue == nil, "must specify a positive target averageValue")...)
		}),
		given(path.Child("resource"), m.Resource, func(path *field.Path, s autoscalingv2.ResourceMetricSource) field.ErrorList {
			return checkUsage(path, s.Name, s.Target)
		}),
		given(path.Child("containerResource"), m.ContainerResource, func(path *field.Path, s autoscalingv2.ContainerResourceMetricSource) field.ErrorList {
			return slices.Concat(checkUsage(path, s.Name, s.Target), given(path.Child("name"), nonZero(s.Name), checkContainerResourceName),
				missingIf(path.Child("container"), s.Container == "", "must specify a container"), isLabel.optional(path.Child("container"), s.Container))
		}))
}

func checkNamedMetric(path *field.Path, metric autoscalingv2.MetricIdentifier, target autoscalingv2.MetricTarget) field.ErrorList {
	name := path.Child("metric", "name")
	return slices.Concat(missingIf(name, metric.Name == "", "must specify a metric name"), isPathSegment.optional(name, metric.Name), checkTarget(path.Child("target"), target))
}

func checkUsage(path *field.Path, name corev1.ResourceName, target autoscalingv2.MetricTarget) field.ErrorList {
	return slices.Concat(missingIf(path.Child("name"), name == "", "must specify a resource name"), checkTarget(path.Child("target"), target),
		missingIf(path.Child("target", "averageUtilization"), target.AverageUtilization == nil && target.AverageValue == nil,
			"must set either a target raw value or a target utilization"),
		forbiddenIf(path.Child("target", "averageValue"), target.AverageUtilization != nil && target.AverageValue != nil,
			"may not set both a target raw value and a target utilization"))
}

func checkTarget(path *field.Path, t autoscalingv2.MetricTarget) field.ErrorList {
	aboveZero := func(path *field.Path, q apiresource.Quantity) field.ErrorList {
		return invalidIf(path, q.Sign() <= 0, q, "must be positive")
	}
	return slices.Concat(missingIf(path.Child("type"), t.Type == "", "must specify a metric target type"),
		invalidIf(path.Child("type"), t.Type != autoscalingv2.UtilizationMetricType && t.Type != autoscalingv2.ValueMetricType && t.Type != autoscalingv2.AverageValueMetricType,
			t.Type, "must be either Utilization, Value, or AverageValue"),
		given(path.Child("value"), t.Value, aboveZero), given(path.Child("averageValue"), t.AverageValue, aboveZero),
		given(path.Child("averageUtilization"), t.AverageUtilization, positive))
}

func checkScaling(path *field.Path, r autoscalingv2.HPAScalingRules) field.ErrorList {
	const aboveZero = "must be greater than zero"
	return slices.Concat(
		given(path.Child("stabilizationWindowSeconds"), r.StabilizationWindowSeconds, func(path *field.Path, seconds int32) field.ErrorList {
			return append(invalidIf(path, seconds < 0, seconds, "must be greater than or equal to zero"), invalidIf(path, seconds > 3600, seconds, "must be less than or equal to 3600")...)
		}),
		optionalOneOf(path.Child("selectPolicy"), r.SelectPolicy, "Disabled", "Max", "Min"),
		missingIf(path.Child("policies"), len(r.Policies) == 0, "must specify at least one Policy"),
		each(path.Child("policies"), r.Policies, func(path *field.Path, p autoscalingv2.HPAScalingPolicy) field.ErrorList {
			return slices.Concat(oneOf(path.Child("type"), p.Type, "Percent", "Pods"), invalidIf(path.Child("value"), p.Value <= 0, p.Value, aboveZero),
				invalidIf(path.Child("periodSeconds"), p.PeriodSeconds <= 0, p.PeriodSeconds, aboveZero),
				invalidIf(path.Child("periodSeconds"), p.PeriodSeconds > 1800, p.PeriodSeconds, "must be less than or equal to 1800"))
		}))
}
