package builtin

import (
	"encoding/json"
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var scales = hooks[*autoscalingv1.Scale]{
	check: func(s *autoscalingv1.Scale) field.ErrorList {
		return notNegative(specPath.Child("replicas"), &s.Spec.Replicas)
	},
	columns: []string{"Desired", "Available"},
	cells:   func(s *autoscalingv1.Scale) []any { return []any{int64(s.Spec.Replicas), int64(s.Status.Replicas)} },
}

var autoscalers = hooks[*autoscalingv2.HorizontalPodAutoscaler]{
	defaults: func(h *autoscalingv2.HorizontalPodAutoscaler) {
		fillPointer(&h.Spec.MinReplicas, 1)
		if len(h.Spec.Metrics) == 0 {
			h.Spec.Metrics = []autoscalingv2.MetricSpec{cpuMetric(80)}
		}
		if b := h.Spec.Behavior; b != nil {
			doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
			defaultScaling(&b.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, doubling)
			defaultScaling(&b.ScaleDown, doubling)
			fillPointer(&b.ScaleUp.StabilizationWindowSeconds, 0)
		}
	},
	check: checkAutoscaler,
	from:  toNewAutoscaler,
}

func defaultScaling(rules **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	fillPointer(rules, autoscalingv2.HPAScalingRules{})
	if fillPointer(&(*rules).SelectPolicy, autoscalingv2.MaxChangePolicySelect); (*rules).Policies == nil {
		(*rules).Policies = policies
	}
}

var oldAutoscalers = hooks[*autoscalingv1.HorizontalPodAutoscaler]{
	defaults: func(h *autoscalingv1.HorizontalPodAutoscaler) { fillPointer(&h.Spec.MinReplicas, 1) },
	check: func(h *autoscalingv1.HorizontalPodAutoscaler) field.ErrorList {
		converted, err := toNewAutoscaler(h)
		if err != nil {
			return invalidIf(field.NewPath("metadata", "annotations").Key(remainderKey), true, h.Annotations[remainderKey], err.Error())
		}
		return checkAutoscaler(converted)
	},
	from: toOldAutoscaler,
}

// remainderKey is the annotation in which autoscaling/v1 carries what it has no field for.
const remainderKey = "autoscaling.alpha.kubernetes.io/v2"

type remainder struct {
	Metrics        []autoscalingv2.MetricSpec                       `json:"metrics,omitempty"`
	Behavior       *autoscalingv2.HorizontalPodAutoscalerBehavior   `json:"behavior,omitempty"`
	CurrentMetrics []autoscalingv2.MetricStatus                     `json:"currentMetrics,omitempty"`
	Conditions     []autoscalingv2.HorizontalPodAutoscalerCondition `json:"conditions,omitempty"`
}

func cpuMetric(percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: ptr.To(percent)},
	}}
}

func toOldAutoscaler(other resource.Object) (*autoscalingv1.HorizontalPodAutoscaler, error) {
	in := other.(*autoscalingv2.HorizontalPodAutoscaler)
	out := &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: in.ObjectMeta,
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(in.Spec.ScaleTargetRef), MinReplicas: in.Spec.MinReplicas, MaxReplicas: in.Spec.MaxReplicas,
		},
		Status: autoscalingv1.HorizontalPodAutoscalerStatus{
			ObservedGeneration: in.Status.ObservedGeneration, LastScaleTime: in.Status.LastScaleTime,
			CurrentReplicas: in.Status.CurrentReplicas, DesiredReplicas: in.Status.DesiredReplicas,
		},
	}
	rest := remainder{slices.Clone(in.Spec.Metrics), in.Spec.Behavior, in.Status.CurrentMetrics, in.Status.Conditions}
	if i := slices.IndexFunc(rest.Metrics, func(m autoscalingv2.MetricSpec) bool {
		return m.Resource != nil && m.Resource.Name == corev1.ResourceCPU && m.Resource.Target.AverageUtilization != nil
	}); i >= 0 {
		out.Spec.TargetCPUUtilizationPercentage = rest.Metrics[i].Resource.Target.AverageUtilization
		rest.Metrics = slices.Delete(rest.Metrics, i, i+1)
	}
	encoded, err := json.Marshal(rest)
	if string(encoded) != "{}" {
		out.Annotations = labels.Merge(in.Annotations, labels.Set{remainderKey: string(encoded)})
	}
	return out, err
}

func toNewAutoscaler(other resource.Object) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	in := other.(*autoscalingv1.HorizontalPodAutoscaler)
	var rest remainder
	if encoded, ok := in.Annotations[remainderKey]; ok {
		if err := json.Unmarshal([]byte(encoded), &rest); err != nil {
			return nil, err
		}
	}
	if percent := in.Spec.TargetCPUUtilizationPercentage; percent != nil {
		rest.Metrics = append(rest.Metrics, cpuMetric(*percent))
	}
	out := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: in.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(in.Spec.ScaleTargetRef), MinReplicas: in.Spec.MinReplicas, MaxReplicas: in.Spec.MaxReplicas,
			Metrics: rest.Metrics, Behavior: rest.Behavior,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			ObservedGeneration: in.Status.ObservedGeneration, LastScaleTime: in.Status.LastScaleTime,
			CurrentReplicas: in.Status.CurrentReplicas, DesiredReplicas: in.Status.DesiredReplicas,
			CurrentMetrics: rest.CurrentMetrics, Conditions: rest.Conditions,
		},
	}
	out.Annotations = maps.Clone(in.Annotations)
	delete(out.Annotations, remainderKey)
	return out, nil
}
