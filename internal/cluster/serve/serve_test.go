package serve

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"
)

// start runs a server on a free port until the test ends, and returns its URL.
func start(t *testing.T, opts Options) string {
	t.Helper()
	out, in := io.Pipe()
	opts.Addr, opts.Out = "127.0.0.1:0", in
	done := make(chan error, 1)
	go func() {
		err := Run(t.Context(), opts)
		in.CloseWithError(err)
		done <- err
	}()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "serving on "))
}

// expect sends a request, under another Host if one is given, and checks the reply.
func expect(t *testing.T, method, url, host string, code int, text string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Host = host
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != code || !strings.Contains(string(body), text) {
		t.Errorf("%s %s: got %d %s (%v), want %d with %q", method, url, reply.StatusCode, body, err, code, text)
	}
}

func TestAddresses(t *testing.T) {
	for addr, want := range map[string]error{
		"": nil, "localhost:0": nil, "127.0.0.2:80": nil, "[::1]:8001": nil,
		":8001": ErrNotLoopback, "0.0.0.0:8001": ErrNotLoopback, "[::]:8001": ErrNotLoopback,
		"192.0.2.1:8001": ErrNotLoopback, "localhost.example:8001": ErrNotLoopback,
		"8001": ErrBadAddress, "localhost:http": ErrBadAddress, "localhost:70000": ErrBadAddress,
	} {
		if _, err := loopback(addr); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", addr, err, want)
		}
	}
}

func TestServesLoopbackNamesOnly(t *testing.T) {
	url := start(t, Options{})
	expect(t, http.MethodGet, url+"/readyz", "", http.StatusOK, "ok")
	expect(t, http.MethodGet, url+"/api/v1/namespaces", "localhost:1", http.StatusOK, "kube-system")
	expect(t, http.MethodGet, url+"/api/v1/namespaces", "page.example", http.StatusForbidden, "page.example")
}

func TestKubeconfigReplacesOnlyItsOwn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config")
	for range 2 {
		url := start(t, Options{Kubeconfig: path})
		if config, err := clientcmd.BuildConfigFromFlags("", path); err != nil || config.Host != url {
			t.Fatalf("the file does not lead to %s: %v", url, err)
		}
	}
	for _, foreign := range []string{"my notes", "{apiVersion: v1, kind: Config, clusters: [{name: production, cluster: {}}]}"} {
		if err := os.WriteFile(path, []byte(foreign), 0o600); err != nil {
			t.Fatal(err)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		err := Run(ended, Options{Addr: "127.0.0.1:0", Kubeconfig: path})
		if after, _ := os.ReadFile(path); !errors.Is(err, ErrForeignKubeconfig) || string(after) != foreign {
			t.Errorf("got %v, and the file holds %q", err, after)
		}
	}
}

func TestSnapshotIsFrozen(t *testing.T) {
	var snapshot []*unstructured.Unstructured
	err := yaml.Unmarshal([]byte(`
- {apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: w, resourceVersion: "4711"}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {plural: widgets, kind: Widget}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`), &snapshot)
	if err != nil {
		t.Fatal(err)
	}
	widget := start(t, Options{Snapshot: snapshot}) + "/apis/example.com/v1/namespaces/shop/widgets/w"
	expect(t, http.MethodDelete, widget, "", http.StatusMethodNotAllowed, "read-only")
	expect(t, http.MethodGet, widget, "", http.StatusOK, `"resourceVersion":"4711"`)
}
