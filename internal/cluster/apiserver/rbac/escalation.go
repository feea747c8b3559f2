package rbac

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// CheckGrant refuses a role or a binding that gives more than its author holds.
// Old is nil for a create, and objects of other kinds pass.
func (p Policy) CheckGrant(u user.Info, t *resource.Type, obj, old resource.Object) (err error) {
	if t.Group != rbacv1.GroupName || IsPrivileged(u) || old != nil && onlyCollectorFieldsDiffer(obj, old) {
		return nil
	}
	waiver := authorizer.AttributesRecord{
		User: u, ResourceRequest: true, Verb: "escalate", APIGroup: rbacv1.GroupName, Resource: t.Resource, Namespace: obj.GetNamespace(), Name: obj.GetName(),
	}
	var rules []rbacv1.PolicyRule
	var bound *rbacv1.RoleRef
	switch obj := obj.(type) {
	case *rbacv1.Role:
		rules = obj.Rules
	case *rbacv1.ClusterRole:
		// Aggregation can gather any rule at all.
		if rules = obj.Rules; obj.AggregationRule != nil {
			rules = defaultRoles["cluster-admin"].Rules
		}
	case *rbacv1.RoleBinding:
		bound = &obj.RoleRef
	case *rbacv1.ClusterRoleBinding:
		bound = &obj.RoleRef
	}
	if bound != nil {
		waiver.Verb, waiver.Resource, waiver.Name = "bind", strings.ToLower(bound.Kind)+"s", bound.Name
		rules, err = p.RulesOf(*bound, obj.GetNamespace())
	}
	if p.Decide(waiver).Allowed {
		return nil
	}
	if err != nil {
		return apierrors.NewNotFound(t.GroupResource(), bound.Name)
	}
	held, unresolved := p.Rules(u, obj.GetNamespace())
	covered, missing := validation.Covers(held, rules)
	if covered {
		return nil
	}
	text := fmt.Sprintf("user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s", u.GetName(), u.GetGroups(), describe(missing))
	if unresolved != nil {
		text += fmt.Sprintf("; resolution errors: [%v]", unresolved)
	}
	return apierrors.NewForbidden(t.GroupResource(), obj.GetName(), errors.New(text))
}

func onlyCollectorFieldsDiffer(obj, old resource.Object) bool {
	obj = resource.Copy(obj)
	obj.SetOwnerReferences(old.GetOwnerReferences())
	obj.SetFinalizers(old.GetFinalizers())
	obj.SetManagedFields(old.GetManagedFields())
	return resource.Equal(obj, old)
}

// describe prints single-verb rules, a line for each resource with its verbs together.
func describe(rules []rbacv1.PolicyRule) string {
	verbs := map[string][]string{}
	for _, rule := range rules {
		target := fmt.Sprintf("APIGroups:%q, Resources:%q", rule.APIGroups, rule.Resources)
		if len(rule.NonResourceURLs) > 0 {
			target = fmt.Sprintf("NonResourceURLs:%q", rule.NonResourceURLs)
		}
		if len(rule.ResourceNames) > 0 {
			target += fmt.Sprintf(", ResourceNames:%q", rule.ResourceNames)
		}
		verbs[target] = append(verbs[target], rule.Verbs...)
	}
	var lines []string
	for target := range verbs {
		lines = append(lines, fmt.Sprintf("{%s, Verbs:%q}", target, verbs[target]))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
