package controlplane

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// The labels by which the real controllers know their own.
const (
	sliceManager     = "endpointslice-controller.k8s.io"
	endpointsLabel   = "endpoints.kubernetes.io/managed-by"
	endpointsManager = "endpoint-controller"
)

//nolint:staticcheck // Deprecated, but still kept up.
type (
	endpoints       = corev1.Endpoints
	endpointSubset  = corev1.EndpointSubset
	endpointAddress = corev1.EndpointAddress
)

// A backing is a Service and the Pods behind it.
type backing struct {
	*look
	service *corev1.Service
	groups  []portGroup
}

// A portGroup is the Pods in which the Service's ports lead to the same numbers.
type portGroup struct {
	ports []corev1.EndpointPort
	pods  []*corev1.Pod
}

func nextForService(l *look, service *corev1.Service) intent {
	b := &backing{look: l, service: service}
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return b.balance()
	}
	for _, pod := range podKind.selected(l, service.Namespace, labels.SelectorFromValidatedSet(service.Spec.Selector), nil) {
		if pod.Status.PodIP == "" || hasEnded(pod) {
			continue
		}
		ports := b.portsOf(pod)
		if i := slices.IndexFunc(b.groups, func(g portGroup) bool { return equality.Semantic.DeepEqual(g.ports, ports) }); i >= 0 {
			b.groups[i].pods = append(b.groups[i].pods, pod)
		} else {
			b.groups = append(b.groups, portGroup{ports, []*corev1.Pod{pod}})
		}
	}
	return first(b.publishSlices, b.publishEndpoints, b.balance)
}

// portsOf leaves out a port whose name the Pod does not have.
func (b *backing) portsOf(pod *corev1.Pod) (ports []corev1.EndpointPort) {
	for _, port := range b.service.Spec.Ports {
		number := port.TargetPort.IntVal
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for _, own := range c.Ports {
				if port.TargetPort.Type == intstr.String && own.Name == port.TargetPort.StrVal && own.Protocol == port.Protocol {
					number = own.ContainerPort
				}
			}
		}
		if number != 0 {
			ports = append(ports, corev1.EndpointPort{Name: port.Name, Port: number, Protocol: port.Protocol, AppProtocol: port.AppProtocol})
		}
	}
	return ports
}

func (b *backing) labels(own map[string]string) map[string]string {
	if b.service.Spec.ClusterIP == corev1.ClusterIPNone {
		own[corev1.IsHeadlessService] = ""
	}
	return merged(b.service.Labels, own)
}

func (b *backing) hostname(pod *corev1.Pod) string {
	if pod.Spec.Subdomain != b.service.Name {
		return ""
	}
	return pod.Spec.Hostname
}

func referenceTo(pod *corev1.Pod) *corev1.ObjectReference {
	return &corev1.ObjectReference{Kind: podKind.name, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
}

func orNil(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// publishSlices keeps an EndpointSlice for each group, or an empty one if there is no Pod.
func (b *backing) publishSlices() intent {
	have := those(sliceKind.of(b.look, b.service), func(s *discoveryv1.EndpointSlice) bool {
		return s.Labels[discoveryv1.LabelManagedBy] == sliceManager && !isDeleted(s)
	})
	groups := b.groups
	if len(groups) == 0 {
		groups = []portGroup{{}}
	}
	if isDeleted(b.service) {
		return intent{}
	}
	for i, group := range groups {
		want := b.slice(group)
		if i >= len(have) {
			return sliceKind.create(b.look, want)
		}
		if !maps.Equal(have[i].Labels, want.Labels) || !equality.Semantic.DeepEqual(have[i].Ports, want.Ports) || !equality.Semantic.DeepEqual(have[i].Endpoints, want.Endpoints) {
			return sliceKind.update(b.look, have[i], func(s *discoveryv1.EndpointSlice) {
				s.Labels, s.Ports, s.Endpoints = want.Labels, want.Ports, want.Endpoints
			})
		}
	}
	if len(have) > len(groups) {
		return sliceKind.remove(b.look, have[len(groups)])
	}
	return intent{}
}

func (b *backing) slice(group portGroup) *discoveryv1.EndpointSlice {
	s := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: b.service.Namespace, GenerateName: b.service.Name + "-", OwnerReferences: serviceKind.controls(b.service),
			Labels: b.labels(map[string]string{discoveryv1.LabelServiceName: b.service.Name, discoveryv1.LabelManagedBy: sliceManager}),
		},
		AddressType: discoveryv1.AddressTypeIPv4,
	}
	for _, port := range group.ports {
		s.Ports = append(s.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
	}
	for _, pod := range group.pods {
		s.Endpoints = append(s.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{pod.Status.PodIP}, Hostname: orNil(b.hostname(pod)), NodeName: orNil(pod.Spec.NodeName), TargetRef: referenceTo(pod),
			Conditions: discoveryv1.EndpointConditions{
				Ready:   ptr.To(b.service.Spec.PublishNotReadyAddresses || isReady(pod) && !isDeleted(pod)),
				Serving: ptr.To(isReady(pod)), Terminating: ptr.To(isDeleted(pod)),
			},
		})
	}
	return s
}

func (b *backing) publishEndpoints() intent {
	want := &endpoints{ObjectMeta: metav1.ObjectMeta{Namespace: b.service.Namespace, Name: b.service.Name, Labels: b.labels(map[string]string{endpointsLabel: endpointsManager})}}
	for _, group := range b.groups {
		subset := endpointSubset{Ports: group.ports}
		for _, pod := range group.pods {
			address := endpointAddress{IP: pod.Status.PodIP, Hostname: b.hostname(pod), NodeName: orNil(pod.Spec.NodeName), TargetRef: referenceTo(pod)}
			if b.service.Spec.PublishNotReadyAddresses || (isReady(pod) && !isDeleted(pod)) {
				subset.Addresses = append(subset.Addresses, address)
			} else if !isDeleted(pod) {
				subset.NotReadyAddresses = append(subset.NotReadyAddresses, address)
			}
		}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 && (len(group.ports) > 0 || len(b.service.Spec.Ports) == 0) {
			want.Subsets = append(want.Subsets, subset)
		}
	}
	switch have := endpointsKind.get(b.look, want.Namespace, want.Name); {
	case have == nil:
		return endpointsKind.create(b.look, want)
	// The real controller is not woken by another's edit, so it does not fight one.
	case equality.Semantic.DeepEqual(b.published, want), maps.Equal(have.Labels, want.Labels) && equality.Semantic.DeepEqual(have.Subsets, want.Subsets):
		b.published = want
		return intent{}
	default:
		next := endpointsKind.update(b.look, have, func(e *endpoints) { e.Labels, e.Subsets = want.Labels, want.Subsets })
		next.done = func() { b.published = want }
		return next
	}
}

// nextForEndpoints deletes those of a Service that has gone.
func nextForEndpoints(l *look, e *endpoints) intent {
	if e.Labels[endpointsLabel] != endpointsManager || serviceKind.get(l, e.Namespace, e.Name) != nil {
		return intent{}
	}
	return endpointsKind.remove(l, e)
}

// balance plays a cloud's load balancer. The address follows from the name, and is from a
// range that is reserved for documentation. One that someone else has given stands.
func (b *backing) balance() intent {
	spec := &b.service.Spec
	if spec.Type != corev1.ServiceTypeLoadBalancer || spec.LoadBalancerClass != nil || len(b.service.Status.LoadBalancer.Ingress) > 0 || isDeleted(b.service) {
		b.aim = ""
		return intent{}
	}
	address := cmp.Or(spec.LoadBalancerIP, fmt.Sprintf("203.0.113.%d", 1+hashOf(b.service.Namespace+"/"+b.service.Name)%254))
	return serviceKind.updateStatus(b.look, b.service, func(s *corev1.Service) {
		s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address, IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)}}
	}).named("finish").due(b.arrival("balanced", b.opts.Delay), Onward)
}
