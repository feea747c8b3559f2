package scheduler

import (
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// longestCallWait bounds how long an order may starve a caller. Beyond it the
// caller's own timeouts would fire, and that is the slow fault's job.
const longestCallWait = time.Second

// choose takes the next move out of its lane. It returns nil if none can go.
func (s *Scheduler) choose(now time.Time) (m *Move, strike Strike, latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = s.open[:0]
	for _, lane := range s.lanes {
		if !lane.closed.Load() {
			s.open = append(s.open, lane.moves[0])
		}
	}
	if len(s.open) == 0 {
		return nil, Strike{}, 0
	}
	slices.SortFunc(s.open, plainOrder)
	m = s.pick(now)
	s.dequeue(m)
	s.finish(m)
	if !m.Background {
		s.script.lastMoved = now
	}
	if s.cfg.Pace != nil {
		return m, s.commit(m), s.paced(m)
	}
	return m, s.commit(m), s.latency()
}

func (s *Scheduler) pick(now time.Time) *Move {
	if s.cfg.Directed || s.InOpening() || s.cfg.Pace != nil || s.open[0].Class == Notice {
		return s.open[0]
	}
	for _, m := range s.open {
		if m.Class == Call && now.Sub(m.since) > longestCallWait {
			return m
		}
	}
	head := s.open[s.random.IntN(len(s.open))]
	if s.swarm.priorities != nil && s.paused == 0 {
		head = s.byPriority()
	}
	if line := head.Lane.moves; len(line) > 1 && s.random.IntN(2) == 0 {
		return line[s.random.IntN(len(line))]
	}
	return head
}

// byPriority is probabilistic concurrency testing (PCT): each actor has a random
// priority, the highest runs, and now and then the one that runs drops below all
// others. That finds the bugs in which one actor falls far behind, which uniform
// choices almost never do.
func (s *Scheduler) byPriority() *Move {
	priorities := s.swarm.priorities
	best := s.open[0]
	for _, m := range s.open {
		if _, known := priorities[m.Actor]; !known {
			priorities[m.Actor] = s.random.Float64()
		}
		if priorities[m.Actor] > priorities[best.Actor] {
			best = m
		}
	}
	if s.random.Float64() < s.swarm.demotionRate {
		priorities[best.Actor] = -float64(len(s.log.released))
	}
	return best
}

// latency is how long a step takes. It depends only on the seed and the step's
// number, so a directed run keeps the clock of the seeded run that it copies. It
// shrinks as lines grow, because a real cluster serves many callers at once.
func (s *Scheduler) latency() time.Duration {
	seed := uint64(s.cfg.Seed)
	if s.InOpening() {
		seed = 0
	}
	longest := time.Millisecond << (objects.Mix(seed, 0) % 4)
	drawn := time.Duration(objects.Mix(seed, uint64(len(s.log.released))) % uint64(longest))
	return time.Microsecond + drawn/time.Duration(1+s.backlog/16)
}
