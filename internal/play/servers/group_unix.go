//go:build unix

package servers

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// unprivileged has root run a command as nobody, since PostgreSQL refuses to run as root.
func unprivileged(cmd *exec.Cmd, dir string) error {
	const nobody = 65534
	if os.Getuid() != 0 {
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(dir, nobody, nobody)
}

// endGroup lets a server free what it shares with the machine, and then kills what is left.
func endGroup(cmd *exec.Cmd, exited <-chan struct{}) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGQUIT) // It may have ended already.
	select {
	case <-exited:
	case <-time.After(time.Second):
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // As above.
	<-exited
}
