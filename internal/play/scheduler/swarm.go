package scheduler

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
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
	// rare has the faults with odds of their own that are on. They have their own source of
	// chance, so that a seed in which none strikes is the same run whichever there are.
	rare       []*faults.Kind
	rareChance *rand.Rand
	rareLeft   int
}

type outage struct {
	actor, action string
	strike        Strike
	left          int
}

// secondLag makes every write land in a later second than the one that woke it,
// which is what keeps a loop over a timestamp in status going.
const secondLag = 1100 * time.Millisecond

// rareAllowance is how often rare faults strike in one run, at most.
const rareAllowance = 3

func drawSwarm(r *rand.Rand, seed int64, allowed []scenarios.Fault) swarm {
	kinds := slices.DeleteFunc(slices.Clone(allowed), func(f scenarios.Fault) bool { return faults.Named(f).Odds > 0 })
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
	s.rareChance, s.rareLeft = rand.New(rand.NewPCG(uint64(seed), objects.Mix(uint64(seed), 2))), rareAllowance
	for _, fault := range allowed {
		// A scenario that lists few faults has asked for them.
		share := float64(objects.Mix(uint64(seed), objects.Hash(string(fault)))) / math.MaxUint64
		if kind := faults.Named(fault); kind.Odds > 0 && share < max(kind.Odds, 0.8/float64(len(allowed))) {
			s.rare = append(s.rare, kind)
		}
	}
	return s
}

func (s *swarm) refill() { s.left = s.allowance }

func (s *swarm) strike(r *rand.Rand, m *Move, instant bool) Strike {
	if o := &s.outage; o.left > 0 && o.actor == m.Actor && o.action == m.Action {
		o.left--
		return o.strike
	}
	e := m.Exposure
	for _, kind := range faults.List {
		rate := s.rates[scenarios.Fault(kind.Name)]
		if s.left == 0 || kind.Sites&e.Site == 0 || rate == 0 || r.Float64() >= rate*e.Weight {
			continue
		}
		strike := drawStrike(r, kind)
		if instant && strike.Effect().MakesWait(e.Site) {
			continue
		}
		if s.left--; s.longestOutage > 0 && kind.Outage && kind.Length == nil {
			s.outage = outage{m.Actor, m.Action, strike, r.IntN(s.longestOutage + 1)}
		}
		return strike
	}
	for _, kind := range s.rare {
		if s.rareLeft > 0 && kind.Sites&e.Site != 0 && s.rareChance.Float64() < kind.Rate {
			s.rareLeft--
			return drawStrike(s.rareChance, kind)
		}
	}
	return Strike{}
}

func drawStrike(r *rand.Rand, kind *faults.Kind) Strike {
	strike := Strike{Fault: scenarios.Fault(kind.Name)}
	if manners := strike.Fault.Manners(); manners != nil {
		strike.As = oneOf(r, manners...)
	}
	if kind.Length != nil {
		strike.For = kind.Length(r)
	}
	return strike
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
