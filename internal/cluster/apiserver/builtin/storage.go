package builtin

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var claims = hooks[*corev1.PersistentVolumeClaim]{
	defaults: defaultClaim,
	admit:    func(c *corev1.PersistentVolumeClaim) { protect(c, "kubernetes.io/pvc-protection") },
	prepare: func(subresource string, c, old *corev1.PersistentVolumeClaim) {
		if subresource == "" {
			mirrorSource(&c.Spec, old != nil && old.Spec.DataSource != nil)
		}
	},
	check:       func(c *corev1.PersistentVolumeClaim) field.ErrorList { return checkClaimSpec(specPath, &c.Spec) },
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

// mirrorSource keeps a claim's two fields for its source in step. Unless the claim
// has it already, the older one alone can name only a claim or a snapshot.
func mirrorSource(spec *corev1.PersistentVolumeClaimSpec, established bool) {
	switch source, ref := spec.DataSource, spec.DataSourceRef; {
	case source != nil && ref == nil:
		if kind := ptr.Deref(source.APIGroup, "") + "/" + source.Kind; established || kind == "/PersistentVolumeClaim" || kind == "snapshot.storage.k8s.io/VolumeSnapshot" {
			spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name}
		} else {
			spec.DataSource = nil
		}
	case source == nil && ref != nil && ref.Namespace == nil:
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	}
}

// protect stands for the StorageObjectInUseProtection plugin.
func protect(obj resource.Object, finalizer string) {
	if !slices.Contains(obj.GetFinalizers(), finalizer) {
		obj.SetFinalizers(append(obj.GetFinalizers(), finalizer))
	}
}

func checkClaimSpec(path *field.Path, spec *corev1.PersistentVolumeClaimSpec) field.ErrorList {
	source, ref := spec.DataSource, spec.DataSourceRef
	size, sized := spec.Resources.Requests[corev1.ResourceStorage]
	return slices.Concat(
		missingIf(path.Child("accessModes"), len(spec.AccessModes) == 0, "at least 1 access mode is required"),
		checkSelector(path.Child("selector"), spec.Selector),
		checkAccessModes(path.Child("accessModes"), spec.AccessModes),
		first(required(path.Child("resources").Key("storage"), sized), checkSize(path.Child("resources").Key("storage"), size)),
		isSubdomain.optional(path.Child("storageClassName"), ptr.Deref(spec.StorageClassName, "")),
		optionalOneOf(path.Child("volumeMode"), spec.VolumeMode, "Block", "Filesystem"),
		given(path.Child("dataSource"), spec.DataSource, func(path *field.Path, s corev1.TypedLocalObjectReference) field.ErrorList {
			return checkSource(path, s.APIGroup, s.Kind, s.Name)
		}),
		given(path.Child("dataSourceRef"), spec.DataSourceRef, func(path *field.Path, s corev1.TypedObjectReference) field.ErrorList {
			return checkSource(path, s.APIGroup, s.Kind, s.Name)
		}),
		invalidIf(path, source != nil && ref != nil && (!ptr.Equal(source.APIGroup, ref.APIGroup) || source.Kind != ref.Kind || source.Name != ref.Name),
			source, "must match dataSourceRef"),
		isSubdomain.optional(path.Child("volumeAttributesClassName"), ptr.Deref(spec.VolumeAttributesClassName, "")))
}

func checkSource(path *field.Path, group *string, kind, name string) field.ErrorList {
	return slices.Concat(required(path.Child("name"), name != ""), required(path.Child("kind"), kind != ""),
		invalidIf(path, ptr.Deref(group, "") == "" && kind != "PersistentVolumeClaim", kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup"),
		isSubdomain.optional(path.Child("apiGroup"), ptr.Deref(group, "")))
}

func checkSize(path *field.Path, size apiresource.Quantity) field.ErrorList {
	return invalidIf(path, size.Sign() <= 0, size.String(), "must be greater than zero")
}

func checkAccessModes(path *field.Path, modes []corev1.PersistentVolumeAccessMode) field.ErrorList {
	other := func(mode corev1.PersistentVolumeAccessMode) bool { return mode != corev1.ReadWriteOncePod }
	return first(
		each(path, modes, func(_ *field.Path, mode corev1.PersistentVolumeAccessMode) field.ErrorList {
			return oneOf(path, mode, "ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod")
		}),
		forbiddenIf(path, slices.Contains(modes, corev1.ReadWriteOncePod) && slices.ContainsFunc(modes, other), "may not use ReadWriteOncePod with other access modes"))
}

func checkClaimUpdate(c, old *corev1.PersistentVolumeClaim) field.ErrorList {
	allowed := old.Spec
	fill(&allowed.VolumeName, c.Spec.VolumeName)
	fill(&allowed.StorageClassName, c.Spec.StorageClassName)
	if old.Status.Phase == corev1.ClaimBound {
		allowed.Resources.Requests, allowed.VolumeAttributesClassName = c.Spec.Resources.Requests, c.Spec.VolumeAttributesClassName
	}
	size := c.Spec.Resources.Requests.Storage()
	return append(
		forbiddenIf(specPath, !equality.Semantic.DeepEqual(c.Spec, allowed),
			"spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"),
		forbiddenIf(specPath.Child("resources", "requests", "storage"), size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0,
			"field can not be less than status.capacity")...)
}

var volumes = hooks[*corev1.PersistentVolume]{
	defaults: func(v *corev1.PersistentVolume) {
		fill(&v.Status.Phase, corev1.VolumePending)
		fill(&v.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		fillPointer(&v.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		roundUp(v.Spec.Capacity)
		if v.Spec.HostPath != nil {
			fillPointer(&v.Spec.HostPath.Type, corev1.HostPathUnset)
		}
	},
	admit: func(v *corev1.PersistentVolume) { protect(v, "kubernetes.io/pv-protection") },
	prepare: func(subresource string, v, old *corev1.PersistentVolume) {
		switch since := &v.Status.LastPhaseTransitionTime; {
		case old == nil:
			*since = nonZero(v.CreationTimestamp)
		case subresource != resource.Status:
		case v.Status.Phase == old.Status.Phase:
			fill(since, old.Status.LastPhaseTransitionTime)
		case *since == nil || (*since).Equal(old.Status.LastPhaseTransitionTime):
			*since = ptr.To(resource.Now())
		}
	},
	check: checkPersistentVolume,
	checkUpdate: func(v, old *corev1.PersistentVolume) field.ErrorList {
		return slices.Concat(
			forbiddenIf(specPath.Child("persistentvolumesource"), !equality.Semantic.DeepEqual(v.Spec.PersistentVolumeSource, old.Spec.PersistentVolumeSource),
				"spec.persistentvolumesource is immutable after creation"),
			immutable(field.NewPath("volumeMode"), v.Spec.VolumeMode, old.Spec.VolumeMode),
			onlyIf(old.Spec.NodeAffinity != nil, immutable(field.NewPath("nodeAffinity"), v.Spec.NodeAffinity, old.Spec.NodeAffinity)))
	},
	columns: []string{"Status"},
	cells:   func(v *corev1.PersistentVolume) []any { return []any{string(v.Status.Phase)} },
}

func checkPersistentVolume(v *corev1.PersistentVolume) field.ErrorList {
	spec, capacity, affinity := &v.Spec, specPath.Child("capacity"), specPath.Child("nodeAffinity")
	size, sized := spec.Capacity[corev1.ResourceStorage]
	return slices.Concat(
		required(specPath.Child("accessModes"), len(spec.AccessModes) > 0),
		checkAccessModes(specPath.Child("accessModes"), spec.AccessModes),
		required(capacity, len(spec.Capacity) > 0),
		onlyIf(!sized || len(spec.Capacity) > 1, field.ErrorList{field.NotSupported(capacity, spec.Capacity, []string{"storage"})}),
		onlyIf(sized, checkSize(capacity.Key("storage"), size)),
		oneOf(specPath.Child("persistentVolumeReclaimPolicy"), spec.PersistentVolumeReclaimPolicy, "Delete", "Recycle", "Retain"),
		given(affinity.Child("required"), spec.NodeAffinity, func(path *field.Path, a corev1.VolumeNodeAffinity) field.ErrorList {
			return append(missingIf(path, a.Required == nil, "must specify required node constraints"), given(path, a.Required, checkNodeSelector)...)
		}),
		given(specPath.Child("hostPath"), spec.HostPath, checkHostPath),
		given(specPath.Child("nfs"), spec.NFS, checkNFS),
		given(specPath.Child("local", "path"), spec.Local, func(path *field.Path, l corev1.LocalVolumeSource) field.ErrorList {
			return slices.Concat(required(path, l.Path != ""), checkNoParent(path, l.Path), missingIf(affinity, spec.NodeAffinity == nil, "Local volume requires node affinity"))
		}),
		given(specPath.Child("csi"), spec.CSI, func(path *field.Path, c corev1.CSIPersistentVolumeSource) field.ErrorList {
			return append(checkDriverName(path.Child("driver"), c.Driver), required(path.Child("volumeHandle"), c.VolumeHandle != "")...)
		}),
		exactlyOne(specPath, "volume", alternatives(spec.PersistentVolumeSource)),
		isSubdomain.optional(specPath.Child("storageClassName"), spec.StorageClassName),
		optionalOneOf(specPath.Child("volumeMode"), spec.VolumeMode, "Block", "Filesystem"))
}

var storageClasses = hooks[*storagev1.StorageClass]{
	defaults: func(c *storagev1.StorageClass) {
		fillPointer(&c.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		fillPointer(&c.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	},
	check: func(c *storagev1.StorageClass) field.ErrorList {
		return slices.Concat(isQualifiedName.required(field.NewPath("provisioner"), strings.ToLower(c.Provisioner)),
			optionalOneOf(field.NewPath("reclaimPolicy"), nonZero(*c.ReclaimPolicy), "Delete", "Retain"),
			optionalOneOf(field.NewPath("volumeBindingMode"), c.VolumeBindingMode, "Immediate", "WaitForFirstConsumer"))
	},
	checkUpdate: func(c, old *storagev1.StorageClass) field.ErrorList {
		fixed := func(name string, same bool) field.ErrorList {
			return forbiddenIf(field.NewPath(name), !same, "updates to "+name+" are forbidden.")
		}
		return slices.Concat(fixed("parameters", maps.Equal(c.Parameters, old.Parameters)), fixed("provisioner", c.Provisioner == old.Provisioner),
			fixed("reclaimPolicy", *c.ReclaimPolicy == *old.ReclaimPolicy), immutable(field.NewPath("volumeBindingMode"), c.VolumeBindingMode, old.VolumeBindingMode))
	},
}

var storageDrivers = hooks[*storagev1.CSIDriver]{
	defaults: func(d *storagev1.CSIDriver) {
		fillPointer(&d.Spec.AttachRequired, true)
		fillPointer(&d.Spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
		for _, flag := range []**bool{&d.Spec.PodInfoOnMount, &d.Spec.StorageCapacity, &d.Spec.RequiresRepublish, &d.Spec.SELinuxMount} {
			fillPointer(flag, false)
		}
		if len(d.Spec.VolumeLifecycleModes) == 0 {
			d.Spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
		}
	},
	// Its generation starts at 0.
	prepare: func(_ string, d, old *storagev1.CSIDriver) {
		if old != nil && !equality.Semantic.DeepEqual(d.Spec, old.Spec) {
			d.Generation++
		}
	},
	check: func(d *storagev1.CSIDriver) field.ErrorList {
		modes := specPath.Child("volumeLifecycleModes")
		return append(optionalOneOf(specPath.Child("fsGroupPolicy"), d.Spec.FSGroupPolicy, "File", "None", "ReadWriteOnceWithFSType"),
			each(modes, d.Spec.VolumeLifecycleModes, func(_ *field.Path, mode storagev1.VolumeLifecycleMode) field.ErrorList {
				return oneOf(modes, mode, "Persistent", "Ephemeral")
			})...)
	},
	checkUpdate: func(d, old *storagev1.CSIDriver) field.ErrorList {
		// The first path is misspelt on a real server too.
		return append(immutable(specPath.Child("attachedRequired"), d.Spec.AttachRequired, old.Spec.AttachRequired),
			immutable(specPath.Child("volumeLifecycleModes"), d.Spec.VolumeLifecycleModes, old.Spec.VolumeLifecycleModes)...)
	},
}
