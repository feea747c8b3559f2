package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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
					Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: resource.Now(),
					Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
				}}
			}
		case subresource == resource.Status:
			pod.DeletionTimestamp, pod.OwnerReferences = nil, old.OwnerReferences
			fill(&pod.Status.QOSClass, old.Status.QOSClass)
		}
	},
	check:       func(pod *corev1.Pod) field.ErrorList { return checkPodSpec(specPath, &pod.Spec) },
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
		for name, limit := range c.Resources.Limits {
			if _, ok := c.Resources.Requests[name]; !ok {
				if c.Resources.Requests == nil {
					c.Resources.Requests = corev1.ResourceList{}
				}
				c.Resources.Requests[name] = limit.DeepCopy()
			}
		}
		for i := range c.Ports {
			if pod.Spec.HostNetwork {
				fill(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
			}
		}
	}
	fillPointer(&pod.Spec.EnableServiceLinks, true)
	defaultPodSpec(&pod.Spec)
	if status := &pod.Status; status.PodIP != "" && len(status.PodIPs) == 0 {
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

func checkPodUpdate(pod, old *corev1.Pod) (errs field.ErrorList) {
	if len(pod.Spec.Containers) != len(old.Spec.Containers) {
		return field.ErrorList{field.Forbidden(specPath.Child("containers"), "pod updates may not add or remove containers")}
	}
	if len(pod.Spec.InitContainers) != len(old.Spec.InitContainers) {
		return field.ErrorList{field.Forbidden(specPath.Child("initContainers"), "pod updates may not add or remove containers")}
	}
	for _, had := range old.Spec.Tolerations {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&had) }) {
			errs = append(errs, field.Forbidden(specPath.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds"))
			break
		}
	}
	for i, gate := range pod.Spec.SchedulingGates {
		if !slices.Contains(old.Spec.SchedulingGates, gate) {
			errs = append(errs, field.Forbidden(specPath.Child("schedulingGates").Index(i).Child("name"),
				fmt.Sprintf("only deletion is allowed, but found new scheduling gate '%s'", gate.Name)))
		}
	}
	rest := pod.Spec.DeepCopy()
	previous := containersOf(&old.Spec)
	for i, c := range containersOf(rest) {
		c.Image = previous[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = old.Spec.ActiveDeadlineSeconds, old.Spec.Tolerations, old.Spec.SchedulingGates
	// Until its gates are lifted, a Pod may still be steered to nodes.
	if len(old.Spec.SchedulingGates) > 0 {
		rest.NodeSelector, rest.Affinity = old.Spec.NodeSelector, old.Spec.Affinity
	}
	if !equality.Semantic.DeepEqual(rest, &old.Spec) {
		errs = append(errs, field.Forbidden(specPath, "pod updates may not change fields other than `spec.containers[*].image`,"+
			"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
			"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
	}
	return errs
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

// The subresources that change a part of a Pod's spec.
const (
	resize              = "resize"
	ephemeralContainers = "ephemeralcontainers"
)
