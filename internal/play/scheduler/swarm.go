package scheduler

import (
	"math/rand/v2"
	"time"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/scenarios"
)

// Exposure says which faults can strike a move.
type Exposure struct {
	Site faults.Site
	// Weight scales their rates: a write is worth more than a read.
	Weight float64
}

// Strike is a fault that hits a move. The zero value is no fault.
type Strike struct {
	Fault scenarios.Fault
	As    scenarios.Manner
	For   time.Duration
}

// Effect says what the strike does.
func (s Strike) Effect() faults.Effect { return faults.Named(s.Fault).Manner(string(s.As)).Effect }

// String returns the fault as a trace shows it.
func (s Strike) String() string {
	text := string(s.Fault)
	if s.As != "" {
		text += " " + string(s.As)
	}
	if s.For > 0 {
		text += " " + s.For.String()
	}
	return text
}

// swarm is the character of one seeded run. Each seed switches some faults off
// and skews the rest, since a bug that needs one fault is often hidden by another.
type swarm struct {
	rates       map[scenarios.Fault]float64
	allowance   int // faults between two pauses
	left        int
	lag         time.Duration
	dawdlerRate float64
	// An outage strikes the repeats of a call as it struck the call.
	longestOutage int
	outage        outage
	// priorities is nil for the uniform strategy.
	priorities   map[string]float64
	demotionRate float64
}

type outage struct {
	actor, action string
	strike        Strike
	left          int
}

// secondLag makes every write land in a later second than the one that woke it,
// which is what keeps a loop over a timestamp in status going.
const secondLag = 1100 * time.Millisecond

func drawSwarm(r *rand.Rand, kinds []scenarios.Fault) swarm {
	s := swarm{
		rates:         map[scenarios.Fault]float64{},
		allowance:     oneOf(r, 1, 2, 3, 5, 10),
		lag:           oneOf(r, 0, 0, 0, secondLag),
		dawdlerRate:   oneOf(r, 0, 0, 0.03, 0.15),
		longestOutage: oneOf(r, 0, 0, 2, 5),
	}
	s.refill()
	if r.IntN(2) == 0 {
		s.priorities = map[string]float64{}
		s.demotionRate = oneOf(r, 0.02, 0.05, 0.15)
	}
	// With many kinds at once, the allowance is spent on the first few calls.
	for _, i := range r.Perm(len(kinds))[:min(len(kinds), oneOf(r, 0, 1, 2, 2, 2, 3, 3, len(kinds)))] {
		s.rates[kinds[i]] = oneOf(r, 0.04, 0.08, 0.15, 0.25)
	}
	return s
}

func (s *swarm) refill() { s.left = s.allowance }

func (s *swarm) strike(r *rand.Rand, m *Move, instant bool) Strike {
	if o := &s.outage; o.left > 0 && o.actor == m.Actor && o.action == m.Action {
		o.left--
		return o.strike
	}
	if s.left == 0 {
		return Strike{}
	}
	e := m.Exposure
	for _, kind := range faults.List {
		strike := Strike{Fault: scenarios.Fault(kind.Name)}
		if rate := s.rates[strike.Fault]; kind.Sites&e.Site == 0 || rate == 0 || r.Float64() >= rate*e.Weight {
			continue
		}
		if manners := strike.Fault.Manners(); manners != nil {
			strike.As = oneOf(r, manners...)
		}
		if kind.Length != nil {
			strike.For = kind.Length(r)
		}
		if instant && strike.Effect().MakesWait(e.Site) {
			continue
		}
		if s.left--; s.longestOutage > 0 && kind.Outage && kind.Length == nil {
			s.outage = outage{m.Actor, m.Action, strike, r.IntN(s.longestOutage + 1)}
		}
		return strike
	}
	return Strike{}
}

// dawdle returns how long a move that has no blocked caller is kept back, so
// that timers can overtake it.
func (s *swarm) dawdle(r *rand.Rand, m *Move) time.Duration {
	if s.dawdlerRate == 0 || (m.Class != Delivery && m.Class != Task) || r.Float64() >= s.dawdlerRate {
		return 0
	}
	return faults.Between(r, 5*time.Millisecond, 3*time.Second)
}

// patience returns the number of moves that the user lets pass before the next
// step.
func patience(r *rand.Rand) int {
	return r.IntN(oneOf(r, 1, 8, 25, 25, 80, 400))
}

// stormLength returns the number of moves for which faults go on before a settle.
func stormLength(r *rand.Rand) int { return r.IntN(oneOf(r, 25, 100, 400, 400)) }

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
