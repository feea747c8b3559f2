// Package bubble runs a function on a virtual clock, with the process's sources
// of chance seeded, under a watchdog that names the cause when it stops moving.
package bubble

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// one admits one bubble at a time, since the random sources and the default
// transport belong to the whole process.
var one sync.Mutex

// Disposable says that the process ends after a stall. What the run took over is then
// not given back, since that would be a data race with the goroutines still in there.
var Disposable atomic.Bool

// Bubble is handed to the function that runs inside one.
type Bubble struct {
	t        *testing.T
	progress atomic.Int64
}

// Idle returns once every other goroutine in the bubble is blocked.
func (b *Bubble) Idle() {
	synctest.Wait()
	b.Alive()
}

// Alive tells the watchdog that the run has not stalled.
func (b *Bubble) Alive() { b.progress.Add(1) }

// Options is how a bubble is run.
type Options struct {
	// Occupy brackets the run, outside the bubble, at a time when no other bubble of
	// this package exists.
	Occupy func() (leave func())
	// Unwatched is for a run that waits for the real world, or for a person.
	Unwatched bool
}

// Run calls f in a new bubble whose clock reads objects.Epoch. leaked says that
// goroutines were left behind. If the error is a *Stall, f is still in there and
// whatever it holds stays held.
func Run(f func(*Bubble), options Options) (leaked bool, err error) {
	one.Lock()
	defer one.Unlock()
	giveBack := func(undo func()) {
		if err == nil || !Disposable.Load() {
			undo()
		}
	}
	if options.Occupy != nil {
		defer giveBack(options.Occupy())
	}
	b := &Bubble{}
	done := make(chan bool, 1)
	defer giveBack(tame())
	go func() {
		defer func() {
			// synctest panics when goroutines outlive the bubble.
			r := recover()
			if r != nil && !strings.HasPrefix(fmt.Sprint(r), "deadlock: main bubble goroutine has exited") {
				panic(r)
			}
			done <- r != nil
		}()
		// synctest.Test reads little of its T. Nothing promises that a zero one
		// will do, so a test of this package checks it.
		synctest.Test(&testing.T{}, func(t *testing.T) {
			b.t = t
			time.Sleep(time.Until(objects.Epoch))
			f(b)
		})
	}()
	if options.Unwatched {
		return <-done, nil
	}
	return watch(done, &b.progress)
}

// Inside reports whether the calling goroutine is in a bubble, whose clock has no
// monotonic reading.
func Inside() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading, which is the point.
}
