package realcluster

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestStartNamesWhatIsMissing(t *testing.T) {
	partial := t.TempDir()
	if err := os.WriteFile(filepath.Join(partial, "etcd"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		assets, message string
		missing         []string
	}{
		"no folder":       {"", "KUBEBUILDER_ASSETS is not set", binaries},
		"only etcd there": {partial, "has no kube-apiserver, kube-controller-manager", binaries[1:]},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(AssetsVariable, c.assets)
			_, err := Start(t.Context(), Options{})
			var missing *MissingBinariesError
			if !errors.As(err, &missing) || !slices.Equal(missing.Missing, c.missing) {
				t.Fatalf("got %v, want %v missing", err, c.missing)
			}
			if !strings.Contains(err.Error(), c.message) || !strings.Contains(err.Error(), "micromamba create") {
				t.Errorf("unhelpful message: %v", err)
			}
		})
	}
}
