// Package builtin defines the resources that a Kubernetes 1.34 cluster serves
// by default. Their rules live in k8s.io/kubernetes, which cannot be imported,
// so those that operators run into are written here.
package builtin

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// trait is a way in which the registries of kinds differ.
type trait uint

const (
	clusterScoped trait = 1 << iota
	hasStatus
	countsGenerations
	createsOnUpdate
	needsResourceVersion
	returnsDeleted
	orphansByDefault
	// createOnly kinds are questions, and are never stored.
	createOnly
	// anyFinalizer kinds accept a finalizer that has no domain.
	anyFinalizer
	// anyName kinds accept every name that can be a path segment.
	anyName
	inAll
	inAPIExtensions

	workload = hasStatus | countsGenerations | inAll
	rbacKind = createsOnUpdate | anyName
	policy   = clusterScoped | countsGenerations | needsResourceVersion | inAPIExtensions | anyFinalizer
)

type entry struct {
	kind, plural, shortNames string
	traits                   trait
	behaviour                behaviour
}

type group struct {
	groupVersion string
	entries      []entry
}

// groups is in the order of discovery, which decides what an unqualified name means to kubectl.
func groups() []group {
	return append([]group{{"v1", coreEntries()}}, append(workloadGroups(), clusterGroups()...)...)
}

func coreEntries() []entry {
	return []entry{
		{"Binding", "bindings", "", createOnly, nil},
		{"ComponentStatus", "componentstatuses", "cs", clusterScoped, nil},
		{"ConfigMap", "configmaps", "cm", 0, configMaps},
		{"Endpoints", "endpoints", "ep", createsOnUpdate, endpoints},
		{"Event", "events", "ev", createsOnUpdate | anyName | anyFinalizer, coreEvents},
		{"LimitRange", "limitranges", "limits", createsOnUpdate, limitRanges},
		{"Namespace", "namespaces", "ns", clusterScoped | hasStatus | returnsDeleted, namespaces},
		{"Node", "nodes", "no", clusterScoped | hasStatus, nodes},
		{"PersistentVolumeClaim", "persistentvolumeclaims", "pvc", hasStatus | returnsDeleted, claims},
		{"PersistentVolume", "persistentvolumes", "pv", clusterScoped | hasStatus | returnsDeleted, volumes},
		{"Pod", "pods", "po", workload | returnsDeleted, pods},
		{"PodTemplate", "podtemplates", "", countsGenerations | returnsDeleted, podTemplates},
		{"ReplicationController", "replicationcontrollers", "rc", workload | orphansByDefault, replicationControllers},
		{"ResourceQuota", "resourcequotas", "quota", hasStatus | returnsDeleted, resourceQuotas},
		{"Secret", "secrets", "", 0, secrets},
		{"ServiceAccount", "serviceaccounts", "sa", returnsDeleted, nil},
		{"Service", "services", "svc", hasStatus | inAll | createsOnUpdate | returnsDeleted, services},
	}
}

func workloadGroups() []group {
	return []group{
		{"apps/v1", []entry{
			{"ControllerRevision", "controllerrevisions", "", 0, controllerRevisions},
			{"DaemonSet", "daemonsets", "ds", workload, daemonSets},
			{"Deployment", "deployments", "deploy", workload, deployments},
			{"ReplicaSet", "replicasets", "rs", workload, replicaSets},
			{"StatefulSet", "statefulsets", "sts", workload, statefulSets},
		}},
		{"events.k8s.io/v1", []entry{{"Event", "events", "ev", createsOnUpdate, newEvents}}},
		{"authentication.k8s.io/v1", []entry{
			{"SelfSubjectReview", "selfsubjectreviews", "", clusterScoped | createOnly, nil},
			{"TokenReview", "tokenreviews", "", clusterScoped | createOnly, nil},
		}},
		{"authorization.k8s.io/v1", []entry{
			{"LocalSubjectAccessReview", "localsubjectaccessreviews", "", createOnly, nil},
			{"SelfSubjectAccessReview", "selfsubjectaccessreviews", "", clusterScoped | createOnly, nil},
			{"SelfSubjectRulesReview", "selfsubjectrulesreviews", "", clusterScoped | createOnly, nil},
			{"SubjectAccessReview", "subjectaccessreviews", "", clusterScoped | createOnly, nil},
		}},
		{"autoscaling/v2", []entry{{"HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa", hasStatus | inAll, autoscalers}}},
		{"autoscaling/v1", []entry{{"HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa", hasStatus | inAll, oldAutoscalers}}},
		{"batch/v1", []entry{
			{"CronJob", "cronjobs", "cj", workload, cronJobs},
			{"Job", "jobs", "", workload | orphansByDefault, jobs},
		}},
		{"certificates.k8s.io/v1", []entry{
			{"CertificateSigningRequest", "certificatesigningrequests", "csr", clusterScoped | hasStatus | anyName, signingRequests},
		}},
		{"networking.k8s.io/v1", []entry{
			{"IngressClass", "ingressclasses", "", clusterScoped | countsGenerations, ingressClasses},
			{"Ingress", "ingresses", "ing", hasStatus | countsGenerations, ingresses},
			{"IPAddress", "ipaddresses", "ip", clusterScoped | anyName, nil},
			{"NetworkPolicy", "networkpolicies", "netpol", countsGenerations, networkPolicies},
			{"ServiceCIDR", "servicecidrs", "", clusterScoped | hasStatus, nil},
		}},
		{"policy/v1", []entry{
			{"PodDisruptionBudget", "poddisruptionbudgets", "pdb", hasStatus | countsGenerations | needsResourceVersion | anyName | anyFinalizer, disruptionBudgets},
		}},
	}
}

func clusterGroups() []group {
	return []group{
		{"rbac.authorization.k8s.io/v1", []entry{
			{"ClusterRoleBinding", "clusterrolebindings", "", rbacKind | clusterScoped, clusterRoleBindings},
			{"ClusterRole", "clusterroles", "", rbacKind | clusterScoped, clusterRoles},
			{"RoleBinding", "rolebindings", "", rbacKind, roleBindings},
			{"Role", "roles", "", rbacKind, roles},
		}},
		{"storage.k8s.io/v1", []entry{
			{"CSIDriver", "csidrivers", "", clusterScoped | needsResourceVersion | returnsDeleted, storageDrivers},
			{"CSINode", "csinodes", "", clusterScoped | needsResourceVersion | returnsDeleted, nil},
			{"CSIStorageCapacity", "csistoragecapacities", "", needsResourceVersion, nil},
			{"StorageClass", "storageclasses", "sc", clusterScoped | returnsDeleted, storageClasses},
			{"VolumeAttachment", "volumeattachments", "", clusterScoped | hasStatus | needsResourceVersion | returnsDeleted, nil},
			{"VolumeAttributesClass", "volumeattributesclasses", "vac", clusterScoped | returnsDeleted, nil},
		}},
		{"admissionregistration.k8s.io/v1", []entry{
			{"MutatingWebhookConfiguration", "mutatingwebhookconfigurations", "", policy, mutatingWebhooks},
			{"ValidatingAdmissionPolicy", "validatingadmissionpolicies", "", policy | hasStatus, policies},
			{"ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", "", policy, policyBindings},
			{"ValidatingWebhookConfiguration", "validatingwebhookconfigurations", "", policy, validatingWebhooks},
		}},
		{"apiextensions.k8s.io/v1", []entry{{"CustomResourceDefinition", "customresourcedefinitions", "crd crds", policy | hasStatus, crds}}},
		{"scheduling.k8s.io/v1", []entry{{"PriorityClass", "priorityclasses", "pc", clusterScoped | countsGenerations, priorityClasses}}},
		{"coordination.k8s.io/v1", []entry{{"Lease", "leases", "", createsOnUpdate | needsResourceVersion | anyFinalizer, leases}}},
		{"node.k8s.io/v1", []entry{{"RuntimeClass", "runtimeclasses", "", clusterScoped | createsOnUpdate | needsResourceVersion | anyFinalizer, runtimeClasses}}},
		{"discovery.k8s.io/v1", []entry{{"EndpointSlice", "endpointslices", "", countsGenerations, endpointSlices}}},
		{"resource.k8s.io/v1", []entry{
			{"DeviceClass", "deviceclasses", "", clusterScoped | countsGenerations | returnsDeleted, nil},
			{"ResourceClaim", "resourceclaims", "", hasStatus | returnsDeleted, nil},
			{"ResourceClaimTemplate", "resourceclaimtemplates", "", returnsDeleted, nil},
			{"ResourceSlice", "resourceslices", "", clusterScoped | countsGenerations | returnsDeleted, nil},
		}},
		{"flowcontrol.apiserver.k8s.io/v1", []entry{
			{"FlowSchema", "flowschemas", "", clusterScoped | hasStatus | countsGenerations, nil},
			{"PriorityLevelConfiguration", "prioritylevelconfigurations", "", clusterScoped | hasStatus | countsGenerations, nil},
		}},
	}
}

var (
	allVerbs    = strings.Fields("create delete deletecollection get list patch update watch")
	updateVerbs = strings.Fields("get patch update")
	createVerb  = []string{"create"}
	proxyVerbs  = strings.Fields("create delete get patch update")
	scale       = resource.Subresource{Name: resource.Scale, Kind: scaleKind, Verbs: updateVerbs}
	scaleKind   = schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
)

func coreKind(kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Version: "v1", Kind: kind}
}

// verbsOf lists the resources that lack some verbs.
var verbsOf = map[string][]string{
	"componentstatuses": {"get", "list"},
	"namespaces":        strings.Fields("create delete get list patch update watch"),
}

// subresourcesOf lists the subresources other than status.
var subresourcesOf = map[string][]resource.Subresource{
	"namespaces": {{Name: Finalize, Verbs: []string{"update"}}},
	"nodes":      {{Name: "proxy", Kind: coreKind("NodeProxyOptions"), Verbs: proxyVerbs}},
	"pods": {
		{Name: "attach", Kind: coreKind("PodAttachOptions"), Verbs: []string{"create", "get"}},
		{Name: "binding", Kind: coreKind("Binding"), Verbs: createVerb},
		{Name: ephemeralContainers, Verbs: updateVerbs},
		{Name: "eviction", Kind: schema.GroupVersionKind{Group: "policy", Version: "v1", Kind: "Eviction"}, Verbs: createVerb},
		{Name: "exec", Kind: coreKind("PodExecOptions"), Verbs: []string{"create", "get"}},
		{Name: "log", Verbs: []string{"get"}},
		{Name: "portforward", Kind: coreKind("PodPortForwardOptions"), Verbs: []string{"create", "get"}},
		{Name: "proxy", Kind: coreKind("PodProxyOptions"), Verbs: proxyVerbs},
		{Name: resize, Verbs: updateVerbs},
	},
	"serviceaccounts": {
		{Name: "token", Kind: schema.GroupVersionKind{Group: "authentication.k8s.io", Version: "v1", Kind: "TokenRequest"}, Verbs: createVerb},
	},
	"services":                   {{Name: "proxy", Kind: coreKind("ServiceProxyOptions"), Verbs: proxyVerbs}},
	"certificatesigningrequests": {{Name: Approval, Verbs: updateVerbs}},
	"replicationcontrollers":     {scale},
	"deployments":                {scale},
	"replicasets":                {scale},
	"statefulsets":               {scale},
}
