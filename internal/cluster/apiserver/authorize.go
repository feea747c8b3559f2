package apiserver

import (
	"cmp"
	"context"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/rbac"
)

// administrator makes the requests that name no user.
var administrator = &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}

// WithUser returns a context whose requests are made by u, and so decided by
// RBAC. The user also gets the groups that authentication would add.
func WithUser(ctx context.Context, u user.Info) context.Context {
	return apirequest.WithUser(ctx, authenticated(u))
}

func authenticated(u user.Info) user.Info {
	groups := u.GetGroups()
	if slices.Contains(groups, user.AllAuthenticated) {
		return u
	}
	if namespace, _, err := serviceaccount.SplitUsername(u.GetName()); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	return &user.DefaultInfo{Name: u.GetName(), UID: u.GetUID(), Groups: append(slices.Clone(groups), user.AllAuthenticated), Extra: u.GetExtra()}
}

func (s *Server) policy() rbac.Policy { return rbac.Policy{Get: s.stored, List: s.storedIn} }

// authorize settles who makes the request, and whether they may.
func (q *request) authorize() error {
	holder, err := q.bearer()
	if err != nil {
		return err
	}
	caller, _ := apirequest.UserFrom(q.ctx)
	q.user = cmp.Or(holder, caller, user.Info(administrator))
	if name := q.http.Header.Get(authenticationv1.ImpersonateUserHeader); name != "" {
		if err := q.impersonate(name, q.http.Header.Values(authenticationv1.ImpersonateGroupHeader)); err != nil {
			return err
		}
	}
	return q.authorizeVerb(q.Verb)
}

func (q *request) impersonate(name string, groups []string) error {
	target := authorizer.AttributesRecord{User: q.user, ResourceRequest: true, Verb: "impersonate", Resource: "users", Name: name}
	if namespace, account, err := serviceaccount.SplitUsername(name); err == nil {
		target.Resource, target.Namespace, target.Name = "serviceaccounts", namespace, account
	}
	if err := q.s.policy().Authorize(target); err != nil {
		return err
	}
	for _, group := range groups {
		target.Resource, target.Namespace, target.Name = "groups", "", group
		if err := q.s.policy().Authorize(target); err != nil {
			return err
		}
	}
	q.user = authenticated(&user.DefaultInfo{Name: name, Groups: groups})
	return nil
}

func (q *request) authorizeVerb(verb string) error {
	if rbac.IsPrivileged(q.user) {
		return nil
	}
	asked := authorizer.AttributesRecord{
		User: q.user, Verb: verb, Path: q.http.URL.Path, ResourceRequest: q.IsResource,
		APIGroup: q.Resource.Group, Resource: q.Resource.Resource, Subresource: q.Subresource, Namespace: q.Namespace, Name: q.Name,
	}
	// A role in a namespace can cover the Namespace itself.
	if q.t == builtin.Namespaces && q.Verb != "list" && q.Verb != "watch" {
		asked.Namespace = q.Name
	}
	return q.s.policy().Authorize(asked)
}

// Authorizer implements admission.Cluster.
func (q *request) Authorizer() authorizer.AuthorizerFunc {
	return func(_ context.Context, asked authorizer.Attributes) (authorizer.Decision, string, error) {
		decision := q.s.policy().Decide(asked)
		if decision.Allowed {
			return authorizer.DecisionAllow, decision.Reason(), nil
		}
		return authorizer.DecisionNoOpinion, decision.Reason(), nil
	}
}
