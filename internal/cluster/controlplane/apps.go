package controlplane

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
)

// readyReplicas is how many of want pods are ready, given that had were.
func readyReplicas(at progress, want, had int32) int32 {
	switch at.outcome {
	case Ready:
		return want
	case Fail:
		return 0
	default:
		return min(want, had)
	}
}

// revision names a pod template the way a ReplicaSet or ControllerRevision would.
func revision(name string, template *corev1.PodTemplateSpec) string {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(template.String())) // a hash never fails
	return name + "-" + rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()), 10))
}

func deploymentReport(d *appsv1.Deployment, at progress) report {
	old, want := d.Status, ptr.Deref(d.Spec.Replicas, 1)
	s := *old.DeepCopy()
	s.ObservedGeneration = d.Generation
	s.Replicas, s.UpdatedReplicas = want, want
	s.ReadyReplicas = readyReplicas(at, want, old.ReadyReplicas)
	rolling := at.rolling && (at.outcome != Ready || d.Spec.Paused)
	switch {
	case rolling && d.Spec.Paused:
		// A paused Deployment scales the pods it has, and makes none from a new template.
		if s.UpdatedReplicas = 0; old.Replicas == 0 {
			s.Replicas, s.ReadyReplicas = 0, 0
		}
	case rolling && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		s.ReadyReplicas = 0
	case rolling && s.ReadyReplicas > 0:
		// The old pods serve on beside the first new one.
		s.Replicas, s.UpdatedReplicas = want+1, 1
	}
	s.AvailableReplicas = s.ReadyReplicas
	s.UnavailableReplicas = s.Replicas - s.AvailableReplicas

	if s.AvailableReplicas >= want-maxUnavailable(d, want) {
		setDeploymentCondition(&s, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		setDeploymentCondition(&s, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	progressing := func(status corev1.ConditionStatus, reason, what string) {
		message := fmt.Sprintf("ReplicaSet %q %s.", revision(d.Name, &d.Spec.Template), what)
		setDeploymentCondition(&s, appsv1.DeploymentProgressing, status, reason, message)
	}
	switch {
	case d.Spec.Paused:
		setDeploymentCondition(&s, appsv1.DeploymentProgressing, corev1.ConditionUnknown, "DeploymentPaused", "Deployment is paused")
	case at.outcome == Fail && want > 0:
		progressing(corev1.ConditionFalse, "ProgressDeadlineExceeded", "has timed out progressing")
	case rolling && want > 0:
		progressing(corev1.ConditionTrue, "ReplicaSetUpdated", "is progressing")
	case at.outcome != Hold || s.ReadyReplicas == want:
		progressing(corev1.ConditionTrue, "NewReplicaSetAvailable", "has successfully progressed")
	}
	return report{status: ifChanged(old, s), rolling: rolling}
}

func maxUnavailable(d *appsv1.Deployment, replicas int32) int32 {
	update := d.Spec.Strategy.RollingUpdate
	if update == nil || update.MaxUnavailable == nil {
		return 0
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, int(replicas), false)
	if err != nil {
		return 0
	}
	return min(int32(n), replicas)
}

func setDeploymentCondition(s *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	now := metav1.Now()
	c := appsv1.DeploymentCondition{Type: kind, Status: status, Reason: reason, Message: message, LastUpdateTime: now, LastTransitionTime: now}
	i := slices.IndexFunc(s.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == kind })
	switch {
	case i < 0:
		s.Conditions = append(s.Conditions, c)
	case s.Conditions[i].Status != status:
		s.Conditions[i] = c
	case s.Conditions[i].Reason != reason || s.Conditions[i].Message != message:
		c.LastTransitionTime = s.Conditions[i].LastTransitionTime
		s.Conditions[i] = c
	}
}

func statefulSetReport(set *appsv1.StatefulSet, at progress) report {
	old, want := set.Status, ptr.Deref(set.Spec.Replicas, 1)
	s := *old.DeepCopy()
	s.ObservedGeneration = set.Generation
	s.CollisionCount = ptr.To(ptr.Deref(old.CollisionCount, 0))
	if at.rolling || s.UpdateRevision == "" {
		s.UpdateRevision = revision(set.Name, &set.Spec.Template)
	}
	s.Replicas, s.ReadyReplicas = want, readyReplicas(at, want, old.ReadyReplicas)

	// stale counts the pods that stay on the current revision.
	var stale int32
	if s.CurrentRevision != "" && s.CurrentRevision != s.UpdateRevision {
		stale = min(keptBack(set, want), old.CurrentReplicas)
		if at.outcome != Ready && stale < min(want, old.CurrentReplicas) {
			// The first pod is being replaced.
			stale = min(want-1, old.CurrentReplicas)
			s.ReadyReplicas = min(s.ReadyReplicas, want-1)
		}
	}
	s.UpdatedReplicas, s.CurrentReplicas = want-stale, stale
	if s.CurrentRevision == "" || s.CurrentRevision == s.UpdateRevision || stale == 0 && at.outcome == Ready {
		s.CurrentRevision, s.CurrentReplicas = s.UpdateRevision, want
	}
	s.AvailableReplicas = s.ReadyReplicas
	return report{status: ifChanged(old, s), rolling: at.rolling && at.outcome != Ready}
}

// keptBack is how many pods the update strategy leaves alone.
func keptBack(set *appsv1.StatefulSet, replicas int32) int32 {
	strategy := set.Spec.UpdateStrategy
	if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return replicas
	}
	if strategy.RollingUpdate == nil {
		return 0
	}
	return min(ptr.Deref(strategy.RollingUpdate.Partition, 0), replicas)
}

// daemonSetReport assumes a cluster of one node, which suits every DaemonSet.
func daemonSetReport(set *appsv1.DaemonSet, at progress) report {
	old := set.Status
	s := *old.DeepCopy()
	s.ObservedGeneration = set.Generation
	s.DesiredNumberScheduled, s.CurrentNumberScheduled, s.UpdatedNumberScheduled = 1, 1, 1
	rolling := at.rolling && at.outcome != Ready
	if s.NumberReady = readyReplicas(at, 1, old.NumberReady); rolling {
		s.NumberReady = 0
	}
	s.NumberAvailable, s.NumberUnavailable = s.NumberReady, 1-s.NumberReady
	return report{status: ifChanged(old, s), rolling: rolling}
}
