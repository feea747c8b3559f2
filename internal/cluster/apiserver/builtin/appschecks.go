package builtin

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var templatePath = specPath.Child("template")

func sameSelector(next, previous *metav1.LabelSelector) field.ErrorList {
	return immutable(specPath.Child("selector"), next, previous)
}

// checkWorkload judges the selector and template of a kind whose Pods run for ever.
// A real server's messages call that kind by a noun and a title, and not always the right ones.
func checkWorkload(noun, title string, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) field.ErrorList {
	path := specPath.Child("selector")
	return slices.Concat(required(path, selector != nil), checkSelector(path, selector),
		invalidIf(path, selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, selector, "empty selector is invalid for "+noun),
		checkSelects(selector, template), checkEndless(title, template))
}

func checkEndless(title string, template *corev1.PodTemplateSpec) field.ErrorList {
	return slices.Concat(checkTemplate(templatePath, template),
		oneOf(templatePath.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, "Always"),
		forbiddenIf(templatePath.Child("spec", "activeDeadlineSeconds"), template.Spec.ActiveDeadlineSeconds != nil, "activeDeadlineSeconds in "+title+" is not Supported"))
}

func checkSelects(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) field.ErrorList {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return invalidIf(specPath.Child("selector"), true, selector, "invalid label selector")
	}
	return checkMatches(parsed, template)
}

func checkMatches(selector labels.Selector, template *corev1.PodTemplateSpec) field.ErrorList {
	return invalidIf(templatePath.Child("metadata", "labels"), !selector.Matches(labels.Set(template.Labels)), template.Labels,
		"`selector` does not match template `labels`")
}

func checkDeployment(d *appsv1.Deployment) field.ErrorList {
	spec, strategy := &d.Spec, specPath.Child("strategy")
	return slices.Concat(
		notNegative(specPath.Child("replicas"), spec.Replicas),
		checkWorkload("deployment", "ReplicaSet", spec.Selector, &spec.Template),
		first(
			onlyIf(spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType && spec.Strategy.Type != appsv1.RollingUpdateDeploymentStrategyType,
				field.ErrorList{field.NotSupported(strategy, spec.Strategy, []string{"Recreate", "RollingUpdate"})}),
			forbiddenIf(strategy.Child("rollingUpdate"), spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && spec.Strategy.RollingUpdate != nil,
				"may not be specified when strategy `type` is 'Recreate'"),
			given(strategy.Child("rollingUpdate"), spec.Strategy.RollingUpdate, func(path *field.Path, r appsv1.RollingUpdateDeployment) field.ErrorList {
				return slices.Concat(given(path.Child("maxUnavailable"), r.MaxUnavailable, checkShare), given(path.Child("maxSurge"), r.MaxSurge, checkAmount),
					invalidIf(path.Child("maxUnavailable"), figure(r.MaxUnavailable) == 0 && figure(r.MaxSurge) == 0, r.MaxUnavailable, "may not be 0 when `maxSurge` is 0"))
			})),
		notNegative(specPath.Child("minReadySeconds"), &spec.MinReadySeconds),
		notNegative(specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit),
		notNegative(specPath.Child("progressDeadlineSeconds"), spec.ProgressDeadlineSeconds),
		invalidIf(specPath.Child("progressDeadlineSeconds"), *spec.ProgressDeadlineSeconds <= spec.MinReadySeconds, *spec.ProgressDeadlineSeconds,
			"must be greater than minReadySeconds"))
}

// checkReplicas judges the counts that the statuses of workloads share. The others are further parts of all replicas.
func checkReplicas(observed int64, all, ready, available int32, others ...tally) field.ErrorList {
	parts := append(others, tally{"readyReplicas", ready}, tally{"availableReplicas", available})
	return slices.Concat(notNegative(statusPath.Child("observedGeneration"), &observed), checkTallies(tally{"replicas", all}), checkTallies(parts...),
		checkParts(tally{"status.replicas", all}, parts...), checkParts(tally{"readyReplicas", ready}, tally{"availableReplicas", available}))
}

func checkCollisions(next, previous *int32) field.ErrorList {
	path := statusPath.Child("collisionCount")
	return append(notNegative(path, next), invalidIf(path, previous != nil && (next == nil || *next < *previous), ptr.Deref(next, 0), "cannot be decremented")...)
}

func checkDeploymentStatus(_ string, d, old *appsv1.Deployment) field.ErrorList {
	s := &d.Status
	return slices.Concat(checkReplicas(s.ObservedGeneration, s.Replicas, s.ReadyReplicas, s.AvailableReplicas, tally{"updatedReplicas", s.UpdatedReplicas}),
		checkTallies(tally{"unavailableReplicas", s.UnavailableReplicas}), checkCollisions(s.CollisionCount, old.Status.CollisionCount))
}

func checkReplicaSet(r *appsv1.ReplicaSet) field.ErrorList {
	return slices.Concat(notNegative(specPath.Child("replicas"), r.Spec.Replicas), notNegative(specPath.Child("minReadySeconds"), &r.Spec.MinReadySeconds),
		checkWorkload("deployment", "ReplicaSet", r.Spec.Selector, &r.Spec.Template))
}

func checkReplicaSetStatus(_ string, r, _ *appsv1.ReplicaSet) field.ErrorList {
	s := &r.Status
	return checkReplicas(s.ObservedGeneration, s.Replicas, s.ReadyReplicas, s.AvailableReplicas, tally{"fullyLabeledReplicas", s.FullyLabeledReplicas})
}

func checkReplicationController(r *corev1.ReplicationController) field.ErrorList {
	return slices.Concat(notNegative(specPath.Child("replicas"), r.Spec.Replicas), notNegative(specPath.Child("minReadySeconds"), &r.Spec.MinReadySeconds),
		required(specPath.Child("selector"), len(r.Spec.Selector) > 0), required(templatePath, r.Spec.Template != nil),
		given(templatePath, r.Spec.Template, func(_ *field.Path, t corev1.PodTemplateSpec) field.ErrorList {
			return append(checkMatches(labels.SelectorFromValidatedSet(r.Spec.Selector), &t), checkEndless("ReplicationController", &t)...)
		}))
}

func checkDaemonSet(d *appsv1.DaemonSet) field.ErrorList {
	spec, strategy := &d.Spec, specPath.Child("updateStrategy")
	errs := slices.Concat(checkWorkload("daemonset", "DaemonSet", spec.Selector, &spec.Template),
		notNegative(specPath.Child("minReadySeconds"), &spec.MinReadySeconds), notNegative(specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit))
	switch r, path := spec.UpdateStrategy.RollingUpdate, strategy.Child("rollingUpdate"); spec.UpdateStrategy.Type {
	case appsv1.OnDeleteDaemonSetStrategyType:
		return errs
	case appsv1.RollingUpdateDaemonSetStrategyType:
		surges, drops := figure(r.MaxSurge) != 0, figure(r.MaxUnavailable) != 0
		return slices.Concat(errs, checkShare(path.Child("maxUnavailable"), *r.MaxUnavailable), checkShare(path.Child("maxSurge"), *r.MaxSurge),
			invalidIf(path.Child("maxSurge"), surges && drops, r.MaxSurge, "may not be set when maxUnavailable is non-zero"),
			missingIf(path.Child("maxUnavailable"), !surges && !drops, "cannot be 0 when maxSurge is 0"))
	}
	return append(errs, field.NotSupported(strategy, spec.UpdateStrategy, []string{"RollingUpdate", "OnDelete"}))
}

func checkDaemonSetStatus(_ string, d, old *appsv1.DaemonSet) field.ErrorList {
	s := &d.Status
	return slices.Concat(notNegative(statusPath.Child("observedGeneration"), &s.ObservedGeneration), checkCollisions(s.CollisionCount, old.Status.CollisionCount),
		checkTallies(tally{"currentNumberScheduled", s.CurrentNumberScheduled}, tally{"numberMisscheduled", s.NumberMisscheduled},
			tally{"desiredNumberScheduled", s.DesiredNumberScheduled}, tally{"numberReady", s.NumberReady}, tally{"updatedNumberScheduled", s.UpdatedNumberScheduled},
			tally{"numberAvailable", s.NumberAvailable}, tally{"numberUnavailable", s.NumberUnavailable}))
}

func checkStatefulSet(s *appsv1.StatefulSet) field.ErrorList {
	spec, retention := &s.Spec, specPath.Child("persistentVolumeClaimRetentionPolicy")
	return slices.Concat(
		invalidIf(specPath.Child("podManagementPolicy"), spec.PodManagementPolicy != appsv1.OrderedReadyPodManagement && spec.PodManagementPolicy != appsv1.ParallelPodManagement,
			spec.PodManagementPolicy, "must be 'OrderedReady' or 'Parallel'"),
		checkStatefulStrategy(specPath.Child("updateStrategy"), spec.UpdateStrategy),
		oneOf(retention.Child("whenDeleted"), spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, "Retain", "Delete"),
		oneOf(retention.Child("whenScaled"), spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, "Retain", "Delete"),
		each(specPath.Child("volumeClaimTemplates"), spec.VolumeClaimTemplates, func(path *field.Path, c corev1.PersistentVolumeClaim) field.ErrorList {
			return checkClaimSpec(path.Child("spec"), &c.Spec)
		}),
		notNegative(specPath.Child("replicas"), spec.Replicas),
		notNegative(specPath.Child("minReadySeconds"), &spec.MinReadySeconds),
		notNegative(specPath.Child("ordinals", "start"), ptr.To(ptr.Deref(spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)),
		isLabel.optional(specPath.Child("serviceName"), spec.ServiceName),
		checkWorkload("statefulset", "StatefulSet", spec.Selector, withClaims(spec)))
}

// withClaims returns a StatefulSet's template with the volumes that its Pods will have.
func withClaims(spec *appsv1.StatefulSetSpec) *corev1.PodTemplateSpec {
	template := spec.Template
	// The controller sets both for each Pod.
	template.Spec.Hostname, template.Spec.Subdomain, template.Spec.Volumes = "", "", nil
	claimed := map[string]bool{}
	for _, claim := range spec.VolumeClaimTemplates {
		if !claimed[claim.Name] {
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
			template.Spec.Volumes, claimed[claim.Name] = append(template.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source}), true
		}
	}
	for _, volume := range spec.Template.Spec.Volumes {
		if !claimed[volume.Name] {
			template.Spec.Volumes = append(template.Spec.Volumes, volume)
		}
	}
	return &template
}

func checkStatefulStrategy(path *field.Path, s appsv1.StatefulSetUpdateStrategy) field.ErrorList {
	switch s.Type {
	case appsv1.OnDeleteStatefulSetStrategyType:
		return invalidIf(path.Child("rollingUpdate"), s.RollingUpdate != nil, s.RollingUpdate, "only allowed for updateStrategy 'RollingUpdate'")
	case appsv1.RollingUpdateStatefulSetStrategyType:
		return notNegative(path.Child("rollingUpdate", "partition"), ptr.Deref(s.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition)
	}
	return invalidIf(path, true, s, "must be 'RollingUpdate' or 'OnDelete'")
}

func checkStatefulSetUpdate(s, old *appsv1.StatefulSet) field.ErrorList {
	same := s.Spec.ServiceName == old.Spec.ServiceName && s.Spec.PodManagementPolicy == old.Spec.PodManagementPolicy &&
		equality.Semantic.DeepEqual(s.Spec.Selector, old.Spec.Selector) && equality.Semantic.DeepEqual(s.Spec.VolumeClaimTemplates, old.Spec.VolumeClaimTemplates)
	return forbiddenIf(specPath, !same, "updates to statefulset spec for fields other than 'replicas', 'ordinals', "+
		"'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")
}

func checkStatefulSetStatus(_ string, set, old *appsv1.StatefulSet) field.ErrorList {
	s := &set.Status
	return append(checkCollisions(s.CollisionCount, old.Status.CollisionCount), checkReplicas(s.ObservedGeneration, s.Replicas, s.ReadyReplicas, s.AvailableReplicas,
		tally{"currentReplicas", s.CurrentReplicas}, tally{"updatedReplicas", s.UpdatedReplicas})...)
}
