package worker

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/memo"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/operator/program"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/bubble"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const heartbeat = time.Second

// Serve answers the supervisor's requests until it hangs up.
func Serve(subject *runner.Subject) error {
	// Ctrl-C reaches the whole process group. The supervisor decides what it means.
	signal.Ignore(os.Interrupt)
	network.Seal()
	bubble.Disposable.Store(true)
	TuneRuntime()
	defer program.RetireAll()
	go func() {
		for range time.Tick(heartbeat) {
			if send(message{}) != nil {
				os.Exit(1) // The supervisor is gone, and a run may never end.
			}
		}
	}()
	if err := send(message{}); err != nil {
		return err
	}
	var current *runner.Runner
	var worn wear
	// A goroutine that read ahead would sit in a system call, and keep the only thread
	// from the run until the runtime took it back, milliseconds later.
	for requests := json.NewDecoder(os.Stdin); ; {
		var req request
		if err := requests.Decode(&req); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if req.Scenario != nil {
			scenario, err := decode(req.Scenario)
			if err != nil {
				return err
			}
			current = runner.New(subject, scenario)
		}
		process.Abrupt.Store(req.Abrupt)
		if req.Journal {
			req.Job.Journal = journal
		}
		outcome := current.Run(req.Job)
		outcome.Spoiled = outcome.Spoiled || (!req.Job.Check && worn.tooMuch())
		if err := send(message{Outcome: &outcome}); err != nil {
			return err
		}
	}
}

// decoded keeps scenarios for a hunt that comes back to them, since what a process
// has worked out from a manifest is found by the manifest's address.
var decoded = memo.New[string, *scenarios.Scenario](64)

func decode(text json.RawMessage) (*scenarios.Scenario, error) {
	return decoded.Do(string(text), func() (scenario *scenarios.Scenario, err error) {
		err = json.Unmarshal(text, &scenario)
		return scenario, err
	})
}

// journal sends a step without its bodies, which nothing has checked for secrets.
func journal(step *trace.Step) {
	bare := *step
	bare.Call = nil
	_ = send(message{Step: &bare}) // The heartbeat notices a supervisor that has gone.
}
