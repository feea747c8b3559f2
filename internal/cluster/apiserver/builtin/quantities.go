package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	containerResources = strings.Fields("cpu memory ephemeral-storage")
	// countedResources are the objects that a quota may count under a short name.
	countedResources = strings.Fields("pods resourcequotas services replicationcontrollers secrets configmaps persistentvolumeclaims " +
		"services.nodeports services.loadbalancers")
	quotaResources = slices.Concat(containerResources, countedResources, strings.Fields(
		"requests.cpu requests.memory requests.storage requests.ephemeral-storage limits.cpu limits.memory limits.ephemeral-storage"))
)

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// isExtended reports whether a resource is defined outside Kubernetes.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// isStandard reports whether a resource has a domain, or needs none because it is among the standard ones.
func isStandard(name corev1.ResourceName, standard []string) bool {
	return strings.Contains(string(name), "/") || isHugePages(name) || slices.Contains(standard, string(name))
}

func isQuotaResource(name corev1.ResourceName) bool {
	return isStandard(name, quotaResources) || strings.HasPrefix(string(name), corev1.ResourceRequestsHugePagesPrefix)
}

func checkResourceName(path *field.Path, name corev1.ResourceName) field.ErrorList {
	return first(isQualifiedName.check(path, string(name)),
		invalidIf(path, !isQuotaResource(name) && name != corev1.ResourceStorage, name, "must be a standard resource type or fully qualified"))
}

func checkContainerResourceName(path *field.Path, name corev1.ResourceName) field.ErrorList {
	if slices.Contains(containerResources, string(name)) {
		return nil
	}
	return slices.Concat(checkResourceName(path, name),
		invalidIf(path, !isStandard(name, containerResources), name, "must be a standard resource for containers"),
		invalidIf(path, isExtended(name) && (strings.HasPrefix(string(name), "requests.") || len(isQualifiedName(string(name))) > 0), name,
			"doesn't follow extended resource name standard"))
}

func notNegativeQuantity(path *field.Path, q apiresource.Quantity) field.ErrorList {
	if q.Sign() >= 0 {
		return nil
	}
	return invalidIf(path, true, q.String(), "must be greater than or equal to 0")
}

func checkQuantity(path *field.Path, name corev1.ResourceName, q apiresource.Quantity) field.ErrorList {
	whole := isExtended(name) && !strings.HasPrefix(string(name), "requests.") || slices.Contains(countedResources, string(name))
	return append(notNegativeQuantity(path, q), invalidIf(path, whole && q.MilliValue()%1000 != 0, q, "must be an integer")...)
}

func (s podScope) checkResources(path *field.Path, r corev1.ResourceRequirements) field.ErrorList {
	entry := func(path *field.Path, name corev1.ResourceName, q apiresource.Quantity) field.ErrorList {
		return append(checkContainerResourceName(path, name), checkQuantity(path, name, q)...)
	}
	used := map[string]bool{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.Limits)), maps.Keys(r.Requests))
	return slices.Concat(
		eachKey(path.Child("limits"), r.Limits, entry),
		eachKey(path.Child("requests"), r.Requests, func(at *field.Path, name corev1.ResourceName, q apiresource.Quantity) field.ErrorList {
			return append(entry(at, name, q), checkRequest(path, name, q, r.Limits)...)
		}),
		forbiddenIf(path, slices.ContainsFunc(names, isHugePages) && !slices.Contains(names, corev1.ResourceCPU) && !slices.Contains(names, corev1.ResourceMemory),
			"HugePages require cpu or memory"),
		each(path.Child("claims"), r.Claims, func(path *field.Path, use corev1.ResourceClaim) field.ErrorList {
			return append(s.checkClaimUse(path, use), unique(path, strings.TrimSuffix(use.Name+"/"+use.Request, "/"), used)...)
		}))
}

func checkRequest(path *field.Path, name corev1.ResourceName, request apiresource.Quantity, limits corev1.ResourceList) field.ErrorList {
	limit, limited := limits[name]
	exact, relation := isExtended(name) || isHugePages(name), "less than or equal"
	switch {
	case !limited:
		return missingIf(path.Child("limits"), exact, "Limit must be set for non overcommitable resources")
	case exact && !request.Equal(limit):
		relation = "equal"
	case request.Cmp(limit) <= 0:
		return nil
	}
	return invalidIf(path.Child("requests"), true, request.String(), fmt.Sprintf("must be %s to %s limit of %s", relation, name, limit.String()))
}

func (s podScope) checkClaimUse(path *field.Path, use corev1.ResourceClaim) field.ErrorList {
	if use.Name == "" || slices.ContainsFunc(s.spec.ResourceClaims, func(c corev1.PodResourceClaim) bool { return c.Name == use.Name }) {
		return required(path, use.Name != "")
	}
	missing := field.NotFound(path, use.Name)
	missing.Detail = "must be one of the names in pod.spec.resourceClaims"
	return field.ErrorList{missing}
}

var resourceQuotas = hooks[*corev1.ResourceQuota]{
	defaults: func(q *corev1.ResourceQuota) { roundUp(q.Spec.Hard, q.Status.Hard, q.Status.Used) },
	check: func(q *corev1.ResourceQuota) field.ErrorList {
		return append(
			eachKey(specPath.Child("hard"), q.Spec.Hard, func(path *field.Path, name corev1.ResourceName, amount apiresource.Quantity) field.ErrorList {
				return slices.Concat(checkResourceName(path, name),
					invalidIf(path, !isQuotaResource(name), name, "must be a standard resource for quota"), checkQuantity(path, name, amount))
			}),
			each(specPath.Child("scopes"), q.Spec.Scopes, func(_ *field.Path, scope corev1.ResourceQuotaScope) field.ErrorList {
				return invalidIf(specPath.Child("scopes"), !slices.Contains(quotaScopes, string(scope)), q.Spec.Scopes, "unsupported scope")
			})...)
	},
	checkUpdate: func(q, old *corev1.ResourceQuota) field.ErrorList {
		return immutable(specPath.Child("scopes"), slices.Sorted(slices.Values(q.Spec.Scopes)), slices.Sorted(slices.Values(old.Spec.Scopes)))
	},
}

var quotaScopes = strings.Fields("Terminating NotTerminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity VolumeAttributesClass")

var limitRanges = hooks[*corev1.LimitRange]{
	defaults: func(r *corev1.LimitRange) {
		for i := range r.Spec.Limits {
			l := &r.Spec.Limits[i]
			if l.Type == corev1.LimitTypeContainer {
				fillResources(&l.Default, l.Max)
				fillResources(&l.DefaultRequest, l.Default)
				fillResources(&l.DefaultRequest, l.Min)
			}
			roundUp(l.Max, l.Min, l.Default, l.DefaultRequest, l.MaxLimitRequestRatio)
		}
	},
	check: func(r *corev1.LimitRange) field.ErrorList {
		types := map[corev1.LimitType]bool{}
		return each(specPath.Child("limits"), r.Spec.Limits, func(path *field.Path, l corev1.LimitRangeItem) field.ErrorList {
			return append(unique(path.Child("type"), l.Type, types), checkLimit(path, l)...)
		})
	},
}

// fillResources gives a list the entries of another that it lacks.
func fillResources(list *corev1.ResourceList, from corev1.ResourceList) {
	for name, quantity := range from {
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		if _, ok := (*list)[name]; !ok {
			(*list)[name] = quantity.DeepCopy()
		}
	}
}

func checkLimit(path *field.Path, l corev1.LimitRangeItem) field.ErrorList {
	ofPod, ofClaim := l.Type == corev1.LimitTypePod, l.Type == corev1.LimitTypePersistentVolumeClaim
	name := func(path *field.Path, name corev1.ResourceName, _ apiresource.Quantity) field.ErrorList {
		if ofPod || l.Type == corev1.LimitTypeContainer {
			return checkContainerResourceName(path, name)
		}
		return checkResourceName(path, name)
	}
	// below demands that no entry of low exceeds that of high.
	below := func(blamed, lowWords string, low corev1.ResourceList, highWords string, high corev1.ResourceList) field.ErrorList {
		return eachKey(path.Child(blamed), low, func(path *field.Path, name corev1.ResourceName, q apiresource.Quantity) field.ErrorList {
			most, ok := high[name]
			return invalidIf(path, ok && q.Cmp(most) > 0, q, fmt.Sprintf("%s value %s is greater than %s value %s", lowWords, q.String(), highWords, most.String()))
		})
	}
	_, least := l.Min[corev1.ResourceStorage]
	_, most := l.Max[corev1.ResourceStorage]
	return slices.Concat(
		first(isQualifiedName.check(path.Child("type"), string(l.Type)),
			invalidIf(path.Child("type"), !ofPod && !ofClaim && l.Type != corev1.LimitTypeContainer && !strings.Contains(string(l.Type), "/"), l.Type,
				"must be a standard limit type or fully qualified")),
		eachKey(path.Child("max"), l.Max, name), eachKey(path.Child("min"), l.Min, name),
		eachKey(path.Child("default"), l.Default, name), eachKey(path.Child("defaultRequest"), l.DefaultRequest, name),
		forbiddenIf(path.Child("default"), ofPod && len(l.Default) > 0, "may not be specified when `type` is 'Pod'"),
		forbiddenIf(path.Child("defaultRequest"), ofPod && len(l.DefaultRequest) > 0, "may not be specified when `type` is 'Pod'"),
		missingIf(path.Child("limits"), ofClaim && !least && !most, "either minimum or maximum storage value is required, but neither was provided"),
		below("min", "min", l.Min, "max", l.Max),
		below("defaultRequest", "min", l.Min, "default request", l.DefaultRequest),
		below("defaultRequest", "default request", l.DefaultRequest, "max", l.Max),
		below("defaultRequest", "default request", l.DefaultRequest, "default limit", l.Default),
		below("default", "min", l.Min, "default", l.Default),
		below("default", "default", l.Default, "max", l.Max))
}
