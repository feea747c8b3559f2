package apiserver

import (
	"context"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconsim/reconsim/internal/apiserver/resource"
)

// WithUser returns a context whose requests are made by u.
func WithUser(ctx context.Context, u user.Info) context.Context { return apirequest.WithUser(ctx, u) }

func (q *request) identity() user.Info {
	return &user.DefaultInfo{Name: "admin", Groups: []string{user.SystemPrivilegedGroup}}
}
func (q *request) authorize() error                           { return nil }
func (q *request) authorizeVerb(string) error                 { return nil }
func (q *request) checkEscalation(_, _ resource.Object) error { return nil }
func (q *request) Authorizer() authorizer.AuthorizerFunc      { return nil }
func (s *Server) allocate(_, _ resource.Object) error         { return nil }
func (q *request) answer(resource.Object, writeOptions) (*Response, error) {
	return nil, resource.NotModelled("%s", q.body.Kind)
}
