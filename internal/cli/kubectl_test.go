//go:build realcluster

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestKubectlAtTheLastStep(t *testing.T) {
	assets, dir := os.Getenv("KUBEBUILDER_ASSETS"), t.TempDir()
	if assets == "" {
		t.Fatal("set KUBEBUILDER_ASSETS to a folder that has kubectl")
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	serveAt(t, savedRename(t).Replay+":last", "--kubeconfig", kubeconfig)
	kubectl := func(args ...string) ([]byte, error) {
		return exec.CommandContext(t.Context(), filepath.Join(assets, "kubectl"), append(args, "--kubeconfig", kubeconfig, "--cache-dir", dir)...).CombinedOutput()
	}

	printed, err := kubectl("patch", "namespaceconfig", "web-defaults", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	if wantTexts(t, string(printed), "read-only"); err == nil {
		t.Error("kubectl changed a saved run")
	}
	if printed, err = kubectl("get", "namespaceconfig", "web-defaults", "-o", "yaml"); err != nil {
		t.Fatalf("%v:\n%s", err, printed)
	}
	var got metav1.PartialObjectMetadata
	if err := yaml.Unmarshal(printed, &got); err != nil {
		t.Fatal(err)
	}
	if got.DeletionTimestamp == nil || !slices.Equal(got.Finalizers, []string{"namespace-config-operator"}) {
		t.Errorf("want the deletion mark and only the old finalizer:\n%s", printed)
	}
}
