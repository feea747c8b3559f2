// Package program is the simulator's side of a program: it starts each life of a binary
// that package build made, and turns what the binary reports into the calls, queues and
// tasks of a process. The program runs only during a turn, while the run stands still.
package program

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/pod"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/sim/trace"
)

// Config is what a program needs from its run, beside what every process does.
type Config struct {
	// Binary is in a temporary folder, which also takes the program's files.
	Binary build.Binary
	Pod    *pod.Pod
	// Chance seeds this life. Alone says that no other replica runs.
	Chance uint64
	Alone  bool
	// Opening is set for a life that begins as it does in other runs. Once it says that
	// this is over, it gives the seed for the rest.
	Opening func() (seed uint64, over bool)
	// Idle returns once the run's other goroutines are blocked, and Alive tells its
	// watchdog that a long turn is being watched here.
	Idle, Alive func()
	// Refused hears of what a task wanted of the machine.
	Refused func(*process.Task, lack.Lack)
	// Wants hears of each kind that the program looks for.
	Wants func(kind schema.GroupVersionKind, watched bool)
	// Suite is set for a test binary.
	Suite *Suite
}

// Suite is what a test binary needs from its run.
type Suite struct {
	// Args are added to the Pod's after its packages are initialised.
	Args []string
	// Hear gets the events of its specs and servers, and the reads of caches outside any task.
	Hear func(wire.Event)
	// Exited gets the end of what it printed, and the file that it left at the path Leaves.
	Leaves string
	Exited func(printed string, left []byte)
}

// life is the body of a process that is a program.
type life struct {
	*process.Process
	cfg Config

	// turning is held during a turn, and guards what a turn touches.
	turning sync.Mutex
	child   *child
	over    bool
	frames  map[uintptr]callsite.Frame
	// unheard is what the program has reported and Run has yet to act on.
	unheard []wire.Event
	exit    *process.Exit
	due     time.Time
	timer   *time.Timer
	// instant is the time of the latest turn, and turns how many there have been then.
	instant time.Time
	turns   int
	// clock is the time to which it has gone on alone. silent counts the turns that only
	// its timers have caused since afterStep, the first of them at silentSince.
	clock, silentSince time.Time
	silent             int
	afterStep          *trace.Step

	// mu guards what the run's goroutines have for the next turn, and what they ask about.
	mu     sync.Mutex
	outbox wire.Turn
	// speaker is the step that the next turn goes on with, if it is known.
	speaker  *trace.Step
	tasks    map[uint32]*task
	lastTask uint32
	calls    map[uint32]context.CancelFunc // the requests that have not had their whole answer
	servers  map[int]bool                  // by port; true with TLS
	controllers
}

// Start returns a process that begins at its first Run.
func Start(shared process.Config, cfg Config) *process.Process {
	l := &life{
		cfg: cfg, frames: map[uintptr]callsite.Frame{}, tasks: map[uint32]*task{}, calls: map[uint32]context.CancelFunc{}, servers: map[int]bool{},
		outbox:      wire.Turn{Seed: cfg.Chance, Start: &wire.Start{Alone: cfg.Alone}},
		controllers: controllers{since: time.Now(), queues: map[uint32]*queue{}},
	}
	if cfg.Suite != nil {
		l.outbox.Start.Args = cfg.Suite.Args
	}
	shared.Serial = false // A mutex is an ordinary wait here.
	l.Process = process.New(shared, l)
	return l.Process
}

// A program that keeps calling what has no gate, such as discovery, is made to take time.
const (
	turnsAtOnce = 500
	breather    = 10 * time.Millisecond
)

// Timers that wake a program for nothing would be most of its turns. After silentTurns of
// those with no step between, it may go through its timers alone until it has something to
// say, while the run waits. That delays the run by at most an eighth of the silence.
const (
	silentTurns   = 10
	longestStride = 5 * time.Second
)

// Run implements process.Body.
func (l *life) Run() bool {
	now := time.Now()
	switch {
	case l.Dead():
		l.end()
		return false
	case len(l.unheard) > 0 || l.exit != nil:
	case l.stuck() != nil:
		l.exit = l.stuck()
	case now.Equal(l.instant) && l.turns >= turnsAtOnce:
		l.wakeAt(now.Add(breather))
		return false
	default:
		turn, speaker, wanted := l.takeOutbox()
		if !wanted && (l.due.IsZero() || now.Before(l.due)) {
			return false
		}
		if l.silent++; wanted || l.Recorder.Latest() != l.afterStep {
			l.silent, l.afterStep, l.silentSince = 0, l.Recorder.Latest(), now
		}
		if l.silent > silentTurns && !l.Scheduler.Busy() && l.cfg.Suite == nil { // A test would notice the delay.
			turn.Until = now.Add(min(now.Sub(l.silentSince)/8, longestStride)).UnixNano()
		}
		if l.turn(turn, speaker); l.clock.After(now) {
			time.Sleep(l.clock.Sub(now))
			l.cfg.Idle()
		}
	}
	for len(l.unheard) > 0 {
		event := l.unheard[0]
		l.unheard = l.unheard[1:]
		l.hear(event)
	}
	if l.exit != nil {
		l.Exit(*l.exit)
		l.Kill()
		l.Scheduler.Poke()
	}
	return true
}

// takeOutbox returns what is to be sent, in an order that no race decides.
func (l *life) takeOutbox() (turn wire.Turn, speaker *trace.Step, wanted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn, speaker, l.outbox, l.speaker = l.outbox, l.speaker, wire.Turn{}, nil
	slices.SortFunc(turn.Replies, func(a, b wire.Reply) int { return cmp.Compare(a.ID, b.ID) })
	return turn, speaker, turn.Start != nil || turn.Terminate || len(turn.Replies)+len(turn.Work) > 0
}

// turn lets the program run until it is blocked. What it logs goes to speaker.
func (l *life) turn(turn wire.Turn, speaker *trace.Step) {
	l.turning.Lock()
	defer l.turning.Unlock()
	if l.over || l.exit != nil {
		return
	}
	now := time.Now()
	if l.turns++; !now.Equal(l.instant) {
		l.instant, l.turns = now, 0
	}
	turn.Now = now.UnixNano()
	var err error
	if l.child == nil {
		l.child, err = newChild(l.cfg, turn.Start)
	} else if l.cfg.Opening != nil {
		if seed, over := l.cfg.Opening(); over {
			turn.Seed, l.cfg.Opening = seed, nil
		}
	}
	if err == nil {
		var e *exchanged
		e, err = l.child.play(&turn, l.Recorder.Detail)
		for _, report := range e.reports {
			l.take(report)
		}
		if l.Recorder.Detail {
			for _, line := range logLines(e.printed) {
				l.Recorder.Log(speaker, line)
			}
		}
	}
	if end, ok := errors.AsType[*ended](err); ok && l.cfg.Suite != nil {
		l.cfg.Suite.Exited(end.printed, end.left)
	}
	if err != nil {
		l.exit = l.explain(err)
	}
}

func (l *life) take(report *wire.Report) {
	for _, f := range report.Frames {
		if frame, shown := l.frame(callsite.Frame{Function: f.Function, File: f.File, Line: f.Line}); shown {
			l.frames[f.PC] = frame
		}
	}
	if l.unheard = append(l.unheard, report.Events...); !report.Idle {
		return
	}
	l.clock = time.Unix(0, report.Clock)
	if l.due = (time.Time{}); report.Timer != 0 {
		l.due = time.Unix(0, report.Timer)
		l.wakeAt(l.due)
	}
}

func (l *life) wakeAt(at time.Time) {
	if l.timer == nil {
		l.timer = time.AfterFunc(time.Until(at), l.Scheduler.Poke)
	} else {
		l.timer.Reset(time.Until(at))
	}
}

// end ends the operating system's process, if that is still to do.
func (l *life) end() {
	l.turning.Lock()
	defer l.turning.Unlock()
	if !l.over && l.child != nil {
		l.child.end()
	}
	if l.over = true; l.timer != nil {
		l.timer.Stop()
	}
}

// post adds to the next turn.
func (l *life) post(add func(*wire.Turn)) {
	l.mu.Lock()
	add(&l.outbox)
	l.mu.Unlock()
	l.Scheduler.Poke()
}

// Stop implements process.Body.
func (l *life) Stop() { l.post(func(t *wire.Turn) { t.Terminate = true }) }
