package scenarios

import (
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/play/faults"
)

// Departure is one way in which a run leaves the plain order. Exactly one of
// Fault, Hold, Early and Lag is set.
type Departure struct {
	// Fault strikes the move At, in the manner As. For is the length of an outage
	// or of a slow call.
	Fault Fault
	As    Manner
	At    Move

	// Hold keeps a move waiting until the move Until has been made, or for the
	// time For. With neither, it waits until nothing else can move.
	Hold  *Move
	Until *Move
	For   time.Duration

	// Early is a step of the scenario that does not wait for things to settle. It
	// starts right after the move After, or at once.
	Early *Move
	After *Move

	// Lag delays every watch event of the run.
	Lag time.Duration

	Pos Position
}

// Move names something that the scheduler releases, by who does it and what it
// is, in the words of a report. "*" in Actor or Action stands for any text, and
// an empty one matches everything.
type Move struct {
	Actor  string
	Action string
	// Nth counts the matching moves from 1; zero means the first.
	Nth int
}

// Manner is the form that a fault takes.
type Manner string

// The manners of api-error and remote-error. Those that end in "-after" lose
// the reply of a request that took effect.
const (
	Throttled        Manner = "429"
	ServerError      Manner = "500"
	ServerErrorAfter Manner = "500-after"
	Unavailable      Manner = "503"
	Timeout          Manner = "timeout"
	TimeoutAfter     Manner = "timeout-after"
	Reset            Manner = "reset"
	ResetAfter       Manner = "reset-after"
)

// The manners of crash: before the move, or once it has taken effect.
const (
	Before Manner = "before"
	After  Manner = "after"
)

// The manners of watch-break: the watch resumes where it was, or must list again.
const (
	Closed  Manner = "closed"
	Expired Manner = "expired"
)

// Manners returns the forms that a fault can take, the default first. It is
// empty for a fault that has only one.
func (f Fault) Manners() []Manner {
	var manners []Manner
	for _, m := range faults.Named(f).Manners {
		if m.Name != "" {
			manners = append(manners, Manner(m.Name))
		}
	}
	return manners
}

func allManners() (all []Manner) {
	for _, fault := range AllFaults() {
		for _, manner := range fault.Manners() {
			if !slices.Contains(all, manner) {
				all = append(all, manner)
			}
		}
	}
	return all
}
