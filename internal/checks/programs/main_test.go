//go:build linux || darwin

package programs

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/cli"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/worker"
)

// asCommand makes this binary the reconsim command.
const asCommand = "PROGRAMS_TEST_COMMAND"

func TestMain(m *testing.M) {
	// The workers of Harness.Run are given a test to run, and the command's are not.
	if os.Getenv(asCommand) != "" || (os.Getenv(worker.Variable) != "" && len(os.Args) == 1) {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// repository is a copy of an operator of testdata, in a module with this project's versions.
type repository struct {
	*WithT
	dir string
}

func newRepository(t *testing.T, name string) repository {
	r := repository{NewWithT(t), t.TempDir()}
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	r.Expect(err).NotTo(HaveOccurred())
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GOWORK", "off")
	t.Setenv("GITHUB_ACTIONS", "")
	r.Expect(os.CopyFS(r.dir, os.DirFS(filepath.Join("testdata", name)))).To(Succeed())
	for _, file := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile("../../../" + file)
		r.Expect(err).NotTo(HaveOccurred())
		r.write(file, strings.Replace(string(content), "module github.com/reconsim/reconsim", "module example.com/"+name, 1))
	}
	return r
}

func (r repository) path(name string) string { return filepath.Join(r.dir, name) }

func (r repository) read(name string) string {
	content, err := os.ReadFile(r.path(name))
	r.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func (r repository) write(name, content string) string {
	r.Expect(os.MkdirAll(filepath.Dir(r.path(name)), 0o700)).To(Succeed())
	r.Expect(os.WriteFile(r.path(name), []byte(content), 0o600)).To(Succeed())
	return r.path(name)
}

func (r repository) edit(name, old, with string) {
	r.Expect(r.read(name)).To(ContainSubstring(old))
	r.write(name, strings.Replace(r.read(name), old, with, 1))
}

// scenario writes one, and returns its path.
func (r repository) scenario(fields string, args ...any) string {
	return r.write("scenario.yaml", "apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: test}\n"+fmt.Sprintf(fields, args...))
}

// site returns "file.go:line" of the line that has a text.
func (r repository) site(name, text string) string {
	before, _, found := strings.Cut(r.read(name), text)
	r.Expect(found).To(BeTrue())
	return fmt.Sprintf("%s:%d", filepath.Base(name), strings.Count(before, "\n")+1)
}

func (r repository) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	r.Expect(err).NotTo(HaveOccurred(), string(out))
	return string(out)
}

func (r repository) commit() {
	r.git("init", "-q")
	r.git("add", "-A")
	r.git("commit", "-qm", "A release")
}

// reconsim runs the command, demands an exit status, and returns what it printed.
func (r repository) reconsim(status int, args ...string) (stdout, stderr string) {
	var out, problems strings.Builder
	r.ExpectWithOffset(1, cli.Main(args, &out, &problems)).To(Equal(status), "%s%s", &out, &problems)
	return out.String(), problems.String()
}

func (r repository) lines(status int, args ...string) (lines []search.Line) {
	stdout, _ := r.reconsim(status, append(args, "--json")...)
	for text := range strings.Lines(stdout) {
		var line search.Line
		r.Expect(json.Unmarshal([]byte(text), &line)).To(Succeed())
		lines = append(lines, line)
	}
	return lines
}
