package hunt_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/cli"
	"github.com/reconsim/reconsim/internal/search/hunt"
	"github.com/reconsim/reconsim/internal/search/worker"
)

// asCommand makes this binary the reconsim command. Its workers inherit it.
const asCommand = "AS_COMMAND"

// workersFile names the file to which each worker adds its process ID.
const workersFile = "workers.txt"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) == "" {
		os.Exit(m.Run())
	}
	if os.Getenv(worker.Variable) != "" {
		if file, err := os.OpenFile(workersFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			_ = json.NewEncoder(file).Encode(os.Getpid())
			_ = file.Close()
		}
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}

// project is a folder in which the command runs. Its bug/bug.yaml is a scenario of
// the catalogue that fails in some seeds, without the lines that expect that.
type project struct {
	*WithT
	t   *testing.T
	dir string
	env []string
}

func newProject(t *testing.T) *project {
	t.Helper()
	p := &project{WithT: NewWithT(t), t: t, dir: t.TempDir(), env: []string{"GITHUB_ACTIONS=", "GITHUB_WORKSPACE="}}
	p.Expect(os.CopyFS(filepath.Join(p.dir, "bug"), os.DirFS("../../../scenarios/catalog/swallowed-error"))).To(Succeed())
	unexpected, _, found := strings.Cut(p.read("bug/bug.yaml"), "\nexpect:")
	p.Expect(found).To(BeTrue())
	p.write("bug/bug.yaml", unexpected+"\n")
	return p
}

func (p *project) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	p.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func (p *project) write(name, content string) {
	p.Expect(os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600)).To(Succeed())
}

func (p *project) command(line string) *exec.Cmd {
	self, err := os.Executable()
	p.Expect(err).NotTo(HaveOccurred())
	cmd := exec.CommandContext(p.t.Context(), self, strings.Fields(line)...)
	cmd.Dir, cmd.Env = p.dir, append(append(os.Environ(), asCommand+"=1", "TMPDIR="+p.t.TempDir()), p.env...)
	return cmd
}

// run demands an exit status.
func (p *project) run(status int, line string) (stdout, stderr string) {
	p.t.Helper()
	var out, problems bytes.Buffer
	cmd := p.command(line)
	cmd.Stdout, cmd.Stderr = &out, &problems
	err := cmd.Run()
	p.Expect(cmd.ProcessState.ExitCode()).To(Equal(status), "reconsim %s: %v\n%s%s", line, err, &out, &problems)
	return out.String(), problems.String()
}

// result demands that the output is one line of JSON and nothing else.
func (p *project) result(stdout string) (r hunt.Result) {
	p.t.Helper()
	p.Expect(json.Unmarshal([]byte(stdout), &r)).To(Succeed(), stdout)
	return r
}

func TestCommandSavesAFindingThatReplays(t *testing.T) {
	p := newProject(t)
	p.env = append(p.env, "GITHUB_ACTIONS=true")
	stdout, stderr := p.run(1, "hunt bug/bug.yaml --runs 40 --workers 2 --shrink 5m --json --junit out/junit.xml")
	r := p.result(stdout)
	p.Expect(r.Runs).To(Equal(40))
	p.Expect(r.States).To(BeNumerically(">", 1))
	p.Expect(r.Findings).To(ContainElement(And(HaveField("Property", "no-leaks"), HaveField("Shrunk", true))))
	p.Expect(filepath.Dir(r.Replay)).To(Equal(filepath.Join("testdata", "reconsim")))
	p.Expect(stderr).To(And(ContainSubstring(": 40 runs ("), MatchRegexp(`(?m)^::error file=bug/bug.yaml,line=\d+,title=.*no-leaks::`)))
	p.Expect(p.read("out/junit.xml")).To(ContainSubstring(`<failure type="no-leaks"`))
	p.run(1, "replay "+r.Replay)
	p.run(1, strings.TrimPrefix(r.Findings[0].Repeat, "reconsim ")+" --shrink 0")
}

func TestCommandMergesShardsIntoTheWholeHunt(t *testing.T) {
	p, elsewhere := newProject(t), newProject(t)
	const flags = " --runs 30 --shrink 0 --json"
	stdout, _ := p.run(1, "hunt bug/bug.yaml --workers 2"+flags)
	whole := p.result(stdout)
	first, _ := p.command("hunt bug/bug.yaml --workers 1 --shard 0/2" + flags).Output() // One of them may pass.
	second, _ := elsewhere.command("hunt " + filepath.Join("..", filepath.Base(elsewhere.dir), "bug", "bug.yaml") + " --workers 1 --shard 1/2" + flags).Output()
	p.write("0.json", string(first))
	p.write("1.json", string(second))

	stdout, _ = p.run(1, "merge 1.json 0.json --json --junit merged.xml")
	merged := p.result(stdout)
	p.Expect(merged.Line).To(Equal(whole.Line))
	p.Expect(merged.States).To(Equal(whole.States))
	p.Expect(merged.Findings[0].Rate).To(Equal(whole.Findings[0].Rate))
	p.Expect(p.read("merged.xml")).To(ContainSubstring(`failures="1"`))
	_, stderr := p.run(2, "merge 0.json 0.json")
	p.Expect(stderr).To(HavePrefix("0.json:1: shard 0/2"))
}

func TestCommandReportsWhatIsExpected(t *testing.T) {
	p := newProject(t)
	stdout, _ := p.run(0, "hunt finalizer-rename/bug finalizer-rename/fixed --runs 3 --workers 1 --shrink 0 --report out")
	p.Expect(stdout).To(And(ContainSubstring("FOUND  finalizer-rename/bug  3 runs"), ContainSubstring("PASS  finalizer-rename/fixed  3 runs")))
	files, err := fs.Glob(os.DirFS(p.dir), "out/finalizer-rename-bug-terminates-*")
	p.Expect(err).NotTo(HaveOccurred())
	p.Expect(files).To(ContainElements(HaveSuffix(".html"), HaveSuffix(".yaml")))
	p.Expect(p.read("out/index.html")).To(ContainSubstring(filepath.Base(files[0])))
	p.Expect(filepath.Join(p.dir, "testdata")).NotTo(BeAnExistingFile())
}

func TestCommandRefusesBadInput(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]string{
		"hunt --shard 4/4":          "numbered from 0 to 3",
		"hunt --for 0s":             "--for must be more than 0",
		"hunt --runs 0":             "--runs must be at least 1",
		"hunt --runs 2 --shard 0/3": "3 shards need at least 3",
		"hunt --seed 0":             "--seed must be at least 1",
		"hunt nothing.yaml":         "nothing.yaml",
		"merge nothing.json":        "nothing.json",
		"merge bug/bug.yaml":        "bug/bug.yaml:1: not a result",

		"hunt bug/fixed.yaml --for 24h --junit bug": "--junit: ",
	} {
		stdout, stderr := p.run(2, line)
		p.Expect(stderr).To(ContainSubstring(want))
		p.Expect(stdout).To(BeEmpty())
	}
}
