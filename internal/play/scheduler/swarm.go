package scheduler

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reconsim/reconsim/scenarios"
)

// Exposure says which faults can strike a move.
type Exposure struct {
	Faults []scenarios.Fault
	// Weight scales their rates: a write is worth more than a read.
	Weight float64
}

// Strike is a fault that hits a move. The zero value is no fault.
type Strike struct {
	Fault scenarios.Fault
	As    scenarios.Manner
	For   time.Duration
}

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

func drawSwarm(r *rand.Rand, faults []scenarios.Fault) swarm {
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
	for _, i := range r.Perm(len(faults))[:min(len(faults), oneOf(r, 0, 1, 2, 2, 2, 3, 3, len(faults)))] {
		s.rates[faults[i]] = oneOf(r, 0.04, 0.08, 0.15, 0.25)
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
	for _, fault := range e.Faults {
		rate := s.rates[fault]
		if rate == 0 || r.Float64() >= rate*e.Weight {
			continue
		}
		strike := Strike{Fault: fault}
		if manners := fault.Manners(); manners != nil {
			strike.As = oneOf(r, manners...)
		}
		if fault == scenarios.Slow || fault == scenarios.WebhookDown {
			strike.For = between(r, oneOf(r, 200*time.Millisecond, 200*time.Millisecond, 20*time.Second), time.Minute)
		}
		if instant && strike.makesWait() {
			continue
		}
		if s.left--; s.longestOutage > 0 && (fault == scenarios.APIError || fault == scenarios.RemoteError) {
			s.outage = outage{m.Actor, m.Action, strike, r.IntN(s.longestOutage + 1)}
		}
		return strike
	}
	return Strike{}
}

func (s Strike) makesWait() bool {
	return s.Fault == scenarios.Slow ||
		slices.Contains([]scenarios.Manner{scenarios.Throttled, scenarios.Timeout, scenarios.TimeoutAfter}, s.As)
}

// dawdle returns how long a move that has no blocked caller is kept back, so
// that timers can overtake it.
func (s *swarm) dawdle(r *rand.Rand, m *Move) time.Duration {
	if s.dawdlerRate == 0 || (m.Class != Delivery && m.Class != Task) || r.Float64() >= s.dawdlerRate {
		return 0
	}
	return between(r, 5*time.Millisecond, 3*time.Second)
}

// patience returns the number of moves that the user lets pass before the next
// step.
func patience(r *rand.Rand) int {
	return r.IntN(oneOf(r, 1, 8, 25, 25, 80, 400))
}

// stormLength returns the number of moves for which faults go on before a settle.
func stormLength(r *rand.Rand) int { return r.IntN(oneOf(r, 25, 100, 400, 400)) }

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// between draws a duration whose order of magnitude is uniform.
func between(r *rand.Rand, low, high time.Duration) time.Duration {
	d := float64(low) * math.Pow(float64(high)/float64(low), r.Float64())
	return time.Duration(d).Round(time.Millisecond)
}
