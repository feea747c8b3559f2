package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var workloadKinds = []string{"Deployment", "StatefulSet"}

// workload is one container of a Deployment or a StatefulSet.
type workload struct {
	*object
	pod       corev1.PodSpec
	container corev1.Container
}

// workloadsIn passes over patches, whose containers have no image.
func workloadsIn(objects []*object) []workload {
	var all []workload
	for _, o := range objects {
		if !slices.Contains(workloadKinds, o.GetKind()) {
			continue
		}
		spec, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "template", "spec")
		for _, fields := range mappings(spec) {
			pod, _ := typed[corev1.PodSpec](fields) // What is malformed is refused when it is installed.
			for _, container := range pod.Containers {
				if container.Image != "" {
					all = append(all, workload{o, pod, container})
				}
			}
		}
	}
	return all
}

func (w workload) namespace() string { return cmp.Or(w.GetNamespace(), "default") }

func (w workload) account() string {
	return cmp.Or(w.pod.ServiceAccountName, w.pod.DeprecatedServiceAccount, "default")
}

func (w workload) words() []string { return slices.Concat(w.container.Command, w.container.Args) }

// imageName is the last word of the image, without its tag.
func (w workload) imageName() string {
	name, _, _ := strings.Cut(w.container.Image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	return name
}

// runs reports whether the command or the image has a program's name.
func (w workload) runs(name string) bool {
	words := w.words()
	return w.imageName() == name || len(words) > 0 && path.Base(words[0]) == name
}

var sidecar = regexp.MustCompile(`rbac-proxy|oauth2?-proxy|sidecar|reloader`)

// likeness counts the signs that the container runs a main package.
func (w workload) likeness(main mainPackage, among []*object) int {
	if sidecar.MatchString(w.container.Name) && !w.runs(main.binaryName()) {
		return 0
	}
	return points(8, w.runs(main.binaryName())) +
		points(2, strings.Contains(w.imageName(), main.projectName())) +
		points(2, strings.HasSuffix(w.GetName(), main.binaryName()) || w.container.Name == main.binaryName()) +
		points(2, operatorWord.MatchString(w.container.Name+" "+w.imageName())) +
		points(1, operatorWord.MatchString(w.GetName())) +
		points(1, len(w.bindings(among)) > 0)
}

// operatorIn returns the container that most likely runs a main package, or nil.
func operatorIn(objects []*object, main mainPackage) *workload {
	top := best(workloadsIn(objects), func(w workload) int { return w.likeness(main, objects) })
	if len(top) == 0 || top[0].likeness(main, objects) == 0 {
		return nil
	}
	return &top[0]
}

// binding gives a role to the workload's service account, as found in some namespace.
type binding struct {
	clusterWide      bool
	accountNamespace string
}

func (w workload) bindings(objects []*object) []binding {
	var all []binding
	for _, o := range objects {
		if o.GetKind() != "RoleBinding" && o.GetKind() != "ClusterRoleBinding" {
			continue
		}
		for _, fields := range mappings(o.Object["subjects"]) {
			if s, _ := typed[rbacv1.Subject](fields); s.Kind == rbacv1.ServiceAccountKind && s.Name == w.account() {
				all = append(all, binding{o.GetKind() == "ClusterRoleBinding", cmp.Or(s.Namespace, o.GetNamespace())})
			}
		}
	}
	return all
}

var (
	watchVariable = regexp.MustCompile(`WATCH(ED)?_NAMESPACES?$`)
	watchFlag     = regexp.MustCompile(`^--?(?:watch(?:ed)?-?)?[nN]amespaces?=(.*)$`)
)

// watchedNamespace returns a namespace to which the operator is confined, or "".
func (w workload) watchedNamespace(among []*object) string {
	var lists []string
	for _, variable := range w.container.Env {
		if !watchVariable.MatchString(variable.Name) {
			continue
		}
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			return w.namespace()
		}
		lists = append(lists, variable.Value)
	}
	for _, word := range w.words() {
		if match := watchFlag.FindStringSubmatch(word); match != nil && strings.HasPrefix(match[1], "$(") {
			return w.namespace()
		} else if match != nil {
			lists = append(lists, match[1])
		}
	}
	for _, list := range lists {
		if first, _, _ := strings.Cut(list, ","); isNamespaceName(first) {
			return first
		}
	}
	if !slices.ContainsFunc(w.bindings(among), func(b binding) bool { return b.clusterWide }) {
		return w.namespace()
	}
	return ""
}

// flagsForInitFiles returns the flags that name a file which an init container would
// have put into a shared folder.
func (w workload) flagsForInitFiles() []string {
	var flags []string
	for _, mount := range w.container.VolumeMounts {
		isEmpty := slices.ContainsFunc(w.pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.EmptyDir != nil })
		isFilled := slices.ContainsFunc(w.pod.InitContainers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == mount.Name })
		})
		for _, word := range w.words() {
			flag, value, _ := strings.Cut(word, "=")
			if isEmpty && isFilled && strings.HasPrefix(flag, "-") && strings.HasPrefix(value, path.Clean(mount.MountPath)+"/") && path.Ext(value) != "" {
				flags = append(flags, flag)
			}
		}
	}
	return flags
}

// needs returns the Secrets and ConfigMaps without which the container does not start.
// Mounted Secrets are not among them: a program is given certificates for those.
// A mounted ConfigMap has a key for each of its files that paths or the arguments name.
func (w workload) needs(paths []string) []reference {
	var all []reference
	need := func(kind, name string, optional *bool, keys ...string) {
		if optional == nil || !*optional {
			all = append(all, reference{kind: kind, namespace: w.namespace(), name: name, keys: keys})
		}
	}
	for _, variable := range w.container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			need("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional, from.SecretKeyRef.Key)
		case from.ConfigMapKeyRef != nil:
			need("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, from.ConfigMapKeyRef.Key)
		}
	}
	for _, from := range w.container.EnvFrom {
		if from.SecretRef != nil {
			need("Secret", from.SecretRef.Name, from.SecretRef.Optional)
		} else if from.ConfigMapRef != nil {
			need("ConfigMap", from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
		}
	}
	for _, volume := range w.pod.Volumes {
		if from := volume.ConfigMap; from != nil {
			var keys []string
			for _, item := range from.Items {
				keys = append(keys, item.Key)
			}
			if keys == nil {
				keys = w.filesIn(volume.Name, paths)
			}
			need("ConfigMap", from.Name, from.Optional, keys...)
		}
	}
	return merged(all)
}

// mounts reports whether the Pod has a volume of a Secret.
func (w workload) mounts(r reference) bool {
	return r.kind == "Secret" && sameNamespace(r.namespace, w.namespace()) &&
		slices.ContainsFunc(w.pod.Volumes, func(v corev1.Volume) bool { return v.Secret != nil && v.Secret.SecretName == r.name })
}

// filesIn returns the names of a volume's files that are known to be read.
func (w workload) filesIn(volume string, paths []string) []string {
	paths = slices.Concat(paths, w.words())
	for _, variable := range w.container.Env {
		paths = append(paths, variable.Value)
	}
	var names []string
	for _, mount := range w.container.VolumeMounts {
		if mount.Name != volume {
			continue
		}
		if mount.SubPath != "" {
			names = append(names, mount.SubPath)
		}
		for _, word := range paths {
			if file := word[strings.Index(word, "=")+1:]; path.Dir(file) == path.Clean(mount.MountPath) {
				names = append(names, path.Base(file))
			}
		}
	}
	return names
}
