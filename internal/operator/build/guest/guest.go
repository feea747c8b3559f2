//go:build unix

// Package guest is the simulator's part of a program. Package build links it into the
// operator's binary, and edits the standard library and Kubernetes' libraries to call
// its exported functions. No other code imports it.
//
// The program has one thread and is never preempted, so nothing here needs a lock. Other
// packages may call in while they are initialised, perhaps before this one is, so no
// variable here may have an initial value.
package guest

import (
	"bufio"
	"cmp"
	"crypto/ed25519"
	"os"
	_ "os/signal" // For deliverSignal.
	"runtime"
	"syscall"
	_ "unsafe" // For go:linkname.

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

// These are in hooks/runtime.txt and hooks/signal.txt.

//go:linkname awaitIdle runtime.simAwaitIdle
func awaitIdle() (nextTimer int64)

//go:linkname beginLife runtime.simBeginLife
func beginLife(seed uint64)

//go:linkname setClock runtime.simSetClock
func setClock(now int64)

//go:linkname collectAbove runtime.simCollectAbove
func collectAbove(heapBytes uint64)

//go:linkname currentTask runtime.simTask
func currentTask() uint32

//go:linkname enterTask runtime.simEnterTask
func enterTask(task uint32)

//go:linkname deliverSignal os/signal.simDeliver
func deliverSignal(syscall.Signal) (handled bool)

//go:linkname startingStackSize runtime.startingStackSize
var startingStackSize uint32

// firstStack saves most goroutines from outgrowing theirs. The runtime would learn such a
// size from its collections, which few lives have.
const firstStack = 16 << 10

// garbageAllowance is how much a life may allocate between two collections. They happen
// only between turns, so that they depend on nothing but the run.
const garbageAllowance = 64 << 20

var (
	// turns is nil while packages are initialised.
	turns   *wire.Receiver
	pending wire.Report
	encoded []byte
	named   map[uintptr]bool
	alone   bool
	// until is how far the program may move its own clock.
	until int64
)

// Live is the last of the program's initialisation. It returns in a process that is to
// run main, which on Linux is a child for each life.
func Live() {
	startingStackSize = firstStack
	ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) // Each life would compute a table to read its certificate.
	turns = &wire.Receiver{From: bufio.NewReaderSize(descriptor(wire.In), 1<<16)}
	say(wire.Initialised)
	awaitLife()
	takeTurn()
	go func() {
		for {
			// A goroutine that spins would keep a collection from ending, so all must be blocked first.
			awaitIdle()
			collectAbove(garbageAllowance)
			timer := awaitIdle()
			for ; timer != 0 && timer <= until && len(pending.Events) == 0; timer = awaitIdle() {
				setClock(timer)
				pending.Clock = timer
			}
			pending.Timer, pending.Idle = timer, true
			flush()
			takeTurn()
		}
	}()
}

func takeTurn() {
	length, err := turns.Word()
	for ; length == wire.Hold; length, err = turns.Word() {
		say(wire.Initialised)
		awaitLife()
	}
	var turn wire.Turn
	if err != nil || turns.Message(length, &turn) != nil || turn.Kill {
		syscall.Exit(0)
	}
	if turn.Seed != 0 {
		beginLife(turn.Seed)
	}
	if turn.Start != nil {
		alone, workingDir, os.Args = turn.Start.Alone, cmp.Or(turn.Start.Dir, workingDir), append(os.Args, turn.Start.Args...)
	}
	setClock(turn.Now)
	until = turn.Until
	for _, reply := range turn.Replies {
		hear(reply)
	}
	for _, request := range turn.Requests {
		go serve(request)
	}
	for _, work := range turn.Work {
		queues[work.Queue-1].hand(work)
	}
	if turn.Terminate && !deliverSignal(syscall.SIGTERM) {
		syscall.Exit(128 + int(syscall.SIGTERM))
	}
}

// tell adds an event of the calling goroutine's task to the turn's report.
func tell(event wire.Event) {
	event.Task = currentTask()
	pending.Events = append(pending.Events, event)
}

// tellNow is for what may explain an exit, which takes the rest of the report with it.
func tellNow(event wire.Event) {
	if tell(event); turns != nil {
		clock := pending.Clock
		flush()
		pending.Clock, until = clock, 0
	}
}

func flush() {
	encoded = wire.Append(encoded[:0], &pending)
	if _, err := descriptor(wire.Out).Write(encoded); err != nil {
		syscall.Exit(0) // The simulator has gone.
	}
	pending = wire.Report{Frames: pending.Frames[:0], Events: pending.Events[:0]}
}

// stack returns the caller's stack, and names the frames that the simulator has not met.
func stack() []uintptr {
	var buffer [64]uintptr
	pcs := append([]uintptr(nil), buffer[:runtime.Callers(3, buffer[:])]...)
	if named == nil {
		named = map[uintptr]bool{}
	}
	for i, pc := range pcs {
		if !named[pc] {
			named[pc] = true
			f, _ := runtime.CallersFrames(pcs[i : i+1]).Next()
			pending.Frames = append(pending.Frames, wire.Frame{PC: pc, Function: f.Function, File: f.File, Line: f.Line})
		}
	}
	return pcs
}

// descriptor reads and writes with the whole program standing still.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	for {
		if n, err := syscall.Read(int(d), p); n > 0 {
			return n, nil
		} else if err != syscall.EINTR { //nolint:errorlint // It comes straight from the system.
			syscall.Exit(0) // The simulator has gone.
		}
	}
}

func (d descriptor) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n, err := syscall.Write(int(d), rest)
		if err != nil && err != syscall.EINTR { //nolint:errorlint // As above.
			return 0, err
		}
		rest = rest[max(n, 0):]
	}
	return len(p), nil
}

// scratch keeps say and order from allocating.
var scratch [4]byte

// say writes a word in place of a message.
func say(word uint32) {
	scratch = [4]byte{byte(word), byte(word >> 8), byte(word >> 16), byte(word >> 24)}
	_, _ = descriptor(wire.Out).Write(scratch[:]) // If the simulator has gone, the next read says so.
}

// order waits for the simulator's wish for the next life.
func order() byte {
	_, _ = descriptor(wire.In).Read(scratch[:1]) // It does not return from an error.
	return scratch[0]
}
