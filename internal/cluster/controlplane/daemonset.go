package controlplane

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A fleet is a DaemonSet and its Pods.
type fleet struct {
	history
	set       *appsv1.DaemonSet
	available availability
	pods      []*corev1.Pod
	// posts has each Node that is to run a Pod, and strays the Pods on other Nodes.
	posts  []post
	strays []*corev1.Pod
}

// A post is a Node and the DaemonSet's Pods there, oldest first.
type post struct {
	node string
	pods []*corev1.Pod
}

func nextForDaemonSet(l *look, set *appsv1.DaemonSet) intent {
	f := &fleet{
		history: history{
			look: l, owner: set, refs: daemonKind.controls(set), selector: set.Spec.Selector, template: &set.Spec.Template, hashLabel: appsv1.DefaultDaemonSetUniqueLabelKey,
		},
		set: set, available: availability{now: l.now, minReadySeconds: set.Spec.MinReadySeconds}, pods: podKind.of(l, set),
	}
	if next := f.record(f.hash()); !next.isNone() || f.newest == nil || isDeleted(set) {
		return next
	}
	sample := f.newPod()
	f.strays = slices.Clone(f.pods)
	for _, node := range nodeKind.where(l, "", nil) {
		isHere := func(pod *corev1.Pod) bool { return destinationOf(pod) == node.Name }
		here := those(f.pods, isHere)
		// A taint that only forbids scheduling leaves a Pod where it is.
		if suits(sample, node) && tolerates(sample, node, corev1.TaintEffectNoExecute) && (len(here) > 0 || tolerates(sample, node, corev1.TaintEffectNoSchedule)) {
			f.posts, f.strays = append(f.posts, post{node.Name, here}), slices.DeleteFunc(f.strays, isHere)
		}
	}
	return first(
		func() intent { return podKind.claim(l, set, f.refs, set.Spec.Selector, f.pods) },
		f.report, f.staff, f.roll,
		func() intent {
			return f.trim(set.Spec.RevisionHistoryLimit, func(r *appsv1.ControllerRevision) bool { return slices.ContainsFunc(f.pods, f.madeFrom(r)) })
		},
		f.available.wait,
	)
}

func (f *fleet) madeFrom(r *appsv1.ControllerRevision) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Labels[f.hashLabel] == r.Labels[f.hashLabel] }
}

// newPod returns a Pod for any Node. It puts up with the taints that a Node's own state brings.
func (f *fleet) newPod() *corev1.Pod {
	pod := newPod(f.set, f.refs, f.template, map[string]string{f.hashLabel: f.newest.Labels[f.hashLabel]})
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	return pod
}

func (f *fleet) createOn(node string) intent {
	pod := f.newPod()
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}},
	}}
	return podKind.create(f.look, pod)
}

// destinationOf returns the Node that a DaemonSet's Pod is on, or is meant for.
func destinationOf(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; pod.Spec.NodeName == "" && a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}

func (f *fleet) report() intent {
	s := appsv1.DaemonSetStatus{
		ObservedGeneration: f.set.Generation, CollisionCount: f.set.Status.CollisionCount, Conditions: f.set.Status.Conditions,
		DesiredNumberScheduled: int32(len(f.posts)), NumberMisscheduled: count(f.strays, isActive),
	}
	var oldest []*corev1.Pod
	for _, at := range f.posts {
		active := those(at.pods, isActive)
		oldest = append(oldest, active[:min(len(active), 1)]...)
	}
	s.CurrentNumberScheduled, s.UpdatedNumberScheduled = int32(len(oldest)), count(oldest, f.madeFrom(f.newest))
	s.NumberReady, s.NumberAvailable = count(oldest, isReady), count(oldest, f.available.of)
	if s.NumberUnavailable = s.DesiredNumberScheduled - s.NumberAvailable; equality.Semantic.DeepEqual(s, f.set.Status) {
		return intent{}
	}
	next := daemonKind.updateStatus(f.look, f.set, func(set *appsv1.DaemonSet) { set.Status = s })
	if s.NumberUnavailable == 0 && s.UpdatedNumberScheduled == s.DesiredNumberScheduled {
		return next.named("finish")
	}
	return next
}

// staff puts one Pod on each Node that is to have one, and takes away the others.
func (f *fleet) staff() intent {
	unwanted := slices.Concat(f.strays, those(f.pods, hasEnded))
	for _, at := range f.posts {
		if len(at.pods) == 0 {
			return f.createOn(at.node)
		}
		if updated := those(those(at.pods, isActive), f.madeFrom(f.newest)); len(updated) > 1 {
			unwanted = append(unwanted, updated[1:]...)
		}
	}
	for _, pod := range unwanted {
		if !isDeleted(pod) {
			return podKind.remove(f.look, pod)
		}
	}
	return intent{}
}

// roll replaces the Pods of older revisions, by deleting them first or, with a surge, last.
func (f *fleet) roll() intent {
	update := f.set.Spec.UpdateStrategy.RollingUpdate
	if update == nil || f.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return intent{}
	}
	surge := share(update.MaxSurge, int32(len(f.posts)), true)
	room := surge
	if surge == 0 {
		room = max(share(update.MaxUnavailable, int32(len(f.posts)), true), 1)
	}
	var next intent
	for _, at := range f.posts {
		active := those(at.pods, isActive)
		updated, old := those(active, f.madeFrom(f.newest)), slices.DeleteFunc(active, f.madeFrom(f.newest))
		serves := slices.ContainsFunc(updated, f.available.of)
		switch {
		case len(old) > 0 && (serves || !f.available.of(old[0])):
			return podKind.remove(f.look, old[0])
		case len(old) == 0 && serves:
		case len(old) == 0 || len(updated) > 0:
			room--
		case !next.isNone():
		case surge > 0:
			next = f.createOn(at.node)
		default:
			next = podKind.remove(f.look, old[0])
		}
	}
	if room <= 0 {
		return intent{}
	}
	return next
}
