package builtin

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// podScope is what the parts of a pod spec are judged against.
type podScope struct {
	spec *corev1.PodSpec
	// volumes holds the sound volumes by name, and names those of the containers so far.
	volumes map[string]*corev1.VolumeSource
	names   map[string]bool
}

func checkTemplate(path *field.Path, template *corev1.PodTemplateSpec) field.ErrorList {
	return slices.Concat(
		metavalidation.ValidateLabels(template.Labels, path.Child("labels")),
		validation.ValidateAnnotations(template.Annotations, path.Child("annotations")),
		checkPodSpec(path.Child("spec"), &template.Spec),
		forbiddenIf(path.Child("spec", "ephemeralContainers"), len(template.Spec.EphemeralContainers) > 0, "ephemeral containers not allowed in pod template"))
}

func checkPodSpec(path *field.Path, spec *corev1.PodSpec) field.ErrorList {
	scope := podScope{spec: spec, volumes: map[string]*corev1.VolumeSource{}, names: map[string]bool{}}
	claims, gates := map[string]bool{}, map[string]bool{}
	return slices.Concat(
		each(path.Child("volumes"), spec.Volumes, scope.checkVolume),
		each(path.Child("resourceClaims"), spec.ResourceClaims, func(path *field.Path, c corev1.PodResourceClaim) field.ErrorList {
			return append(checkLabelName(path.Child("name"), c.Name, claims), checkClaimSource(path, c)...)
		}),
		required(path.Child("containers"), len(spec.Containers) > 0),
		each(path.Child("containers"), spec.Containers, scope.checkMainContainer),
		checkHostPorts(path.Child("containers"), spec),
		each(path.Child("initContainers"), spec.InitContainers, scope.checkInitContainer),
		each(path.Child("ephemeralContainers"), spec.EphemeralContainers, scope.checkEphemeralContainer),
		oneOf(path.Child("restartPolicy"), spec.RestartPolicy, "Always", "OnFailure", "Never"),
		oneOf(path.Child("dnsPolicy"), spec.DNSPolicy, "ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
		metavalidation.ValidateLabels(spec.NodeSelector, path.Child("nodeSelector")),
		checkPodSecurity(path.Child("securityContext"), spec.SecurityContext),
		invalidIf(path.Child("securityContext", "shareProcessNamespace"), spec.HostPID && ptr.Deref(spec.ShareProcessNamespace, false), true,
			"ShareProcessNamespace and HostPID cannot both be enabled"),
		given(path.Child("affinity"), spec.Affinity, checkAffinity),
		checkDNS(path.Child("dnsConfig"), spec),
		each(path.Child("readinessGates"), spec.ReadinessGates, func(path *field.Path, g corev1.PodReadinessGate) field.ErrorList {
			return isQualifiedName.check(path.Child("conditionType"), string(g.ConditionType))
		}),
		each(path.Child("schedulingGates"), spec.SchedulingGates, func(path *field.Path, g corev1.PodSchedulingGate) field.ErrorList {
			return append(isQualifiedName.check(path, g.Name), unique(path, g.Name, gates)...)
		}),
		checkSpread(path.Child("topologySpreadConstraints"), spec.TopologySpreadConstraints),
		onlyIf(!ptr.Deref(spec.HostUsers, true),
			forbiddenIf(path.Child("hostNetwork"), spec.HostNetwork, "when `hostUsers` is false"),
			forbiddenIf(path.Child("HostPID"), spec.HostPID, "when `hostUsers` is false"),
			forbiddenIf(path.Child("HostIPC"), spec.HostIPC, "when `hostUsers` is false")),
		isSubdomain.optional(path.Child("serviceAccountName"), spec.ServiceAccountName),
		isSubdomain.optional(path.Child("nodeName"), spec.NodeName),
		between(path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds, 1, math.MaxInt32),
		isLabel.optional(path.Child("hostname"), spec.Hostname),
		isLabel.optional(path.Child("subdomain"), spec.Subdomain),
		each(path.Child("tolerations"), spec.Tolerations, checkToleration),
		each(path.Child("hostAliases"), spec.HostAliases, func(path *field.Path, alias corev1.HostAlias) field.ErrorList {
			return append(checkIP(path.Child("ip"), alias.IP), each(path.Child("hostnames"), alias.Hostnames, isSubdomain.check)...)
		}),
		isSubdomain.optional(path.Child("priorityClassName"), spec.PriorityClassName),
		given(path.Child("runtimeClassName"), spec.RuntimeClassName, isSubdomain.check),
		given(path.Child("preemptionPolicy"), spec.PreemptionPolicy, checkPreemption),
		given(path.Child("os"), spec.OS, func(path *field.Path, os corev1.PodOS) field.ErrorList {
			return first(required(path.Child("name"), os.Name != ""), oneOf(path, os.Name, "linux", "windows"))
		}))
}

func checkPreemption(path *field.Path, policy corev1.PreemptionPolicy) field.ErrorList {
	return requiredOneOf(path, policy, corev1.PreemptLowerPriority, corev1.PreemptNever)
}

func checkClaimSource(path *field.Path, c corev1.PodResourceClaim) field.ErrorList {
	const names = "`resourceClaimName`, `resourceClaimTemplateName`"
	chosen := len(alternatives(c))
	return slices.Concat(
		invalidIf(path, chosen > 1, c, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"),
		invalidIf(path, chosen == 0, c, "must specify one of: "+names),
		given(path.Child("resourceClaimName"), c.ResourceClaimName, isSubdomain.check),
		given(path.Child("resourceClaimTemplateName"), c.ResourceClaimTemplateName, isSubdomain.check))
}

func checkHostPorts(path *field.Path, spec *corev1.PodSpec) field.ErrorList {
	taken := map[string]bool{}
	return each(path, spec.Containers, func(path *field.Path, c corev1.Container) field.ErrorList {
		return each(path.Child("ports"), c.Ports, func(path *field.Path, port corev1.ContainerPort) field.ErrorList {
			if port.HostPort == 0 {
				return nil
			}
			return append(unique(path.Child("hostPort"), fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort), taken),
				invalidIf(path.Child("hostPort"), spec.HostNetwork && port.HostPort != port.ContainerPort, port.HostPort,
					"must match `containerPort` when `hostNetwork` is true")...)
		})
	})
}

func checkDNS(path *field.Path, spec *corev1.PodSpec) field.ErrorList {
	config, alone := spec.DNSConfig, spec.DNSPolicy == corev1.DNSNone
	if config == nil {
		return missingIf(path, alone, "must provide `dnsConfig` when `dnsPolicy` is None")
	}
	return slices.Concat(
		missingIf(path.Child("nameservers"), alone && len(config.Nameservers) == 0, "must provide at least one DNS nameserver when `dnsPolicy` is None"),
		invalidIf(path.Child("nameservers"), len(config.Nameservers) > 3, config.Nameservers, "must not have more than 3 nameservers"),
		each(path.Child("nameservers"), config.Nameservers, checkIP),
		invalidIf(path.Child("searches"), len(config.Searches) > 32, config.Searches, "must not have more than 32 search paths"),
		each(path.Child("searches"), config.Searches, func(path *field.Path, domain string) field.ErrorList {
			return onlyIf(domain != ".", syntax(utilvalidation.IsDNS1123SubdomainWithUnderscore).check(path, strings.TrimSuffix(domain, ".")))
		}),
		each(path.Child("options"), config.Options, func(path *field.Path, option corev1.PodDNSConfigOption) field.ErrorList {
			return missingIf(path, option.Name == "", "must not be empty")
		}))
}

func checkID(path *field.Path, id int64) field.ErrorList { return between(path, &id, 0, math.MaxInt32) }

const sysctlSyntax = `^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`

var isSysctl = regexp.MustCompile(sysctlSyntax).MatchString

func checkPodSecurity(path *field.Path, c *corev1.PodSecurityContext) field.ErrorList {
	names := map[string]bool{}
	return slices.Concat(
		given(path.Child("fsGroup"), c.FSGroup, checkID),
		given(path.Child("runAsUser"), c.RunAsUser, checkID),
		given(path.Child("runAsGroup"), c.RunAsGroup, checkID),
		each(path.Child("supplementalGroups"), c.SupplementalGroups, checkID),
		each(path.Child("sysctls"), c.Sysctls, func(path *field.Path, s corev1.Sysctl) field.ErrorList {
			path = path.Child("name")
			return first(required(path, s.Name != ""),
				invalidIf(path, len(s.Name) > 253 || !isSysctl(s.Name), s.Name, "must have at most 253 characters and match regex "+sysctlSyntax),
				unique(path, s.Name, names))
		}),
		optionalOneOf(path.Child("fsGroupChangePolicy"), c.FSGroupChangePolicy, "Always", "OnRootMismatch"),
		given(path.Child("seccompProfile"), c.SeccompProfile, checkSeccomp),
		given(path.Child("appArmorProfile"), c.AppArmorProfile, checkAppArmor),
		optionalOneOf(path.Child("supplementalGroupsPolicy"), c.SupplementalGroupsPolicy, "Merge", "Strict"))
}

func checkContainerSecurity(path *field.Path, c corev1.SecurityContext) field.ErrorList {
	const both = "cannot set `allowPrivilegeEscalation` to false and "
	return slices.Concat(
		given(path.Child("runAsUser"), c.RunAsUser, checkID),
		given(path.Child("runAsGroup"), c.RunAsGroup, checkID),
		optionalOneOf(path.Child("procMount"), c.ProcMount, "Default", "Unmasked"),
		given(path.Child("seccompProfile"), c.SeccompProfile, checkSeccomp),
		onlyIf(!ptr.Deref(c.AllowPrivilegeEscalation, true),
			invalidIf(path, ptr.Deref(c.Privileged, false), c, both+"`privileged` to true"),
			invalidIf(path, c.Capabilities != nil && slices.Contains(c.Capabilities.Add, "CAP_SYS_ADMIN"), c, both+"`capabilities.Add` CAP_SYS_ADMIN")),
		given(path.Child("appArmorProfile"), c.AppArmorProfile, checkAppArmor))
}

func checkSeccomp(path *field.Path, p corev1.SeccompProfile) field.ErrorList {
	return append(checkProfile(path, "seccomp", "seccompProfile", string(p.Type), p.LocalhostProfile),
		onlyIf(p.Type == corev1.SeccompProfileTypeLocalhost, given(path.Child("localhostProfile"), p.LocalhostProfile, checkRelativePath))...)
}

func checkAppArmor(path *field.Path, p corev1.AppArmorProfile) field.ErrorList {
	return checkProfile(path, "AppArmor", "appArmorProfile", string(p.Type), nonZero(ptr.Deref(p.LocalhostProfile, "")))
}

func checkProfile(path *field.Path, title, name, kind string, file *string) field.ErrorList {
	local := kind == string(corev1.SeccompProfileTypeLocalhost)
	return slices.Concat(
		first(missingIf(path.Child("type"), kind == "", "type is required when "+name+" is set"),
			oneOf(path.Child("type"), kind, "Localhost", "RuntimeDefault", "Unconfined")),
		missingIf(path.Child("localhostProfile"), local && file == nil, "must be set when "+title+" type is Localhost"),
		invalidIf(path.Child("localhostProfile"), !local && file != nil, file, "can only be set when "+title+" type is Localhost"))
}
