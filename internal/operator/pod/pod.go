// Package pod does a kubelet's work for a program: it reads the program's Deployment in
// the simulated cluster, and gives the arguments, variables and files of its container.
package pod

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/cluster/memo"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

// Cluster is what a Pod reads.
type Cluster interface {
	Get(resource schema.GroupResource, namespace, name string) *unstructured.Unstructured
}

// Pod is one replica of a program.
type Pod struct {
	cluster   Cluster
	program   scenarios.Program
	object    corev1.Pod
	container corev1.Container
	deployed  bool
	// sources holds the resource version of each object that Files last read.
	sources map[source]string
	// given is set for a program that no cluster describes.
	given *Container
}

// Given returns the Pod of a program that runs outside any cluster, such as a test.
func Given(c Container) *Pod { return &Pod{given: &c} }

// The address is from a range that is reserved for documentation.
const address, node = "192.0.2.10", "reconsim-1"

// New reads the Pod of a replica as the cluster describes it now. Its name and UID follow
// from the program and the replica alone, so that every run gives it the same variables.
func New(cluster Cluster, program scenarios.Program, replica string) (*Pod, error) {
	p := &Pod{cluster: cluster, program: program, deployed: program.Deployment != ""}
	template, err := templateOf(cluster, program)
	if err != nil {
		return nil, err
	}
	p.object = corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	p.container = template.Spec.Containers[0]
	p.object.Name = fmt.Sprintf("%s-%05x", template.Name, objects.Hash(replica+"@"+program.Version)&0xfffff)
	p.object.UID = types.UID(uuid.NewSHA1(uuid.NameSpaceDNS, []byte(p.object.Name)).String())
	p.object.Spec.NodeName = node
	p.object.Spec.ServiceAccountName = cmp.Or(p.object.Spec.ServiceAccountName, p.object.Spec.DeprecatedServiceAccount, "default")
	p.object.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: address, HostIP: address,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
	return p, nil
}

// Container is what a program starts with.
type Container struct {
	// Args starts with the name of the command, and Env is sorted.
	Args, Env []string
	// Dir is the working directory.
	Dir   string
	Files Files
}

// Container reads what the Pod refers to. The error is why a kubelet would not start it.
func (p *Pod) Container() (Container, error) {
	if p.given != nil {
		return *p.given, nil
	}
	env, err := p.variables(p.program.Env)
	if err != nil {
		return Container{}, err
	}
	c := Container{Args: append(commandLine(p.container, env), p.program.Args...), Dir: p.container.WorkingDir}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		c.Env = append(c.Env, name+"="+env[name])
	}
	c.Files, err = p.Files()
	return c, err
}

// templateOf returns the Pod template of a program, with the program's container first and
// the name and namespace of its Deployment.
func templateOf(cluster Cluster, program scenarios.Program) (corev1.PodTemplateSpec, error) {
	if program.Deployment == "" {
		return corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: program.Name},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: program.Name}}},
		}, nil
	}
	namespace, name, _ := strings.Cut(program.Deployment, "/")
	owner := cmp.Or(cluster.Get(appsv1.Resource("deployments"), namespace, name),
		cluster.Get(appsv1.Resource("statefulsets"), namespace, name), cluster.Get(appsv1.Resource("daemonsets"), namespace, name))
	if owner == nil {
		return corev1.PodTemplateSpec{}, fmt.Errorf("the Deployment %s is not installed", program.Deployment)
	}
	var workload struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(owner.Object, &workload); err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	template := workload.Spec.Template
	template.Namespace, template.Name = namespace, name
	containers := template.Spec.Containers
	wanted := cmp.Or(program.Container, template.Annotations["kubectl.kubernetes.io/default-container"], "manager")
	at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == wanted })
	switch {
	case at >= 0:
		containers[0], containers[at] = containers[at], containers[0]
	case program.Container != "":
		return template, fmt.Errorf("the Deployment %s has no container %q", program.Deployment, program.Container)
	case len(containers) != 1:
		return template, fmt.Errorf("the Deployment %s has %d containers; name the program's with `container`", program.Deployment, len(containers))
	}
	return template, nil
}

// ServiceAccount returns "namespace/name", or "" if the program has no Deployment.
func (p *Pod) ServiceAccount() string {
	if !p.deployed {
		return ""
	}
	return p.object.Namespace + "/" + p.object.Spec.ServiceAccountName
}

// made keeps the objects, because a server remembers its work on one by its address.
var made = memo.New[string, *unstructured.Unstructured](64)

// Object returns the Pod as the API server shows it. Some programs read their own Pod, or
// make it the owner of a lock.
func (p *Pod) Object() (*unstructured.Unstructured, error) {
	text, err := json.Marshal(&p.object)
	if err != nil {
		return nil, err
	}
	return made.Do(string(text), func() (*unstructured.Unstructured, error) {
		object := &unstructured.Unstructured{}
		return object, object.UnmarshalJSON(text)
	})
}
