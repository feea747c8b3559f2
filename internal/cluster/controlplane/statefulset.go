package controlplane

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// An ensemble is a StatefulSet and its Pods.
type ensemble struct {
	history
	set       *appsv1.StatefulSet
	available availability
	// pods is by ordinal. Those from start to just below end are wanted.
	pods       map[int]*corev1.Pod
	start, end int
	// current is the revision that the Pods had before the rollout.
	current *appsv1.ControllerRevision
}

func nextForStatefulSet(l *look, set *appsv1.StatefulSet) intent {
	e := &ensemble{
		history: history{
			look: l, owner: set, refs: statefulKind.controls(set), selector: set.Spec.Selector, template: &set.Spec.Template, hashLabel: "controller.kubernetes.io/hash",
		},
		set: set, available: availability{now: l.now, minReadySeconds: set.Spec.MinReadySeconds}, pods: map[int]*corev1.Pod{},
	}
	hash := e.hash()
	// A dump may have the Pods without the revision that they name.
	if named, ok := strings.CutPrefix(set.Status.UpdateRevision, set.Name+"-"); ok && set.Status.ObservedGeneration == set.Generation {
		hash = named
	}
	if next := e.record(hash); !next.isNone() || e.newest == nil {
		return next
	}
	if e.current = e.newest; set.Spec.Ordinals != nil {
		e.start = int(set.Spec.Ordinals.Start)
	}
	e.end = e.start + int(ptr.Deref(set.Spec.Replicas, 1))
	for _, r := range e.all {
		if r.Name == set.Status.CurrentRevision {
			e.current = r
		}
	}
	owned := podKind.of(l, set)
	for _, pod := range owned {
		if ordinal, ok := e.ordinalOf(pod); ok {
			e.pods[ordinal] = pod
		}
	}
	if isDeleted(set) {
		return e.report()
	}
	return first(
		func() intent {
			return podKind.claimIf(l, set, e.refs, set.Spec.Selector, owned, func(pod *corev1.Pod) bool { _, ok := e.ordinalOf(pod); return ok })
		},
		e.burst, e.report, e.retainClaims, e.advance,
		func() intent { return e.trim(set.Spec.RevisionHistoryLimit, e.uses) },
		e.available.wait,
	)
}

func (e *ensemble) ordinalOf(pod *corev1.Pod) (int, bool) {
	suffix, named := strings.CutPrefix(pod.Name, e.set.Name+"-")
	ordinal, err := strconv.Atoi(suffix)
	return ordinal, named && err == nil && ordinal >= 0
}

func (e *ensemble) podName(ordinal int) string { return e.set.Name + "-" + strconv.Itoa(ordinal) }

func (e *ensemble) wants(ordinal int) bool { return e.start <= ordinal && ordinal < e.end }

func hasRevision(r *appsv1.ControllerRevision) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[appsv1.StatefulSetRevisionLabel] == r.Name }
}

func (e *ensemble) uses(r *appsv1.ControllerRevision) bool {
	return r == e.current || slices.ContainsFunc(slices.Collect(maps.Values(e.pods)), hasRevision(r))
}

func (e *ensemble) rolls() bool {
	return e.set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
}

// firstUpdated is the lowest ordinal that gets the newest revision.
func (e *ensemble) firstUpdated() int {
	if update := e.set.Spec.UpdateStrategy.RollingUpdate; update != nil && e.rolls() {
		return e.start + int(ptr.Deref(update.Partition, 0))
	}
	return e.start
}

func (e *ensemble) report() intent {
	all := slices.Collect(maps.Values(e.pods))
	staying := those(all, func(pod *corev1.Pod) bool { return !isDeleted(pod) })
	s := appsv1.StatefulSetStatus{
		ObservedGeneration: e.set.Generation, CollisionCount: ptr.To(ptr.Deref(e.set.Status.CollisionCount, 0)), Conditions: e.set.Status.Conditions,
		Replicas: int32(len(all)), ReadyReplicas: count(all, isReady), AvailableReplicas: count(all, e.available.of),
		CurrentRevision: e.current.Name, CurrentReplicas: count(staying, hasRevision(e.current)),
		UpdateRevision: e.newest.Name, UpdatedReplicas: count(staying, hasRevision(e.newest)),
	}
	want, verb := int32(e.end-e.start), ""
	if s.Replicas == want && s.ReadyReplicas == want {
		if verb = "finish"; e.rolls() && s.UpdatedReplicas == want {
			s.CurrentRevision, s.CurrentReplicas = s.UpdateRevision, want
		}
	}
	if equality.Semantic.DeepEqual(s, e.set.Status) {
		return intent{}
	}
	return statefulKind.updateStatus(e.look, e.set, func(set *appsv1.StatefulSet) { set.Status = s }).named(verb)
}

// burst makes all the Pods that are managed in parallel before the status tells of any.
func (e *ensemble) burst() (next intent) {
	parallel := e.set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
	if !parallel || e.refusal != nil || e.set.Status.ObservedGeneration != e.set.Generation {
		return intent{}
	}
	for ordinal := e.start; ordinal < e.end && next.isNone() && int(e.set.Status.Replicas) <= len(e.pods); ordinal++ {
		next = e.provide(ordinal)
	}
	return next
}

// advance makes what is missing from the lowest ordinal up, deletes what is not wanted from
// the highest down, and then replaces what is out of date. Unless the Pods are managed in
// parallel, each waits until those below it are available.
func (e *ensemble) advance() intent {
	ordered := e.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	healthy := func(pod *corev1.Pod) bool { return pod != nil && !isDeleted(pod) && e.available.of(pod) }
	for ordinal := e.start; ordinal < e.end; ordinal++ {
		if next := e.provide(ordinal); !next.isNone() || (ordered && !healthy(e.pods[ordinal])) {
			return next
		}
	}
	unwanted := slices.DeleteFunc(slices.Sorted(maps.Keys(e.pods)), e.wants)
	for i, ordinal := range slices.Backward(unwanted) {
		pod := e.pods[ordinal]
		if ordered && !healthy(pod) && slices.ContainsFunc(unwanted[:i], func(lower int) bool { return !healthy(e.pods[lower]) }) {
			return intent{}
		}
		if ordered || !isDeleted(pod) {
			return podKind.remove(e.look, pod)
		}
	}
	for ordinal := e.end - 1; e.rolls() && ordinal >= e.firstUpdated(); ordinal-- {
		if pod := e.pods[ordinal]; pod != nil && !hasRevision(e.newest)(pod) {
			return podKind.remove(e.look, pod)
		} else if !healthy(pod) {
			break
		}
	}
	return intent{}
}

// provide takes the next step to a Pod with this ordinal, after its claims.
func (e *ensemble) provide(ordinal int) intent {
	pod := e.pods[ordinal]
	if pod != nil && hasEnded(pod) {
		return podKind.remove(e.look, pod)
	}
	if pod != nil && (pod.Status.Phase != corev1.PodPending || isDeleted(pod)) {
		return intent{}
	}
	for _, template := range e.set.Spec.VolumeClaimTemplates {
		switch claim := claimKind.get(e.look, e.set.Namespace, e.claimName(&template, ordinal)); {
		case claim == nil:
			return claimKind.create(e.look, &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: e.set.Namespace, Name: e.claimName(&template, ordinal), OwnerReferences: e.claimOwners(ordinal),
					Labels: merged(template.Labels, e.set.Spec.Selector.MatchLabels), Annotations: template.Annotations, Finalizers: template.Finalizers,
				},
				Spec: template.Spec,
			})
		case isDeleted(claim), e.isLeftOver(claim, ordinal):
			return intent{}
		}
	}
	if pod != nil {
		return intent{}
	}
	return podKind.create(e.look, e.newPod(ordinal))
}

func (e *ensemble) newPod(ordinal int) *corev1.Pod {
	revision, template, name := e.newest, e.set.Spec.Template, e.podName(ordinal)
	if ordinal < e.firstUpdated() && e.current != e.newest {
		revision, template = e.current, templateIn(e.current)
	}
	pod := newPod(e.set, e.refs, &template, map[string]string{
		appsv1.StatefulSetRevisionLabel: revision.Name, appsv1.StatefulSetPodNameLabel: name, appsv1.PodIndexLabel: strconv.Itoa(ordinal),
	})
	pod.Name, pod.Spec.Hostname, pod.Spec.Subdomain = name, name, e.set.Spec.ServiceName
	var claimed []corev1.Volume
	for _, claim := range e.set.Spec.VolumeClaimTemplates {
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
		claimed = append(claimed, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: e.claimName(&claim, ordinal)},
		}})
	}
	pod.Spec.Volumes = append(claimed, pod.Spec.Volumes...)
	return pod
}

func (e *ensemble) claimName(template *corev1.PersistentVolumeClaim, ordinal int) string {
	return template.Name + "-" + e.podName(ordinal)
}

// claimOwners returns what a Pod's claims are to be collected with, by the retention policy.
func (e *ensemble) claimOwners(ordinal int) []metav1.OwnerReference {
	switch policy := ptr.Deref(e.set.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{}); {
	case policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType && !e.wants(ordinal):
		return podKind.controls(e.pods[ordinal])
	case policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType:
		return e.refs
	}
	return nil
}

func (e *ensemble) isOurs(ordinal int) func(metav1.OwnerReference) bool {
	return func(r metav1.OwnerReference) bool {
		return r.UID == e.set.UID || (r.Kind == podKind.name && r.Name == e.podName(ordinal))
	}
}

// isLeftOver reports whether a claim belongs to a Pod that has gone, and is about to be collected.
func (e *ensemble) isLeftOver(claim *corev1.PersistentVolumeClaim, ordinal int) bool {
	return slices.ContainsFunc(claim.OwnerReferences, func(r metav1.OwnerReference) bool { return e.isOurs(ordinal)(r) && e.live(r.UID) == nil })
}

// retainClaims keeps the claims' owners in line with the policy, unless something else controls them.
func (e *ensemble) retainClaims() intent {
	for _, ordinal := range slices.Sorted(maps.Keys(e.pods)) {
		for _, template := range e.set.Spec.VolumeClaimTemplates {
			claim := claimKind.get(e.look, e.set.Namespace, e.claimName(&template, ordinal))
			if claim == nil || isDeleted(claim) {
				continue
			}
			refs := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), e.isOurs(ordinal))
			if !slices.ContainsFunc(refs, func(r metav1.OwnerReference) bool { return ptr.Deref(r.Controller, false) }) {
				refs = append(refs, e.claimOwners(ordinal)...)
			}
			if len(refs) != len(claim.OwnerReferences) || slices.ContainsFunc(refs, func(r metav1.OwnerReference) bool { return !refersTo(claim.OwnerReferences, r.UID) }) {
				return claimKind.update(e.look, claim, func(claim *corev1.PersistentVolumeClaim) { claim.OwnerReferences = refs })
			}
		}
	}
	return intent{}
}
