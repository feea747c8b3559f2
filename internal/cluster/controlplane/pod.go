package controlplane

import (
	"fmt"
	"hash/fnv"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// podReport plays the kubelet. A Pod whose restart policy is not Always runs to
// completion: it is ready after one delay and has succeeded after a second.
func podReport(pod *corev1.Pod, at progress) report {
	old := pod.Status
	if old.Phase == corev1.PodSucceeded || old.Phase == corev1.PodFailed || len(pod.Spec.SchedulingGates) > 0 {
		return report{}
	}
	s := old.DeepCopy()
	now := metav1.Now()
	s.ObservedGeneration = pod.Generation
	if s.StartTime == nil {
		s.StartTime = &now
	}
	if at.outcome == Hold && old.Phase == corev1.PodRunning {
		return report{status: ifChanged(&old, s)}
	}
	runsOnce := !at.endless && (pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure)
	exit := func(code int32, reason string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: *s.StartTime, FinishedAt: now}}
	}
	var state corev1.ContainerState
	notReady := "ContainersNotReady"
	switch {
	case at.outcome == Hold:
		s.Phase, state.Waiting = corev1.PodPending, &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case at.outcome == Fail && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		s.Phase, state, notReady = corev1.PodFailed, exit(1, "Error"), "PodFailed"
	case at.outcome == Fail:
		s.Phase, state.Waiting = corev1.PodRunning, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	case runsOnce && old.Phase == corev1.PodRunning:
		s.Phase, state, notReady = corev1.PodSucceeded, exit(0, "Completed"), "PodCompleted"
	default:
		s.Phase, state.Running, notReady = corev1.PodRunning, &corev1.ContainerStateRunning{StartedAt: *s.StartTime}, ""
	}
	if at.outcome != Hold && s.PodIP == "" {
		s.PodIP = podAddress(pod)
		s.PodIPs = []corev1.PodIP{{IP: s.PodIP}}
	}
	s.ContainerStatuses = nil
	for _, c := range pod.Spec.Containers {
		running := state.Running != nil
		s.ContainerStatuses = append(s.ContainerStatuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: state, Ready: running, Started: ptr.To(running)})
	}
	setPodCondition(s, corev1.PodInitialized, "")
	setPodCondition(s, corev1.PodReady, notReady)
	setPodCondition(s, corev1.ContainersReady, notReady)
	setPodCondition(s, corev1.PodScheduled, "")
	return report{status: ifChanged(&old, s), more: runsOnce && state.Running != nil}
}

// podAddress depends on the name alone, so that it is the same in every order of events.
func podAddress(pod *corev1.Pod) string {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(pod.Namespace + "/" + pod.Name)) // a hash never fails
	sum := hash.Sum32()
	return fmt.Sprintf("10.244.%d.%d", sum>>8&0xff, 1+sum%254)
}

// setPodCondition makes the condition true, or false if there is a reason.
func setPodCondition(s *corev1.PodStatus, kind corev1.PodConditionType, reason string) {
	c := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.Now()}
	if reason != "" {
		c.Status = corev1.ConditionFalse
	}
	i := slices.IndexFunc(s.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		s.Conditions = append(s.Conditions, c)
		return
	}
	if s.Conditions[i].Status == c.Status {
		c.LastTransitionTime = s.Conditions[i].LastTransitionTime
	}
	s.Conditions[i] = c
}
