package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var claims = hooks[*corev1.PersistentVolumeClaim]{
	defaults: defaultClaim,
	admit:    func(c *corev1.PersistentVolumeClaim) { protect(c, "kubernetes.io/pvc-protection") },
	check: func(c *corev1.PersistentVolumeClaim) (errs field.ErrorList) {
		if len(c.Spec.AccessModes) == 0 {
			errs = append(errs, field.Required(specPath.Child("accessModes"), "at least 1 access mode is required"))
		}
		_, sized := c.Spec.Resources.Requests[corev1.ResourceStorage]
		return append(errs, required(specPath.Child("resources").Key("storage"), sized)...)
	},
	checkUpdate: checkClaimUpdate,
	columns:     []string{"Status", "Volume"},
	cells:       func(c *corev1.PersistentVolumeClaim) []any { return []any{string(c.Status.Phase), c.Spec.VolumeName} },
}

func defaultClaim(c *corev1.PersistentVolumeClaim) {
	fill(&c.Status.Phase, corev1.ClaimPending)
	defaultClaimSpec(&c.Spec)
}

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	fillPointer(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundUp(spec.Resources.Limits, spec.Resources.Requests)
}

// protect stands for the StorageObjectInUseProtection plugin.
func protect(obj resource.Object, finalizer string) {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		obj.SetFinalizers(append(obj.GetFinalizers(), finalizer))
	}
}

func checkClaimUpdate(c, old *corev1.PersistentVolumeClaim) (errs field.ErrorList) {
	allowed := old.Spec
	fill(&allowed.VolumeName, c.Spec.VolumeName)
	fill(&allowed.StorageClassName, c.Spec.StorageClassName)
	if old.Status.Phase == corev1.ClaimBound {
		allowed.Resources.Requests, allowed.VolumeAttributesClassName = c.Spec.Resources.Requests, c.Spec.VolumeAttributesClassName
	}
	if !equality.Semantic.DeepEqual(c.Spec, allowed) {
		errs = append(errs, field.Forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"))
	}
	if size := c.Spec.Resources.Requests.Storage(); size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		errs = append(errs, field.Forbidden(specPath.Child("resources", "requests", "storage"), "field can not be less than status.capacity"))
	}
	return errs
}

var volumes = hooks[*corev1.PersistentVolume]{
	defaults: func(v *corev1.PersistentVolume) {
		fill(&v.Status.Phase, corev1.VolumePending)
		fill(&v.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		fillPointer(&v.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		if v.Spec.HostPath != nil {
			fillPointer(&v.Spec.HostPath.Type, corev1.HostPathUnset)
		}
	},
	admit:   func(v *corev1.PersistentVolume) { protect(v, "kubernetes.io/pv-protection") },
	columns: []string{"Status"},
	cells:   func(v *corev1.PersistentVolume) []any { return []any{string(v.Status.Phase)} },
}

var storageClasses = hooks[*storagev1.StorageClass]{
	defaults: func(c *storagev1.StorageClass) {
		fillPointer(&c.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		fillPointer(&c.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	},
}
