package program

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// attributes have the kernel end a program when the simulator ends, even in an endless loop.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// readable waits until a descriptor has data. Go's scheduler is not told of the wait: it
// would wake another thread at each turn, which then finds nothing to do. It can still
// interrupt the wait with a signal.
func readable(fd int, within time.Duration) (bool, error) {
	wanted, timeout := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}, unix.NsecToTimespec(int64(within))
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&wanted)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	if errno != 0 {
		return false, errno
	}
	return ready > 0, nil
}
