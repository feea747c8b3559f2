package controlplane

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

const (
	claimProtection  = "kubernetes.io/pvc-protection"
	volumeProtection = "kubernetes.io/pv-protection"
	defaultClassMark = "storageclass.kubernetes.io/is-default-class"
	// provisioner plays every class's but that of local volumes, which has none.
	provisioner = "csi.reconsim.test"
)

// A binder takes one claim to a volume.
type binder struct {
	*look
	claim *corev1.PersistentVolumeClaim
	// class is nil if the claim names none, or one that is not there.
	class *storagev1.StorageClass
}

func nextForClaim(l *look, claim *corev1.PersistentVolumeClaim) intent {
	b := &binder{look: l, claim: claim}
	if isDeleted(claim) {
		if b.isMounted() {
			return intent{}
		}
		return unprotect(l, claimKind, claim, claimProtection)
	}
	if name := volume.GetPersistentVolumeClaimClass(claim); name != "" {
		b.class = classKind.get(l, "", name)
	}
	if claim.Status.Phase == corev1.ClaimBound {
		return b.resize().named("resize")
	}
	return first(b.giveDefaultClass, b.bind).named("bind")
}

func unprotect[T object](l *look, k kind[T], obj T, finalizer string) intent {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		return intent{}
	}
	return k.update(l, obj, func(obj T) {
		obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(f string) bool { return f == finalizer }))
	}).named("unprotect")
}

func (b *binder) isMounted() bool {
	return len(podKind.where(b.look, b.claim.Namespace, func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && slices.Contains(claimsOf(pod), b.claim.Name)
	})) > 0
}

func isDefaultClass(class metav1.Object) bool {
	return class.GetAnnotations()[defaultClassMark] == "true"
}

// giveDefaultClass is for a claim that was made while there was no default.
func (b *binder) giveDefaultClass() intent {
	if volume.PersistentVolumeClaimHasClass(b.claim) || b.claim.Spec.VolumeName != "" || b.matchingVolume() != nil {
		return intent{}
	}
	defaults := classKind.where(b.look, "", func(c *storagev1.StorageClass) bool { return isDefaultClass(c) })
	if len(defaults) == 0 {
		return intent{}
	}
	newest := slices.MaxFunc(defaults, func(a, b *storagev1.StorageClass) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return claimKind.update(b.look, b.claim, func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = &newest.Name })
}

func (b *binder) matchingVolume() *corev1.PersistentVolume {
	if name := b.claim.Spec.VolumeName; name != "" {
		return volumeKind.get(b.look, "", name)
	}
	candidates := volumeKind.where(b.look, "", func(v *corev1.PersistentVolume) bool {
		return volume.IsVolumeBoundToClaim(v, b.claim) || (v.Spec.ClaimRef == nil && volume.CheckAccessModes(b.claim, v))
	})
	found, _ := volume.FindMatchingVolume(b.claim, candidates, nil, nil, false, true) // A malformed selector matches nothing.
	return found
}

// bind points a volume at the claim, then the claim at the volume, and then reports it.
func (b *binder) bind() intent {
	v := b.matchingVolume()
	waits := b.class != nil && ptr.Deref(b.class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
	switch {
	case waits && (v == nil || v.Spec.ClaimRef == nil) && b.claim.Spec.VolumeName == "" && !b.isMounted():
		return intent{}
	case v == nil:
		return b.provision()
	case v.Spec.ClaimRef != nil && !volume.IsVolumeBoundToClaim(v, b.claim):
		return intent{}
	case v.Spec.ClaimRef == nil || v.Spec.ClaimRef.UID == "":
		return volumeKind.update(b.look, v, func(v *corev1.PersistentVolume) { v.Spec.ClaimRef = b.reference() })
	case b.claim.Spec.VolumeName == "":
		return claimKind.update(b.look, b.claim, func(c *corev1.PersistentVolumeClaim) {
			c.Spec.VolumeName, c.Annotations = v.Name, merged(c.Annotations, map[string]string{volume.AnnBindCompleted: "yes", volume.AnnBoundByController: "yes"})
		})
	}
	return claimKind.updateStatus(b.look, b.claim, func(c *corev1.PersistentVolumeClaim) {
		c.Status.Phase, c.Status.AccessModes, c.Status.Capacity = corev1.ClaimBound, v.Spec.AccessModes, v.Spec.Capacity
	})
}

func (b *binder) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: claimKind.name, Namespace: b.claim.Namespace, Name: b.claim.Name, UID: b.claim.UID}
}

// provision makes a volume. A class that is not there was named for another cluster, and gets one too.
func (b *binder) provision() intent {
	class, spec := cmp.Or(b.class, &storagev1.StorageClass{}), &b.claim.Spec
	if volume.GetPersistentVolumeClaimClass(b.claim) == "" || spec.VolumeName != "" || class.Provisioner == volume.NotSupportedProvisioner {
		return intent{}
	}
	name, driver := "pvc-"+string(b.claim.UID), cmp.Or(class.Provisioner, provisioner)
	return volumeKind.create(b.look, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: driver}},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name}},
			Capacity:               corev1.ResourceList{corev1.ResourceStorage: *spec.Resources.Requests.Storage()},
			AccessModes:            spec.AccessModes, VolumeMode: spec.VolumeMode, ClaimRef: b.reference(), VolumeAttributesClassName: spec.VolumeAttributesClassName,
			StorageClassName:              volume.GetPersistentVolumeClaimClass(b.claim),
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
		},
	})
}

// resize says that it has begun, grows the volume after a delay, and then reports the new capacity.
func (b *binder) resize() intent {
	size := b.claim.Spec.Resources.Requests.Storage()
	if size.Cmp(*b.claim.Status.Capacity.Storage()) <= 0 || (b.class != nil && !ptr.Deref(b.class.AllowVolumeExpansion, false)) {
		return intent{}
	}
	capacity := corev1.ResourceList{corev1.ResourceStorage: *size}
	if len(b.claim.Status.Conditions) == 0 {
		return claimKind.updateStatus(b.look, b.claim, func(c *corev1.PersistentVolumeClaim) {
			c.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: corev1.PersistentVolumeClaimResizing, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
		})
	}
	if v := volumeKind.get(b.look, "", b.claim.Spec.VolumeName); v != nil && size.Cmp(*v.Spec.Capacity.Storage()) > 0 {
		return volumeKind.update(b.look, v, func(v *corev1.PersistentVolume) { v.Spec.Capacity = capacity }).due(b.arrival(size.String(), b.opts.Delay), Onward)
	}
	return claimKind.updateStatus(b.look, b.claim, func(c *corev1.PersistentVolumeClaim) { c.Status.Capacity, c.Status.Conditions = capacity, nil })
}

// nextForVolume keeps the phase, and deletes a provisioned volume once it is released, if its policy says so.
func nextForVolume(l *look, v *corev1.PersistentVolume) intent {
	phase := corev1.VolumeAvailable
	if ref := v.Spec.ClaimRef; ref != nil && ref.UID != "" {
		phase = corev1.VolumeReleased
		if claim := claimKind.get(l, ref.Namespace, ref.Name); claim != nil && claim.UID == ref.UID {
			phase = corev1.VolumeBound
		}
	}
	_, provisioned := v.Annotations[volume.AnnDynamicallyProvisioned]
	switch {
	case isDeleted(v) && phase != corev1.VolumeBound:
		return unprotect(l, volumeKind, v, volumeProtection)
	case phase == corev1.VolumeReleased && provisioned && v.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		return volumeKind.remove(l, v).named("reclaim")
	case phase == v.Status.Phase:
		return intent{}
	}
	return volumeKind.updateStatus(l, v, func(v *corev1.PersistentVolume) {
		v.Status.Phase, v.Status.LastPhaseTransitionTime = phase, ptr.To(metav1.Now())
	})
}
