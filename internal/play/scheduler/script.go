package scheduler

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/scenarios"
)

// A hold with no fixed length ends once nothing else has moved for holdPatience,
// and after longestHold moves of others at the latest, so that a script cannot
// starve a correct operator.
const (
	holdPatience = 3 * time.Second
	longestHold  = 500
	// defaultOutage is the length of a scripted slow call or outage that gives none.
	defaultOutage = 5 * time.Second
)

// counter finds the nth move that matches a pattern.
type counter struct {
	pattern scenarios.Move
	seen    int
}

func newCounter(pattern *scenarios.Move) *counter {
	if pattern == nil {
		return nil
	}
	return &counter{pattern: *pattern}
}

// count reports whether this is the move that the pattern names.
func (c *counter) count(actor, action string) bool {
	if c == nil || c.reached() || !c.matches(actor, action) {
		return false
	}
	c.seen++
	return c.reached()
}

func (c *counter) matches(actor, action string) bool {
	return Matches(c.pattern.Actor, actor) && Matches(c.pattern.Action, action)
}

func (c *counter) reached() bool { return c != nil && c.seen >= max(c.pattern.Nth, 1) }

// Matches reports whether text fits a pattern in which "*" stands for any text.
// The empty pattern fits everything.
func Matches(pattern, text string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == "" || pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		// The soonest place for each middle part leaves the most for the rest.
		if head, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, head)
		}
		_, text, ok = strings.Cut(text, head)
	}
	return false
}

// line is one departure and how far the run has got with it.
type line struct {
	scenarios.Departure
	subject *counter // the move that is struck, held or early
	cue     *counter // the move that it waits for
	applied bool
	// outageEnds is when an error that lasts stops striking the moves that match.
	outageEnds time.Time
}

// strikes counts a move, and reports whether the line's fault is for it.
func (l *line) strikes(m *Move) bool {
	if !l.subject.count(m.Actor, m.Action) {
		return time.Now().Before(l.outageEnds) && l.subject.matches(m.Actor, m.Action)
	}
	if kind := faults.Named(l.Fault); kind.Outage && kind.Length == nil {
		l.outageEnds = time.Now().Add(l.For)
	}
	return true
}

type hold struct {
	move  *Move
	until *counter
	ends  time.Time // zero for a hold with no fixed length
}

type script struct {
	lines     []*line
	lag       time.Duration
	holds     []hold
	lastMoved time.Time
	suspended bool
}

func newScript(departures []scenarios.Departure) script {
	var s script
	for _, d := range departures {
		l := &line{Departure: d, subject: newCounter(cmp.Or(d.Hold, d.Early)), cue: newCounter(cmp.Or(d.Until, d.After))}
		if d.Fault != "" {
			l.subject = newCounter(&d.At)
		}
		if d.Lag > 0 {
			s.lag, l.applied = d.Lag, true
		}
		s.lines = append(s.lines, l)
	}
	return s
}

// release counts a move that is being released and returns its scripted fault.
func (s *script) release(m *Move) (strike Strike) {
	for _, l := range s.lines {
		l.cue.count(m.Actor, m.Action)
		kind := faults.Named(l.Fault)
		if kind.Sites&m.Exposure.Site == 0 || !l.strikes(m) || s.suspended || strike.Fault != "" {
			continue
		}
		l.applied = true
		strike = Strike{Fault: l.Fault, As: scenarios.Manner(kind.Manner(string(l.As)).Name)}
		if kind.Length != nil {
			strike.For = cmp.Or(l.For, defaultOutage)
		}
	}
	return strike
}

// holdBack keeps a new move out of its lane if the script or the seed says so.
func (s *Scheduler) holdBack(m *Move, now time.Time) bool {
	if m.Class == Notice {
		return false
	}
	var h hold
	for _, l := range s.script.lines {
		if l.Hold != nil && l.subject.count(m.Actor, m.Action) && !s.script.suspended {
			l.applied = true
			h.move, h.until = m, cmp.Or(l.cue, h.until)
			m.heldFor = max(m.heldFor, l.For)
		}
	}
	if s.cfg.Pace != nil {
		m.heldFor = max(m.heldFor, s.cfg.Pace.Admit(m))
	} else if h.move == nil && s.unruly() {
		m.heldFor = s.swarm.dawdle(s.random, m)
	}
	if m.heldFor > 0 {
		h.move, h.ends = m, now.Add(m.heldFor)
	}
	if h.move == nil {
		return false
	}
	if m.Background && m.Class == Delivery { // Events that matter may queue behind it.
		m.Background = false
		s.foreground++
	}
	m.state, s.script.lastMoved = held, now
	s.script.holds = append(s.script.holds, h)
	return true
}

// endHolds puts the moves whose holds are over into their lanes, and returns the
// time at which the next one may end.
func (s *Scheduler) endHolds(now time.Time) (next time.Time) {
	s.script.holds = slices.DeleteFunc(s.script.holds, func(h hold) bool {
		switch {
		case h.move.state != held:
			return true
		case now.Before(h.ends):
			next = soonest(next, h.ends)
			return false
		case h.until.reached(), h.until == nil && !h.ends.IsZero(),
			len(s.log.released)-h.move.admitted > longestHold:
		case now.Sub(s.script.lastMoved) >= holdPatience:
			s.script.lastMoved = now // The other holds wait for what this move sets off.
		default:
			next = soonest(next, s.script.lastMoved.Add(holdPatience))
			return false
		}
		s.enqueue(h.move)
		return true
	})
	return next
}

// Suspend switches the script's faults and holds off or on again.
func (s *Scheduler) Suspend(suspended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script.suspended = suspended
}

// Lag returns how long each watch event is under way.
func (s *Scheduler) Lag() time.Duration {
	if s.InOpening() {
		return 0
	}
	return s.lag()
}

func (s *Scheduler) lag() time.Duration { return max(s.script.lag, s.swarm.lag) }

// Unapplied returns the positions in the script of the departures whose move
// never came.
func (s *Scheduler) Unapplied() []int {
	var unapplied []int
	for i, l := range s.script.lines {
		if !l.applied {
			unapplied = append(unapplied, i)
		}
	}
	return unapplied
}

// While returns a test that becomes true when faults have gone on for long enough.
// In a directed run it is true at once.
func (s *Scheduler) While() func() bool { return s.after(stormLength) }

// after returns a test that becomes true after a drawn number of moves.
func (s *Scheduler) after(draw func(*rand.Rand) int) func() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	from := len(s.log.released)
	if s.cfg.Directed {
		return func() bool { return true }
	}
	moves := draw(s.random)
	return func() bool { return !s.InOpening() && s.Released() >= max(from, int(s.opened.Load()))+moves }
}

// Cue returns a test that becomes true when a step of the scenario should start
// even though the run has not settled, or nil if the step waits for that.
func (s *Scheduler) Cue(actor, action string) func() bool {
	var cue func() bool
	if !s.cfg.Directed {
		cue = s.after(patience)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.swarm.refill()
	step := s.log.step(actor, action)
	for _, l := range s.script.lines {
		if l.Early != nil && l.subject.count(actor, action) {
			l.applied = true
			cue = func() bool { return l.cue == nil || l.cue.reached() }
		}
	}
	if cue == nil {
		return nil
	}
	return func() bool {
		early := cue()
		if early {
			step.startedAfter = s.Released()
		}
		return early
	}
}
