package builtin

import (
	"reflect"
	"slices"
	"strings"

	apiextensionsinstall "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// Scheme is private to the server: operators add to client-go's global one.
var Scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(scheme))
	apiextensionsinstall.Install(scheme)
	return scheme
}()

// Types lists every built-in resource, in the order of discovery.
var Types = buildTypes()

// The types that the server itself has rules for.
var (
	Namespaces          = find(Types, "v1", "namespaces")
	Pods                = find(Types, "v1", "pods")
	Services            = find(Types, "v1", "services")
	Secrets             = find(Types, "v1", "secrets")
	ServiceAccounts     = find(Types, "v1", "serviceaccounts")
	Nodes               = find(Types, "v1", "nodes")
	Bindings            = find(Types, "v1", "bindings")
	StorageClasses      = find(Types, "storage.k8s.io/v1", "storageclasses")
	IngressClasses      = find(Types, "networking.k8s.io/v1", "ingressclasses")
	PriorityClasses     = find(Types, "scheduling.k8s.io/v1", "priorityclasses")
	Jobs                = find(Types, "batch/v1", "jobs")
	DisruptionBudgets   = find(Types, "policy/v1", "poddisruptionbudgets")
	CRDs                = find(Types, "apiextensions.k8s.io/v1", "customresourcedefinitions")
	MutatingWebhooks    = find(Types, "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations")
	Policies            = find(Types, "admissionregistration.k8s.io/v1", "validatingadmissionpolicies")
	PolicyBindings      = find(Types, "admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings")
	ValidatingWebhooks  = find(Types, "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations")
	Roles               = find(Types, "rbac.authorization.k8s.io/v1", "roles")
	RoleBindings        = find(Types, "rbac.authorization.k8s.io/v1", "rolebindings")
	ClusterRoles        = find(Types, "rbac.authorization.k8s.io/v1", "clusterroles")
	ClusterRoleBindings = find(Types, "rbac.authorization.k8s.io/v1", "clusterrolebindings")
)

// Scales is the body of every scale subresource.
var Scales = newType(scaleKind.GroupVersion(), entry{kind: "Scale", behaviour: scales})

// Bodies gives the type that a subresource carries, where that is not its parent's.
var Bodies = map[string]*resource.Type{
	resource.Scale: Scales,
	"binding":      Bindings,
	"eviction":     newType(schema.GroupVersion{Group: "policy", Version: "v1"}, entry{kind: "Eviction"}),
	"token":        newType(schema.GroupVersion{Group: "authentication.k8s.io", Version: "v1"}, entry{kind: "TokenRequest", behaviour: tokenRequests}),
}

func find(types []*resource.Type, groupVersion, plural string) *resource.Type {
	return types[slices.IndexFunc(types, func(t *resource.Type) bool {
		return t.Resource == plural && t.GroupVersion().String() == groupVersion
	})]
}

func buildTypes() (types []*resource.Type) {
	for _, g := range groups() {
		gv := schema.FromAPIVersionAndKind(g.groupVersion, "").GroupVersion()
		for _, e := range g.entries {
			types = append(types, newType(gv, e))
		}
	}
	shareStorage(find(types, "v1", "events"), find(types, "events.k8s.io/v1", "events"))
	shareStorage(find(types, "autoscaling/v2", "horizontalpodautoscalers"), find(types, "autoscaling/v1", "horizontalpodautoscalers"))
	definitions := find(types, "apiextensions.k8s.io/v1", "customresourcedefinitions")
	definitions.Rules = crdRules{definitions.Rules.(*rules)}
	return types
}

func shareStorage(storage, other *resource.Type) {
	storage.Versions = []*resource.Type{storage, other}
	other.Versions, other.Storage = storage.Versions, storage
}

func newType(gv schema.GroupVersion, e entry) *resource.Type {
	t := &resource.Type{
		GroupVersionResource: gv.WithResource(e.plural),
		Kind:                 e.kind,
		ListKind:             e.kind + "List",
		Singular:             strings.ToLower(e.kind),
		ShortNames:           strings.Fields(e.shortNames),
		Verbs:                allVerbs,
		Subresources:         subresourcesOf[e.plural],
		Namespaced:           !e.has(clusterScoped),
		CreateOnUpdate:       e.has(createsOnUpdate),
		NeedsResourceVersion: e.has(needsResourceVersion),
		ReturnsDeleted:       e.has(returnsDeleted),
		OrphansByDefault:     e.has(orphansByDefault),
	}
	t.Storage, t.Versions = t, []*resource.Type{t}
	if verbs, ok := verbsOf[e.plural]; ok {
		t.Verbs = verbs
	}
	if e.has(createOnly) {
		t.Verbs = createVerb
	}
	if e.has(hasStatus) {
		t.Subresources = append(t.Subresources, resource.Subresource{Name: resource.Status, Verbs: updateVerbs})
	}
	if e.has(inAll) {
		t.Categories = []string{"all"}
	}
	if e.has(inAPIExtensions) {
		t.Categories = []string{"api-extensions"}
	}
	if t.Subresource(resource.Scale) != nil {
		t.ScalePaths = &resource.ScalePaths{
			SpecReplicas:   []string{"spec", "replicas"},
			StatusReplicas: []string{"status", "replicas"},
			Selector:       []string{"spec", "selector"},
		}
	}
	if e.plural == "endpoints" {
		t.Deprecation = "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"
	}
	if e.behaviour == nil {
		e.behaviour = hooks[resource.Object]{}
	}
	prototype, err := Scheme.New(t.GVK())
	utilruntime.Must(err)
	t.Rules = &rules{entry: e, hooks: e.behaviour.erase(), t: t, goType: reflect.TypeOf(prototype).Elem()}
	return t
}

func (e entry) has(t trait) bool { return e.traits&t != 0 }
