package inprocess

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/reconsim/reconsim/internal/operator/process"
)

func TestParsingOnceGivesTheEventsThatClientGoGives(t *testing.T) {
	const frames = `{"type":"ADDED","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"k":"1\n2"},"Immutable":true}}
{"type":"BOOKMARK","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"resourceVersion":"7"}}}
{"type":"DELETED","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"unknown":1}}
{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","metadata":{},"status":"Failure","reason":"Expired","code":410}}
{"type":"ADDED","object":{"apiVersion":"v1","kind":"ConfigMap","data":{"k":1}}}
`
	tapped := 0
	client := corev1client.NewForConfigOrDie(&rest.Config{Host: "http://api.test", Transport: transport{&life{Process: process.New(process.Config{
		Send: func(_ *process.Task, req *http.Request) (*http.Response, error) {
			if req.Context().Value(tapKey{}) != nil {
				tapped++
			}
			header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
			return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(frames))}, nil
		},
	}, nil)}}})
	read := func(lw toolscache.ListerWatcher) (events []watch.Event) {
		w, err := toolscache.ToWatcherWithContext(lw).WatchWithContext(context.Background(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for event := range w.ResultChan() {
			events = append(events, event)
		}
		return events
	}
	plain := &toolscache.ListWatch{WatchFuncWithContext: client.ConfigMaps("default").Watch}
	want, got := read(plain), read(parsingOnce(plain, &corev1.ConfigMap{}))
	if len(want) != 5 || tapped != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("%d watches were tapped and gave\n%+v\nwant\n%+v", tapped, got, want)
	}
}
