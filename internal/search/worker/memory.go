package worker

import (
	"runtime"
	"runtime/debug"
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
	limitGarbage(metric(gcPercent))
})

const (
	// maxGarbage is the most room for garbage, until half of the live heap is more.
	maxGarbage = 256 << 20
	gcPercent  = "/gc/gogc:percent"
)

// limitGarbage sets the collector's pace after each collection, so that a long run does not
// take twice the memory that it needs. usual is the pace that GOGC asks for.
func limitGarbage(usual uint64) {
	runtime.AddCleanup(new(*byte), func(usual uint64) {
		live := liveHeap()
		if percent := min(usual, 100*max(maxGarbage, live/2)/(live+heapBallast)); percent != metric(gcPercent) {
			debug.SetGCPercent(int(percent)) //nolint:gosec // It is below 300.
		}
		limitGarbage(usual)
	}, usual)
}

// Two things are never freed: goroutines that outlive their run, with all that they
// refer to, and the record, outside the heap, that Go makes each time a WaitGroup is
// used in a bubble. That is 2 to 4 KiB a run.
const (
	maxGoroutines = ballastStacks + 500
	maxHeapGrowth = 128 << 20 // The runs that others are compared with take up to this much.
	maxOffHeap    = 24 << 20
)

// wear tells when a process should make way for a fresh one.
type wear struct {
	// maxHeap has room for what the first run left, and for as much again for a run
	// that is under way. It is 0 until then.
	maxHeap uint64
}

// tooMuch is called after each run.
func (w *wear) tooMuch() bool {
	if w.maxHeap == 0 {
		runtime.GC()
		w.maxHeap = 2*liveHeap() + maxHeapGrowth
	}
	return runtime.NumGoroutine() > maxGoroutines || liveHeap() > w.maxHeap || metric("/memory/classes/other:bytes") > maxOffHeap
}

// liveHeap is what the last collection found, without the ballast.
func liveHeap() uint64 { return metric("/gc/heap/live:bytes") - uint64(ballast.Cap()) }

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
