// Package apiserver is an in-memory Kubernetes API server.
package apiserver

import (
	"context"
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/authentication/user"
)

var errUnbuilt = errors.New("the API server does not serve requests yet")

type Options struct {
	NewUID     func() types.UID
	NameSuffix func(prefix string) string
	Webhooks   http.RoundTripper
}
type Server struct{}
type Response struct {
	Code    int
	Header  http.Header
	Body    []byte
	Watch   *Watch
	Objects []*unstructured.Unstructured
	Status  *metav1.Status
}
type Info struct {
	IsResource                         bool
	Verb                               string
	Resource                           schema.GroupVersionResource
	Kind, Subresource, Namespace, Name string
}
type Watch struct{}
type Event struct {
	Type     watch.EventType
	Object   *unstructured.Unstructured
	Revision int64
	Initial  bool
}
type Change struct {
	Resource schema.GroupResource
	Revision int64
	Old, New *unstructured.Unstructured
}
type Resource struct {
	schema.GroupVersionResource
	Kind               string
	Namespaced, Custom bool
}

func New(Options) *Server                                             { return &Server{} }
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request)    { panic(errUnbuilt) }
func (s *Server) Handle(r *http.Request) *Response                    { panic(errUnbuilt) }
func (s *Server) Inspect(r *http.Request) Info                        { panic(errUnbuilt) }
func WithUser(ctx context.Context, u user.Info) context.Context       { panic(errUnbuilt) }
func (w *Watch) OnReady(func())                                       { panic(errUnbuilt) }
func (w *Watch) Peek() (Event, bool)                                  { panic(errUnbuilt) }
func (w *Watch) Pop() []byte                                          { panic(errUnbuilt) }
func (w *Watch) Ended() bool                                          { panic(errUnbuilt) }
func (w *Watch) Expire() []byte                                       { panic(errUnbuilt) }
func (w *Watch) Stop()                                                { panic(errUnbuilt) }
func (s *Server) Observe(func(ctx context.Context, c Change))         { panic(errUnbuilt) }
func (s *Server) Lookup(gvk schema.GroupVersionKind) (Resource, bool) { panic(errUnbuilt) }
func (s *Server) Resources() []Resource                               { panic(errUnbuilt) }
func (s *Server) Get(gr schema.GroupResource, namespace, name string) *unstructured.Unstructured {
	panic(errUnbuilt)
}
func (s *Server) List(gr schema.GroupResource, namespace string) []*unstructured.Unstructured {
	panic(errUnbuilt)
}
func (s *Server) Objects() []*unstructured.Unstructured { panic(errUnbuilt) }
func (s *Server) Install(ctx context.Context, obj *unstructured.Unstructured) error {
	return errUnbuilt
}
func (s *Server) Restore(ctx context.Context, obj *unstructured.Unstructured) error {
	return errUnbuilt
}
