//go:build linux || darwin

package programs

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/search"
)

func TestCheckPassesASoundOperatorAndLeavesNothing(t *testing.T) {
	r, temp := newRepository(t, "shop"), t.TempDir()
	r.commit()
	t.Setenv("TMPDIR", temp)
	stdout, stderr := r.reconsim(0, "check", r.dir, "--runs=10")
	r.Expect(stdout).To(HavePrefix("PASS  lifecycle  10 runs"))
	r.Expect(stderr).To(And(
		ContainSubstring("Deployment shop-system/shop"), MatchRegexp(`stand-ins +.*Shelf`),
		MatchRegexp(`skipped +Widget forbidden.*that name is taken`), ContainSubstring("reconciled 1 of 1 sample"),
	))
	r.Expect(r.git("status", "--porcelain", "--ignored")).To(BeEmpty())
	r.Expect(os.ReadDir(temp)).To(BeEmpty())

	_, stderr = r.reconsim(0, "check", r.dir, "--runs=1")
	r.Expect(stderr).NotTo(ContainSubstring("building"), "a second check compiles nothing")
}

func TestCheckFindsABugThatNeedsAFault(t *testing.T) {
	r, report := newRepository(t, "shop"), t.TempDir()
	r.edit("deploy/shop.yaml", "args: []", "args: [--bug=swallow]")
	line := r.lines(1, "check", r.dir, "--runs=250", "--shrink=1s", "--report", report)[0]
	r.Expect(line.Runs).To(Equal(250), "it goes on after a finding")
	r.Expect(line.Violations).To(ContainElement(HaveField("Property", "no-leaks")))
	r.Expect(line.Report).To(BeARegularFile())
	stdout, _ := r.reconsim(1, "replay", line.Replay)
	r.Expect(stdout).To(ContainSubstring(r.site("cmd/main.go", "r.Delete(ctx, label)")))
}

func TestCheckUpgradesFromARevisionWhosePathsHaveMoved(t *testing.T) {
	r := newRepository(t, "shop")
	r.commit()
	r.git("tag", "v1")
	r.git("mv", "cmd", "manager")
	r.git("mv", "deploy", "install")
	verdicts := func(status int) (all []search.Verdict, last search.Line) {
		for _, last = range r.lines(status, "check", r.dir, "--from=v1", "--runs=2", "--shrink=0") {
			all = append(all, last.Verdict)
		}
		return all, last
	}
	all, _ := verdicts(0)
	r.Expect(all).To(Equal([]search.Verdict{search.Pass, search.Pass}))

	r.edit("manager/main.go", `"example.com/widget"`, `"example.com/renamed"`)
	all, upgrade := verdicts(1)
	r.Expect(all).To(Equal([]search.Verdict{search.Pass, search.Fail}))
	r.Expect(upgrade.Violations[0].Message).To(ContainSubstring(`never deleted: finalizer "example.com/widget"`))
}

func TestCheckGivesNoVerdictOnAnOperatorThatDoesNotWork(t *testing.T) {
	for name, c := range map[string]struct{ file, old, with, reason string }{
		"an exit":   {"deploy/shop.yaml", "args: []", "args: [--colour]", "exits as it starts: exit status 2: flag provided but not defined: -colour"},
		"a backend": {"deploy/shop.yaml", "args: []", "args: ['--cloud=https://api.cloud.test/']", "the host api.cloud.test"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t, "shop")
			r.edit(c.file, c.old, c.with)
			r.Expect(r.lines(3, "check", r.dir, "--runs=1")[0].Reason).To(ContainSubstring(c.reason))
		})
	}
}

func TestCheckShowsAMissingRightAndTestsTheRest(t *testing.T) {
	r := newRepository(t, "shop")
	r.edit("deploy/shop.yaml", "[widgets, shelves]", "[widgets]")
	lines := r.lines(1, "check", r.dir, "--runs=2", "--shrink=0")
	r.Expect(lines).To(HaveExactElements(HaveField("Verdict", search.Pass), HaveField("Scenario", "permissions")))
	r.Expect(lines[1].Violations[0].Message).To(MatchRegexp(`cannot (list|watch) resource "shel`))
}

func TestCheckNamesTheFlagThatSettlesBadInput(t *testing.T) {
	r := newRepository(t, "shop")
	r.commit()
	refusal := func(args ...string) string {
		_, stderr := r.reconsim(2, append([]string{"check"}, args...)...)
		return stderr
	}
	r.Expect(refusal(t.TempDir())).To(ContainSubstring("--main"))
	r.Expect(refusal(r.dir, "--from=v9")).To(And(ContainSubstring("--from"), ContainSubstring("v9")))
	r.edit("cmd/main.go", "flag.Parse()", "flag.Prase()")
	r.Expect(refusal(r.dir)).To(And(ContainSubstring(r.site("cmd/main.go", "flag.Prase()")), ContainSubstring("--main")))
}

func TestCtrlCLeavesNoProcessAndNoFile(t *testing.T) {
	r, temp := newRepository(t, "shop"), t.TempDir()
	cmd := exec.Command(os.Args[0], "check", r.dir, "--for=1h")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), asCommand+"=1", "TMPDIR="+temp), &syscall.SysProcAttr{Setpgid: true}
	stderr, err := cmd.StderrPipe()
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(cmd.Start()).To(Succeed())
	for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), "in the plain order"); {
		t.Log(lines.Text())
	}
	running := func() (found []string) {
		links, _ := filepath.Glob("/proc/*/exe") // The pattern is well formed.
		for _, link := range links {
			if binary, _ := os.Readlink(link); strings.HasPrefix(binary, temp) {
				found = append(found, link)
			}
		}
		return found
	}
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		r.Expect(running()).NotTo(BeEmpty())
	}
	r.Expect(syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)).To(Succeed())
	_, _ = io.Copy(io.Discard, stderr) // It ends with the command.
	r.Expect(cmd.Wait()).To(MatchError("exit status 3"))
	r.Eventually(running, "10s").Should(BeEmpty())
	r.Expect(os.ReadDir(temp)).To(BeEmpty())
	r.Expect(filepath.Glob(os.Getenv("XDG_CACHE_HOME") + "/reconsim/check/*")).To(BeEmpty())
}

func TestInitWritesATestThatNeedsNoModule(t *testing.T) {
	r := newRepository(t, "shop")
	r.commit()
	r.reconsim(0, "init", r.dir)
	r.Expect(r.git("status", "--porcelain")).To(Equal("?? test/\n"))
	self, err := os.Executable()
	r.Expect(err).NotTo(HaveOccurred())
	goTest := func() (string, error) {
		cmd := exec.Command("go", "test", "-vet=off", "./test/sim")
		cmd.Dir, cmd.Env = r.dir, append(os.Environ(), asCommand+"=1", "RECONSIM="+self, "RECONSIM_RUNS=2")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	r.Expect(goTest()).To(HavePrefix("ok"))

	r.edit("cmd/main.go", "RemoveFinalizer(widget, finalizer)", `RemoveFinalizer(widget, "another")`)
	out, err := goTest()
	r.Expect(err).To(HaveOccurred())
	r.Expect(out).To(ContainSubstring("is never deleted"))

	t.Chdir(r.dir)
	r.reconsim(1, "hunt", "--pkg=./test/sim", "--runs=1", "--shrink=0")
	out, _ = goTest()
	r.Expect(out).To(ContainSubstring("FAIL: TestRegressions/lifecycle-terminates-"))
}
