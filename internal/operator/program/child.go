package program

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/reconsim/reconsim/internal/cluster/memo"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
)

// ExecVariable is set to 1 to start each life from nothing, as on systems without fork.
const ExecVariable = "RECONSIM_EXEC"

// child is the operating system's process for one life. During an opening that is known,
// there is none yet.
type child struct {
	cfg       Config
	container pod.Container
	key       key
	// opening has the turns so far, while inOpening.
	opening   []*exchanged
	inOpening bool

	parent *parent
	// forked is false if it is the parent itself.
	forked  bool
	pid     int
	mounted pod.Files
	// logged is how much of the log has been read.
	logged int64
	ended  bool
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

func canFork() bool { return runtime.GOOS == "linux" && os.Getenv(ExecVariable) != "1" }

// newChild readies a life, and completes its first turn.
func newChild(cfg Config, start *wire.Start) (*child, error) {
	container, err := cfg.Pod.Container()
	start.Dir = container.Dir
	return &child{cfg: cfg, container: container, key: keyOf(cfg.Binary, container), mounted: container.Files, inOpening: cfg.Opening != nil && canFork()}, err
}

// play has the life take a turn. With wantLog, or in an opening, the result has what it printed.
func (c *child) play(turn *wire.Turn, wantLog bool) (*exchanged, error) {
	e := &exchanged{turn: wire.Append(nil, turn)}
	if turn.Start == nil && c.cfg.Pod.Stale() {
		e.files, _ = c.cfg.Pod.Files() // As with a kubelet, a volume whose source has gone stays as it was.
	}
	seen := false
	if c.inOpening && turn.Start == nil && turn.Seed != 0 {
		c.inOpening, seen = false, remember(c.key, c.opening)
	}
	if c.parent == nil {
		if c.inOpening {
			if known := recall(c.key, c.opening, e); known != nil {
				c.opening = append(c.opening, known)
				return known, nil
			}
		}
		if err := c.catchUp(seen); err != nil {
			return e, err
		}
	}
	err := c.exchange(e, false)
	if c.inOpening {
		c.opening = append(c.opening, e)
	}
	if wantLog || c.inOpening {
		e.printed, c.logged = c.parent.readLog(c.logged)
	}
	return e, err
}

// catchUp gets a process that has been through the turns so far. With share, later lives are forked from it too.
func (c *child) catchUp(share bool) error {
	started := c.key
	if share {
		started = c.key.after(c.opening)
		if p := idleParent(c.cfg, started); p != nil {
			for _, e := range c.opening {
				if e.files != nil {
					c.mounted = e.files
				}
			}
			return c.begin(p, true)
		}
		_, refused := unshareable.Get(started)
		share = !refused
	}
	p, err := parentFor(c.cfg, c.key, c.container)
	if err != nil {
		return err
	}
	var open []string
	if share {
		open = p.openFiles()
	}
	err = c.begin(p, canFork() && !share)
	for _, e := range c.opening {
		if err == nil {
			err = c.exchange(&exchanged{turn: e.turn, files: e.files}, false)
		}
	}
	if err != nil {
		return err
	}
	if _, c.logged = p.readLog(math.MaxInt64); !share {
		return nil
	}
	if !slices.Equal(p.openFiles(), open) {
		unshareable.Put(started, true)
		return nil
	}
	if err := p.hold(started); err != nil {
		return err
	}
	return c.begin(p, true)
}

// unshareable has the openings after which a process cannot be a parent.
var unshareable = memo.New[key, bool](keptOpenings)

// begin asks a parent for a life, which then waits for its next turn.
func (c *child) begin(p *parent, fork bool) error {
	c.parent, c.forked, c.pid, c.logged = p, fork, p.process.Pid, p.logged
	if err := p.restore(); err != nil {
		_ = p.close() // How it ended is our doing.
		return err
	}
	order := []byte{wire.Become}
	if fork {
		order[0] = wire.Fork
	}
	_, err := p.pipes.Write(order)
	if err == nil && fork {
		var word uint32
		word, err = p.reports.Word()
		c.pid = int(word &^ wire.Forked)
	}
	if p.pipes.pid = c.pid; err != nil {
		return p.close()
	}
	return nil
}

// exchange sends a turn, and collects the reports until the program is idle.
func (c *child) exchange(e *exchanged, killing bool) error {
	if e.files != nil {
		if err := update(c.parent.root, c.mounted, e.files); err != nil {
			return err
		}
		c.mounted = e.files
	}
	_, _ = c.parent.pipes.Write(e.turn) // If nobody reads it, the answer says why.
	for hung := false; ; {
		report := &wire.Report{}
		word, err := c.parent.reports.Word()
		if err == nil && word < wire.Ended {
			err = c.parent.reports.Message(word, report)
		}
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded) && !hung:
			hung = true
			quit(c.pid) // It prints its stacks, and exits.
		case word < wire.Ended && err == nil:
			if e.reports = append(e.reports, report); report.Idle && !hung {
				return nil
			}
		default:
			c.ended = true
			end := &ended{status: syscall.WaitStatus(word &^ wire.Ended)}
			if !killing { // Nobody asks for the last words of a life that was ended.
				end.printed = c.parent.printed()
			}
			var left []byte
			if suite := c.cfg.Suite; suite != nil && suite.Leaves != "" {
				left, _ = os.ReadFile(filepath.Join(c.parent.root, suite.Leaves)) // It may have ended too soon.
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

// end ends the life, and keeps its parent for another.
func (c *child) end() {
	if c.parent == nil || c.parent.end != nil {
		return
	}
	if !c.ended {
		_ = c.exchange(&exchanged{turn: wire.Append(nil, &wire.Turn{Kill: true})}, true) // It says that the life has ended.
	}
	if c.forked && c.parent.end == nil {
		keep(c.parent)
	}
}
