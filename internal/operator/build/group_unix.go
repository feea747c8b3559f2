//go:build unix

package build

import (
	"os/exec"
	"syscall"
)

// endWithChildren has a cancelled go command take its compilers with it.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
