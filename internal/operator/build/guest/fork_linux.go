package guest

import (
	"syscall"
	_ "unsafe" // For go:linkname.

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

//go:linkname renewPoller runtime.simRenewPoller
func renewPoller()

// awaitLife forks for each life and waits for its end. The parent must not allocate, or
// a life would depend on how many came before it.
func awaitLife() {
	for order() == wire.Fork {
		pid, _, errno := syscall.RawSyscall6(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0)
		if errno != 0 {
			panic("reconsim cannot fork: " + errno.Error())
		}
		if pid == 0 {
			_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0) // It is valid.
			renewPoller()
			return
		}
		say(wire.Forked | uint32(pid))
		var status syscall.WaitStatus
		for interrupted := true; interrupted; {
			_, err := syscall.Wait4(int(pid), &status, 0, nil)
			interrupted = err == syscall.EINTR //nolint:errorlint // It comes straight from the system.
		}
		say(wire.Ended | uint32(status)&0xffff)
	}
}
