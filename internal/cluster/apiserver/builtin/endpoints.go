//nolint:staticcheck // Endpoints are deprecated, but still served.
package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

var endpoints = hooks[*corev1.Endpoints]{
	defaults: func(e *corev1.Endpoints) {
		for _, subset := range e.Subsets {
			for i := range subset.Ports {
				fill(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
	},
	check: func(e *corev1.Endpoints) field.ErrorList {
		return each(field.NewPath("subsets"), e.Subsets, checkSubset)
	},
}

func checkSubset(path *field.Path, s corev1.EndpointSubset) field.ErrorList {
	address := func(path *field.Path, a corev1.EndpointAddress) field.ErrorList {
		return slices.Concat(checkReachableIP(path.Child("ip"), a.IP), isLabel.optional(path.Child("hostname"), a.Hostname),
			given(path.Child("nodeName"), a.NodeName, isSubdomain.check))
	}
	return slices.Concat(
		missingIf(path, len(s.Addresses)+len(s.NotReadyAddresses) == 0, "must specify `addresses` or `notReadyAddresses`"),
		each(path.Child("addresses"), s.Addresses, address),
		each(path.Child("notReadyAddresses"), s.NotReadyAddresses, address),
		each(path.Child("ports"), s.Ports, func(path *field.Path, p corev1.EndpointPort) field.ErrorList {
			return slices.Concat(required(path.Child("name"), p.Name != "" || len(s.Ports) == 1), isLabel.optional(path.Child("name"), p.Name),
				checkPortNumber(path.Child("port"), p.Port), checkProtocol(path.Child("protocol"), p.Protocol),
				given(path.Child("appProtocol"), p.AppProtocol, isQualifiedName.check))
		}))
}

var addressTypePath = field.NewPath("addressType")

var endpointSlices = hooks[*discoveryv1.EndpointSlice]{
	defaults: func(e *discoveryv1.EndpointSlice) {
		for i := range e.Ports {
			fillPointer(&e.Ports[i].Name, "")
			fillPointer(&e.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	},
	check: func(s *discoveryv1.EndpointSlice) field.ErrorList {
		names := map[string]bool{}
		return slices.Concat(
			requiredOneOf(addressTypePath, s.AddressType, "FQDN", "IPv4", "IPv6"),
			each(field.NewPath("endpoints"), s.Endpoints, func(path *field.Path, e discoveryv1.Endpoint) field.ErrorList {
				return slices.Concat(missingIf(path.Child("addresses"), len(e.Addresses) == 0, "must contain at least 1 address"),
					each(path.Child("addresses"), e.Addresses, func(at *field.Path, address string) field.ErrorList {
						return checkAddress(at, path.Child("addresses"), s.AddressType, address)
					}),
					given(path.Child("nodeName"), e.NodeName, isSubdomain.check), given(path.Child("hostname"), e.Hostname, isLabel.check))
			}),
			each(field.NewPath("ports"), s.Ports, func(path *field.Path, p discoveryv1.EndpointPort) field.ErrorList {
				return slices.Concat(isLabel.optional(path.Child("name"), *p.Name), unique(path.Child("name"), *p.Name, names),
					oneOf(path.Child("protocol"), ptr.Deref(p.Protocol, ""), "SCTP", "TCP", "UDP"), given(path.Child("appProtocol"), p.AppProtocol, isQualifiedName.check))
			}))
	},
	checkUpdate: func(s, old *discoveryv1.EndpointSlice) field.ErrorList {
		return immutable(addressTypePath, s.AddressType, old.AddressType)
	},
	columns: []string{"AddressType"},
	cells:   func(s *discoveryv1.EndpointSlice) []any { return []any{string(s.AddressType)} },
}

func checkAddress(path, list *field.Path, kind discoveryv1.AddressType, address string) field.ErrorList {
	switch kind {
	case discoveryv1.AddressTypeFQDN:
		return utilvalidation.IsFullyQualifiedDomainName(path, address)
	case discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6:
		return first(checkReachableIP(path, address),
			invalidIf(list, netutils.IsIPv6String(address) != (kind == discoveryv1.AddressTypeIPv6), address, "must be an "+string(kind)+" address"))
	}
	return nil
}
