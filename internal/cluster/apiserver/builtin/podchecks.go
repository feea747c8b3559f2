package builtin

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checkTemplate judges a pod template. Its containers may also mount the named claims.
func checkTemplate(path *field.Path, template *corev1.PodTemplateSpec, claims ...string) field.ErrorList {
	return slices.Concat(
		metavalidation.ValidateLabels(template.Labels, path.Child("labels")),
		validation.ValidateAnnotations(template.Annotations, path.Child("annotations")),
		checkPodSpec(path.Child("spec"), &template.Spec, claims...))
}

func checkPodSpec(path *field.Path, spec *corev1.PodSpec, claims ...string) (errs field.ErrorList) {
	volumes, names := map[string]bool{}, map[string]bool{}
	for i, volume := range spec.Volumes {
		errs = append(errs, checkLabelName(path.Child("volumes").Index(i).Child("name"), volume.Name, volumes)...)
	}
	for _, claim := range claims {
		volumes[claim] = true
	}
	errs = append(errs, required(path.Child("containers"), len(spec.Containers) > 0)...)
	for i := range spec.Containers {
		errs = append(errs, checkContainer(path.Child("containers").Index(i), &spec.Containers[i], names, volumes)...)
	}
	for i := range spec.InitContainers {
		errs = append(errs, checkContainer(path.Child("initContainers").Index(i), &spec.InitContainers[i], names, volumes)...)
	}
	errs = slices.Concat(errs,
		oneOf(path.Child("restartPolicy"), spec.RestartPolicy, "Always", "OnFailure", "Never"),
		oneOf(path.Child("dnsPolicy"), spec.DNSPolicy, "ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
		metavalidation.ValidateLabels(spec.NodeSelector, path.Child("nodeSelector")))
	if name := spec.ServiceAccountName; name != "" {
		errs = append(errs, invalid(path.Child("serviceAccountName"), name, utilvalidation.IsDNS1123Subdomain(name))...)
	}
	if spec.Hostname != "" {
		errs = append(errs, invalid(path.Child("hostname"), spec.Hostname, utilvalidation.IsDNS1123Label(spec.Hostname))...)
	}
	if spec.Subdomain != "" {
		errs = append(errs, invalid(path.Child("subdomain"), spec.Subdomain, utilvalidation.IsDNS1123Label(spec.Subdomain))...)
	}
	return errs
}

// checkLabelName demands a DNS label that is not yet in seen.
func checkLabelName(path *field.Path, name string, seen map[string]bool) field.ErrorList {
	if name == "" {
		return required(path, false)
	}
	return append(invalid(path, name, utilvalidation.IsDNS1123Label(name)), unique(path, name, seen)...)
}

func checkContainer(path *field.Path, c *corev1.Container, names, volumes map[string]bool) field.ErrorList {
	errs := append(checkLabelName(path.Child("name"), c.Name, names), required(path.Child("image"), c.Image != "")...)
	ports := map[string]bool{}
	for i, port := range c.Ports {
		errs = append(errs, checkContainerPort(path.Child("ports").Index(i), port, ports)...)
	}
	for i, variable := range c.Env {
		at := path.Child("env").Index(i)
		errs = append(errs, required(at.Child("name"), variable.Name != "")...)
		if variable.Value != "" && variable.ValueFrom != nil {
			errs = append(errs, field.Invalid(at.Child("valueFrom"), "", "may not be specified when `value` is not empty"))
		}
	}
	mounted := map[string]bool{}
	for i, mount := range c.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		if !volumes[mount.Name] {
			errs = append(errs, field.NotFound(at.Child("name"), mount.Name))
		}
		errs = append(errs, required(at.Child("mountPath"), mount.MountPath != "")...)
		if mounted[mount.MountPath] {
			errs = append(errs, field.Invalid(at.Child("mountPath"), mount.MountPath, "must be unique"))
		}
		mounted[mount.MountPath] = true
	}
	errs = append(errs, oneOf(path.Child("imagePullPolicy"), c.ImagePullPolicy, "Always", "IfNotPresent", "Never")...)
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
		request := c.Resources.Requests[name]
		if limit, ok := c.Resources.Limits[name]; ok && request.Cmp(limit) > 0 {
			errs = append(errs, field.Invalid(path.Child("resources", "requests"), request.String(),
				fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String())))
		}
	}
	return errs
}

func checkContainerPort(path *field.Path, port corev1.ContainerPort, names map[string]bool) (errs field.ErrorList) {
	if port.Name != "" {
		errs = append(invalid(path.Child("name"), port.Name, utilvalidation.IsValidPortName(port.Name)), unique(path.Child("name"), port.Name, names)...)
	}
	if port.ContainerPort == 0 {
		errs = append(errs, field.Required(path.Child("containerPort"), ""))
	} else {
		errs = append(errs, checkPortNumber(path.Child("containerPort"), port.ContainerPort)...)
	}
	return append(errs, oneOf(path.Child("protocol"), port.Protocol, "SCTP", "TCP", "UDP")...)
}

func checkPortNumber(path *field.Path, port int32) field.ErrorList {
	return invalid(path, port, utilvalidation.IsValidPortNum(int(port)))
}
