// Package scheduler decides the order of everything that can race in a run, and
// which faults strike.
//
// Whatever can race offers a Move and waits. Once every goroutine is blocked the
// scheduler sorts the new moves by their labels, releases one, and waits again.
// A seeded run draws each choice from its seed. A directed run follows the plain
// order but for a list of departures, and any seeded run can be rewritten as one.
package scheduler

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

// ErrBudget ends a run that has used up its steps.
var ErrBudget = errors.New("the step budget ran out")

// Config describes one run.
type Config struct {
	Seed int64
	// Directed follows the plain order, so that only Script departs from it.
	Directed bool
	Script   []scenarios.Departure
	// Faults are the kinds that a seeded run may draw.
	Faults []scenarios.Fault
	// Instant rules out the faults that make a caller wait.
	Instant bool
	Budget  int
	// Opening begins the run in the plain order and with the timing of seed 0, until EndOpening.
	Opening bool
	// Pace may be nil.
	Pace Pace
	// Idle returns once every other goroutine is blocked.
	Idle func()
	// Released, if set, is called after each move, before the clock goes on.
	Released func()
}

// Condition says whether a wait is over. If it is not, next is the time at which
// that may change with no move being made, or zero.
type Condition func(now time.Time) (done bool, next time.Time)

type sleeper struct {
	until Condition
	wake  chan struct{}
}

// Scheduler runs one run.
type Scheduler struct {
	cfg   Config
	poked chan struct{}

	mu         sync.Mutex
	arrivals   []*Move
	lanes      []*Lane
	shared     map[laneKey]*Lane
	open       []*Move // scratch: the heads of the open lanes
	sleepers   []sleeper
	backlog    int
	foreground int
	stopped    bool
	// pollsResume is when polls go on, and heldPoll says that one waits for that.
	pollsResume time.Time
	heldPoll    bool

	random *rand.Rand
	swarm  swarm
	script script
	paused int
	// opened is the number of releases before the seed took over, or -1 until then.
	opened atomic.Int64
	log    history
}

// New returns a scheduler with faults on.
func New(cfg Config) *Scheduler {
	s := &Scheduler{
		cfg:    cfg,
		poked:  make(chan struct{}, 1),
		shared: map[laneKey]*Lane{},
		random: rand.New(rand.NewPCG(uint64(cfg.Seed), objects.Mix(uint64(cfg.Seed), 1))),
		script: newScript(cfg.Script),
	}
	if cfg.Opening {
		s.opened.Store(-1)
	}
	if !cfg.Directed {
		s.swarm = drawSwarm(s.random, cfg.Seed, cfg.Faults)
	}
	return s
}

// InOpening reports whether the seed is still to take over.
func (s *Scheduler) InOpening() bool { return s.opened.Load() < 0 }

// EndOpening lets the seed take over.
func (s *Scheduler) EndOpening() { s.opened.CompareAndSwap(-1, int64(s.Released())) }

// unruly reports whether the seed may strike and delay moves now. The caller holds s.mu.
func (s *Scheduler) unruly() bool { return s.paused == 0 && !s.InOpening() }

// Offer puts a move at its gate.
func (s *Scheduler) Offer(m *Move) { s.OfferAfter(m, 0) }

// OfferAfter puts a move at its gate once a delay has passed.
func (s *Scheduler) OfferAfter(m *Move, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	if !m.Background {
		s.foreground++
	}
	if m.Poll && !s.pollsResume.IsZero() && time.Until(s.pollsResume) > delay {
		delay, s.heldPoll = time.Until(s.pollsResume), true
	}
	if delay <= 0 {
		s.arrive(m)
		return
	}
	m.state = delayed
	m.timer = time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if m.state == delayed {
			s.arrive(m)
		}
	})
}

// HoldPolls puts off the polls that are offered from now on, until a time. It reports
// whether any has been put off since the last call.
func (s *Scheduler) HoldPolls(until time.Time) (held bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, s.pollsResume, s.heldPoll = s.heldPoll, until, false
	return held
}

func (s *Scheduler) arrive(m *Move) {
	m.state = arrived
	s.arrivals = append(s.arrivals, m)
	s.Poke()
}

// Withdraw takes a move back. It returns false if the move has been released.
func (s *Scheduler) Withdraw(m *Move) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch m.state {
	case finished:
		return false
	case fresh:
		return true
	case delayed:
		m.timer.Stop()
	case waiting:
		s.dequeue(m)
	case arrived, held: // Dropped when next looked at.
	}
	s.finish(m)
	s.Poke()
	return true
}

func (s *Scheduler) finish(m *Move) {
	m.state = finished
	if !m.Background {
		s.foreground--
	}
}

// Pass releases a move at once, on the caller's goroutine. It is for callers
// that hold a lock and so cannot wait at a gate.
func (s *Scheduler) Pass(m *Move) {
	s.mu.Lock()
	s.log.admit(m)
	m.state = finished
	strike := s.commit(m)
	s.mu.Unlock()
	m.Release(strike)
	s.Poke()
}

// Poke makes the scheduler look at its conditions again.
func (s *Scheduler) Poke() {
	select {
	case s.poked <- struct{}{}:
	default:
	}
}

// Busy reports whether a move that is not background work is still to come.
func (s *Scheduler) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.foreground > 0
}

// Await blocks until a condition holds. The condition runs on the scheduler's
// goroutine while all others are blocked. It reports false if the run has ended.
func (s *Scheduler) Await(until Condition) bool {
	wake := make(chan struct{}, 1)
	s.mu.Lock()
	if s.stopped {
		s.mu.Unlock()
		return false
	}
	s.sleepers = append(s.sleepers, sleeper{until, wake})
	s.mu.Unlock()
	s.Poke()
	_, ok := <-wake
	return ok
}

// Run releases moves until done is closed.
func (s *Scheduler) Run(done <-chan struct{}) error {
	defer s.stop()
	for {
		s.cfg.Idle()
		select {
		case <-done:
			return nil
		case <-s.poked:
		default:
		}
		now := time.Now()
		holdEnds := s.admit(now)
		woke, next := s.wakeOne(now)
		if woke {
			continue
		}
		m, strike, latency := s.choose(now)
		switch {
		case m == nil:
			s.sleep(now, soonest(next, holdEnds), done)
		case s.Released() > s.cfg.Budget:
			return ErrBudget
		default:
			if m.Release(strike); s.cfg.Released != nil {
				s.cfg.Released()
			}
			time.Sleep(latency)
		}
	}
}

// admit gives the moves that arrived since the last step their place, in an
// order that does not depend on which goroutine was first. It returns the time
// at which a hold next ends.
func (s *Scheduler) admit(now time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortStableFunc(s.arrivals, byLabel)
	for _, m := range s.arrivals {
		if m.state != arrived {
			continue
		}
		s.log.admit(m)
		if !s.holdBack(m, now) {
			s.enqueue(m)
		}
	}
	s.arrivals = s.arrivals[:0]
	return s.endHolds(now)
}

func (s *Scheduler) wakeOne(now time.Time) (woke bool, next time.Time) {
	s.mu.Lock()
	sleepers := s.sleepers
	s.mu.Unlock()
	for i, sleeper := range sleepers {
		done, at := sleeper.until(now)
		if done {
			s.mu.Lock()
			s.sleepers = slices.Delete(s.sleepers, i, i+1)
			s.mu.Unlock()
			sleeper.wake <- struct{}{}
			return true, time.Time{}
		}
		next = soonest(next, at)
	}
	return false, next
}

// commit logs the release of a move and decides whether a fault strikes it.
func (s *Scheduler) commit(m *Move) Strike {
	strike := s.script.release(m)
	if strike.Fault == "" && s.unruly() {
		strike = s.swarm.strike(s.random, m, s.cfg.Instant)
	}
	s.log.release(m, strike)
	return strike
}

// sleep lets the clock jump. It wakes at least once in a virtual minute, which
// tells the watchdog that the run is alive.
func (s *Scheduler) sleep(now, until time.Time, done <-chan struct{}) {
	timer := time.NewTimer(soonest(until, now.Add(time.Minute)).Sub(now))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.poked:
	case <-done:
	}
}

func (s *Scheduler) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, sleeper := range s.sleepers {
		close(sleeper.wake)
	}
	s.sleepers = nil
}

// Released returns the number of moves released so far.
func (s *Scheduler) Released() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.log.released)
}

// Pause stops seeded faults and unfair orders until resume is called.
func (s *Scheduler) Pause() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.paused--
		s.swarm.outage = outage{}
		s.swarm.refill()
	}
}

// soonest returns the earlier of two times, where zero means never.
func soonest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Replenish gives a seeded run a fresh allowance of faults.
func (s *Scheduler) Replenish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.swarm.refill()
}
