package apiserver

import (
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Info is what a request asks for, as far as its method and URL tell.
type Info struct {
	IsResource bool
	// Verb is get, list, watch, create, update, patch, delete or deletecollection.
	Verb     string
	Resource schema.GroupVersionResource
	// Kind is empty if the resource is not served.
	Kind, Subresource, Namespace, Name string
}

// Inspect classifies a request without reading its body.
func (s *Server) Inspect(r *http.Request) Info {
	info, _ := s.inspect(r)
	return info
}

func (s *Server) inspect(r *http.Request) (Info, *resource.Type) {
	info := classify(r)
	if !info.IsResource {
		return info, nil
	}
	t := s.served().Resource(info.Resource)
	if t != nil {
		info.Kind = t.Kind
	}
	if t == builtin.Namespaces && info.Namespace == info.Name {
		info.Namespace = ""
	}
	return info, t
}

// requestLine is what decides a request's class.
type requestLine struct{ method, path, query string }

var (
	requestInfos = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	classes      = memo.New[requestLine, Info](1024)
)

func classify(r *http.Request) Info {
	line := requestLine{method: r.Method, path: r.URL.Path}
	// The other parameters change from call to call, and the classifier would log
	// a malformed label selector.
	for parameter := range strings.SplitSeq(r.URL.RawQuery, "&") {
		if name, _, _ := strings.Cut(parameter, "="); name == "watch" || name == "fieldSelector" {
			line.query += parameter + "&"
		}
	}
	info, known := classes.Get(line)
	if known {
		return info
	}
	info.Verb = strings.ToLower(r.Method)
	parsed, err := requestInfos.NewRequestInfo(&http.Request{Method: line.method, URL: &url.URL{Path: line.path, RawQuery: line.query}})
	if err == nil && parsed.IsResourceRequest {
		info = Info{
			IsResource:  true,
			Verb:        parsed.Verb,
			Resource:    schema.GroupVersionResource{Group: parsed.APIGroup, Version: parsed.APIVersion, Resource: parsed.Resource},
			Subresource: parsed.Subresource,
			Namespace:   parsed.Namespace,
			Name:        parsed.Name,
		}
	}
	classes.Put(line, info)
	return info
}
