package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var pods = hooks[*corev1.Pod]{
	defaults: defaultPod,
	admit:    admitPod,
	prepare: func(subresource string, pod, old *corev1.Pod) {
		switch {
		case old == nil:
			pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(&pod.Spec)}
			if len(pod.Spec.SchedulingGates) > 0 {
				pod.Status.Conditions = []corev1.PodCondition{{
					Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: pod.CreationTimestamp,
					Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
				}}
			}
		case subresource == resource.Status:
			pod.DeletionTimestamp, pod.OwnerReferences = nil, old.OwnerReferences
			fill(&pod.Status.QOSClass, old.Status.QOSClass)
		case subresource != "":
			confine(subresource, pod, old)
		}
	},
	check: func(pod *corev1.Pod) field.ErrorList {
		// A template's image may have spaces around it, which is found only when a Pod is made.
		trimmed := func(path *field.Path, c corev1.Container) field.ErrorList {
			return invalidIf(path.Child("image"), strings.TrimSpace(c.Image) != c.Image, c.Image, "must not have leading or trailing whitespace")
		}
		return slices.Concat(checkPodSpec(specPath, &pod.Spec),
			each(specPath.Child("containers"), pod.Spec.Containers, trimmed), each(specPath.Child("initContainers"), pod.Spec.InitContainers, trimmed))
	},
	checkCreate: func(pod *corev1.Pod) field.ErrorList {
		return append(
			forbiddenIf(specPath.Child("ephemeralContainers"), len(pod.Spec.EphemeralContainers) > 0, "cannot be set on create; use the ephemeralcontainers updates instead"),
			forbiddenIf(specPath.Child("nodeName"), pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0, "cannot be set until all schedulingGates have been cleared")...)
	},
	checkStatus: checkPodPart,
	checkUpdate: checkPodUpdate,
	fields: func(pod *corev1.Pod) fields.Set {
		return fields.Set{
			"spec.nodeName": pod.Spec.NodeName, "spec.restartPolicy": string(pod.Spec.RestartPolicy),
			"spec.schedulerName": pod.Spec.SchedulerName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
			"spec.hostNetwork": strconv.FormatBool(pod.Spec.HostNetwork), "status.phase": string(pod.Status.Phase),
			"status.podIP": pod.Status.PodIP, "status.nominatedNodeName": pod.Status.NominatedNodeName,
		}
	},
	columns: []string{"Ready", "Status", "Restarts"},
	cells:   podCells,
}

var podTemplates = hooks[*corev1.PodTemplate]{
	defaults: func(t *corev1.PodTemplate) { defaultPodSpec(&t.Template.Spec) },
	check: func(t *corev1.PodTemplate) field.ErrorList {
		return checkTemplate(field.NewPath("template"), &t.Template)
	},
}

func defaultPod(pod *corev1.Pod) {
	for _, c := range containersOf(&pod.Spec) {
		fillResources(&c.Resources.Requests, c.Resources.Limits)
		for i := range c.Ports {
			if pod.Spec.HostNetwork {
				fill(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
			}
		}
	}
	fillPointer(&pod.Spec.EnableServiceLinks, true)
	defaultPodSpec(&pod.Spec)
	if *pod.Spec.TerminationGracePeriodSeconds < 0 {
		pod.Spec.TerminationGracePeriodSeconds = ptr.To[int64](1)
	}
	if status := &pod.Status; status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	} else if len(status.PodIPs) > 0 {
		fill(&status.PodIP, status.PodIPs[0].IP)
	}
}

// admitPod stands for the Priority and DefaultTolerationSeconds plugins.
func admitPod(pod *corev1.Pod) {
	fillPointer(&pod.Spec.Priority, 0)
	fillPointer(&pod.Spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: ptr.To[int64](300),
			})
		}
	}
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	asks, guaranteed := false, true
	for _, c := range containersOf(spec) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := c.Resources.Requests.Name(name, apiresource.DecimalSI), c.Resources.Limits.Name(name, apiresource.DecimalSI)
			asks = asks || !request.IsZero() || !limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && request.Equal(*limit)
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

func podCells(pod *corev1.Pod) []any {
	ready, restarts := 0, 0
	for _, container := range pod.Status.ContainerStatuses {
		restarts += int(container.RestartCount)
		if container.Ready {
			ready++
		}
	}
	status := cmp.Or(pod.Status.Reason, string(pod.Status.Phase))
	if pod.DeletionTimestamp != nil {
		status = "Terminating"
	}
	return []any{fmt.Sprintf("%d/%d", ready, len(pod.Spec.Containers)), status, strconv.Itoa(restarts)}
}
