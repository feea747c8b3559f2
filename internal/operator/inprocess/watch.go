package inprocess

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// client-go parses each JSON watch event five times before it has a typed object.
// An informer knows the type beforehand, so its watches are opened by the real
// client and then read here, with one parse.

// tap takes the body of a watch's response.
type tap struct{ body io.ReadCloser }

type tapKey struct{}

// divert gives a response's body to the request's tap, if it has one.
func divert(req *http.Request, resp *http.Response) {
	t, tapped := req.Context().Value(tapKey{}).(*tap)
	if tapped && resp.StatusCode == http.StatusOK && resp.Header.Get("Content-Type") == runtime.ContentTypeJSON {
		t.body, resp.Body = resp.Body, http.NoBody
	}
}

// parsingOnce returns a source that gives the same events as lw.
func parsingOnce(lw toolscache.ListerWatcher, kind runtime.Object) toolscache.ListerWatcher {
	source, usual := lw.(*toolscache.ListWatch)
	switch kind.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		usual = false // Their clients do more than decode.
	}
	if !usual {
		return lw
	}
	quick := *source
	quick.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		var t tap
		w, err := source.WatchWithContext(context.WithValue(ctx, tapKey{}, &t), options)
		if err != nil || t.body == nil {
			return w, err
		}
		w.Stop()
		return watch.NewStreamWatcher(&eventDecoder{t.body, bufio.NewReader(t.body), reflect.TypeOf(kind).Elem()},
			apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")), nil
	}
	return &quick
}

// eventDecoder reads one event from each line.
type eventDecoder struct {
	body  io.Closer
	lines *bufio.Reader
	kind  reflect.Type
}

func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	line, err := d.lines.ReadBytes('\n')
	if err != nil {
		return "", nil, err
	}
	event := struct {
		Type   watch.EventType `json:"type"`
		Object runtime.Object  `json:"object"`
	}{Object: reflect.New(d.kind).Interface().(runtime.Object)}
	if utiljson.Unmarshal(line, &event) != nil || event.Type == watch.Error {
		// Do it in two parses, for the same types and the same words as client-go's.
		var envelope metav1.WatchEvent
		if err := utiljson.Unmarshal(line, &envelope); err != nil {
			return "", nil, err
		}
		if event.Type == watch.Error {
			event.Object = &metav1.Status{}
		}
		if err := utiljson.Unmarshal(envelope.Object.Raw, event.Object); err != nil {
			return "", nil, fmt.Errorf("unable to decode watch event: %w", err)
		}
	}
	event.Object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return event.Type, event.Object, nil
}

func (d *eventDecoder) Close() { _ = d.body.Close() } // Nobody is left to hear of a failure.
