package builtin

import (
	"fmt"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var deployments = hooks[*appsv1.Deployment]{
	defaults: func(d *appsv1.Deployment) {
		fillPointer(&d.Spec.Replicas, 1)
		fillPointer(&d.Spec.RevisionHistoryLimit, 10)
		fillPointer(&d.Spec.ProgressDeadlineSeconds, 600)
		strategy := &d.Spec.Strategy
		if fill(&strategy.Type, appsv1.RollingUpdateDeploymentStrategyType); strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			fillPointer(&strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
			fillPointer(&strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		}
		defaultPodSpec(&d.Spec.Template.Spec)
	},
	prepare: func(subresource string, d, old *appsv1.Deployment) {
		switch {
		case subresource == resource.Status:
			d.Labels = old.Labels
		// Annotations are copied to the ReplicaSets, so they count as part of the spec.
		case old != nil && !maps.Equal(d.Annotations, old.Annotations):
			d.Generation = old.Generation + 1
		}
	},
	check:       checkDeployment,
	checkStatus: checkDeploymentStatus,
	checkUpdate: func(d, old *appsv1.Deployment) field.ErrorList {
		return sameSelector(d.Spec.Selector, old.Spec.Selector)
	},
	columns: []string{"Ready", "Up-to-date", "Available"},
	cells: func(d *appsv1.Deployment) []any {
		return []any{fmt.Sprintf("%d/%d", d.Status.ReadyReplicas, *d.Spec.Replicas), int64(d.Status.UpdatedReplicas), int64(d.Status.AvailableReplicas)}
	},
}

var replicaSets = hooks[*appsv1.ReplicaSet]{
	defaults: func(r *appsv1.ReplicaSet) {
		fillPointer(&r.Spec.Replicas, 1)
		defaultPodSpec(&r.Spec.Template.Spec)
	},
	check:       checkReplicaSet,
	checkStatus: checkReplicaSetStatus,
	checkUpdate: func(r, old *appsv1.ReplicaSet) field.ErrorList {
		return sameSelector(r.Spec.Selector, old.Spec.Selector)
	},
	fields: func(r *appsv1.ReplicaSet) fields.Set {
		return fields.Set{"status.replicas": strconv.Itoa(int(r.Status.Replicas))}
	},
	columns: []string{"Desired", "Current", "Ready"},
	cells: func(r *appsv1.ReplicaSet) []any {
		return []any{int64(*r.Spec.Replicas), int64(r.Status.Replicas), int64(r.Status.ReadyReplicas)}
	},
}

var daemonSets = hooks[*appsv1.DaemonSet]{
	defaults: func(d *appsv1.DaemonSet) {
		fillPointer(&d.Spec.RevisionHistoryLimit, 10)
		strategy := &d.Spec.UpdateStrategy
		if fill(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType); strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
			fillPointer(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
			fillPointer(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
		}
		defaultPodSpec(&d.Spec.Template.Spec)
	},
	prepare:     countTemplateGenerations,
	check:       checkDaemonSet,
	checkStatus: checkDaemonSetStatus,
	checkUpdate: func(d, old *appsv1.DaemonSet) field.ErrorList {
		return sameSelector(d.Spec.Selector, old.Spec.Selector)
	},
	columns: []string{"Desired", "Current", "Ready", "Up-to-date", "Available"},
	cells: func(d *appsv1.DaemonSet) []any {
		s := d.Status
		return []any{int64(s.DesiredNumberScheduled), int64(s.CurrentNumberScheduled), int64(s.NumberReady), int64(s.UpdatedNumberScheduled), int64(s.NumberAvailable)}
	},
}

// countTemplateGenerations keeps the annotation in which apps/v1 shows a field of older versions.
func countTemplateGenerations(subresource string, d, old *appsv1.DaemonSet) {
	generation := 1
	if old != nil {
		generation, _ = strconv.Atoi(old.Annotations[appsv1.DeprecatedTemplateGeneration])
		if subresource == "" && !equality.Semantic.DeepEqual(d.Spec.Template, old.Spec.Template) {
			generation++
		}
	}
	d.Annotations = labels.Merge(d.Annotations, labels.Set{appsv1.DeprecatedTemplateGeneration: strconv.Itoa(generation)})
}

var statefulSets = hooks[*appsv1.StatefulSet]{
	name:        validation.NameIsDNSLabel,
	defaults:    defaultStatefulSet,
	check:       checkStatefulSet,
	checkUpdate: checkStatefulSetUpdate,
	checkStatus: checkStatefulSetStatus,
	columns:     []string{"Ready"},
	cells: func(s *appsv1.StatefulSet) []any {
		return []any{fmt.Sprintf("%d/%d", s.Status.ReadyReplicas, *s.Spec.Replicas)}
	},
}

func defaultStatefulSet(s *appsv1.StatefulSet) {
	fill(&s.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	fillPointer(&s.Spec.Replicas, 1)
	fillPointer(&s.Spec.RevisionHistoryLimit, 10)
	strategy := &s.Spec.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		fillPointer(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate != nil {
		fillPointer(&strategy.RollingUpdate.Partition, 0)
	}
	fillPointer(&s.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	fill(&s.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	fill(&s.Spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	for i := range s.Spec.VolumeClaimTemplates {
		claim := &s.Spec.VolumeClaimTemplates[i]
		claim.APIVersion, claim.Kind = "v1", "PersistentVolumeClaim"
		defaultClaim(claim)
	}
	defaultPodSpec(&s.Spec.Template.Spec)
}

var controllerRevisions = hooks[*appsv1.ControllerRevision]{
	check: func(r *appsv1.ControllerRevision) field.ErrorList {
		return append(missingIf(dataPath, len(r.Data.Raw) == 0, "data is mandatory"), notNegative(field.NewPath("revision"), &r.Revision)...)
	},
	checkUpdate: func(r, old *appsv1.ControllerRevision) field.ErrorList {
		return immutable(field.NewPath("data"), r.Data, old.Data)
	},
}

var replicationControllers = hooks[*corev1.ReplicationController]{
	check: checkReplicationController,
	defaults: func(r *corev1.ReplicationController) {
		fillPointer(&r.Spec.Replicas, 1)
		if template := r.Spec.Template; template != nil {
			if len(r.Spec.Selector) == 0 {
				r.Spec.Selector = template.Labels
			}
			if len(r.Labels) == 0 {
				r.Labels = template.Labels
			}
			defaultPodSpec(&template.Spec)
		}
	},
}
