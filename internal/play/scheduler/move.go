package scheduler

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

// Class orders moves in the plain order and says which of them may be delayed.
type Class int

// The classes of move.
const (
	// Notice records something that has already happened, such as an exit. It is
	// released before anything else, in every order.
	Notice Class = iota
	// Delivery is a watch event. The plain order has no cache lag, so it serves
	// these first.
	Delivery
	// Task starts a piece of work: a reconcile, or a move of the control plane.
	Task
	// Call has a caller who is blocked until it is released.
	Call
)

// Move is something that waits at a gate.
type Move struct {
	// Actor, Action and Tie order the moves that arrive together, so none of them
	// may depend on the timing of goroutines.
	Actor, Action string
	Tie           uint64
	Class         Class
	// Lane is nil for the lane that the actor's moves of this class share.
	Lane *Lane
	// Background marks work that goes on for ever, such as a poll that has found
	// nothing to do. A run can be quiet while it waits.
	Background bool
	// Poll marks the start of such work, which a run that is stuck can put off.
	Poll     bool
	Exposure Exposure
	// Release lets the move happen. It must not block.
	Release func(Strike)

	state    moveState
	timer    *time.Timer
	age      int
	admitted int // the number of releases before the move was admitted
	heldFor  time.Duration
	since    time.Time
}

type moveState int

const (
	fresh moveState = iota
	delayed
	arrived
	held
	waiting
	finished
)

func byLabel(a, b *Move) int {
	return cmp.Or(cmp.Compare(a.Actor, b.Actor), cmp.Compare(a.Action, b.Action),
		cmp.Compare(a.Tie, b.Tie), cmp.Compare(a.Class, b.Class))
}

// plainOrder sorts first the move that the plain order serves first.
func plainOrder(a, b *Move) int {
	return cmp.Or(cmp.Compare(min(a.Class, Task), min(b.Class, Task)), cmp.Compare(a.age, b.age))
}

// Lane is a line of waiting moves, oldest first. A choice looks at the head of
// each lane, so its cost does not grow with the length of the lines.
type Lane struct {
	closed atomic.Bool
	moves  []*Move
}

// SetOpen says whether the lane's moves can be released. A new lane is open.
func (l *Lane) SetOpen(open bool) { l.closed.Store(!open) }

type laneKey struct {
	actor string
	class Class
}

// enqueue puts an admitted move in its lane.
func (s *Scheduler) enqueue(m *Move) {
	if m.Lane == nil {
		key := laneKey{m.Actor, m.Class}
		if s.shared[key] == nil {
			s.shared[key] = &Lane{}
		}
		m.Lane = s.shared[key]
	}
	if len(m.Lane.moves) == 0 {
		s.lanes = append(s.lanes, m.Lane)
	}
	at, _ := slices.BinarySearchFunc(m.Lane.moves, m, byAge)
	m.Lane.moves = slices.Insert(m.Lane.moves, at, m)
	m.state, m.since = waiting, time.Now()
	s.backlog++
}

func (s *Scheduler) dequeue(m *Move) {
	lane := m.Lane
	if at, _ := slices.BinarySearchFunc(lane.moves, m, byAge); at == 0 {
		lane.moves = lane.moves[1:]
	} else {
		lane.moves = slices.Delete(lane.moves, at, at+1)
	}
	if len(lane.moves) == 0 {
		s.lanes = slices.DeleteFunc(s.lanes, func(l *Lane) bool { return l == lane })
	}
	s.backlog--
}

func byAge(a, b *Move) int { return cmp.Compare(a.age, b.age) }
