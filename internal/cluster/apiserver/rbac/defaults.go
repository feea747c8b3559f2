package rbac

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
)

const (
	read      = "get list watch"
	write     = "create delete deletecollection patch update"
	aggregate = "rbac.authorization.k8s.io/aggregate-to-"
)

var (
	rolesOfEveryone = []string{"system:basic-user", "system:discovery"}
	everyone        = []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: user.AllAuthenticated}}
)

// defaultRoleList holds the ClusterRoles of a new cluster that operators' manifests bind to.
var defaultRoleList = []*rbacv1.ClusterRole{
	role("cluster-admin", "", rule("*", "*", "*"), rbacv1.PolicyRule{Verbs: []string{"*"}, NonResourceURLs: []string{"*"}}),
	role("system:basic-user", "",
		rule("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
		rule("create", "authentication.k8s.io", "selfsubjectreviews")),
	role("system:discovery", "", rbacv1.PolicyRule{
		Verbs:           []string{"get"},
		NonResourceURLs: strings.Fields("/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/"),
	}),
	role("system:auth-delegator", "",
		rule("create", "authentication.k8s.io", "tokenreviews"), rule("create", "authorization.k8s.io", "subjectaccessreviews")),
	aggregated(role("admin", "")),
	aggregated(role("edit", "admin")),
	aggregated(role("view", "edit")),
	role("system:aggregate-to-admin", "admin",
		rule("create", "authorization.k8s.io", "localsubjectaccessreviews"),
		rule(read+" "+write, "rbac.authorization.k8s.io", "rolebindings roles")),
	role("system:aggregate-to-edit", "edit",
		rule(read, "", "pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy"),
		rule("impersonate", "", "serviceaccounts"),
		rule("create", "", "pods/eviction serviceaccounts/token"),
		rule(write, "", "pods pods/attach pods/exec pods/portforward pods/proxy configmaps events persistentvolumeclaims "+
			"replicationcontrollers replicationcontrollers/scale secrets serviceaccounts services services/proxy"),
		rule(write, "apps", "daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale"),
		rule(write, "autoscaling", "horizontalpodautoscalers"),
		rule(write, "batch", "cronjobs jobs"),
		rule(write, "policy", "poddisruptionbudgets"),
		rule(write, "networking.k8s.io", "ingresses networkpolicies"),
		rule(write, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
		rule(read+" "+write, "coordination.k8s.io", "leases")),
	role("system:aggregate-to-view", "view",
		rule(read, "", "configmaps endpoints persistentvolumeclaims persistentvolumeclaims/status pods replicationcontrollers "+
			"replicationcontrollers/scale serviceaccounts services services/status bindings events limitranges namespaces "+
			"namespaces/status pods/log pods/status replicationcontrollers/status resourcequotas resourcequotas/status"),
		rule(read, "discovery.k8s.io", "endpointslices"),
		rule(read, "apps", "controllerrevisions daemonsets daemonsets/status deployments deployments/scale deployments/status "+
			"replicasets replicasets/scale replicasets/status statefulsets statefulsets/scale statefulsets/status"),
		rule(read, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"),
		rule(read, "batch", "cronjobs cronjobs/status jobs jobs/status"),
		rule(read, "policy", "poddisruptionbudgets poddisruptionbudgets/status"),
		rule(read, "networking.k8s.io", "ingresses ingresses/status networkpolicies"),
		rule(read, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates")),
}

var defaultRoles = func() map[string]*rbacv1.ClusterRole {
	roles := map[string]*rbacv1.ClusterRole{}
	for _, r := range defaultRoleList {
		roles[r.Name] = r
	}
	return roles
}()

func rule(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

// role makes a ClusterRole, which is a part of the role named by partOf, if any.
func role(name, partOf string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	r := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
	if partOf != "" {
		r.Labels = map[string]string{aggregate + partOf: "true"}
	}
	return r
}

func aggregated(r *rbacv1.ClusterRole) *rbacv1.ClusterRole {
	r.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{aggregate + r.Name: "true"}}}}
	return r
}
