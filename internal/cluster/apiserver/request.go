package apiserver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/discovery"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// Response is the answer to a request. Body and Objects are shared and read-only.
type Response struct {
	Code   int
	Header http.Header
	Body   []byte
	// Watch is set for an accepted watch, in place of Body.
	Watch *Watch
	// Objects are the objects that the reply carries.
	Objects []*unstructured.Unstructured
	// Status is set for every error.
	Status *metav1.Status
}

// request is one call of Handle.
type request struct {
	Info
	s    *Server
	http *http.Request
	ctx  context.Context
	// t is the resource, and body the type that the request and its reply carry.
	t, body  *resource.Type
	format   format
	user     user.Info
	warnings []string
	// live is the state that the write starts from, whose encoding admission can reuse.
	live *store.Record
}

// Handle answers a request in the caller's goroutine.
func (s *Server) Handle(r *http.Request) *Response {
	q := &request{s: s, http: r, ctx: r.Context(), format: format{mediaType: runtime.ContentTypeJSON}}
	q.Info, q.t = s.inspect(r)
	response, err := q.serve()
	if err != nil {
		response = q.fail(err)
	}
	q.addWarnings(response.Header)
	return response
}

func (q *request) serve() (*Response, error) {
	if err := q.authorize(); err != nil {
		return nil, err
	}
	if !q.IsResource {
		return q.serveDocument()
	}
	if err := q.route(); err != nil {
		return nil, err
	}
	if err := q.negotiate(); err != nil {
		return nil, err
	}
	switch q.Verb {
	case "get":
		return q.get()
	case "list":
		return q.list()
	case "watch":
		return q.watch()
	case "create":
		return q.create()
	case "update":
		return q.put()
	case "patch":
		return q.patch()
	case "delete":
		return q.delete()
	}
	return q.deleteCollection()
}

// route refuses a path or a verb that the resource does not have, and settles the type of the body.
func (q *request) route() error {
	t := q.t
	if t == nil || !q.inScope() {
		return q.noSuchPath()
	}
	q.body = t
	if t.Deprecation != "" {
		q.Warn(t.Deprecation)
	}
	verbs := t.Verbs
	if q.Subresource != "" {
		sub := t.Subresource(q.Subresource)
		switch {
		case sub == nil && t.Custom:
			return apierrors.NewNotFound(t.GroupResource(), q.Name)
		case sub == nil:
			return q.noSuchPath()
		case builtin.Bodies[sub.Name] != nil:
			q.body = builtin.Bodies[sub.Name]
		case !slices.Contains(sub.Verbs, "update") || sub.Name == "proxy":
			// What is left is served by a kubelet, or by whatever runs in a Pod.
			return resource.NotModelled("the subresource %s/%s", t.Resource, sub.Name)
		}
		verbs = sub.Verbs
	}
	misplaced := q.Verb == "create" && q.Subresource == "" && q.Name != "" && !t.Custom ||
		(q.Verb == "update" || q.Verb == "patch") && q.Name == "" ||
		t.Namespaced && q.Namespace == "" && q.Verb != "list" && q.Verb != "watch"
	switch {
	case t.Custom && (q.Verb == "update" || q.Verb == "patch") && q.Name == "":
		return apierrors.NewBadRequest("name must be provided")
	case slices.Contains(verbs, q.Verb) && !misplaced:
		return nil
	case t.Custom:
		return apierrors.NewMethodNotSupported(t.GroupResource(), q.Verb)
	}
	return apierrors.NewGenericServerResponse(http.StatusMethodNotAllowed, "", schema.GroupResource{}, "", "", 0, false)
}

func (q *request) inScope() bool {
	if !q.t.Namespaced {
		return q.Namespace == ""
	}
	return q.Namespace != "" || q.Verb == "list" || q.Verb == "watch" || !q.t.Custom && q.Name == ""
}

func (q *request) noSuchPath() error {
	gv := q.Resource.GroupVersion()
	switch {
	case gv.Group == "apiregistration.k8s.io":
		return resource.NotModelled("API aggregation (%s)", gv)
	case discovery.IsBuiltin(gv.Group):
		return apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	}
	return errPageNotFound
}

func (q *request) serveDocument() (*Response, error) {
	path := q.http.URL.Path
	switch path {
	case "/readyz", "/healthz", "/livez":
		return newResponse(http.StatusOK, textPlain, []byte("ok")), nil
	case "/metrics", "/logs", "/.well-known/openid-configuration", "/openid/v1/jwks":
		return nil, resource.NotModelled("the path %s", path)
	}
	aggregated := strings.Contains(q.http.Header.Get("Accept"), discovery.AggregatedType)
	document, err := q.s.served().Document(path, aggregated)
	switch {
	case err != nil:
		return nil, err
	case document == nil && strings.HasPrefix(path, "/apis/"):
		q.Resource.Group, _, _ = strings.Cut(strings.TrimPrefix(path, "/apis/"), "/")
		return nil, q.noSuchPath()
	case document == nil:
		return nil, errPageNotFound
	case q.Verb != "get" && q.Verb != "head":
		return nil, apierrors.NewGenericServerResponse(http.StatusMethodNotAllowed, "", schema.GroupResource{}, "", "", 0, false)
	}
	return newResponse(http.StatusOK, document.ContentType, document.Body), nil
}

const maxBodyBytes = 3 << 20

func (q *request) readBody() ([]byte, error) {
	if q.http.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(io.LimitReader(q.http.Body, maxBodyBytes+1))
	if err == nil && len(body) > maxBodyBytes {
		err = apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxBodyBytes))
	}
	return body, err
}

// readOptions decodes the query into one of the metav1 option types.
func (q *request) readOptions(options runtime.Object) error {
	if q.http.URL.RawQuery == "" {
		return nil
	}
	return decodeQuery(q.http.URL.Query(), options)
}

func decodeQuery(query url.Values, options runtime.Object) error {
	if err := metascheme.ParameterCodec.DecodeParameters(query, metav1.SchemeGroupVersion, options); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}
