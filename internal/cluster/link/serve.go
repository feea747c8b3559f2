package link

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage/names"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/play/engine"
)

// Serve has the real server answer a request.
func (l *Link) Serve(req *http.Request) (*apiserver.Response, engine.Watch) {
	request, err := l.describe(req)
	var reply *Reply
	if err == nil {
		reply, err = l.do(req.Context(), Call{Request: request})
	}
	if err != nil {
		status := apierrors.NewInternalError(err).ErrStatus
		status.APIVersion, status.Kind = "v1", "Status"
		body, _ := json.Marshal(status) // A Status always encodes.
		reply = &Reply{Code: int(status.Code), Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: body}
	}
	response := &apiserver.Response{Code: reply.Code, Header: reply.Header, Body: reply.Body}
	switch {
	case reply.Watch != 0:
		l.wire.Lock()
		defer l.wire.Unlock()
		return response, l.watches[reply.Watch]
	case reply.Code >= http.StatusBadRequest:
		response.Status = StatusOf(reply)
	case request.Info.IsResource:
		response.Body = l.clock.translateJSON(reply.Body)
		response.Objects = objectsIn(response.Body)
	}
	return response, nil
}

// StatusOf returns the error in a reply. A server answers some in plain text.
func StatusOf(reply *Reply) *metav1.Status {
	var status metav1.Status
	if json.Unmarshal(reply.Body, &status) != nil {
		return &metav1.Status{Status: metav1.StatusFailure, Code: int32(reply.Code), Message: strings.TrimSpace(string(reply.Body))} //nolint:gosec // An HTTP status has three digits.
	}
	return &status
}

func (l *Link) describe(req *http.Request) (request *Request, err error) {
	request = &Request{Info: l.Inspect(req), Method: req.Method, URI: req.URL.RequestURI(), Header: req.Header.Clone()}
	// Clients read a reply by its Content-Type, and only JSON can be read without knowing the type.
	if accept := req.Header.Get("Accept"); accept != "" {
		request.Header.Set("Accept", strings.ReplaceAll(accept, runtime.ContentTypeProtobuf, runtime.ContentTypeJSON))
	}
	if user, ok := apirequest.UserFrom(req.Context()); ok {
		request.User, request.Groups = user.GetName(), user.GetGroups()
	}
	if req.Body != nil {
		if request.Body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	if request.Info.Verb == "create" && request.Info.Subresource == "" {
		err = l.generateName(request)
	}
	return request, err
}

// generateName gives an object the name that the simulated server would, because
// the departures of a replay file know it by that name.
func (l *Link) generateName(request *Request) (err error) {
	o := request.Object()
	if o == nil || o.GetName() != "" || o.GetGenerateName() == "" {
		return nil
	}
	prefix := o.GetGenerateName()
	o.SetName(prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + l.hooks.NameSuffix(prefix))
	return request.SetObject(o)
}

// Object returns the body of a request, or nil if that is not a JSON or protobuf object.
func (r *Request) Object() *unstructured.Unstructured {
	if actions.IsProtobuf(r.Body) {
		if typed := actions.Decode(r.Body, clientgoscheme.Scheme); typed != nil {
			o, _ := actions.Unstructured(typed, clientgoscheme.Scheme) // What was decoded converts.
			return o
		}
	}
	if content := decode(r.Body); content != nil {
		return &unstructured.Unstructured{Object: content}
	}
	return nil
}

// SetObject replaces the body of a request.
func (r *Request) SetObject(o *unstructured.Unstructured) (err error) {
	if actions.IsProtobuf(r.Body) {
		r.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	r.Body, err = json.Marshal(o.Object)
	return err
}

// objectsIn returns the object in a reply, or the items of a list.
func objectsIn(body []byte) []*unstructured.Unstructured {
	content := decode(body)
	items, isList := content["items"].([]any)
	if !isList {
		items = []any{content}
	}
	var found []*unstructured.Unstructured
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if o := (&unstructured.Unstructured{Object: fields}); o.GetUID() != "" {
			found = append(found, o)
		}
	}
	return found
}
