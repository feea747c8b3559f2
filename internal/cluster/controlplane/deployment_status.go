package controlplane

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The reasons of a Deployment's Progressing condition.
const (
	setCreated   = "NewReplicaSetCreated"
	setUpdated   = "ReplicaSetUpdated"
	setAvailable = "NewReplicaSetAvailable"
	timedOut     = "ProgressDeadlineExceeded"
	paused       = "DeploymentPaused"
	resumed      = "DeploymentResumed"
)

func (r *rollout) isComplete(s *appsv1.DeploymentStatus) bool {
	return r.current != nil && s.Replicas == r.want && s.UpdatedReplicas == r.want && s.AvailableReplicas == r.want
}

// announce notes a new revision, before the counts tell of it. It goes through the status, which
// leaves the generation as it is.
func (r *rollout) announce() intent {
	if r.current == nil || r.current.Annotations[revisionAnnotation] == r.d.Annotations[revisionAnnotation] {
		return intent{}
	}
	return deploymentKind.updateStatus(r.look, r.d, func(d *appsv1.Deployment) {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, revisionAnnotation, r.current.Annotations[revisionAnnotation])
		if r.deadline() > 0 && !d.Spec.Paused && r.isNew(&d.Status) {
			r.created(&d.Status)
		}
	})
}

// isNew reports whether the Progressing condition is yet to speak of the current set.
func (r *rollout) isNew(s *appsv1.DeploymentStatus) bool {
	return r.current != nil && !strings.Contains(progressOf(s).Message, `"`+r.current.Name+`"`)
}

func (r *rollout) created(s *appsv1.DeploymentStatus) {
	r.set(s, appsv1.DeploymentProgressing, corev1.ConditionTrue, setCreated, fmt.Sprintf("Created new replica set %q", r.current.Name))
}

func (r *rollout) report() intent {
	s := r.status()
	if equality.Semantic.DeepEqual(s, &r.d.Status) {
		return intent{}
	}
	next := deploymentKind.updateStatus(r.look, r.d, func(d *appsv1.Deployment) { d.Status = *s })
	if r.isComplete(s) {
		return next.named("finish")
	}
	return next
}

func (r *rollout) status() *appsv1.DeploymentStatus {
	s := &appsv1.DeploymentStatus{ObservedGeneration: r.d.Generation, CollisionCount: r.d.Status.CollisionCount, Conditions: slices.Clone(r.d.Status.Conditions)}
	// The real controller counts in the same pass in which it makes a set, and so before that has a Pod.
	counted, was := r.all, &r.d.Status
	justBegun := was.ObservedGeneration < r.d.Generation && progressOf(was).Reason == setCreated &&
		was.Replicas == total(r.old, func(set *appsv1.ReplicaSet) int32 { return set.Status.Replicas })
	if justBegun {
		counted = r.old
	}
	var failure *appsv1.ReplicaSetCondition
	for _, set := range counted {
		s.Replicas += set.Status.Replicas
		s.ReadyReplicas += set.Status.ReadyReplicas
		s.AvailableReplicas += set.Status.AvailableReplicas
		if len(set.Status.Conditions) > 0 {
			failure = &set.Status.Conditions[0]
		}
	}
	if s.UnavailableReplicas = max(total(r.all, sizeOf)-s.AvailableReplicas, 0); r.current != nil && !justBegun {
		s.UpdatedReplicas = r.current.Status.Replicas
	}
	if s.AvailableReplicas >= r.want-r.slack {
		r.set(s, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		r.set(s, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	if failure != nil {
		r.set(s, appsv1.DeploymentReplicaFailure, failure.Status, failure.Reason, failure.Message)
	} else {
		dropCondition(s, appsv1.DeploymentReplicaFailure)
	}
	if r.deadline() > 0 {
		r.judgeProgress(s)
	} else {
		dropCondition(s, appsv1.DeploymentProgressing)
	}
	return s
}

// deadline is how long the rollout may go without progress, or 0 for no limit.
func (r *rollout) deadline() time.Duration {
	if seconds := ptr.Deref(r.d.Spec.ProgressDeadlineSeconds, math.MaxInt32); seconds != math.MaxInt32 {
		return time.Duration(seconds) * time.Second
	}
	return 0
}

func (r *rollout) judgeProgress(s *appsv1.DeploymentStatus) {
	old, was := &r.d.Status, progressOf(s)
	switch {
	case r.d.Spec.Paused && was.Reason != timedOut:
		r.set(s, appsv1.DeploymentProgressing, corev1.ConditionUnknown, paused, "Deployment is paused")
	case r.d.Spec.Paused:
	case was.Reason == paused:
		r.set(s, appsv1.DeploymentProgressing, corev1.ConditionUnknown, resumed, "Deployment is resumed")
	case r.isComplete(s):
		r.progress(s, corev1.ConditionTrue, setAvailable, "has successfully progressed")
	case r.isFailing():
		r.progress(s, corev1.ConditionFalse, timedOut, "has timed out progressing")
	case r.isNew(s) && was.Reason != resumed:
		r.created(s)
	case was.Reason == setAvailable && s.Replicas == s.UpdatedReplicas:
		// Scaling, or the loss of a Pod, is no rollout.
	case s.UpdatedReplicas > old.UpdatedReplicas, s.Replicas-s.UpdatedReplicas < old.Replicas-old.UpdatedReplicas,
		s.ReadyReplicas > old.ReadyReplicas, s.AvailableReplicas > old.AvailableReplicas:
		r.progress(s, corev1.ConditionTrue, setUpdated, "is progressing")
		progressOf(s).LastUpdateTime = metav1.NewTime(r.now)
	}
}

// isFailing reports whether the scenario has made the Pods crash. The deadline then counts as passed.
func (r *rollout) isFailing() bool {
	return r.current != nil && r.outcomeOf(r.node) == Fail &&
		slices.ContainsFunc(podKind.of(r.look, r.current), func(pod *corev1.Pod) bool { return stageOf(pod) == crashing })
}

func (r *rollout) timeOut() intent {
	was := progressOf(&r.d.Status)
	if !slices.Contains([]string{setCreated, setUpdated, resumed}, was.Reason) || r.deadline() == 0 || r.outcomeOf(r.node) == Hold {
		return intent{}
	}
	return deploymentKind.updateStatus(r.look, r.d, func(d *appsv1.Deployment) {
		r.progress(&d.Status, corev1.ConditionFalse, timedOut, "has timed out progressing")
	}).named("time out").due(was.LastUpdateTime.Add(r.deadline()), Deadline)
}

// progressOf returns the Progressing condition, which is blank if there is none.
func progressOf(s *appsv1.DeploymentStatus) *appsv1.DeploymentCondition {
	if i := slices.IndexFunc(s.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentProgressing }); i >= 0 {
		return &s.Conditions[i]
	}
	return &appsv1.DeploymentCondition{}
}

func (r *rollout) progress(s *appsv1.DeploymentStatus, status corev1.ConditionStatus, reason, what string) {
	message := fmt.Sprintf("Deployment %q %s.", r.d.Name, what)
	if r.current != nil {
		message = fmt.Sprintf("ReplicaSet %q %s.", r.current.Name, what)
	}
	r.set(s, appsv1.DeploymentProgressing, status, reason, message)
}

// set puts a condition that has changed last, as the real controller does. Some operators look only there.
func (r *rollout) set(s *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	now := metav1.NewTime(r.now)
	c := appsv1.DeploymentCondition{Type: kind, Status: status, Reason: reason, Message: message, LastUpdateTime: now, LastTransitionTime: now}
	for _, old := range s.Conditions {
		if old.Type == kind && old.Status == status {
			if c.LastTransitionTime = old.LastTransitionTime; old.Reason == reason && old.Message == message {
				return
			}
		}
	}
	dropCondition(s, kind)
	s.Conditions = append(s.Conditions, c)
}

func dropCondition(s *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType) {
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == kind })
}
