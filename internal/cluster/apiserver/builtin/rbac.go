package builtin

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var roles = hooks[*rbacv1.Role]{check: func(r *rbacv1.Role) field.ErrorList { return checkPolicyRules(r.Rules, true) }}

var clusterRoles = hooks[*rbacv1.ClusterRole]{check: func(r *rbacv1.ClusterRole) field.ErrorList {
	path := field.NewPath("aggregationRule", "clusterRoleSelectors")
	return append(checkPolicyRules(r.Rules, false), given(path, r.AggregationRule, func(path *field.Path, a rbacv1.AggregationRule) field.ErrorList {
		return append(missingIf(path, len(a.ClusterRoleSelectors) == 0, "at least one clusterRoleSelector required if aggregationRule is non-nil"),
			each(path, a.ClusterRoleSelectors, func(path *field.Path, s metav1.LabelSelector) field.ErrorList { return checkSelector(path, &s) })...)
	})...)
}}

var roleBindings = hooks[*rbacv1.RoleBinding]{
	defaults:    func(b *rbacv1.RoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	check:       func(b *rbacv1.RoleBinding) field.ErrorList { return checkBinding(b.RoleRef, b.Subjects, true) },
	checkUpdate: func(b, old *rbacv1.RoleBinding) field.ErrorList { return sameRole(b.RoleRef, old.RoleRef) },
	columns:     []string{"Role"},
	cells:       func(b *rbacv1.RoleBinding) []any { return []any{b.RoleRef.Kind + "/" + b.RoleRef.Name} },
}

var clusterRoleBindings = hooks[*rbacv1.ClusterRoleBinding]{
	defaults:    func(b *rbacv1.ClusterRoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	check:       func(b *rbacv1.ClusterRoleBinding) field.ErrorList { return checkBinding(b.RoleRef, b.Subjects, false) },
	checkUpdate: func(b, old *rbacv1.ClusterRoleBinding) field.ErrorList { return sameRole(b.RoleRef, old.RoleRef) },
	columns:     []string{"Role"},
	cells:       func(b *rbacv1.ClusterRoleBinding) []any { return []any{b.RoleRef.Kind + "/" + b.RoleRef.Name} },
}

func checkPolicyRules(rules []rbacv1.PolicyRule, namespaced bool) (errs field.ErrorList) {
	for i, rule := range rules {
		path := field.NewPath("rules").Index(i)
		if len(rule.Verbs) == 0 {
			errs = append(errs, field.Required(path.Child("verbs"), "verbs must contain at least one value"))
		}
		if len(rule.NonResourceURLs) > 0 {
			if namespaced {
				errs = append(errs, field.Invalid(path.Child("nonResourceURLs"), rule.NonResourceURLs, "namespaced rules cannot apply to non-resource URLs"))
			}
			errs = append(errs, invalidIf(path.Child("nonResourceURLs"), len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0, rule.NonResourceURLs,
				"rules cannot apply to both regular resources and non-resource URLs")...)
			continue
		}
		if len(rule.APIGroups) == 0 {
			errs = append(errs, field.Required(path.Child("apiGroups"), "resource rules must supply at least one api group"))
		}
		if len(rule.Resources) == 0 {
			errs = append(errs, field.Required(path.Child("resources"), "resource rules must supply at least one resource"))
		}
	}
	return errs
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	fill(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if subject := &subjects[i]; subject.Kind == rbacv1.UserKind || subject.Kind == rbacv1.GroupKind {
			fill(&subject.APIGroup, rbacv1.GroupName)
		}
	}
}

var roleRefPath = field.NewPath("roleRef")

func checkBinding(role rbacv1.RoleRef, subjects []rbacv1.Subject, namespaced bool) field.ErrorList {
	kinds := []string{"Role", "ClusterRole"}
	if !namespaced {
		kinds = kinds[1:]
	}
	errs := oneOf(roleRefPath.Child("apiGroup"), role.APIGroup, rbacv1.GroupName)
	errs = append(errs, oneOf(roleRefPath.Child("kind"), role.Kind, kinds...)...)
	errs = append(errs, isPathSegment.required(roleRefPath.Child("name"), role.Name)...)
	for i, subject := range subjects {
		path := field.NewPath("subjects").Index(i)
		errs = append(errs, required(path.Child("name"), subject.Name != "")...)
		errs = append(errs, oneOf(path.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)...)
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			errs = append(errs, oneOf(path.Child("apiGroup"), subject.APIGroup, "")...)
			errs = append(errs, required(path.Child("namespace"), namespaced || subject.Namespace != "")...)
			errs = append(errs, isSubdomain.optional(path.Child("name"), subject.Name)...)
		case rbacv1.UserKind, rbacv1.GroupKind:
			errs = append(errs, oneOf(path.Child("apiGroup"), subject.APIGroup, rbacv1.GroupName)...)
		}
	}
	return errs
}

func sameRole(next, previous rbacv1.RoleRef) field.ErrorList {
	if next == previous {
		return nil
	}
	// A real server prints its internal type, which has no JSON tags.
	shown := struct{ APIGroup, Kind, Name string }(next)
	return field.ErrorList{field.Invalid(roleRefPath, shown, "cannot change roleRef")}
}
