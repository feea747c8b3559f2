package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

// IngressClassAnnotation is the older way in which an Ingress names its class.
const IngressClassAnnotation = "kubernetes.io/ingress.class"

var ingresses = hooks[*networkingv1.Ingress]{
	check: func(in *networkingv1.Ingress) field.ErrorList {
		spec := &in.Spec
		return slices.Concat(
			invalidIf(specPath, len(spec.Rules) == 0 && spec.DefaultBackend == nil, spec.Rules, "either `defaultBackend` or `rules` must be specified"),
			given(specPath.Child("defaultBackend"), spec.DefaultBackend, checkBackend),
			each(specPath.Child("rules"), spec.Rules, checkIngressRule),
			each(specPath.Child("tls"), spec.TLS, func(path *field.Path, tls networkingv1.IngressTLS) field.ErrorList {
				return append(each(path.Child("hosts"), tls.Hosts, isHost.check), isSubdomain.optional(path.Child("secretName"), tls.SecretName)...)
			}),
			given(specPath.Child("ingressClassName"), spec.IngressClassName, isSubdomain.check))
	},
	checkCreate: func(in *networkingv1.Ingress) field.ErrorList {
		class, annotated := in.Annotations[IngressClassAnnotation]
		return invalidIf(field.NewPath("annotations", IngressClassAnnotation), annotated && in.Spec.IngressClassName != nil && *in.Spec.IngressClassName != class,
			class, "must match `ingressClassName` when both are specified")
	},
	checkStatus: func(_ string, in, _ *networkingv1.Ingress) field.ErrorList {
		return each(balancersPath, in.Status.LoadBalancer.Ingress, func(path *field.Path, b networkingv1.IngressLoadBalancerIngress) field.ErrorList {
			return checkBalancer(path, b.IP, b.Hostname)
		})
	},
}

var isHost syntax = func(host string) []string {
	if strings.Contains(host, "*") {
		return utilvalidation.IsWildcardDNS1123Subdomain(host)
	}
	return isSubdomain(host)
}

func checkIngressRule(path *field.Path, rule networkingv1.IngressRule) field.ErrorList {
	return slices.Concat(checkNotIP(path.Child("host"), rule.Host), isHost.optional(path.Child("host"), rule.Host),
		given(path.Child("http", "paths"), rule.HTTP, func(path *field.Path, http networkingv1.HTTPIngressRuleValue) field.ErrorList {
			return append(required(path, len(http.Paths) > 0), each(path, http.Paths, checkIngressPath)...)
		}))
}

func checkIngressPath(path *field.Path, p networkingv1.HTTPIngressPath) field.ErrorList {
	if p.PathType == nil {
		return missingIf(path.Child("pathType"), true, "pathType must be specified")
	}
	at, strict := path.Child("path"), *p.PathType != networkingv1.PathTypeImplementationSpecific
	errs := invalidIf(at, !strings.HasPrefix(p.Path, "/") && (strict || p.Path != ""), p.Path, "must be an absolute path")
	for _, part := range []string{"//", "/./", "/../", "%2f", "%2F"} {
		errs = append(errs, invalidIf(at, strict && strings.Contains(p.Path, part), p.Path, "must not contain '"+part+"'")...)
	}
	for _, end := range []string{"/..", "/."} {
		errs = append(errs, invalidIf(at, strict && strings.HasSuffix(p.Path, end), p.Path, "cannot end with '"+end+"'")...)
	}
	return append(first(oneOf(path.Child("pathType"), *p.PathType, "Exact", "ImplementationSpecific", "Prefix"), errs), checkBackend(path.Child("backend"), p.Backend)...)
}

func checkBackend(path *field.Path, b networkingv1.IngressBackend) field.ErrorList {
	switch {
	case b.Resource != nil && b.Service != nil:
		return invalidIf(path, true, "", "cannot set both resource and service backends")
	case b.Resource != nil:
		return checkTypedRef(path.Child("resource"), b.Resource.APIGroup, b.Resource.Kind, b.Resource.Name)
	case b.Service == nil:
		return invalidIf(path, true, "", "resource or service backend is required")
	}
	port, at := b.Service.Port, path.Child("service", "port")
	return append(syntax(utilvalidation.IsDNS1035Label).required(path.Child("service", "name"), b.Service.Name), first(
		invalidIf(path, port.Name != "" && port.Number != 0, "", "cannot set both port name & port number"),
		missingIf(path, port.Name == "" && port.Number == 0, "port name or number is required"),
		syntax(utilvalidation.IsValidPortName).optional(at.Child("name"), port.Name),
		given(at.Child("number"), nonZero(port.Number), checkPortNumber))...)
}

func checkTypedRef(path *field.Path, group *string, kind, name string) field.ErrorList {
	return slices.Concat(given(path.Child("apiGroup"), group, isSubdomain.check), isPathSegment.required(path.Child("kind"), kind), isPathSegment.required(path.Child("name"), name))
}

var ingressClasses = hooks[*networkingv1.IngressClass]{
	defaults: func(c *networkingv1.IngressClass) {
		if c.Spec.Parameters != nil {
			fillPointer(&c.Spec.Parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
		}
	},
	check: func(c *networkingv1.IngressClass) field.ErrorList {
		return append(utilvalidation.IsDomainPrefixedPath(specPath.Child("controller"), c.Spec.Controller),
			given(specPath.Child("parameters"), c.Spec.Parameters, func(path *field.Path, p networkingv1.IngressClassParametersReference) field.ErrorList {
				return slices.Concat(checkTypedRef(path, p.APIGroup, p.Kind, p.Name), oneOf(path.Child("scope"), *p.Scope, "Cluster", "Namespace"),
					missingIf(path.Child("namespace"), *p.Scope == "Namespace" && p.Namespace == nil, "`parameters.scope` is set to 'Namespace'"),
					forbiddenIf(path.Child("namespace"), *p.Scope == "Cluster" && p.Namespace != nil, "`parameters.scope` is set to 'Cluster'"),
					given(path.Child("namespace"), p.Namespace, isLabel.check))
			})...)
	},
	checkUpdate: func(c, old *networkingv1.IngressClass) field.ErrorList {
		return immutable(specPath.Child("controller"), c.Spec.Controller, old.Spec.Controller)
	},
}

var networkPolicies = hooks[*networkingv1.NetworkPolicy]{
	defaults: func(p *networkingv1.NetworkPolicy) {
		defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
			for i := range ports {
				fillPointer(&ports[i].Protocol, corev1.ProtocolTCP)
			}
		}
		for _, rule := range p.Spec.Ingress {
			defaultPorts(rule.Ports)
		}
		for _, rule := range p.Spec.Egress {
			defaultPorts(rule.Ports)
		}
		if len(p.Spec.PolicyTypes) == 0 {
			p.Spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
			if len(p.Spec.Egress) > 0 {
				p.Spec.PolicyTypes = append(p.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
			}
		}
	},
	check: func(p *networkingv1.NetworkPolicy) field.ErrorList {
		types := specPath.Child("policyTypes")
		return slices.Concat(
			checkSelector(specPath.Child("podSelector"), &p.Spec.PodSelector),
			each(specPath.Child("ingress"), p.Spec.Ingress, func(path *field.Path, r networkingv1.NetworkPolicyIngressRule) field.ErrorList {
				return append(each(path.Child("ports"), r.Ports, checkPolicyPort), each(path.Child("from"), r.From, checkPeer)...)
			}),
			each(specPath.Child("egress"), p.Spec.Egress, func(path *field.Path, r networkingv1.NetworkPolicyEgressRule) field.ErrorList {
				return append(each(path.Child("ports"), r.Ports, checkPolicyPort), each(path.Child("to"), r.To, checkPeer)...)
			}),
			first(invalidIf(types, len(p.Spec.PolicyTypes) > 2, p.Spec.PolicyTypes, "may not specify more than two policyTypes"),
				each(types, p.Spec.PolicyTypes, func(path *field.Path, t networkingv1.PolicyType) field.ErrorList {
					return oneOf(path, t, "Ingress", "Egress")
				})))
	},
}

func checkPolicyPort(path *field.Path, p networkingv1.NetworkPolicyPort) field.ErrorList {
	return slices.Concat(optionalOneOf(path.Child("protocol"), p.Protocol, "TCP", "UDP", "SCTP"), given(path.Child("port"), p.Port, checkPortOrName),
		given(path.Child("endPort"), p.EndPort, func(path *field.Path, end int32) field.ErrorList {
			switch {
			case p.Port == nil:
				return invalidIf(path, true, end, "may not be specified when `port` is not specified")
			case p.Port.Type == intstr.String:
				return invalidIf(path, true, end, "may not be specified when `port` is non-numeric")
			}
			return append(invalidIf(path, end < p.Port.IntVal, p.Port.IntVal, "must be greater than or equal to `port`"), checkPortNumber(path, end)...)
		}))
}

func checkPeer(path *field.Path, p networkingv1.NetworkPolicyPeer) field.ErrorList {
	chosen := len(alternatives(p))
	return slices.Concat(checkSelector(path.Child("podSelector"), p.PodSelector), checkSelector(path.Child("namespaceSelector"), p.NamespaceSelector),
		given(path.Child("ipBlock"), p.IPBlock, checkBlock), missingIf(path, chosen == 0, "must specify a peer"),
		forbiddenIf(path, chosen > 1 && p.IPBlock != nil, "may not specify both ipBlock and another peer"))
}

func checkBlock(path *field.Path, b networkingv1.IPBlock) field.ErrorList {
	_, whole, err := netutils.ParseCIDRSloppy(b.CIDR)
	if err != nil {
		return first(required(path.Child("cidr"), b.CIDR != ""), checkCIDR(path.Child("cidr"), b.CIDR))
	}
	return each(path.Child("except"), b.Except, func(path *field.Path, except string) field.ErrorList {
		_, part, err := netutils.ParseCIDRSloppy(except)
		if err != nil {
			return checkCIDR(path, except)
		}
		outer, _ := whole.Mask.Size()
		inner, _ := part.Mask.Size()
		return invalidIf(path, !whole.Contains(part.IP) || inner <= outer, except, "must be a strict subset of `cidr`")
	})
}
