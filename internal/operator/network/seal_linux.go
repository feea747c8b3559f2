//go:build amd64 || arm64

package network

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// refusal is an error that nothing else gives, so that Refused can tell it in an operator's own.
const refusal = unix.ENONET

// refuseConnections has the kernel refuse every connection to an IP address, in all threads
// and children of this process. A filter cannot read the address, but it can read its length.
// Where the kernel has no such filters, the hooks of Guard are all that there is.
func refuseConnections() {
	const (
		load, equal, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
		// Offsets in the kernel's seccomp_data.
		number, thirdArgument = 0, 32
	)
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: equal, K: unix.SYS_CONNECT, Jf: 4},
		{Code: load, K: thirdArgument},
		{Code: equal, K: unix.SizeofSockaddrInet4, Jt: 1},
		{Code: equal, K: unix.SizeofSockaddrInet6, Jf: 1},
		{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(refusal)},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // The first call counts only for its own thread.
	defer runtime.UnlockOSThread()
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, _ = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(program))) //nolint:gosec // The call takes a pointer.
	}
}
