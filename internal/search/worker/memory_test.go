package worker

import (
	"runtime"
	"testing"
)

var usualPace = metric(gcPercent)

func TestALargeHeapGetsLessRoomForGarbage(t *testing.T) {
	TuneRuntime()
	// The pace is set in another goroutine, a while after a collection.
	comesTo := func(holds func() bool) bool {
		for range 1000 {
			if runtime.GC(); holds() {
				return true
			}
		}
		return false
	}
	large := make([]byte, 4*maxGarbage)
	if !comesTo(func() bool { return metric("/gc/heap/goal:bytes")-metric("/gc/heap/live:bytes") < 5*maxGarbage/2 }) {
		t.Errorf("a heap of %d MiB may grow by %d%%", len(large)>>20, metric(gcPercent))
	}
	runtime.KeepAlive(large)
	if !comesTo(func() bool { return metric(gcPercent) == usualPace }) {
		t.Errorf("the pace stays at %d%% once the heap is small again", metric(gcPercent))
	}
}

func TestAProcessIsWornOutByWhatRunsLeaveOnTheHeap(t *testing.T) {
	var worn wear
	first := make([]byte, 2*maxHeapGrowth)
	if worn.tooMuch() {
		t.Fatal("what the first run keeps counts as wear")
	}
	second := make([]byte, len(first))
	if runtime.GC(); worn.tooMuch() {
		t.Fatal("a run as large as the first counts as wear")
	}
	leaked := make([]byte, len(first))
	if runtime.GC(); !worn.tooMuch() {
		t.Error("a leak goes unnoticed")
	}
	runtime.KeepAlive([][]byte{first, second, leaked})
}
