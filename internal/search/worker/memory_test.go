package worker

import (
	"runtime"
	"testing"
)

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
