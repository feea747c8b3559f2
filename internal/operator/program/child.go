package program

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
)

// ExecVariable is set to 1 to start each life from nothing, as on systems without fork.
const ExecVariable = "RECONSIM_EXEC"

// child is the operating system's process for one life.
type child struct {
	parent *parent
	// forked is false if it is the parent itself.
	forked  bool
	pid     int
	mounted pod.Files
	turns   *wire.Sender[wire.Turn]
	reports *wire.Receiver[wire.Report]
	// logged is how much of the log has been read.
	logged int64
	ended  bool
	// leaves, if set, is the path in the root of a file to read when it ends.
	leaves string
}

// ended is the error of a process that has ended.
type ended struct {
	status syscall.WaitStatus
	// printed is the end of its output. hung says that it was ended for taking too long.
	printed string
	hung    bool
	left    []byte
}

func (*ended) Error() string { return "the process has ended" }

// begin starts a life, up to the point where it waits for its first turn, and completes that.
func begin(cfg Config, start *wire.Start) (*child, error) {
	container, err := cfg.Pod.Container()
	if err != nil {
		return nil, err
	}
	start.Dir = container.Dir
	p, err := parentFor(cfg, container)
	if err != nil {
		return nil, err
	}
	c := &child{parent: p, pid: p.process.Pid, mounted: container.Files, forked: runtime.GOOS == "linux" && os.Getenv(ExecVariable) != "1"}
	if cfg.Suite != nil {
		c.leaves = cfg.Suite.Leaves
	}
	c.turns, c.reports = wire.NewSender[wire.Turn](p.pipes), wire.NewReceiver[wire.Report](bufio.NewReaderSize(p.pipes, 1<<16))
	if err := errors.Join(p.restore(), p.log.Truncate(0)); err != nil {
		_ = p.close() // How it ended is our doing.
		return nil, err
	}
	order := []byte{wire.Become}
	if c.forked {
		order[0] = wire.Fork
	}
	word := uint32(0)
	if _, err = p.pipes.Write(order); err == nil && c.forked {
		_, word, err = c.reports.Receive()
		c.pid = int(word &^ wire.Forked)
		p.pipes.pid = c.pid
	}
	if err != nil {
		return nil, p.close()
	}
	return c, nil
}

// exchange sends a turn, and hands over the reports until the program is idle.
func (c *child) exchange(turn *wire.Turn, take func(*wire.Report)) error {
	_ = c.turns.Send(turn) // If nobody reads it, the answer says why.
	for hung := false; ; {
		report, word, err := c.reports.Receive()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded) && !hung:
			hung = true
			quit(c.pid) // It prints its stacks, and exits.
		case report != nil && err == nil:
			if take(report); report.Idle && !hung {
				return nil
			}
		default:
			c.ended = true
			end := &ended{status: syscall.WaitStatus(word &^ wire.Ended)}
			if !turn.Kill { // Nobody asks for the last words of a life that was ended.
				end.printed = c.parent.printed()
			}
			var left []byte
			if c.leaves != "" {
				left, _ = os.ReadFile(filepath.Join(c.parent.root, c.leaves)) // It may have ended too soon.
			}
			if err != nil || !end.status.Exited() {
				if own := c.parent.close(); err != nil {
					end = own
				}
			}
			end.hung, end.left = hung, left
			return end
		}
	}
}

// remount shows the program what its Secrets and ConfigMaps hold now. As with a kubelet,
// a volume whose source has gone stays as it was.
func (c *child) remount(of *pod.Pod) error {
	files, err := of.Files()
	if err != nil {
		return nil //nolint:nilerr // As said above.
	}
	before := c.mounted
	c.mounted = files
	return update(c.parent.root, before, files)
}

// unread returns what the program has printed since the last call.
func (c *child) unread() string {
	text, size := c.parent.readLog(c.logged)
	c.logged = size
	return text
}

// end ends the life, and keeps its parent for another.
func (c *child) end() {
	if !c.ended {
		_ = c.exchange(&wire.Turn{Kill: true}, func(*wire.Report) {}) // It says that the life has ended.
	}
	if c.forked && c.parent.end == nil {
		keep(c.parent)
	}
}
