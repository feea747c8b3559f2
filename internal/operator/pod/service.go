package pod

import (
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// Port returns the port of the Pod that a Service's address leads to. It is 0 if the
// manifests do not say, and reached is false if they lead to other Pods.
func (p *Pod) Port(target *url.URL) (port int, reached bool) {
	if p.given != nil { // No Service leads to it.
		port, _ = strconv.Atoi(target.Port())
		return port, false
	}
	name, rest, _ := strings.Cut(target.Hostname(), ".")
	namespace, _, _ := strings.Cut(rest, ".")
	stored := p.cluster.Get(corev1.Resource("services"), namespace, name)
	var service corev1.Service
	if !p.deployed || stored == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &service) != nil {
		return 0, true
	}
	if namespace != p.object.Namespace || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(p.object.Labels)) {
		return 0, false
	}
	for _, exposed := range service.Spec.Ports {
		if strconv.Itoa(int(exposed.Port)) != target.Port() {
			continue
		}
		for _, own := range p.container.Ports {
			if own.Name != "" && own.Name == exposed.TargetPort.StrVal {
				return int(own.ContainerPort), true
			}
		}
		return exposed.TargetPort.IntValue(), true
	}
	return 0, true
}
