package scenarios

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

func TestRemovedVersionsInstall(t *testing.T) {
	objects, err := installed(t, "testdata/legacy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	server := apiserver.New(apiserver.Options{})
	for _, o := range objects {
		if err := server.Install(t.Context(), o.Unstructured); err != nil {
			t.Errorf("%s: %v", o.Target(), err)
		}
		for _, hook := range mappingsAt(o.Object, "webhooks") {
			if hook["failurePolicy"] != "Ignore" || !cmp.Equal(hook["admissionReviewVersions"], []any{"v1beta1"}) {
				t.Errorf("the webhook lacks v1beta1's defaults: %v", hook)
			}
		}
	}
	widgets, err := installed(t, `[
  {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1, port: http, unknown: {a: b}, parts: [{other: 1}]}},
  {apiVersion: example.com/v1, kind: Widget, metadata: {name: b}, spec: {size: many}}]`)
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Install(t.Context(), widgets[0].Unstructured); err != nil {
		t.Fatal(err)
	}
	stored := server.Get(schema.GroupResource{Group: "example.com", Resource: "widgets"}, "default", "a")
	if diff := cmp.Diff(widgets[0].Object["spec"], stored.Object["spec"]); diff != "" {
		t.Errorf("unknown fields must be kept: %s", diff)
	}
	if err := server.Install(t.Context(), widgets[1].Unstructured); err == nil || !strings.Contains(err.Error(), "spec.size") {
		t.Errorf("the schema must still be enforced, got %v", err)
	}
}

func TestOldKustomizationsBuildInSilence(t *testing.T) {
	inFolder(t, map[string]string{
		"base/kustomization.yaml": "resources: [../shared/w.yaml]\npatches: [label.yaml]\n",
		"base/label.yaml":         widget + "  labels: {a: b}\n",
		"shared/w.yaml":           widget,
		"top/kustomization.yaml": "namePrefix: x-\nbases: [../base]\npatchesStrategicMerge: [spec.yaml]\n" +
			"vars: [{name: UNUSED, objref: {kind: Widget, name: a, apiVersion: example.com/v1}}]\n",
		"top/spec.yaml": widget + "spec: {size: 1}\n",
	})
	captured, err := os.Create("stderr")
	if err != nil {
		t.Fatal(err)
	}
	defer func(stderr *os.File) { os.Stderr, _ = stderr, captured.Close() }(os.Stderr)
	os.Stderr = captured
	objects, err := installed(t, "top")
	if err != nil {
		t.Fatal(err)
	}
	if o := objects[0]; o.GetName() != "x-a" || o.GetLabels()["a"] != "b" || o.Object["spec"] == nil {
		t.Errorf("got %v", o.Object)
	}
	if printed := mustRead(t, "stderr"); printed != "" || os.Stderr != captured {
		t.Errorf("printed %q; standard error restored: %v", printed, os.Stderr == captured)
	}
}
