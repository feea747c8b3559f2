package engine

import (
	"slices"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// To start a program costs as much as a short lifecycle. So most runs open as seed 0 does, which
// lets them share that start, and their own seed takes over once the operators are at work.
// One seed in ownOpenings decides the start too. A variant is played again and again, and shares with itself.
const ownOpenings = 4

func (s *stage) sharesOpening() bool {
	seed := s.plan.Seed
	return len(s.subject.Programs) > 0 && (seed <= 0 || objects.Mix(uint64(seed), 3)%ownOpenings != 0)
}

// followOpening ends the opening once the operators serve. If they find no objects of the
// user's, it also takes in what they do first.
func (r *run) followOpening() {
	if !r.scheduler.InOpening() {
		return
	}
	serving, _ := r.fleet.serving()
	if serving && (len(r.scenario.Given) > 0 || !r.scheduler.Busy() && !slices.ContainsFunc(r.fleet.processes(), (*process.Process).Busy)) {
		r.endOpening()
	}
}

func (s *stage) endOpening() {
	s.scheduler.EndOpening()
	s.chance.use(s.plan.Seed)
}

// openingOf returns what a program needs to share its start, or nil.
func (f *fleet) openingOf(replica *replica) func() (seed uint64, over bool) {
	if !f.scheduler.InOpening() {
		return nil
	}
	return func() (uint64, bool) {
		return objects.Mix(uint64(f.plan.Seed), objects.Hash(replica.actor)), !f.scheduler.InOpening()
	}
}
