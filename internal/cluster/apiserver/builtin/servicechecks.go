package builtin

import (
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

func checkService(s *corev1.Service) field.ErrorList {
	spec := &s.Spec
	headless, alias := spec.ClusterIP == corev1.ClusterIPNone, spec.Type == corev1.ServiceTypeExternalName
	return slices.Concat(
		required(specPath.Child("ports"), len(spec.Ports) > 0 || headless || alias),
		invalidIf(specPath.Child("clusterIPs").Index(0), headless && hasNodePorts(spec), spec.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", spec.Type)),
		onlyIf(alias, checkAlias(spec)),
		checkServicePorts(specPath.Child("ports"), spec),
		metavalidation.ValidateLabels(spec.Selector, specPath.Child("selector")),
		oneOf(specPath.Child("sessionAffinity"), spec.SessionAffinity, "ClientIP", "None"),
		given(specPath.Child("sessionAffinityConfig"), spec.SessionAffinityConfig, func(path *field.Path, c corev1.SessionAffinityConfig) field.ErrorList {
			seconds := *c.ClientIP.TimeoutSeconds
			return invalidIf(path.Child("clientIP", "timeoutSeconds"), seconds <= 0 || seconds > 86400, seconds, "must be greater than 0 and less than 86400")
		}),
		onlyIf(!alias, checkClusterIPs(spec)),
		each(specPath.Child("externalIPs"), spec.ExternalIPs, checkReachableIP),
		oneOf(specPath.Child("type"), spec.Type, "ClusterIP", "ExternalName", "LoadBalancer", "NodePort"),
		checkBalancing(spec))
}

func checkAlias(spec *corev1.ServiceSpec) field.ErrorList {
	const why = "may not be set for ExternalName services"
	return slices.Concat(
		forbiddenIf(specPath.Child("clusterIPs"), spec.ClusterIP != "" || len(spec.ClusterIPs) > 0, why),
		forbiddenIf(specPath.Child("ipFamilies"), len(spec.IPFamilies) > 0, why),
		forbiddenIf(specPath.Child("ipFamilyPolicy"), spec.IPFamilyPolicy != nil, why),
		isSubdomain.required(specPath.Child("externalName"), strings.TrimSuffix(spec.ExternalName, ".")))
}

func checkServicePorts(path *field.Path, spec *corev1.ServiceSpec) field.ErrorList {
	names, ports := map[string]bool{}, map[corev1.ServicePort]bool{}
	return each(path, spec.Ports, func(path *field.Path, p corev1.ServicePort) field.ErrorList {
		return slices.Concat(
			onlyIf(p.Name != "" || len(spec.Ports) > 1, checkLabelName(path.Child("name"), p.Name, names)),
			checkPortNumber(path.Child("port"), p.Port),
			checkProtocol(path.Child("protocol"), p.Protocol),
			checkPortOrName(path.Child("targetPort"), p.TargetPort),
			given(path.Child("appProtocol"), p.AppProtocol, isQualifiedName.check),
			forbiddenIf(path.Child("nodePort"), spec.Type == corev1.ServiceTypeClusterIP && p.NodePort != 0, "may not be used when `type` is 'ClusterIP'"),
			unique(path, corev1.ServicePort{Protocol: p.Protocol, Port: p.Port}, ports))
	})
}

func checkClusterIPs(spec *corev1.ServiceSpec) field.ErrorList {
	path, families := specPath.Child("clusterIPs"), map[corev1.IPFamily]bool{}
	return slices.Concat(
		onlyIf(len(spec.ClusterIPs) > 0, first(
			invalidIf(path, spec.ClusterIP == "", spec.ClusterIPs, "must be empty when `clusterIP` is not specified"),
			invalidIf(path, slices.Index(spec.ClusterIPs, spec.ClusterIP) != 0, spec.ClusterIPs, "first value must match `clusterIP`"))),
		each(specPath.Child("ipFamilies"), spec.IPFamilies, func(path *field.Path, family corev1.IPFamily) field.ErrorList {
			return append(oneOf(path, family, "IPv4", "IPv6"), unique(path, family, families)...)
		}),
		optionalOneOf(specPath.Child("ipFamilyPolicy"), spec.IPFamilyPolicy, "PreferDualStack", "RequireDualStack", "SingleStack"),
		invalidIf(specPath.Child("ipFamilyPolicy"), len(spec.IPFamilies) > 1 && ptr.Deref(spec.IPFamilyPolicy, "") == corev1.IPFamilyPolicySingleStack,
			spec.IPFamilyPolicy, "must be 'RequireDualStack' or 'PreferDualStack' when multiple IP families are specified"),
		onlyIf(spec.ClusterIP != corev1.ClusterIPNone, each(path, spec.ClusterIPs, checkIP)))
}

// checkReachableIP demands an address at which another machine can be reached.
func checkReachableIP(path *field.Path, address string) field.ErrorList {
	ip := netutils.ParseIPSloppy(address)
	return first(checkIP(path, address),
		invalidIf(path, ip.Equal(net.IPv4zero) || ip.Equal(net.IPv6zero), address, "may not be unspecified ("+address+")"),
		invalidIf(path, ip.IsLoopback(), address, "may not be in the loopback range (127.0.0.0/8, ::1/128)"),
		invalidIf(path, ip.IsLinkLocalUnicast(), address, "may not be in the link-local range (169.254.0.0/16, fe80::/10)"),
		invalidIf(path, ip.IsLinkLocalMulticast(), address, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"))
}

// checkBalancing judges how traffic reaches a Service and is spread over its endpoints.
func checkBalancing(spec *corev1.ServiceSpec) field.ErrorList {
	const why = "may only be used when `type` is 'LoadBalancer'"
	ranges, external := specPath.Child("LoadBalancerSourceRanges"), specPath.Child("externalTrafficPolicy")
	return slices.Concat(
		onlyIf(spec.Type != corev1.ServiceTypeLoadBalancer,
			forbiddenIf(ranges, len(spec.LoadBalancerSourceRanges) > 0, why),
			forbiddenIf(specPath.Child("allocateLoadBalancerNodePorts"), spec.AllocateLoadBalancerNodePorts != nil, why),
			forbiddenIf(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass != nil, why)),
		each(ranges, spec.LoadBalancerSourceRanges, func(path *field.Path, block string) field.ErrorList { return checkCIDR(path, strings.TrimSpace(block)) }),
		given(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, isQualifiedName.check),
		first(invalidIf(external, !isExternal(spec) && spec.ExternalTrafficPolicy != "", spec.ExternalTrafficPolicy, "may only be set for externally-accessible services"),
			optionalOneOf(external, nonZero(spec.ExternalTrafficPolicy), "Cluster", "Local")),
		invalidIf(specPath.Child("healthCheckNodePort"), !hasHealthCheck(spec) && spec.HealthCheckNodePort != 0, spec.HealthCheckNodePort,
			"may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"),
		optionalOneOf(specPath.Child("internalTrafficPolicy"), spec.InternalTrafficPolicy, "Cluster", "Local"),
		optionalOneOf(specPath.Child("trafficDistribution"), spec.TrafficDistribution, "PreferClose", "PreferSameZone", "PreferSameNode"))
}

func checkServiceUpdate(s, old *corev1.Service) field.ErrorList {
	const why = "may not change once set"
	next, previous := &s.Spec, &old.Spec
	balanced := next.Type == corev1.ServiceTypeLoadBalancer && previous.Type == next.Type
	return slices.Concat(
		invalidIf(specPath.Child("clusterIPs").Index(0), len(next.ClusterIPs) > 0 && len(previous.ClusterIPs) > 0 && next.ClusterIPs[0] != previous.ClusterIPs[0],
			next.ClusterIPs, why),
		invalidIf(specPath.Child("loadBalancerClass"), balanced && !ptr.Equal(next.LoadBalancerClass, previous.LoadBalancerClass), next.LoadBalancerClass, why),
		forbiddenIf(specPath.Child("healthCheckNodePort"), hasHealthCheck(next) && hasHealthCheck(previous) && next.HealthCheckNodePort != previous.HealthCheckNodePort,
			"field is immutable"))
}

var balancersPath = statusPath.Child("loadBalancer", "ingress")

func checkServiceStatus(_ string, s, _ *corev1.Service) field.ErrorList {
	balancers := s.Status.LoadBalancer.Ingress
	return first(
		forbiddenIf(balancersPath, len(balancers) > 0 && s.Spec.Type != corev1.ServiceTypeLoadBalancer, "may only be used when `spec.type` is 'LoadBalancer'"),
		each(balancersPath, balancers, func(path *field.Path, b corev1.LoadBalancerIngress) field.ErrorList {
			return append(checkBalancer(path, b.IP, b.Hostname),
				first(forbiddenIf(path.Child("ipMode"), b.IP == "" && b.IPMode != nil, "may not be specified when `ip` is not set"),
					optionalOneOf(path.Child("ipMode"), b.IPMode, "Proxy", "VIP"))...)
		}))
}

func checkBalancer(path *field.Path, ip, hostname string) field.ErrorList {
	return slices.Concat(given(path.Child("ip"), nonZero(ip), checkIP), isSubdomain.optional(path.Child("hostname"), hostname), checkNotIP(path.Child("hostname"), hostname))
}

func checkNotIP(path *field.Path, host string) field.ErrorList {
	return invalidIf(path, netutils.ParseIPSloppy(host) != nil, host, "must be a DNS name, not an IP address")
}
