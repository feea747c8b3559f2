//go:build realcluster

package hunt_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

// tool finds a program beside the control plane's binaries, or else on the PATH.
func tool(name string) string {
	if path, err := exec.LookPath(filepath.Join(os.Getenv(realcluster.AssetsVariable), name)); err == nil {
		return path
	}
	return name
}

// checkFile gives a deploy file, or the YAML of a page, to a checker's standard input, and
// then a copy with a mistake in it, which shows that the checker looks.
func checkFile(t *testing.T, name, right, wrong string, checker ...string) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "..", "deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	if _, block, isPage := bytes.Cut(content, []byte("```yaml\n")); isPage {
		content, _, _ = bytes.Cut(block, []byte("```"))
	}
	check := func(text string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), checker[0], checker[1:]...)
		cmd.Stdin = strings.NewReader(text)
		return cmd.CombinedOutput()
	}
	if out, err := check(string(content)); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	if _, err := check(strings.Replace(string(content), right, wrong, 1)); err == nil {
		t.Errorf("%s also passes with %q in place of %q", name, wrong, right)
	}
}

func TestDeployWorkflowPassesActionlint(t *testing.T) {
	checkFile(t, "github-actions.yaml", "needs: hunt", "needs: search", tool("actionlint"), "-")
	checkFile(t, "../docs/ci.md", "if: always()", "if: allways()", tool("actionlint"), "-")
}

func TestDeployJobPassesADryRun(t *testing.T) {
	cluster, err := realcluster.Start(t.Context(), realcluster.Options{NoControllers: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Stop() })
	kubectl := []string{tool("kubectl"), "--kubeconfig", cluster.Kubeconfig, "--cache-dir", t.TempDir()}
	label := append(kubectl[1:len(kubectl):len(kubectl)], "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
	if out, err := exec.CommandContext(t.Context(), kubectl[0], label...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	checkFile(t, "indexed-job.yaml", "completionMode: Indexed", "completionMode: NonIndexed",
		append(kubectl, "create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")...)
}
