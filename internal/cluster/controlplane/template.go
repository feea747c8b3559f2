package controlplane

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
)

func hashOf[T string | []byte](text T) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(text)) // a hash never fails
	return hash.Sum32()
}

// A templateHash is remembered for as long as its object's generation stays.
type templateHash struct {
	generation int64
	text       string
}

// hashOfTemplate names the template of an object, as the names of ReplicaSets and revisions do.
func (n *node) hashOfTemplate(read func() corev1.PodTemplateSpec) string {
	known, obj := &n.hash, n.typed
	if known.text == "" || known.generation != obj.GetGeneration() {
		template := read()
		template.Labels = merged(template.Labels)
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		data, _ := template.Marshal() // Every template can be encoded.
		*known = templateHash{obj.GetGeneration(), rand.SafeEncodeString(strconv.FormatUint(uint64(hashOf(data)), 10))}
	}
	return known.text
}

func newPod(owner metav1.Object, refs []metav1.OwnerReference, template *corev1.PodTemplateSpec, labels map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-", OwnerReferences: refs,
			Labels: merged(template.Labels, labels), Annotations: merged(template.Annotations), Finalizers: template.Finalizers,
		},
		Spec: *template.Spec.DeepCopy(),
	}
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isActive(pod *corev1.Pod) bool { return !hasEnded(pod) && !isDeleted(pod) }

func podCondition(s *corev1.PodStatus, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(s.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return s.Conditions[i]
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool {
	return podCondition(&pod.Status, corev1.PodReady).Status == corev1.ConditionTrue
}

// An availability tells which Pods have been ready for long enough, and notes when the next will have.
type availability struct {
	now, next       time.Time
	minReadySeconds int32
}

func (a *availability) of(pod *corev1.Pod) bool {
	if !isReady(pod) || a.minReadySeconds == 0 {
		return isReady(pod)
	}
	from := podCondition(&pod.Status, corev1.PodReady).LastTransitionTime.Add(time.Duration(a.minReadySeconds) * time.Second)
	if from.After(a.now) {
		a.next = soonest(a.next, from)
	}
	return !from.After(a.now)
}

func (a *availability) wait() intent { return intent{}.due(a.next, Mandated) }

// share resolves a number or a percentage. One that is missing or malformed is 0.
func share(value *intstr.IntOrString, of int32, roundUp bool) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, int(of), roundUp)
	return int32(n)
}

// revisionData is the content of a ControllerRevision: a patch, which kubectl's rollback applies.
type revisionData struct {
	Spec struct {
		Template struct {
			Patch string `json:"$patch"`
			corev1.PodTemplateSpec
		} `json:"template"`
	} `json:"spec"`
}

func templateIn(revision *appsv1.ControllerRevision) corev1.PodTemplateSpec {
	var data revisionData
	_ = json.Unmarshal(revision.Data.Raw, &data) // What cannot be read matches no template.
	return data.Spec.Template.PodTemplateSpec
}

// A history is the ControllerRevisions of a StatefulSet or a DaemonSet.
type history struct {
	*look
	owner    metav1.Object
	refs     []metav1.OwnerReference
	selector *metav1.LabelSelector
	template *corev1.PodTemplateSpec
	// hashLabel is the label that holds a revision's hash.
	hashLabel string
	// all is ordered by number, and newest has the present template, unless it is nil.
	all    []*appsv1.ControllerRevision
	newest *appsv1.ControllerRevision
}

func (h *history) hash() string {
	return h.node.hashOfTemplate(func() corev1.PodTemplateSpec { return *h.template })
}

// record brings the history up to date. A revision that it has to make gets the given hash.
func (h *history) record(hash string) intent {
	h.all = revisionKind.of(h.look, h.owner)
	if next := revisionKind.claim(h.look, h.owner, h.refs, h.selector, h.all); !next.isNone() {
		return next
	}
	slices.SortStableFunc(h.all, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	var highest int64
	for _, r := range h.all {
		if highest = r.Revision; revisionKind.nodeOf(h.look, r).hashOfTemplate(func() corev1.PodTemplateSpec { return templateIn(r) }) == h.hash() {
			h.newest = r
		}
	}
	switch {
	case isDeleted(h.owner):
	case h.newest == nil:
		var data revisionData
		data.Spec.Template.Patch, data.Spec.Template.PodTemplateSpec = "replace", *h.template
		raw, _ := json.Marshal(data) // Every template can be encoded.
		return revisionKind.create(h.look, &appsv1.ControllerRevision{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: h.owner.GetNamespace(), Name: h.owner.GetName() + "-" + hash, OwnerReferences: h.refs,
				Labels: merged(h.template.Labels, map[string]string{h.hashLabel: hash}), Annotations: h.owner.GetAnnotations(),
			},
			Data: runtime.RawExtension{Raw: raw}, Revision: highest + 1,
		})
	case h.newest.Revision < highest:
		return revisionKind.update(h.look, h.newest, func(r *appsv1.ControllerRevision) { r.Revision = highest + 1 })
	}
	return intent{}
}

// trim deletes the oldest revision that is not in use, if there are more of those than limit.
func (h *history) trim(limit *int32, inUse func(*appsv1.ControllerRevision) bool) intent {
	spare := those(h.all, func(r *appsv1.ControllerRevision) bool { return r != h.newest && !isDeleted(r) && !inUse(r) })
	if len(spare) <= int(max(ptr.Deref(limit, 10), 0)) {
		return intent{}
	}
	return revisionKind.remove(h.look, spare[0])
}
