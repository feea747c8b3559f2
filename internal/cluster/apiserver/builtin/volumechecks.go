package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (s podScope) checkVolume(path *field.Path, v corev1.Volume) field.ErrorList {
	errs := append(checkVolumeSource(path, &v.VolumeSource), isLabel.required(path.Child("name"), v.Name)...)
	if s.volumes[v.Name] != nil {
		errs = append(errs, field.Duplicate(path.Child("name"), v.Name))
	}
	if len(errs) == 0 {
		s.volumes[v.Name] = &v.VolumeSource
	}
	return errs
}

func checkVolumeSource(path *field.Path, v *corev1.VolumeSource) field.ErrorList {
	chosen := alternatives(*v)
	if v.EmptyDir != nil && v.HostPath != nil {
		chosen[0], chosen[1] = chosen[1], chosen[0] // A real server blames hostPath.
	}
	return slices.Concat(
		forbiddenIf(path.Child("emptyDir", "sizeLimit"), v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil && v.EmptyDir.SizeLimit.Sign() < 0,
			"SizeLimit field must be a valid resource quantity"),
		given(path.Child("hostPath"), v.HostPath, checkHostPath),
		given(path.Child("secret"), v.Secret, func(path *field.Path, s corev1.SecretVolumeSource) field.ErrorList {
			return append(required(path.Child("secretName"), s.SecretName != ""), checkFiles(path, s.DefaultMode, s.Items)...)
		}),
		given(path.Child("nfs"), v.NFS, checkNFS),
		required(path.Child("persistentVolumeClaim", "claimName"), v.PersistentVolumeClaim == nil || v.PersistentVolumeClaim.ClaimName != ""),
		given(path.Child("downwardAPI"), v.DownwardAPI, func(path *field.Path, d corev1.DownwardAPIVolumeSource) field.ErrorList {
			return append(given(path.Child("defaultMode"), d.DefaultMode, checkMode), checkDownwardFiles(path, d.Items)...)
		}),
		given(path.Child("configMap"), v.ConfigMap, func(path *field.Path, c corev1.ConfigMapVolumeSource) field.ErrorList {
			return append(required(path.Child("name"), c.Name != ""), checkFiles(path, c.DefaultMode, c.Items)...)
		}),
		given(path.Child("projected"), v.Projected, checkProjection),
		given(path.Child("csi"), v.CSI, func(path *field.Path, c corev1.CSIVolumeSource) field.ErrorList {
			return append(checkDriverName(path.Child("driver"), c.Driver),
				given(path.Child("nodePublishSecretRef"), c.NodePublishSecretRef, func(path *field.Path, ref corev1.LocalObjectReference) field.ErrorList {
					return first(required(path.Child("name"), ref.Name != ""), isSubdomain.check(path.Child("name"), ref.Name))
				})...)
		}),
		given(path.Child("ephemeral"), v.Ephemeral, func(path *field.Path, e corev1.EphemeralVolumeSource) field.ErrorList {
			path = path.Child("volumeClaimTemplate")
			return append(required(path, e.VolumeClaimTemplate != nil), given(path, e.VolumeClaimTemplate, checkEphemeralClaim)...)
		}),
		exactlyOne(path, "volume", chosen))
}

func checkEphemeralClaim(path *field.Path, t corev1.PersistentVolumeClaimTemplate) field.ErrorList {
	meta := path.Child("metadata")
	return slices.Concat(
		validation.ValidateAnnotations(t.Annotations, meta.Child("annotations")), metavalidation.ValidateLabels(t.Labels, meta.Child("labels")),
		forbiddenIf(meta.Child("name"), t.Name != "", "cannot be set"), forbiddenIf(meta.Child("namespace"), t.Namespace != "", "cannot be set"),
		checkClaimSpec(path.Child("spec"), &t.Spec))
}

func checkDriverName(path *field.Path, name string) field.ErrorList {
	errs := isSubdomain.required(path, strings.ToLower(name))
	if len(name) > 63 {
		errs = append(errs, field.TooLong(path, name, 63))
	}
	return errs
}

func checkHostPath(path *field.Path, h corev1.HostPathVolumeSource) field.ErrorList {
	return first(required(path.Child("path"), h.Path != ""), append(checkNoParent(path.Child("path"), h.Path),
		optionalOneOf(path.Child("type"), h.Type, "", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")...))
}

func checkNFS(path *field.Path, n corev1.NFSVolumeSource) field.ErrorList {
	return slices.Concat(required(path.Child("server"), n.Server != ""), required(path.Child("path"), n.Path != ""),
		invalidIf(path.Child("path"), !strings.HasPrefix(n.Path, "/"), n.Path, "must be an absolute path"))
}

func checkNoParent(path *field.Path, file string) field.ErrorList {
	return invalidIf(path, slices.Contains(strings.Split(file, "/"), ".."), file, "must not contain '..'")
}

func checkRelativePath(path *field.Path, file string) field.ErrorList {
	return append(invalidIf(path, strings.HasPrefix(file, "/"), file, "must be a relative path"), checkNoParent(path, file)...)
}

// checkFileName judges where in a volume a file goes. The kubelet keeps names that start with two dots for itself.
func checkFileName(path *field.Path, file string) field.ErrorList {
	return slices.Concat(required(path, file != ""), checkRelativePath(path, file),
		invalidIf(path, strings.HasPrefix(file, "..") && !strings.HasPrefix(file, "../"), file, "must not start with '..'"))
}

func checkMode(path *field.Path, mode int32) field.ErrorList {
	return invalidIf(path, mode < 0 || mode > 0o777, mode, "must be a number between 0 and 0777 (octal), both inclusive")
}

func checkFiles(path *field.Path, mode *int32, files []corev1.KeyToPath) field.ErrorList {
	return append(given(path.Child("defaultMode"), mode, checkMode), each(path.Child("items"), files, func(path *field.Path, f corev1.KeyToPath) field.ErrorList {
		return slices.Concat(required(path.Child("key"), f.Key != ""), checkFileName(path.Child("path"), f.Path), given(path.Child("mode"), f.Mode, checkMode))
	})...)
}

// checkDownwardFiles names no index in its errors, as a real server does not.
func checkDownwardFiles(path *field.Path, files []corev1.DownwardAPIVolumeFile) field.ErrorList {
	return each(path, files, func(_ *field.Path, f corev1.DownwardAPIVolumeFile) field.ErrorList {
		errs := append(checkFileName(path.Child("path"), f.Path), given(path.Child("mode"), f.Mode, checkMode)...)
		switch ref := f.ResourceFieldRef; {
		case f.FieldRef != nil:
			return slices.Concat(errs, checkFieldRef(path.Child("fieldRef"), *f.FieldRef, fieldsForFiles),
				invalidIf(path, ref != nil, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously"))
		case ref != nil:
			at := path.Child("resourceFieldRef")
			return append(errs, first(required(at.Child("containerName"), ref.ContainerName != ""), checkResourceRef(at, *ref))...)
		}
		return append(errs, field.Required(path, "one of fieldRef and resourceFieldRef is required"))
	})
}

func checkProjection(path *field.Path, p corev1.ProjectedVolumeSource) field.ErrorList {
	taken := map[string]bool{}
	place := func(source, file string) field.ErrorList {
		defer func() { taken[file] = true }()
		return invalidIf(path, file != "" && taken[file], source, "conflicting duplicate paths")
	}
	keys := func(at *field.Path, name string, files []corev1.KeyToPath) field.ErrorList {
		return slices.Concat(required(at.Child("name"), name != ""), checkFiles(at, nil, files),
			each(at, files, func(_ *field.Path, f corev1.KeyToPath) field.ErrorList { return place(name, f.Path) }))
	}
	source := func(at *field.Path, s corev1.VolumeProjection) field.ErrorList {
		return slices.Concat(
			given(at.Child("secret"), s.Secret, func(at *field.Path, s corev1.SecretProjection) field.ErrorList { return keys(at, s.Name, s.Items) }),
			given(at.Child("configMap"), s.ConfigMap, func(at *field.Path, c corev1.ConfigMapProjection) field.ErrorList { return keys(at, c.Name, c.Items) }),
			given(at.Child("downwardAPI"), s.DownwardAPI, func(at *field.Path, d corev1.DownwardAPIProjection) field.ErrorList {
				return append(checkDownwardFiles(at, d.Items),
					each(at, d.Items, func(_ *field.Path, f corev1.DownwardAPIVolumeFile) field.ErrorList { return place(f.Path, f.Path) })...)
			}),
			given(at.Child("serviceAccountToken"), s.ServiceAccountToken, func(at *field.Path, t corev1.ServiceAccountTokenProjection) field.ErrorList {
				return append(checkTokenLife(at.Child("expirationSeconds"), *t.ExpirationSeconds), checkFileName(path.Child("path"), t.Path)...)
			}),
			forbiddenIf(at, len(alternatives(s)) > 1, "may not specify more than 1 volume type per source"))
	}
	return append(given(path.Child("defaultMode"), p.DefaultMode, checkMode), each(path.Child("sources"), p.Sources, source)...)
}

func (s podScope) checkVolumeName(path *field.Path, name string) field.ErrorList {
	if s.volumes[name] != nil {
		return nil
	}
	return append(required(path, name != ""), field.NotFound(path, name))
}

func (s podScope) checkMounts(path *field.Path, c *corev1.Container) field.ErrorList {
	list, used := path.Child("volumeMounts"), map[string]bool{}
	place := func(path *field.Path, file string) field.ErrorList {
		defer func() { used[file] = true }()
		return append(required(path, file != ""), invalidIf(path, used[file], file, "must be unique")...)
	}
	privileged := c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	return append(
		each(list, c.VolumeMounts, func(path *field.Path, m corev1.VolumeMount) field.ErrorList {
			propagation, recursive := ptr.Deref(m.MountPropagation, corev1.MountPropagationNone), ptr.Deref(m.RecursiveReadOnly, corev1.RecursiveReadOnlyDisabled)
			return slices.Concat(s.checkVolumeName(path.Child("name"), m.Name), place(path.Child("mountPath"), m.MountPath),
				checkRelativePath(list.Child("subPath"), m.SubPath),
				invalidIf(path.Child("subPathExpr"), m.SubPath != "" && m.SubPathExpr != "", m.SubPathExpr, "subPathExpr and subPath are mutually exclusive"),
				checkRelativePath(list.Child("subPathExpr"), m.SubPathExpr),
				oneOf(list.Child("mountPropagation"), propagation, "Bidirectional", "HostToContainer", "None"),
				forbiddenIf(list.Child("mountPropagation"), propagation == corev1.MountPropagationBidirectional && !privileged,
					"Bidirectional mount propagation is available only to privileged containers"),
				first(oneOf(list.Child("recursiveReadOnly"), recursive, "Disabled", "Enabled", "IfPossible"),
					forbiddenIf(list.Child("recursiveReadOnly"), recursive != corev1.RecursiveReadOnlyDisabled && !m.ReadOnly, "may only be specified when readOnly is true")))
		}),
		each(path.Child("volumeDevices"), c.VolumeDevices, func(path *field.Path, d corev1.VolumeDevice) field.ErrorList {
			source := s.volumes[d.Name]
			return slices.Concat(s.checkVolumeName(path.Child("name"), d.Name),
				invalidIf(path.Child("name"), source != nil && source.PersistentVolumeClaim == nil && source.Ephemeral == nil, d.Name,
					"can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode"),
				invalidIf(path.Child("name"), slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == d.Name }), d.Name,
					"must not already exist in volumeMounts"),
				place(path.Child("devicePath"), d.DevicePath),
				invalidIf(path.Child("devicePath"), checkNoParent(path, d.DevicePath) != nil, d.DevicePath, "can not contain backsteps ('..')"))
		})...)
}
