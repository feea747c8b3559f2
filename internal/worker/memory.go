package worker

import (
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
)

const (
	heapBallast    = 96 << 20
	ballastStacks  = 256
	ballastPerCall = 14 << 10
)

// ballast is never touched, so it takes no memory. A slice would be zeroed.
var ballast strings.Builder

// TuneRuntime suits the process to making many short runs. It cannot be undone.
//
// Little outlives a run, so the collector would run very often: a ballast gives it
// a fixed amount of room on top of twice the live heap. And a run starts hundreds
// of goroutines that outgrow their first stack, which the runtime sizes after the
// average that it sees: parked goroutines with large frames raise that to 16 KiB.
var TuneRuntime = sync.OnceFunc(func() {
	ballast.Grow(heapBallast)
	var parked sync.WaitGroup
	parked.Add(ballastStacks)
	for range ballastStacks {
		go func() {
			var frame [ballastPerCall]byte
			parked.Done()
			<-make(chan struct{})
			runtime.KeepAlive(&frame)
		}()
	}
	parked.Wait()
	runtime.GC()
})

// Two things are never freed: goroutines that outlive their run, and the record, outside
// the heap, that Go makes each time a WaitGroup is used in a bubble. That is 2 to 4 KiB a run.
const (
	maxGoroutines = ballastStacks + 500
	maxOffHeap    = 24 << 20
)

// wornOut reports whether the process should make way for a fresh one.
func wornOut() bool {
	offHeap := []metrics.Sample{{Name: "/memory/classes/other:bytes"}}
	metrics.Read(offHeap)
	return runtime.NumGoroutine() > maxGoroutines || offHeap[0].Value.Uint64() > maxOffHeap
}
