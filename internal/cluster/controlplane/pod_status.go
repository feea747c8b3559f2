package controlplane

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// status returns the Pod's status at a stage. What has not changed keeps its times.
func (k *kubelet) status(at stage, why obstacle) *corev1.PodStatus {
	s, spec, was := k.pod.Status.DeepCopy(), &k.pod.Spec, stageOf(k.pod)
	if s.ObservedGeneration = k.pod.Generation; s.StartTime == nil {
		s.StartTime = ptr.To(metav1.Now())
	}
	if s.HostIP == "" {
		s.HostIP = addressOf(k.host)
		s.HostIPs = []corev1.HostIP{{IP: s.HostIP}}
	}
	if s.PodIP == "" && at != creating {
		s.PodIP = k.address(s.HostIP)
		s.PodIPs = []corev1.PodIP{{IP: s.PodIP}}
	}
	s.Phase = map[stage]corev1.PodPhase{
		creating: corev1.PodPending, running: corev1.PodRunning, crashing: corev1.PodRunning, succeeded: corev1.PodSucceeded, failed: corev1.PodFailed,
	}[at]
	if at != was || at == creating {
		s.InitContainerStatuses, s.ContainerStatuses = nil, nil
		for _, c := range spec.InitContainers {
			own := at
			if at != creating && ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
				own = succeeded
			}
			s.InitContainerStatuses = append(s.InitContainerStatuses, k.container(c, statusOf(k.pod.Status.InitContainerStatuses, c.Name), own, why))
		}
		for _, c := range spec.Containers {
			s.ContainerStatuses = append(s.ContainerStatuses, k.container(c, statusOf(k.pod.Status.ContainerStatuses, c.Name), at, why))
		}
	}
	k.setConditions(s, at)
	return s
}

func (k *kubelet) setConditions(s *corev1.PodStatus, at stage) {
	var noSandbox, uninitialized, unready string
	switch at {
	case creating:
		if noSandbox, unready = "PodSandboxNotReady", "ContainersNotReady"; len(k.pod.Spec.InitContainers) > 0 {
			uninitialized = "ContainersNotInitialized"
		}
	case crashing:
		unready = "ContainersNotReady"
	case succeeded:
		noSandbox, unready = "PodCompleted", "PodCompleted"
	case failed:
		noSandbox, unready = "PodFailed", "PodFailed"
	case running:
		// Someone else may have marked a container, or a dump show it, as not ready.
		if slices.ContainsFunc(s.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready }) {
			unready = "ContainersNotReady"
		}
	}
	gated := ""
	if slices.ContainsFunc(k.pod.Spec.ReadinessGates, func(g corev1.PodReadinessGate) bool {
		return podCondition(s, g.ConditionType).Status != corev1.ConditionTrue
	}) {
		gated = "ReadinessGatesNotReady"
	}
	setPodCondition(s, corev1.PodReadyToStartContainers, noSandbox, "")
	setPodCondition(s, corev1.PodInitialized, uninitialized, "")
	setPodCondition(s, corev1.PodReady, cmp.Or(unready, gated), "")
	setPodCondition(s, corev1.ContainersReady, unready, "")
	setPodCondition(s, corev1.PodScheduled, "", "")
}

func statusOf(all []corev1.ContainerStatus, name string) corev1.ContainerStatus {
	if i := slices.IndexFunc(all, func(c corev1.ContainerStatus) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return corev1.ContainerStatus{Name: name}
}

// container returns the status of a container that comes to a stage.
func (k *kubelet) container(c corev1.Container, s corev1.ContainerStatus, at stage, why obstacle) corev1.ContainerStatus {
	now, was := metav1.NewTime(time.Now()), s.State
	exit := func(code int32, reason string) corev1.ContainerState {
		started := ptr.Deref(was.Running, corev1.ContainerStateRunning{StartedAt: now}).StartedAt
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: started, FinishedAt: now}}
	}
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: cmp.Or(why.reason, reason), Message: why.message}}
	}
	switch {
	case was.Terminated != nil:
	case at == creating:
		s.State = waiting("ContainerCreating")
	case at == crashing:
		s.State, s.LastTerminationState, s.RestartCount = waiting("CrashLoopBackOff"), exit(1, "Error"), s.RestartCount+1
	case at == running:
		s.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	case at == succeeded:
		s.State = exit(0, "Completed")
	default:
		s.State = exit(1, "Error")
	}
	if s.Image, s.Started, s.Ready = c.Image, ptr.To(at == running), at == running; at != creating {
		s.ImageID = c.Image
		s.ContainerID = fmt.Sprintf("containerd://%08x", hashOf(fmt.Sprint(k.pod.Namespace, k.pod.Name, c.Name, s.RestartCount)))
	}
	return s
}

// address follows from the name of a Pod that is no workload's, so that it is the same in
// every order of events. A workload's Pod gets another one each time that it is replaced.
func (k *kubelet) address(host string) string {
	if k.pod.Spec.HostNetwork {
		return host
	}
	sum := hashOf(k.pod.Namespace + "/" + k.pod.Name)
	if k.workload() != nil {
		sum = hashOf(string(k.pod.UID))
	}
	return fmt.Sprintf("10.244.%d.%d", sum>>8&0xff, 1+sum%254)
}

// setPodCondition makes the condition true, or false if there is a reason.
func setPodCondition(s *corev1.PodStatus, kind corev1.PodConditionType, reason, message string) {
	c := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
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
