//go:build realcluster && unix

package confirm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reconsim/reconsim/internal/search/confirm"
)

type failure struct{ name, property, fixed string }

func TestIncidents(t *testing.T) {
	confirmEach(t,
		failure{"webhook-denial", "terminates", "newrelic@fixed"},
		failure{"finalizer-rename", "terminates", "namespace-config@fixed"},
	)
}

func TestBugClasses(t *testing.T) {
	confirmEach(t,
		failure{"deleted-credentials", "terminates", "databases@fixed"},
		failure{"swallowed-error", "no-leaks", "monitors@fixed"},
		failure{"late-id", "no-duplicates", "queues@fixed"},
		failure{"cached-twin", "no-duplicates", "tasks@fixed"},
		failure{"filtered-finalizer", "no-missed-wakeup", "buckets@fixed"},
		failure{"status-clock", "settles", "probes@fixed"},
		failure{"blind-patch", "no-lost-finalizer", "disks@fixed"},
		failure{"half-change", "same-outcome", "brokers@fixed"},
		failure{"missing-verb", "settles", ""}, // Its fix is in a role.
	)
}

func confirmEach(t *testing.T, failures ...failure) {
	t.Helper()
	for _, f := range failures {
		t.Run(f.name, func(t *testing.T) {
			file := save(t, f.name+"/bug")
			status, got := reconsim(t, "confirm", file)
			if status != 1 || got.Verdict != confirm.Confirmed || got.Violations[0].Property != f.property || got.Unapplied != nil || got.Difference != nil {
				t.Errorf("with the bug: status %d, %+v, %+v", status, got, got.Difference)
			}
			if f.fixed == "" {
				return
			}
			status, got = reconsim(t, "confirm", file, "--operator", f.fixed)
			if status != 0 || got.Verdict != confirm.NotReproduced || len(got.Violations) > 0 || got.Difference != nil {
				t.Errorf("with the fix: status %d, %+v, %+v", status, got, got.Difference)
			}
		})
	}
}

// Every server has a file of its temporary folder on its command line.
func processesUsing(t *testing.T, dir string) (commands []string) {
	t.Helper()
	all, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for command := range strings.Lines(string(all)) {
		if strings.Contains(command, dir) {
			commands = append(commands, filepath.Base(strings.Fields(command)[0]))
		}
	}
	return commands
}

func TestInterruptLeavesNothingBehind(t *testing.T) {
	file := save(t, "webhook-denial/bug")
	for name, servers := range map[string]int{"while etcd starts": 1, "during the run": 3} {
		t.Run(name, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "interrupt") // A socket's path must be short.
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(dir) })
			cmd := exec.Command(os.Args[0], "confirm", file)
			cmd.Env = append(os.Environ(), asCommand+"=1", "TMPDIR="+dir)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			for len(processesUsing(t, dir)) < servers {
				select {
				case err := <-ended:
					t.Fatalf("it ended before the servers ran: %v", err)
				case <-time.After(50 * time.Millisecond):
				}
			}
			// A terminal signals the whole group.
			if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGINT); err != nil {
				t.Fatal(err)
			}
			<-ended
			files, _ := os.ReadDir(dir)
			if left := processesUsing(t, dir); cmd.ProcessState.ExitCode() != 3 || len(left) > 0 || len(files) > 0 {
				t.Errorf("%s; processes left: %v; files left: %v", cmd.ProcessState, left, files)
			}
		})
	}
}

func TestUsersPackage(t *testing.T) {
	status, got := reconsim(t, "confirm", save(t, "finalizer-rename/bug"), "--pkg", "./testdata/pkg")
	if status != 1 || got.Verdict != confirm.Confirmed {
		t.Errorf("status %d, %+v", status, got)
	}
}
