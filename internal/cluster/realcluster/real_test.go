//go:build realcluster

package realcluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"
)

func TestClusterIsItsOwnAndStops(t *testing.T) {
	// Loading this file would fail the start.
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte("not: [a kubeconfig"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("USE_EXISTING_CLUSTER", "true")

	cluster, err := Start(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Stop() })
	if !strings.HasPrefix(cluster.Config.Host, "https://127.0.0.1:") {
		t.Fatalf("the server is at %s", cluster.Config.Host)
	}
	client := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config)
	if _, err := client.ServerVersion(); err != nil {
		t.Fatal(err)
	}
	if err := cluster.Stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := client.ServerVersion(); err == nil {
		t.Error("the server still answers")
	}
	if _, err := os.Stat(cluster.Kubeconfig); !os.IsNotExist(err) {
		t.Errorf("the credentials were left behind: %v", err)
	}
}
