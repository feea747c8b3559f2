package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1beta1 "k8s.io/apimachinery/pkg/apis/meta/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

const textPlain = "text/plain; charset=utf-8"

// errPageNotFound is a path that no handler of a real server claims, so the answer is not a Status.
var errPageNotFound = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)

func newResponse(code int, contentType string, body []byte) *Response {
	return &Response{Code: code, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}

func statusOf(err error) *metav1.Status {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if known, ok := err.(apierrors.APIStatus); ok { //nolint:errorlint // A wrapped status is an internal error, as on a real server.
		status = known.Status()
	}
	status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	return &status
}

func (q *request) fail(err error) *Response {
	status := statusOf(err)
	response := newResponse(int(status.Code), textPlain, []byte("404 page not found\n"))
	if !errors.Is(err, errPageNotFound) {
		body, err := q.format.encode(status)
		if response = newResponse(int(status.Code), q.format.mediaType, body); err != nil {
			response = newResponse(http.StatusInternalServerError, textPlain, []byte(err.Error()))
		}
	}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	response.Status = status
	return response
}

// Warn adds a warning to the reply, once.
func (q *request) Warn(text string) {
	if text != "" && !slices.Contains(q.warnings, text) {
		q.warnings = append(q.warnings, text)
	}
}

func (q *request) addWarnings(header http.Header) {
	for _, text := range q.warnings {
		// A real server, too, drops a warning that cannot be a header.
		if value, err := utilnet.NewWarningHeader(299, "", text); err == nil {
			header.Add("Warning", value)
		}
	}
}

func (q *request) reply(code int, record *store.Record) (*Response, error) {
	body, err := q.format.encodeRecord(q.ctx, record, true)
	if err != nil {
		return nil, err
	}
	response := newResponse(code, q.format.mediaType, body)
	response.Objects = []*unstructured.Unstructured{record.Unstructured}
	return response, nil
}

func (q *request) replyStatus(code int, status *metav1.Status) (*Response, error) {
	status.TypeMeta, status.Status = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}, metav1.StatusSuccess
	body, err := q.format.encode(status)
	return newResponse(code, q.format.mediaType, body), err
}

func (q *request) replyList(records []*store.Record, listMeta metav1.ListMeta) (*Response, error) {
	body, err := q.format.encodeList(q.ctx, q.t, records, listMeta)
	if err != nil {
		return nil, err
	}
	response := newResponse(http.StatusOK, q.format.mediaType, body)
	response.Objects = objectsOf(records)
	return response, nil
}

func (f format) encode(obj runtime.Object) ([]byte, error) {
	if f.mediaType == runtime.ContentTypeProtobuf {
		return resource.Protobuf(obj)
	}
	return f.fromJSON(json.Marshal(obj))
}

func (f format) fromJSON(body []byte, err error) ([]byte, error) {
	if err == nil && f.mediaType == runtime.ContentTypeYAML {
		return yaml.JSONToYAML(body)
	}
	return body, err
}

// encodeRecord encodes one object. A table in a watch has headers only the first time.
func (f format) encodeRecord(ctx context.Context, record *store.Record, headers bool) ([]byte, error) {
	switch {
	case f.as.Kind == asTable:
		table, err := f.table(ctx, record.Type, []*store.Record{record}, metav1.ListMeta{ResourceVersion: record.Object.GetResourceVersion()})
		if err != nil {
			return nil, err
		}
		if !headers {
			table.ColumnDefinitions = nil
		}
		return f.encode(table)
	case f.as.Kind == asMetadata:
		return f.encode(f.metadataOf(record))
	case f.as.Kind == asMetadataList:
		return nil, notAcceptable("you requested PartialObjectMetadataList, but the requested object is not a list")
	case f.mediaType == runtime.ContentTypeProtobuf:
		return record.Protobuf()
	}
	return f.fromJSON(record.JSON())
}

func notAcceptable(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotAcceptable, Reason: metav1.StatusReasonNotAcceptable, Message: message,
	}}
}

func (f format) header(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: f.as.GroupVersion().String(), Kind: kind}
}

func (f format) metadataOf(record *store.Record) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: f.header(asMetadata), ObjectMeta: *resource.Meta(record.Object)}
}

func (f format) encodeList(ctx context.Context, t *resource.Type, records []*store.Record, listMeta metav1.ListMeta) ([]byte, error) {
	switch {
	case f.as.Kind == asTable:
		table, err := f.table(ctx, t, records, listMeta)
		if err != nil {
			return nil, err
		}
		return f.encode(table)
	case f.as.Kind == asMetadata:
		return nil, notAcceptable("you requested PartialObjectMetadata, but the requested object is a list")
	case f.as.Kind == asMetadataList:
		items := make([]metav1.PartialObjectMetadata, len(records))
		for i, record := range records {
			items[i] = *f.metadataOf(record)
		}
		if f.as.Version == "v1beta1" {
			return f.encode(&metav1beta1.PartialObjectMetadataList{TypeMeta: f.header(asMetadataList), ListMeta: listMeta, Items: items})
		}
		return f.encode(&metav1.PartialObjectMetadataList{TypeMeta: f.header(asMetadataList), ListMeta: listMeta, Items: items})
	case t.Custom:
		return f.fromJSON(customList(t, records, listMeta))
	}
	list, err := builtinList(t, records, listMeta)
	if err != nil {
		return nil, err
	}
	return f.encode(list)
}

func customList(t *resource.Type, records []*store.Record, listMeta metav1.ListMeta) ([]byte, error) {
	body := fmt.Appendf(nil, `{"apiVersion":%q,"items":[`, t.GroupVersion())
	for i, record := range records {
		item, err := record.JSON()
		if err != nil {
			return nil, err
		}
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	// A list of custom resources spells out an empty continue token.
	metadata, err := json.Marshal(struct {
		metav1.ListMeta
		Continue string `json:"continue"`
	}{listMeta, listMeta.Continue})
	return fmt.Appendf(body, `],"kind":%q,"metadata":%s}`, t.ListKind, metadata), err
}

func builtinList(t *resource.Type, records []*store.Record, listMeta metav1.ListMeta) (runtime.Object, error) {
	kind := t.GroupVersion().WithKind(t.ListKind)
	list, err := builtin.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	*list.(metav1.ListMetaAccessor).GetListMeta().(*metav1.ListMeta) = listMeta
	items := make([]runtime.Object, len(records))
	for i, record := range records {
		// The items of a built-in list carry no kind.
		items[i] = resource.Copy(record.Object)
		items[i].GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	return list, meta.SetList(list, items)
}

func (f format) table(ctx context.Context, t *resource.Type, records []*store.Record, listMeta metav1.ListMeta) (*metav1.Table, error) {
	objs := make([]resource.Object, len(records))
	for i, record := range records {
		objs[i] = record.Object
	}
	table, err := t.Rules.Table(ctx, objs)
	if err != nil {
		return nil, err
	}
	table.TypeMeta, table.ListMeta = f.header(asTable), listMeta
	for i, record := range records {
		row := &table.Rows[i]
		switch row.Object = (runtime.RawExtension{}); f.include {
		case metav1.IncludeObject:
			row.Object.Object = record.Unstructured
		case metav1.IncludeMetadata, "":
			row.Object.Object = f.metadataOf(record)
		}
	}
	return table, nil
}
