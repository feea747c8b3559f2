package scaffold

import (
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const managerFolder = "config/manager"

// environment is the variables that the project's Deployment gives the manager.
type environment struct {
	variables []corev1.EnvVar
	// namesNamespace says that one of them tells the operator where it runs.
	namesNamespace bool
}

// ofTheProcess matches the variables that would steer the test, or lead it to a network.
var ofTheProcess = regexp.MustCompile(`^(KUBECONFIG|KUBERNETES_\w+|GO(MAXPROCS|MEMLIMIT|GC|DEBUG)|HOME|PATH|TMPDIR|(?i:\w+_proxy))$`)

func (p *project) environment() (env environment) {
	container := p.managerContainer()
	if len(container.EnvFrom) > 0 {
		p.notes.add("%s: envFrom was left out. Set the variables that the operator needs in %s.", managerFolder, testFile)
	}
	for _, v := range container.Env {
		switch {
		case ofTheProcess.MatchString(v.Name):
			continue
		case v.ValueFrom == nil:
		case v.ValueFrom.FieldRef != nil && v.ValueFrom.FieldRef.FieldPath == "metadata.namespace":
			v.Value, env.namesNamespace = metav1.NamespaceDefault, true
		case v.ValueFrom.FieldRef != nil && v.ValueFrom.FieldRef.FieldPath == "metadata.name":
			v.Value = p.name
		default:
			p.notes.add("%s: %s gets its value from the cluster. Set it in %s if the operator needs it.", managerFolder, v.Name, testFile)
			continue
		}
		env.variables = append(env.variables, v)
	}
	return env
}

// managerContainer returns the container named manager, or else the first one.
func (p *project) managerContainer() corev1.Container {
	if !p.has(managerFolder) {
		return corev1.Container{}
	}
	objects, err := p.load(managerFolder)
	var containers []corev1.Container
	for _, o := range objects {
		if o.GetKind() == "Deployment" && err == nil {
			var deployment appsv1.Deployment
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &deployment)
			containers = append(containers, deployment.Spec.Template.Spec.Containers...)
		}
	}
	if err != nil {
		p.notes.add("The environment in %s was left out: %v", managerFolder, err)
	}
	if err != nil || len(containers) == 0 {
		return corev1.Container{}
	}
	return containers[max(0, slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == "manager" }))]
}
