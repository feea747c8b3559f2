package program

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
)

// key hashes all that a process has seen.
type key [sha256.Size]byte

func keyOf(binary build.Binary, c pod.Container) key {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q", binary.Path, c.Args, c.Env)
	hashFiles(hash, c.Files)
	return key(hash.Sum(nil))
}

func hashFiles(hash io.Writer, files pod.Files) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q %d %s", name, len(files[name]), files[name])
	}
}

// parent is a program that has initialised its packages, or has also been through an
// opening, and waits to be asked for a life.
type parent struct {
	key key
	// dir holds its log and root, the folder that it takes for the whole file system.
	dir, root string
	// initial is what root held when it began to wait, and logged the size of the log that counts.
	initial pod.Files
	logged  int64
	process *os.Process
	pipes   *pipes
	reports wire.Receiver
	log     *os.File
	// end is set once it is closed.
	end *ended
}

// idleLimit is how many parents a process keeps: enough for two replicas of two releases, and two openings.
const idleLimit = 6

// idle has the parents that no life is using, the most recently used one last.
var idle struct {
	sync.Mutex
	parents []*parent
}

// runtimeVariables hold a program to one thread, and to collections that the run decides.
// The limit is only for a turn that would otherwise exhaust the machine.
var runtimeVariables = []string{"GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=4GiB", "GOTRACEBACK=single"}

func environment(own []string) []string {
	debug := "GODEBUG="
	env := slices.DeleteFunc(slices.Clone(own), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		if name == "GODEBUG" {
			debug += value + ","
		}
		return name == "GODEBUG" || slices.ContainsFunc(runtimeVariables, func(v string) bool { return strings.HasPrefix(v, name+"=") })
	})
	return slices.Concat(env, runtimeVariables, []string{debug + "asyncpreemptoff=1"})
}

// idleParent takes the idle parent that has a key, or returns nil.
func idleParent(cfg Config, k key) *parent {
	idle.Lock()
	defer idle.Unlock()
	at := slices.IndexFunc(idle.parents, func(p *parent) bool { return p.key == k })
	if at < 0 {
		return nil
	}
	p := idle.parents[at]
	idle.parents, p.pipes.waiting = slices.Delete(idle.parents, at, at+1), cfg.Alive
	return p
}

// parentFor takes an idle parent that fits, or starts one.
func parentFor(cfg Config, k key, c pod.Container) (*parent, error) {
	if p := idleParent(cfg, k); p != nil {
		return p, nil
	}
	p := &parent{key: k}
	if err := p.start(cfg, c); err != nil {
		_ = p.close() // err says why.
		return nil, err
	}
	return p, nil
}

func (p *parent) start(cfg Config, c pod.Container) (err error) {
	if p.dir, err = os.MkdirTemp(filepath.Dir(cfg.Binary.Path), "life-"); err != nil {
		return err
	}
	p.root = filepath.Join(p.dir, "root")
	if p.log, err = os.OpenFile(filepath.Join(p.dir, "log"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(p.root, 0o700), update(p.root, nil, c.Files), linkOutput(p.root, p.log.Name())); err != nil {
		return err
	}
	if p.process, p.pipes, err = spawn(cfg.Binary.Path, c.Args, environment(c.Env), p.root, p.log); err != nil {
		return err
	}
	p.pipes.waiting = cfg.Alive
	p.reports.From = bufio.NewReaderSize(p.pipes, 1<<16)
	return p.awaitRest()
}

// awaitRest returns once the process waits for an order.
func (p *parent) awaitRest() (err error) {
	if _, err := p.reports.Word(); err != nil {
		hung := errors.Is(err, os.ErrDeadlineExceeded)
		if hung {
			quit(p.process.Pid)
			_, _ = io.Copy(io.Discard, p.pipes) // It returns once the stacks are printed.
		}
		p.close().hung = hung
		return p.end
	}
	p.initial, err = snapshot(p.root)
	return err
}

// hold makes a parent of the life that the process itself has become.
func (p *parent) hold(k key) error {
	p.key = k
	_, p.logged = p.readLog(math.MaxInt64)
	if _, err := p.pipes.Write(binary.LittleEndian.AppendUint32(nil, wire.Hold)); err != nil {
		return p.close()
	}
	return p.awaitRest()
}

// openFiles returns the files and pipes that the process has open, whose positions and
// content its children would share. Its output and its poller do no harm.
func (p *parent) openFiles() (open []string) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.process.Pid)) // The pattern is well formed.
	for _, link := range descriptors {
		if target, _ := os.Readlink(link); !strings.HasPrefix(target, "anon_inode:") && !strings.HasPrefix(target, p.root+"/dev/") {
			open = append(open, link+" "+target)
		}
	}
	return open
}

// restore undoes what the last life did to the files and the log.
func (p *parent) restore() error {
	now, err := snapshot(p.root)
	if err != nil {
		return err
	}
	return errors.Join(update(p.root, now, p.initial), p.log.Truncate(p.logged))
}

// logLimit is how much of the end of a log is read.
const logLimit = 1 << 20

func (p *parent) readLog(from int64) (text string, size int64) {
	info, err := p.log.Stat()
	if err != nil {
		return "", from
	}
	if from = max(from, info.Size()-logLimit); from >= info.Size() {
		return "", info.Size()
	}
	data, _ := io.ReadAll(io.NewSectionReader(p.log, from, logLimit)) // A part is better than nothing.
	return string(data), info.Size()
}

func (p *parent) printed() string {
	text, _ := p.readLog(0)
	return text
}

// close ends the parent and any life of it, removes its files, and says how it ended.
func (p *parent) close() *ended {
	if p.end != nil {
		return p.end
	}
	p.end = &ended{}
	if p.process != nil {
		killGroup(p.process.Pid)
		if state, err := p.process.Wait(); err == nil {
			p.end.status, _ = state.Sys().(syscall.WaitStatus)
		}
		p.pipes.close()
	}
	if p.log != nil {
		p.end.printed = p.printed()
		_ = p.log.Close() // Only the program has written to it.
	}
	_ = os.RemoveAll(p.dir) // What is left goes with the binary's folder.
	return p.end
}

func keep(p *parent) {
	idle.Lock()
	defer idle.Unlock()
	if idle.parents = append(idle.parents, p); len(idle.parents) > idleLimit {
		_ = idle.parents[0].close() // How it ended is our doing.
		idle.parents = idle.parents[1:]
	}
}

// Retire ends the idle processes of the binaries in a folder.
func Retire(folder string) { retire(func(p *parent) bool { return filepath.Dir(p.dir) == folder }) }

// RetireAll ends every idle process. One that outlived this process would be left for init
// to collect, and its processor time would be missing from that of the command.
func RetireAll() { retire(func(*parent) bool { return true }) }

func retire(chosen func(*parent) bool) {
	idle.Lock()
	defer idle.Unlock()
	idle.parents = slices.DeleteFunc(idle.parents, func(p *parent) bool { return chosen(p) && p.close() != nil })
}
