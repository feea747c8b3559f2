//go:build unix

package program

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A turn may take patience looks, each of so many milliseconds of real time.
const lookMillis, patience = 50, 600

// pipes lead to a program and back. They bypass Go's poller, which would cost a switch of
// threads for each turn, and whose deadlines would go by the virtual clock.
type pipes struct {
	to, from int
	// waiting is called now and then while a read waits.
	waiting func()
}

func (p *pipes) Read(b []byte) (int, error) {
	for looks := 0; looks < patience; {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(p.from), Events: unix.POLLIN}}, lookMillis)
		n := 0
		if err == nil && ready > 0 {
			if n, err = unix.Read(p.from, b); n > 0 {
				return n, nil
			} else if err == nil {
				return 0, io.EOF
			}
		}
		if err == nil {
			looks++
		} else if !errors.Is(err, unix.EINTR) {
			return 0, err
		}
		p.waiting()
	}
	return 0, os.ErrDeadlineExceeded
}

func (p *pipes) Write(b []byte) (int, error) {
	for rest := b; len(rest) > 0; {
		n, err := unix.Write(p.to, rest)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		}
		rest = rest[max(n, 0):]
	}
	return len(b), nil
}

func (p *pipes) close() { _, _ = unix.Close(p.to), unix.Close(p.from) } // Nothing is buffered.

func pipe() (ends [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err = unix.Pipe(ends[:]); err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, err
}

// spawn starts a binary in a process group of its own, which Ctrl-C does not reach.
func spawn(binary string, args, env []string, dir string, log *os.File) (*os.Process, *pipes, error) {
	in, err := pipe()
	if err != nil {
		return nil, nil, err
	}
	out, err := pipe()
	if err != nil {
		(&pipes{to: in[1], from: in[0]}).close()
		return nil, nil, err
	}
	own := &pipes{to: in[1], from: out[0]}
	nothing, err := os.Open(os.DevNull)
	files := []*os.File{nothing, log, log, os.NewFile(uintptr(in[0]), "turns"), os.NewFile(uintptr(out[1]), "reports")}
	defer func() { _, _, _ = nothing.Close(), files[3].Close(), files[4].Close() }()
	var process *os.Process
	if err == nil {
		process, err = os.StartProcess(binary, args, &os.ProcAttr{Dir: dir, Env: env, Files: files, Sys: attributes()})
	}
	if err != nil {
		own.close()
		return nil, nil, err
	}
	return process, own, nil
}

// Both are for a process that may have ended already.
func quit(pid int)      { _ = unix.Kill(pid, unix.SIGQUIT) }
func killGroup(pid int) { _ = unix.Kill(-pid, unix.SIGKILL) }
