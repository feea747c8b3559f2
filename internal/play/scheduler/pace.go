package scheduler

import "time"

// Pace times a run in place of its seed. The order is then the plain one but for the
// pace's delays, and the seed draws only faults.
type Pace interface {
	// Admit sees each new move, and returns how long it is held back.
	Admit(*Move) time.Duration
	// Latency returns how long a move takes when nothing else waits.
	Latency(*Move) time.Duration
}

// paced is how long a move takes. As in latency, it shrinks as lines grow.
func (s *Scheduler) paced(m *Move) time.Duration {
	return time.Microsecond + s.cfg.Pace.Latency(m)/time.Duration(1+s.backlog/4)
}
