package controlplane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"
)

// An obstacle is why containers wait. The zero value is none.
type obstacle struct{ reason, message string }

// A need is a Secret or a ConfigMap, and the keys of it, that a Pod refers to.
type need struct {
	secret   bool
	name     string
	optional *bool
	keys     []corev1.KeyToPath
}

// obstacle returns what keeps the Pod from starting: a volume that cannot be mounted, or a
// variable that cannot be set.
func (k *kubelet) obstacle() obstacle {
	for _, n := range mounted(&k.pod.Spec) {
		if problem := k.lack(n); problem != "" {
			return obstacle{"ContainerCreating", problem}
		}
	}
	for _, claim := range claimsOf(k.pod) {
		if c := claimKind.get(k.look, k.pod.Namespace, claim); c == nil || c.Status.Phase != corev1.ClaimBound {
			return obstacle{"ContainerCreating", fmt.Sprintf("persistentvolumeclaim %q is not bound", claim)}
		}
	}
	for _, n := range inVariables(&k.pod.Spec) {
		if problem := k.lack(n); problem != "" {
			return obstacle{"CreateContainerConfigError", problem}
		}
	}
	return obstacle{}
}

func (k *kubelet) lack(n need) string {
	if ptr.Deref(n.optional, false) {
		return ""
	}
	var has func(key string) bool
	kind := configMapKind.name
	if n.secret {
		kind = secretKind.name
		if s := secretKind.get(k.look, k.pod.Namespace, n.name); s != nil {
			has = func(key string) bool { _, found := s.Data[key]; return found }
		}
	} else if c := configMapKind.get(k.look, k.pod.Namespace, n.name); c != nil {
		has = func(key string) bool { _, found := c.Data[key]; return found || c.BinaryData[key] != nil }
	}
	if has == nil {
		return fmt.Sprintf("%s %q not found", strings.ToLower(kind), n.name)
	}
	for _, item := range n.keys {
		if !has(item.Key) {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", item.Key, kind, k.pod.Namespace, n.name)
		}
	}
	return ""
}

// mounted leaves out the volumes that no container uses, as a kubelet does.
func mounted(spec *corev1.PodSpec) (needs []need) {
	containers := slices.Concat(spec.InitContainers, spec.Containers)
	for _, v := range spec.Volumes {
		if !slices.ContainsFunc(containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
		}) {
			continue
		}
		if s := v.Secret; s != nil {
			needs = append(needs, need{true, s.SecretName, s.Optional, s.Items})
		}
		if c := v.ConfigMap; c != nil {
			needs = append(needs, need{false, c.Name, c.Optional, c.Items})
		}
		for _, part := range ptr.Deref(v.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if s := part.Secret; s != nil {
				needs = append(needs, need{true, s.Name, s.Optional, s.Items})
			}
			if c := part.ConfigMap; c != nil {
				needs = append(needs, need{false, c.Name, c.Optional, c.Items})
			}
		}
	}
	return needs
}

func inVariables(spec *corev1.PodSpec) (needs []need) {
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, from := range c.EnvFrom {
			if s := from.SecretRef; s != nil {
				needs = append(needs, need{true, s.Name, s.Optional, nil})
			}
			if c := from.ConfigMapRef; c != nil {
				needs = append(needs, need{false, c.Name, c.Optional, nil})
			}
		}
		for _, variable := range c.Env {
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if s := from.SecretKeyRef; s != nil {
				needs = append(needs, need{true, s.Name, s.Optional, []corev1.KeyToPath{{Key: s.Key}}})
			}
			if c := from.ConfigMapKeyRef; c != nil {
				needs = append(needs, need{false, c.Name, c.Optional, []corev1.KeyToPath{{Key: c.Key}}})
			}
		}
	}
	return needs
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		} else if v.Ephemeral != nil {
			names = append(names, ephemeral.VolumeClaimName(pod, &v))
		}
	}
	return names
}

// makeClaims makes those of the Pod's ephemeral volumes.
func (k *kubelet) makeClaims() (next intent) {
	for _, v := range k.pod.Spec.Volumes {
		if v.Ephemeral != nil && next.isNone() {
			template := cmp.Or(v.Ephemeral.VolumeClaimTemplate, &corev1.PersistentVolumeClaimTemplate{})
			next = claimKind.create(k.look, &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: k.pod.Namespace, Name: ephemeral.VolumeClaimName(k.pod, &v), OwnerReferences: podKind.controls(k.pod),
					Labels: template.Labels, Annotations: template.Annotations,
				},
				Spec: template.Spec,
			})
		}
	}
	return next
}
