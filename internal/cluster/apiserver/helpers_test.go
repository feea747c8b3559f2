package apiserver_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

const (
	widgets    = "/apis/example.com/v1/namespaces/default/widgets"
	configMaps = "/api/v1/namespaces/default/configmaps"
	widget     = `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w","labels":{"app":"a"}},` +
		`"spec":{"size":1,"tags":["x","y"],"options":{"k":"v"}}}`
)

var widgetCRD, widgetWebhook = func() (_, _ *unstructured.Unstructured) {
	text, err := os.ReadFile("testdata/widgets.yaml")
	utilruntime.Must(err)
	crd, webhook, _ := strings.Cut(string(text), "---\n")
	return manifest(crd), manifest(webhook)
}()

func manifest(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	utilruntime.Must(yaml.Unmarshal([]byte(text), &obj.Object))
	return obj
}

// cluster is a server with the Widget CRD.
type cluster struct {
	*apiserver.Server
	tb  testing.TB
	ctx context.Context
}

func newCluster(tb testing.TB, options apiserver.Options, more ...*unstructured.Unstructured) cluster {
	c := cluster{Server: apiserver.New(options), tb: tb, ctx: context.Background()}
	for _, obj := range append([]*unstructured.Unstructured{widgetCRD}, more...) {
		if err := c.Install(c.ctx, obj); err != nil {
			tb.Fatal(err)
		}
	}
	return c
}

// send makes a request. A PATCH is a merge patch.
func (c cluster) send(method, path, body string) *apiserver.Response {
	r, err := http.NewRequestWithContext(c.ctx, method, path, strings.NewReader(body))
	utilruntime.Must(err)
	r.Header.Set("User-Agent", "test")
	if method == http.MethodPatch {
		r.Header.Set("Content-Type", "application/merge-patch+json")
	}
	return c.Handle(r)
}

// must is send for a request that has to succeed.
func (c cluster) must(method, path, body string) *apiserver.Response {
	response := c.send(method, path, body)
	if response.Status != nil {
		c.tb.Helper()
		c.tb.Fatalf("%s %s: %s", method, path, response.Status.Message)
	}
	return response
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// allowing is an admission webhook that calls visit and then allows the request.
func allowing(visit func(*http.Request, *admissionv1.AdmissionRequest)) transport {
	return func(r *http.Request) (*http.Response, error) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			return nil, err
		}
		visit(r, review.Request)
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		return answer(review)
	}
}

func answer[T any](review T) (*http.Response, error) {
	body, err := json.Marshal(review)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, err
}

// listen serves the cluster on loopback until the test ends.
func (c cluster) listen() string {
	server := httptest.NewServer(c)
	c.tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// drain empties a watch, and returns "TYPE name" for each event.
func drain(w *apiserver.Watch) (events []string) {
	for event, ok := w.Peek(); ok; event, ok = w.Peek() {
		events = append(events, strings.TrimSpace(string(event.Type)+" "+event.Object.GetName()))
		w.Pop()
	}
	return events
}
