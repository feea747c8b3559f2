//go:build unix

package hunt_test

import (
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

// running is a hunt in a process group of its own, as a shell would start it.
type running struct {
	*project
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr *bufio.Reader
}

// untilFound starts a hunt, and returns when it has announced a finding.
func (p *project) untilFound(line string) *running {
	p.t.Helper()
	r := &running{project: p, cmd: p.command(line)}
	r.cmd.Stdout, r.cmd.SysProcAttr = &r.stdout, &syscall.SysProcAttr{Setpgid: true}
	stderr, err := r.cmd.StderrPipe()
	p.Expect(err).NotTo(HaveOccurred())
	p.Expect(r.cmd.Start()).To(Succeed())
	r.stderr = bufio.NewReader(stderr)
	for said := ""; !strings.Contains(said, "found in "); {
		line, err := r.stderr.ReadString('\n')
		said += line
		p.Expect(err).NotTo(HaveOccurred(), said)
	}
	return r
}

func (r *running) wait() (status int) {
	_, _ = io.Copy(io.Discard, r.stderr)
	_ = r.cmd.Wait() // The status says it all.
	return r.cmd.ProcessState.ExitCode()
}

func (p *project) workers() (pids []int) {
	for line := range strings.FieldsSeq(p.read(workersFile)) {
		pid, err := strconv.Atoi(line)
		p.Expect(err).NotTo(HaveOccurred())
		pids = append(pids, pid)
	}
	return pids
}

func TestASignalLosesNoFinding(t *testing.T) {
	for name, send := range map[string]func(pid int) error{
		"Ctrl-C":               func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"SIGTERM":              func(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"SIGTERM to the group": func(pid int) error { return syscall.Kill(-pid, syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			hunt := p.untilFound("hunt bug/bug.yaml --for 24h --workers 2 --json --junit junit.xml --report out")
			p.Expect(send(hunt.cmd.Process.Pid)).To(Succeed())
			p.Expect(hunt.wait()).To(Equal(1))
			r := p.result(hunt.stdout.String())
			p.Expect(r.Interrupted).To(BeTrue())
			p.Expect(r.Findings).NotTo(ContainElement(HaveField("Property", "stays-up")))
			p.Expect(p.read("junit.xml")).To(ContainSubstring("<failure "))
			p.Expect(p.read("out/index.html")).To(ContainSubstring(r.Findings[0].Property))
			for _, pid := range p.workers() {
				p.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH), "a worker outlives the hunt")
			}
			p.run(1, "replay "+r.Replay)
		})
	}
}

func TestAKilledHuntLeavesItsFindingAndNoPass(t *testing.T) {
	p := newProject(t)
	hunt := p.untilFound("hunt bug/bug.yaml --for 24h --workers 1 --junit junit.xml")
	p.Expect(syscall.Kill(-hunt.cmd.Process.Pid, syscall.SIGKILL)).To(Succeed())
	hunt.wait()
	p.Expect(p.read("junit.xml")).To(ContainSubstring(`<error type="no verdict"`))
	saved, err := fs.Glob(os.DirFS(p.dir), "testdata/reconsim/*.yaml")
	p.Expect(err).NotTo(HaveOccurred())
	p.Expect(saved).NotTo(BeEmpty())
	p.run(1, "replay "+saved[0])
}

func TestAKilledWorkerChangesNothing(t *testing.T) {
	const line = "hunt bug/bug.yaml --runs 60 --workers 1 --shrink 5m --json"
	undisturbed, _ := newProject(t).run(1, line)
	p := newProject(t)
	hunt := p.untilFound(line)
	p.Expect(syscall.Kill(p.workers()[0], syscall.SIGKILL)).To(Succeed())
	p.Expect(hunt.wait()).To(Equal(1))
	p.Expect(len(p.workers())).To(BeNumerically(">", 1), "the worker was not replaced")
	p.Expect(hunt.stdout.String()).To(Equal(undisturbed))
}
