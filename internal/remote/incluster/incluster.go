// Package incluster finds the Service or the Pod that a host name leads to in the simulated cluster.
package incluster

import (
	"cmp"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Pattern stands for Services or Pods. It is written service/NAMESPACE/NAME or
// pod/NAMESPACE/NAME, where * is any text.
type Pattern struct {
	isPod           bool
	namespace, name string
}

// Parse reports false for anything but a pattern.
func Parse(host string) (Pattern, bool) {
	parts := strings.Split(host, "/")
	if len(parts) != 3 || parts[0] != "service" && parts[0] != "pod" || slices.Contains(parts, "") || strings.ContainsAny(host, `[\: `) {
		return Pattern{}, false
	}
	return Pattern{parts[0] == "pod", parts[1], parts[2]}, true
}

func (p Pattern) has(namespace, name string) bool {
	// Parse lets no malformed pattern through.
	inNamespace, _ := path.Match(p.namespace, namespace)
	isNamed, _ := path.Match(p.name, name)
	return inNamespace && isNamed
}

// Cluster is where Services and Pods are looked for.
type Cluster interface {
	Get(resource schema.GroupResource, namespace, name string) *unstructured.Unstructured
	List(resource schema.GroupResource, namespace string) []*unstructured.Unstructured
}

// Server is what answers at an address. It is the same for as long as its data would last.
type Server struct {
	// Home is the object that it ends with: its workload, or else the Service or the Pod.
	Home types.UID
	// Member tells the Pods of a StatefulSet apart.
	Member string
}

// Target is where a host name leads.
type Target struct {
	Server
	// Name is one host name for all the ways to write it.
	Name string
	// Ready is false, and the rest empty, while no Pod would answer.
	Ready bool
}

var services, pods = corev1.Resource("services"), corev1.Resource("pods")

// Resolve reports whether a host, which has no port, is among those of a pattern.
func (p Pattern) Resolve(c Cluster, host string) (Target, bool) {
	host = short(host)
	if p.isPod {
		for _, pod := range c.List(pods, "") {
			if p.has(pod.GetNamespace(), pod.GetName()) && slices.Contains(podNames(pod), host) {
				return podTarget(pod), true
			}
		}
	} else {
		for _, service := range c.List(services, "") {
			if p.has(service.GetNamespace(), service.GetName()) {
				if target, ok := serviceTarget(c, service, host); ok {
					return target, true
				}
			}
		}
	}
	// What does not exist yet is known only by its full name.
	parts := strings.Split(host, ".")
	if n := len(parts); (n == 4 || n == 3 && !p.isPod) && parts[n-1] == "svc" {
		return Target{}, p.isPod && p.has(parts[2], parts[0]) || !p.isPod && p.has(parts[n-2], parts[n-3])
	}
	return Target{}, !p.isPod && (host == p.name || host == p.name+"."+p.namespace)
}

// short returns a host name without the cluster's domain.
func short(host string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), "."), ".cluster.local")
}

func text(o *unstructured.Unstructured, fields ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, fields...) // What is missing is empty.
	return value
}

// serviceNames returns the addresses of a Service.
func serviceNames(service *unstructured.Unstructured) []string {
	return append(namesIn(service.GetName(), service.GetNamespace()), text(service, "spec", "clusterIP"))
}

func namesIn(name, namespace string) []string {
	return []string{name, name + "." + namespace, name + "." + namespace + ".svc"}
}

// podNames returns the addresses of a Pod.
func podNames(pod *unstructured.Unstructured) (names []string) {
	if ip := text(pod, "status", "podIP"); ip != "" {
		names = []string{ip, strings.ReplaceAll(ip, ".", "-") + "." + pod.GetNamespace() + ".pod"}
	}
	if subdomain := text(pod, "spec", "subdomain"); subdomain != "" {
		names = append(names, namesIn(cmp.Or(text(pod, "spec", "hostname"), pod.GetName())+"."+subdomain, pod.GetNamespace())...)
	}
	return names
}

// PatternOf returns the pattern of a Service or a Pod that has an address, or "".
func PatternOf(o *unstructured.Unstructured, host string) string {
	switch isCore := o.GetAPIVersion() == "v1"; {
	case isCore && o.GetKind() == "Service" && slices.Contains(serviceNames(o), short(host)):
		return "service/" + o.GetNamespace() + "/" + o.GetName()
	case isCore && o.GetKind() == "Pod" && slices.Contains(podNames(o), short(host)):
		if owner := metav1.GetControllerOf(o); owner != nil && strings.HasPrefix(o.GetName(), owner.Name+"-") {
			return "pod/" + o.GetNamespace() + "/" + strings.TrimSuffix(owner.Name, "-"+o.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]) + "-*"
		}
		return "pod/" + o.GetNamespace() + "/" + o.GetName()
	default:
		return ""
	}
}

func isReady(pod *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedFieldNoCopy(pod.Object, "status", "conditions") // What is missing is nil.
	all, _ := conditions.([]any)
	return pod.GetDeletionTimestamp() == nil && slices.ContainsFunc(all, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == string(corev1.PodReady) && fields["status"] == string(corev1.ConditionTrue)
	})
}

func podTarget(pod *unstructured.Unstructured) Target {
	if !isReady(pod) {
		return Target{}
	}
	t := Target{Server{Home: pod.GetUID()}, pod.GetName() + "." + pod.GetNamespace() + ".pod", true}
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "StatefulSet" {
		t.Server = Server{owner.UID, pod.GetName()}
	}
	return t
}

// serviceTarget also takes the address of one of the Service's Pods, which share what they hold.
func serviceTarget(c Cluster, service *unstructured.Unstructured, host string) (target Target, matched bool) {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector") // What is missing is nil.
	namespace, isService := service.GetNamespace(), slices.Contains(serviceNames(service), host)
	for _, pod := range c.List(pods, namespace) {
		if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(pod.GetLabels())) || !isService && !slices.Contains(podNames(pod), host) {
			continue
		}
		if matched = true; isReady(pod) {
			return Target{Server{Home: cmp.Or(workloadOf(c, pod), service.GetUID())}, service.GetName() + "." + namespace + ".svc", true}, true
		}
	}
	return Target{}, matched || isService
}

func workloadOf(c Cluster, pod *unstructured.Unstructured) types.UID {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() {
		return ""
	}
	if set := c.Get(appsv1.Resource("replicasets"), pod.GetNamespace(), owner.Name); set != nil && owner.Kind == "ReplicaSet" {
		owner = cmp.Or(metav1.GetControllerOf(set), owner)
	}
	return owner.UID
}
