package released

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/cli"
	"github.com/reconsim/reconsim/internal/search/worker"
)

const release = "testdata/e81a57a"

func TestMain(m *testing.M) {
	// The workers of Harness.Run are given a test to run, and the command's are not.
	if os.Getenv(worker.Variable) != "" && len(os.Args) == 1 {
		os.Exit(cli.Main(nil, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func reconsim(args ...string) (status int, stdout, stderr string) {
	var out, problems strings.Builder
	status = cli.Main(args, &out, &problems)
	return status, out.String(), problems.String()
}

// expect demands an exit status, and returns the standard output.
func expect(t *testing.T, want int, args ...string) string {
	t.Helper()
	status, stdout, stderr := reconsim(args...)
	if status != want {
		t.Fatalf("reconsim %v: exit status %d, want %d\n%s%s", args, status, want, stdout, stderr)
	}
	return stdout
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}
