//go:build !unix

package servers

import "os/exec"

func ownGroup(*exec.Cmd) {}

func unprivileged(*exec.Cmd, string) error { return nil }

func endGroup(cmd *exec.Cmd, exited <-chan struct{}) {
	_ = cmd.Process.Kill() // It may have ended already.
	<-exited
}
