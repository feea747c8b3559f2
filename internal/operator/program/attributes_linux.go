package program

import "syscall"

// attributes have the kernel end a program when the simulator ends, even in an endless loop.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
