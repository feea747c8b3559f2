// Package worker runs jobs in child processes, so that an operator that exits,
// panics or hangs takes down nothing but a worker.
//
// A worker is the supervisor's own binary, started again. It reads requests from
// its standard input and answers on its standard output, on marked lines, since
// the code under test may print there too.
package worker

import (
	"encoding/json"
	"io"
	"os"
	"sync"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/sim/trace"
)

// Variable is set in a worker's environment, to say which harness it serves.
const Variable = "RECONSIM_WORKER"

// Listing is the value of Variable that asks every harness to announce itself.
const Listing = "list"

const mark = "\x1ereconsim "

type request struct {
	// Scenario is sent only when it changes.
	Scenario json.RawMessage `json:",omitempty"`
	Job      runner.Job
	// Abrupt sets process.Abrupt.
	Abrupt bool `json:",omitempty"`
	// Journal asks for each step as it starts.
	Journal bool `json:",omitempty"`
}

// message is a line from a worker. One with nothing in it is a sign of life.
type message struct {
	Outcome *runner.Outcome `json:",omitempty"`
	Step    *trace.Step     `json:",omitempty"`
	Harness *Announcement   `json:",omitempty"`
}

// Announcement describes one call of Harness.Run in a test binary.
type Announcement struct {
	// ID is the value of Variable that makes a worker serve this harness.
	ID string
	// Test is the name of the test that makes the call.
	Test     string
	Patterns []string
}

// stdout is taken before a test framework can redirect it.
var (
	stdout   io.Writer = os.Stdout
	stdoutMu sync.Mutex
)

func send(m message) error {
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	stdoutMu.Lock()
	defer stdoutMu.Unlock()
	_, err = stdout.Write(append(append([]byte(mark), line...), '\n'))
	return err
}

// Announce tells the supervisor of a harness.
func Announce(a Announcement) error { return send(message{Harness: &a}) }
