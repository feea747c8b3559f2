package bubble

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/play/cputime"
)

const (
	tick = 100 * time.Millisecond
	// blockedTicks is how many looks in a row must find the bubble blocked. One is
	// not enough: a goroutine outside may hold a lock for a moment.
	blockedTicks = 4
	// spinLimit is the processor time that one step may take. The wall clock would
	// blame the operator for a busy machine.
	spinLimit = 5 * time.Second
	// outsideTicks bounds a wait for the operating system.
	outsideTicks = 200
)

// Stall is a bubble that stopped moving.
type Stall struct {
	// Lock is true when a goroutine waits for a mutex.
	Lock      bool
	Diagnosis string
}

func (s *Stall) Error() string { return s.Diagnosis }

// watch waits for a bubble from outside it.
func watch(done <-chan bool, progress *atomic.Int64) (leaked bool, err error) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var seen int64
	var used time.Duration
	for still, blocked := 0, 0; ; {
		select {
		case leaked := <-done:
			return leaked, nil
		case <-ticker.C:
		}
		if now := progress.Load(); now != seen || still == 0 {
			seen, used, still, blocked = now, cputime.Used(), 1, 0
			continue
		}
		still++
		goroutines := newestBubble()
		if blocked++; slices.ContainsFunc(goroutines, active) {
			blocked = 0
		}
		switch {
		case blocked >= blockedTicks:
			return true, diagnoseBlocked(goroutines)
		case cputime.Used()-used > spinLimit:
			return true, diagnoseActive(goroutines, fmt.Sprintf("has computed for %s without blocking: an endless loop?", spinLimit))
		case still > outsideTicks && slices.ContainsFunc(goroutines, inSystemCall):
			return true, diagnoseActive(goroutines, "waits for the operating system, which the simulator cannot schedule")
		}
	}
}

var bubbleNumber = regexp.MustCompile(`synctest bubble (\d+)`)

// newestBubble returns the goroutines of the current run, leaving out those that
// earlier runs leaked.
func newestBubble() []callsite.Goroutine {
	dump := make([]byte, 1<<20)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	var newest []callsite.Goroutine
	highest := 0
	for _, g := range callsite.Parse(string(dump[:n])) {
		match := bubbleNumber.FindStringSubmatch(g.State)
		if match == nil {
			continue
		}
		number, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
		if number > highest {
			highest, newest = number, nil
		}
		if number == highest {
			newest = append(newest, g)
		}
	}
	return newest
}

// leakSite is worked out once, since a dump of all goroutines is costly.
var leakSite = sync.OnceValue(func() string {
	var sites []string
	for _, g := range newestBubble() {
		if site := callsite.Innermost(g.Frames); site != "" {
			return site
		}
		sites = append(sites, where(g))
	}
	return cmp.Or(append(sites, "an unknown place")...)
})

// LeakSite says where a goroutine waits that the first leaking run of this process has left
// behind. It is to be called right after a run that has leaked.
func LeakSite() string { return leakSite() }

func stateIs(g callsite.Goroutine, states ...string) bool {
	return slices.ContainsFunc(states, func(state string) bool { return strings.HasPrefix(g.State, state) })
}

func durable(g callsite.Goroutine) bool      { return strings.Contains(g.State, "(durable)") }
func inSystemCall(g callsite.Goroutine) bool { return stateIs(g, "syscall", "IO wait") }
func wantsLock(g callsite.Goroutine) bool    { return stateIs(g, "sync.Mutex", "sync.RWMutex") }
func active(g callsite.Goroutine) bool {
	return !durable(g) && !stateIs(g, "sync.", "chan ", "select")
}

func where(g callsite.Goroutine) string {
	if len(g.Frames) == 0 {
		return "an unknown place"
	}
	library := max(0, slices.IndexFunc(g.Frames, func(f callsite.Frame) bool { return strings.Contains(f.Package(), ".") }))
	return cmp.Or(callsite.Innermost(g.Frames), g.Frames[library].String())
}

func diagnoseActive(goroutines []callsite.Goroutine, what string) *Stall {
	at := slices.IndexFunc(goroutines, func(g callsite.Goroutine) bool { return active(g) && callsite.Innermost(g.Frames) != "" })
	if at < 0 {
		return &Stall{Diagnosis: "a limit of the simulator: code that is not the operator's " + what}
	}
	return &Stall{Diagnosis: fmt.Sprintf("the operator's goroutine at %s %s", where(goroutines[at]), what)}
}

func diagnoseBlocked(goroutines []callsite.Goroutine) *Stall {
	if at := slices.IndexFunc(goroutines, wantsLock); at >= 0 {
		return diagnoseLock(goroutines[at], goroutines)
	}
	at := slices.IndexFunc(goroutines, func(g callsite.Goroutine) bool { return !durable(g) })
	if at < 0 {
		return &Stall{Diagnosis: "every goroutine of the run is blocked"}
	}
	return &Stall{Diagnosis: fmt.Sprintf("a limit of the simulator: the goroutine at %s waits on a channel or WaitGroup that was made "+
		"outside the run, which stops the virtual clock; make it in Setup", where(goroutines[at]))}
}

// diagnoseLock names the likely holder. A mutex does not know its owner, so this
// takes the blocked goroutine whose stack is nearest to the waiter's.
func diagnoseLock(waiter callsite.Goroutine, goroutines []callsite.Goroutine) *Stall {
	holder, nearest := "", 0
	for _, g := range goroutines {
		// A goroutine that waits on a condition variable has let go of its lock.
		if !durable(g) || stateIs(g, "sync.Cond.Wait") || callsite.Innermost(g.Frames) == "" {
			continue
		}
		nearness := 1
		for _, f := range g.Frames {
			if f.Own() && slices.ContainsFunc(waiter.Frames, func(w callsite.Frame) bool { return w.File == f.File }) {
				nearness += 2
			}
			if strings.HasSuffix(f.Function, ".RoundTrip") {
				nearness += 3
			}
		}
		if nearness > nearest {
			holder, nearest = where(g), nearness
		}
	}
	if holder == "" {
		return &Stall{Lock: true, Diagnosis: fmt.Sprintf("the goroutine at %s waits for a mutex that nothing will unlock", where(waiter))}
	}
	return &Stall{Lock: true, Diagnosis: fmt.Sprintf(
		"a mutex is held across a call that blocks, most likely at %s, while the goroutine at %s waits for it", holder, where(waiter))}
}
