package program

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
)

// parent is a program that has initialised its packages, and waits to be asked for a life.
type parent struct {
	// key hashes all that its initialisation could see.
	key [sha256.Size]byte
	// dir holds its log and root, the folder that it takes for the whole file system.
	dir, root string
	// initial is what root held after the initialisation.
	initial pod.Files
	process *os.Process
	pipes   *pipes
	log     *os.File
	// end is set once it is closed.
	end *ended
}

// idleLimit is how many parents a process keeps: enough for two replicas of two releases.
const idleLimit = 4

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

// parentFor takes an idle parent that fits, or starts one.
func parentFor(cfg Config, c pod.Container) (*parent, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q", cfg.Binary.Path, c.Args, c.Env)
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		fmt.Fprintf(hash, "%q %d %s", name, len(c.Files[name]), c.Files[name])
	}
	p := &parent{key: [sha256.Size]byte(hash.Sum(nil))}
	idle.Lock()
	if at := slices.IndexFunc(idle.parents, func(other *parent) bool { return other.key == p.key }); at >= 0 {
		p = idle.parents[at]
		idle.parents = slices.Delete(idle.parents, at, at+1)
	}
	idle.Unlock()
	if p.process != nil {
		p.pipes.waiting = cfg.Alive
		return p, nil
	}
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
	if _, _, err := wire.NewReceiver[wire.Report](p.pipes).Receive(); err != nil {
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

// restore undoes what the last life did to the files.
func (p *parent) restore() error {
	now, err := snapshot(p.root)
	if err != nil {
		return err
	}
	return update(p.root, now, p.initial)
}

// logLimit is how much of the end of a log is read.
const logLimit = 1 << 20

func (p *parent) readLog(from int64) (text string, size int64) {
	info, err := p.log.Stat()
	if err != nil {
		return "", from
	}
	from = max(from, info.Size()-logLimit)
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
func Retire(folder string) {
	idle.Lock()
	defer idle.Unlock()
	idle.parents = slices.DeleteFunc(idle.parents, func(p *parent) bool { return filepath.Dir(p.dir) == folder && p.close() != nil })
}
