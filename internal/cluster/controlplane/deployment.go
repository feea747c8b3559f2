package controlplane

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	historyAnnotation  = "deployment.kubernetes.io/revision-history"
	desiredAnnotation  = "deployment.kubernetes.io/desired-replicas"
	mostAnnotation     = "deployment.kubernetes.io/max-replicas"
)

// A rollout is a Deployment and its ReplicaSets.
type rollout struct {
	*look
	d *appsv1.Deployment
	// want is the number of Pods. There may be surge more, and slack fewer that are available.
	want, surge, slack int32
	// all and old are ordered by revision. current has the Deployment's template, and may be nil.
	all, old []*appsv1.ReplicaSet
	current  *appsv1.ReplicaSet
	hash     string
}

func nextForDeployment(l *look, d *appsv1.Deployment) intent {
	r := newRollout(l, d)
	if isDeleted(d) {
		return r.report()
	}
	return first(
		func() intent { return replicaSetKind.claim(l, d, deploymentKind.controls(d), d.Spec.Selector, r.all) },
		r.followReplicas, r.begin, r.promote, r.announce, r.report, r.advance, r.trim, r.timeOut,
	)
}

func newRollout(l *look, d *appsv1.Deployment) *rollout {
	r := &rollout{look: l, d: d, want: ptr.Deref(d.Spec.Replicas, 1), all: replicaSetKind.of(l, d)}
	if update := d.Spec.Strategy.RollingUpdate; update != nil && !r.recreates() {
		r.surge, r.slack = share(update.MaxSurge, r.want, true), share(update.MaxUnavailable, r.want, false)
		if r.surge == 0 && r.slack == 0 {
			r.slack = 1
		}
		r.slack = min(r.slack, r.want)
	}
	r.hash = l.node.hashOfTemplate(func() corev1.PodTemplateSpec { return d.Spec.Template })
	slices.SortStableFunc(r.all, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	for _, set := range r.all {
		// The name counts too, since a webhook may have edited the set's template.
		same := set.Name == d.Name+"-"+r.hash || replicaSetKind.nodeOf(l, set).hashOfTemplate(func() corev1.PodTemplateSpec { return set.Spec.Template }) == r.hash
		if same && r.current == nil {
			r.current = set
		} else {
			r.old = append(r.old, set)
		}
	}
	return r
}

func (r *rollout) recreates() bool {
	return r.d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}

func revisionOf(set *appsv1.ReplicaSet) int {
	n, _ := strconv.Atoi(set.Annotations[revisionAnnotation]) // An adopted set has none.
	return n
}

func total(sets []*appsv1.ReplicaSet, of func(*appsv1.ReplicaSet) int32) (sum int32) {
	for _, set := range sets {
		sum += of(set)
	}
	return sum
}

// serving is the number of a set's available Pods that it is going to keep.
func serving(set *appsv1.ReplicaSet) int32 { return min(set.Status.AvailableReplicas, sizeOf(set)) }

func (r *rollout) sizeAnnotations() map[string]string {
	return map[string]string{desiredAnnotation: strconv.Itoa(int(r.want)), mostAnnotation: strconv.Itoa(int(r.want + r.surge))}
}

func (r *rollout) scale(set *appsv1.ReplicaSet, size int32) intent {
	if isDeleted(set) || (size == sizeOf(set) && (size == 0 || set.Annotations[desiredAnnotation] == strconv.Itoa(int(r.want)))) {
		return intent{}
	}
	return replicaSetKind.update(r.look, set, func(set *appsv1.ReplicaSet) {
		set.Spec.Replicas, set.Annotations = &size, merged(set.Annotations, r.sizeAnnotations())
	})
}

// followReplicas applies a change of the number of replicas, which comes before a new template
// and also works while the Deployment is paused. Several sets share it in proportion.
func (r *rollout) followReplicas() intent {
	active := those(r.all, func(set *appsv1.ReplicaSet) bool { return sizeOf(set) > 0 })
	if len(active) == 0 && len(r.all) > 0 && r.d.Spec.Paused {
		return r.scale(cmp.Or(r.current, r.all[len(r.all)-1]), r.want)
	}
	for _, set := range active {
		desired, noted := set.Annotations[desiredAnnotation]
		if len(active) == 1 && r.d.Spec.Paused {
			return r.scale(set, r.want)
		}
		if !noted || desired == strconv.Itoa(int(r.want)) {
			continue
		}
		most, _ := strconv.Atoi(set.Annotations[mostAnnotation])
		if len(active) == 1 || most <= 0 || r.want == 0 {
			return r.scale(set, r.want)
		}
		return r.scale(set, int32((int(sizeOf(set))*int(r.want+r.surge)+most/2)/most))
	}
	return intent{}
}

// annotations returns those that the current set should have.
func (r *rollout) annotations() map[string]string {
	inherited, revision := merged(r.d.Annotations), 1
	for _, own := range []string{corev1.LastAppliedConfigAnnotation, historyAnnotation, desiredAnnotation, mostAnnotation, appsv1.DeprecatedRollbackTo} {
		delete(inherited, own)
	}
	if len(r.old) > 0 {
		revision = revisionOf(r.old[len(r.old)-1]) + 1
	}
	if r.current != nil {
		revision = max(revision, revisionOf(r.current))
	}
	inherited[revisionAnnotation] = strconv.Itoa(revision)
	return inherited
}

// oldPodsRemain reports whether a recreation still has Pods to wait for, terminating or not.
func (r *rollout) oldPodsRemain() bool {
	return slices.ContainsFunc(r.old, func(set *appsv1.ReplicaSet) bool {
		return sizeOf(set) > 0 || set.Status.Replicas > 0 || slices.ContainsFunc(podKind.of(r.look, set), func(pod *corev1.Pod) bool { return !hasEnded(pod) })
	})
}

// allowed is the size that the current set may have now, given that it has so many.
func (r *rollout) allowed(has int32) int32 {
	if r.recreates() {
		return r.want
	}
	return min(r.want, max(has, r.want+r.surge-total(r.old, sizeOf)))
}

// begin makes the set for a new template.
func (r *rollout) begin() intent {
	if r.current != nil || r.d.Spec.Paused || (r.recreates() && r.oldPodsRemain()) {
		return intent{}
	}
	hash := map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: r.hash}
	template, selector := r.d.Spec.Template, *r.d.Spec.Selector
	template.Labels, selector.MatchLabels = merged(template.Labels, hash), merged(selector.MatchLabels, hash)
	return replicaSetKind.create(r.look, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.d.Namespace, Name: r.d.Name + "-" + r.hash, OwnerReferences: deploymentKind.controls(r.d),
			Labels: template.Labels, Annotations: merged(r.annotations(), r.sizeAnnotations()),
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: ptr.To(r.allowed(0)), MinReadySeconds: r.d.Spec.MinReadySeconds, Selector: &selector, Template: template},
	})
}

// promote gives the current set the highest revision, as after a rollback, and the Deployment's annotations.
func (r *rollout) promote() intent {
	if r.current == nil {
		return intent{}
	}
	annotations := merged(r.current.Annotations, r.annotations())
	if maps.Equal(annotations, r.current.Annotations) && r.current.Spec.MinReadySeconds == r.d.Spec.MinReadySeconds {
		return intent{}
	}
	if was := r.current.Annotations[revisionAnnotation]; was != "" && was != annotations[revisionAnnotation] {
		annotations[historyAnnotation] = strings.TrimPrefix(annotations[historyAnnotation]+","+was, ",")
	}
	return replicaSetKind.update(r.look, r.current, func(set *appsv1.ReplicaSet) {
		set.Annotations, set.Spec.MinReadySeconds = annotations, r.d.Spec.MinReadySeconds
	})
}

// advance takes the next step of the strategy.
func (r *rollout) advance() intent {
	if r.d.Spec.Paused {
		return intent{}
	}
	if r.recreates() && r.oldPodsRemain() {
		for _, set := range r.old {
			if sizeOf(set) > 0 {
				return r.scale(set, 0)
			}
		}
		return intent{}
	}
	if r.current == nil {
		return intent{}
	}
	if size := r.allowed(sizeOf(r.current)); size != sizeOf(r.current) {
		return r.scale(r.current, size)
	}
	// Old Pods that do not serve go first, but no further than the new ones make up for.
	room := total(r.old, sizeOf) + serving(r.current) - (r.want - r.slack)
	for _, set := range r.old {
		if idle := min(sizeOf(set)-serving(set), room); idle > 0 {
			return r.scale(set, sizeOf(set)-idle)
		}
	}
	for _, set := range r.old {
		if spare := min(sizeOf(set), total(r.all, serving)-(r.want-r.slack)); spare > 0 {
			return r.scale(set, sizeOf(set)-spare)
		}
	}
	return intent{}
}

// trim deletes the empty sets that are beyond the limit of the history.
func (r *rollout) trim() intent {
	kept := those(r.old, func(set *appsv1.ReplicaSet) bool { return !isDeleted(set) })
	if !r.d.Spec.Paused && !r.isComplete(&r.d.Status) {
		return intent{}
	}
	for _, set := range kept[:max(len(kept)-int(max(ptr.Deref(r.d.Spec.RevisionHistoryLimit, 10), 0)), 0)] {
		if sizeOf(set) == 0 && set.Status.Replicas == 0 {
			return replicaSetKind.remove(r.look, set)
		}
	}
	return intent{}
}
