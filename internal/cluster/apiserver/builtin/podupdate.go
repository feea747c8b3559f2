package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The subresources that change a part of a Pod's spec.
const (
	resize              = "resize"
	ephemeralContainers = "ephemeralcontainers"
)

// confine undoes all of a write to one of those subresources but what it is for.
func confine(subresource string, pod, old *corev1.Pod) {
	wanted, managers := pod.Spec, pod.ManagedFields
	old.DeepCopyInto(pod)
	pod.ManagedFields = managers
	switch {
	case subresource == ephemeralContainers:
		pod.Spec.EphemeralContainers = wanted.EphemeralContainers
	case len(wanted.Containers) != len(old.Spec.Containers) || len(wanted.InitContainers) != len(old.Spec.InitContainers):
		// Validation refuses this.
		pod.Spec.Containers, pod.Spec.InitContainers = wanted.Containers, wanted.InitContainers
	default:
		from := containersOf(&wanted)
		for i, c := range containersOf(&pod.Spec) {
			c.Name, c.Resources, c.ResizePolicy = from[i].Name, from[i].Resources, from[i].ResizePolicy
		}
	}
}

func checkPodPart(subresource string, pod, old *corev1.Pod) field.ErrorList {
	switch subresource {
	case resize:
		return append(checkPodSpec(specPath, &pod.Spec), checkResize(pod, old)...)
	case ephemeralContainers:
		return append(checkPodSpec(specPath, &pod.Spec), checkDebuggersKept(pod, old)...)
	}
	return checkPodStatus(pod, old)
}

func checkResize(pod, old *corev1.Pod) field.ErrorList {
	errs := invalidIf(specPath, qosClass(&pod.Spec) != qosClass(&old.Spec), qosClass(&old.Spec), "Pod QOS Class may not change as a result of resizing")
	next, previous := containersOf(&pod.Spec), containersOf(&old.Spec)
	same := slices.EqualFunc(next, previous, func(a, b *corev1.Container) bool {
		return a.Name == b.Name && onlyResized(a.Resources.Limits, b.Resources.Limits) && onlyResized(a.Resources.Requests, b.Resources.Requests)
	})
	return append(errs, forbiddenIf(specPath, !same, "only cpu and memory resources are mutable")...)
}

// onlyResized reports whether nothing was removed, and nothing changed but processor and memory.
func onlyResized(next, previous corev1.ResourceList) bool {
	kept := next.DeepCopy()
	fillResources(&kept, previous)
	for name, quantity := range next {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory && !quantity.Equal(previous[name]) {
			return false
		}
	}
	return len(kept) == len(next)
}

func checkDebuggersKept(pod, old *corev1.Pod) field.ErrorList {
	path := specPath.Child("ephemeralContainers")
	return each(path, old.Spec.EphemeralContainers, func(_ *field.Path, had corev1.EphemeralContainer) field.ErrorList {
		i := slices.IndexFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == had.Name })
		const text = "existing ephemeral containers %q may not be %s\n"
		if i < 0 {
			return forbiddenIf(path, true, fmt.Sprintf(text, had.Name, "removed"))
		}
		return forbiddenIf(path, !equality.Semantic.DeepEqual(pod.Spec.EphemeralContainers[i], had), fmt.Sprintf(text, had.Name, "changed"))
	})
}

func checkPodStatus(pod, old *corev1.Pod) field.ErrorList {
	status := &pod.Status
	return slices.Concat(
		each(conditionsPath, status.Conditions, func(path *field.Path, c corev1.PodCondition) field.ErrorList {
			return isQualifiedName.check(path.Child("Type"), string(c.Type))
		}),
		isSubdomain.optional(statusPath.Child("nominatedNodeName"), status.NominatedNodeName),
		onlyIf(old.Status.QOSClass != "", immutable(statusPath.Child("qosClass"), status.QOSClass, old.Status.QOSClass)),
		each(statusPath.Child("podIPs"), status.PodIPs, func(path *field.Path, ip corev1.PodIP) field.ErrorList { return checkIP(path, ip.IP) }))
}

func checkPodUpdate(pod, old *corev1.Pod) (errs field.ErrorList) {
	const fixedCount = "pod updates may not add or remove containers"
	next, previous := &pod.Spec, &old.Spec
	if errs := first(forbiddenIf(specPath.Child("containers"), len(next.Containers) != len(previous.Containers), fixedCount),
		forbiddenIf(specPath.Child("initContainers"), len(next.InitContainers) != len(previous.InitContainers), fixedCount)); errs != nil {
		return errs
	}
	if path, limit := specPath.Child("activeDeadlineSeconds"), next.ActiveDeadlineSeconds; previous.ActiveDeadlineSeconds != nil {
		errs = first(invalidIf(path, limit == nil, limit, "must not update from a positive integer to nil value"),
			invalidIf(path, limit != nil && *limit > *previous.ActiveDeadlineSeconds, limit, "must be less than or equal to previous value"))
	}
	return slices.Concat(errs,
		forbiddenIf(specPath.Child("tolerations"), slices.ContainsFunc(previous.Tolerations, func(had corev1.Toleration) bool {
			return !slices.ContainsFunc(next.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&had) })
		}), "existing toleration can not be modified except its tolerationSeconds"),
		each(specPath.Child("schedulingGates"), next.SchedulingGates, func(path *field.Path, gate corev1.PodSchedulingGate) field.ErrorList {
			return forbiddenIf(path.Child("name"), !slices.Contains(previous.SchedulingGates, gate),
				fmt.Sprintf("only deletion is allowed, but found new scheduling gate '%s'", gate.Name))
		}),
		forbiddenIf(specPath, !onlyMutablesDiffer(next, previous), "pod updates may not change fields other than `spec.containers[*].image`,"+
			"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
			"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
}

func onlyMutablesDiffer(next, previous *corev1.PodSpec) bool {
	rest, containers := next.DeepCopy(), containersOf(previous)
	for i, c := range containersOf(rest) {
		c.Image = containers[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = previous.ActiveDeadlineSeconds, previous.Tolerations, previous.SchedulingGates
	// Until its gates are lifted, a Pod may still be steered to nodes.
	if len(previous.SchedulingGates) > 0 {
		rest.NodeSelector, rest.Affinity = previous.NodeSelector, previous.Affinity
	}
	return equality.Semantic.DeepEqual(rest, previous)
}
