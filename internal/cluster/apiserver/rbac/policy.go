// Package rbac decides requests by the roles and bindings of a cluster.
package rbac

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// Policy reads the RBAC objects of a server.
type Policy struct {
	Get  func(t *resource.Type, namespace, name string) *store.Record
	List func(t *resource.Type, namespace string) []*store.Record
}

// grant is the rules that one binding gives a user.
type grant struct {
	rules              []rbacv1.PolicyRule
	binding, namespace string
	role               rbacv1.RoleRef
	subject            rbacv1.Subject
}

// IsPrivileged reports whether the user is beyond RBAC.
func IsPrivileged(u user.Info) bool {
	return slices.Contains(u.GetGroups(), user.SystemPrivilegedGroup)
}

// grants returns what a user holds in a namespace, and the bindings that name a missing role.
func (p Policy) grants(u user.Info, namespace string) (grants []grant, _ error) {
	var errs []error
	add := func(binding, namespace string, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
		i := slices.IndexFunc(subjects, func(subject rbacv1.Subject) bool { return applies(subject, namespace, u) })
		if i < 0 {
			return
		}
		if rules, err := p.RulesOf(role, namespace); err != nil {
			errs = append(errs, err)
		} else {
			grants = append(grants, grant{rules, binding, namespace, role, subjects[i]})
		}
	}
	for _, record := range p.List(builtin.ClusterRoleBindings, "") {
		b := record.Object.(*rbacv1.ClusterRoleBinding)
		add(b.Name, "", b.RoleRef, b.Subjects)
	}
	for _, name := range rolesOfEveryone {
		add(name, "", rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, everyone)
	}
	if namespace != "" {
		for _, record := range p.List(builtin.RoleBindings, namespace) {
			b := record.Object.(*rbacv1.RoleBinding)
			add(b.Name, namespace, b.RoleRef, b.Subjects)
		}
	}
	return grants, utilerrors.NewAggregate(errs)
}

func applies(subject rbacv1.Subject, namespace string, u user.Info) bool {
	switch subject.Kind {
	case rbacv1.UserKind:
		return subject.Name == u.GetName()
	case rbacv1.GroupKind:
		return slices.Contains(u.GetGroups(), subject.Name)
	}
	if subject.Namespace != "" {
		namespace = subject.Namespace
	}
	return serviceaccount.MatchesUsername(namespace, subject.Name, u.GetName())
}

// Rules returns every rule that a user holds in a namespace. An error leaves the rest valid.
func (p Policy) Rules(u user.Info, namespace string) (rules []rbacv1.PolicyRule, _ error) {
	grants, err := p.grants(u, namespace)
	for _, g := range grants {
		rules = append(rules, g.rules...)
	}
	return rules, err
}

// RulesOf returns the rules of the role that a binding in a namespace refers to.
func (p Policy) RulesOf(ref rbacv1.RoleRef, namespace string) ([]rbacv1.PolicyRule, error) {
	if ref.Kind == "Role" {
		if record := p.Get(builtin.Roles, namespace, ref.Name); record != nil {
			return record.Object.(*rbacv1.Role).Rules, nil
		}
	} else if record := p.Get(builtin.ClusterRoles, "", ref.Name); record != nil {
		return p.aggregate(record.Object.(*rbacv1.ClusterRole), map[string]bool{}), nil
	} else if role := defaultRoles[ref.Name]; role != nil {
		return p.aggregate(role, map[string]bool{}), nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource(strings.ToLower(ref.Kind)), ref.Name)
}

// aggregate does, when a role is used, what the aggregation controller does when roles change.
func (p Policy) aggregate(role *rbacv1.ClusterRole, visited map[string]bool) (rules []rbacv1.PolicyRule) {
	if role.AggregationRule == nil {
		return role.Rules
	}
	visited[role.Name] = true
	candidates := slices.Clone(defaultRoleList)
	for _, record := range p.List(builtin.ClusterRoles, "") {
		candidates = append(candidates, record.Object.(*rbacv1.ClusterRole))
	}
	for i := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&role.AggregationRule.ClusterRoleSelectors[i])
		for _, candidate := range candidates {
			if err == nil && !visited[candidate.Name] && selector.Matches(labels.Set(candidate.Labels)) {
				rules = append(rules, p.aggregate(candidate, visited)...)
			}
		}
	}
	return rules
}

// Decision is the answer to one request.
type Decision struct {
	Allowed bool
	by      *grant
	err     error
}

// Decide judges a request.
func (p Policy) Decide(a authorizer.Attributes) Decision {
	if IsPrivileged(a.GetUser()) {
		return Decision{Allowed: true}
	}
	grants, err := p.grants(a.GetUser(), a.GetNamespace())
	for i := range grants {
		if slices.ContainsFunc(grants[i].rules, func(rule rbacv1.PolicyRule) bool { return allows(&rule, a) }) {
			return Decision{Allowed: true, by: &grants[i]}
		}
	}
	return Decision{err: err}
}

// Reason names the binding that allowed the request, or the missing role that might have.
func (d Decision) Reason() string {
	if d.err != nil {
		return "RBAC: " + d.err.Error()
	}
	g := d.by
	if g == nil {
		return ""
	}
	kind, binding, subject := "ClusterRoleBinding", g.binding, g.subject.Name
	if g.namespace != "" {
		kind, binding = "RoleBinding", binding+"/"+g.namespace
	}
	if g.subject.Kind == rbacv1.ServiceAccountKind {
		subject += "/" + cmp.Or(g.subject.Namespace, g.namespace)
	}
	return fmt.Sprintf("RBAC: allowed by %s %q of %s %q to %s %q", kind, binding, g.role.Kind, g.role.Name, g.subject.Kind, subject)
}

func allows(rule *rbacv1.PolicyRule, a authorizer.Attributes) bool {
	has := func(values []string, wanted string) bool {
		return slices.Contains(values, wanted) || slices.Contains(values, "*")
	}
	if !has(rule.Verbs, a.GetVerb()) {
		return false
	}
	if !a.IsResourceRequest() {
		return slices.ContainsFunc(rule.NonResourceURLs, func(pattern string) bool {
			return pattern == a.GetPath() || strings.HasSuffix(pattern, "*") && strings.HasPrefix(a.GetPath(), strings.TrimRight(pattern, "*"))
		})
	}
	return has(rule.APIGroups, a.GetAPIGroup()) &&
		(has(rule.Resources, resourceName(a)) || a.GetSubresource() != "" && slices.Contains(rule.Resources, "*/"+a.GetSubresource())) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, a.GetName()))
}

func resourceName(a authorizer.Attributes) string {
	if a.GetSubresource() == "" {
		return a.GetResource()
	}
	return a.GetResource() + "/" + a.GetSubresource()
}

// Authorize returns nil, or the refusal in the words of a real server.
func (p Policy) Authorize(a authorizer.Attributes) error {
	decision := p.Decide(a)
	if decision.Allowed {
		return nil
	}
	text := fmt.Sprintf("User %q cannot %s ", a.GetUser().GetName(), a.GetVerb())
	switch {
	case !a.IsResourceRequest():
		text += fmt.Sprintf("path %q", a.GetPath())
	case a.GetNamespace() == "":
		text += fmt.Sprintf("resource %q in API group %q at the cluster scope", resourceName(a), a.GetAPIGroup())
	default:
		text += fmt.Sprintf("resource %q in API group %q in the namespace %q", resourceName(a), a.GetAPIGroup(), a.GetNamespace())
	}
	if reason := decision.Reason(); reason != "" {
		text += ": " + reason
	}
	return apierrors.NewForbidden(schema.GroupResource{Group: a.GetAPIGroup(), Resource: a.GetResource()}, a.GetName(), errors.New(text))
}
