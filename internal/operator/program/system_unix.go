//go:build unix

package program

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A turn may take patience looks, each of so many milliseconds of real time, or for as long
// as it has had less processor time than that and wants more.
const lookMillis, patience = 50, 600

// pipes lead to a program and back. They bypass Go's poller, which would cost a switch of
// threads for each turn, and whose deadlines would go by the virtual clock.
type pipes struct {
	to, from int
	// waiting is called now and then while a read waits.
	waiting func()
	// pid is the process that a read waits for.
	pid int
}

func (p *pipes) Read(b []byte) (int, error) {
	var before time.Duration
	for looks := 0; ; {
		if looks == 1 {
			before, _ = processorTime(p.pid)
		} else if looks >= patience {
			// On a busy machine it may only have had to wait.
			if used, runnable := processorTime(p.pid); !runnable || used-before >= patience*lookMillis*time.Millisecond {
				return 0, os.ErrDeadlineExceeded
			}
		}
		ready, err := readable(p.from, lookMillis*time.Millisecond)
		n := 0
		if err == nil && ready {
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
}

// processorTime returns what a process has used, and whether it wants more. Only Linux tells.
func processorTime(pid int) (used time.Duration, runnable bool) {
	const state, userTicks, systemTicks, tick = 0, 11, 12, 10 * time.Millisecond
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // Then there are no fields.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= systemTicks {
		return 0, false
	}
	for _, field := range fields[userTicks : systemTicks+1] {
		ticks, _ := strconv.Atoi(field) // The kernel has written it.
		used += time.Duration(ticks) * tick
	}
	return used, fields[state] == "R"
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
	own.pid = process.Pid
	return process, own, nil
}

// Both are for a process that may have ended already.
func quit(pid int)      { _ = unix.Kill(pid, unix.SIGQUIT) }
func killGroup(pid int) { _ = unix.Kill(-pid, unix.SIGKILL) }
