package confirm_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/reconsim/reconsim/internal/cli"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/confirm"
	"github.com/reconsim/reconsim/internal/search/worker"
	"github.com/reconsim/reconsim/scenarios"
)

// asCommand makes the test binary the reconsim command.
const asCommand = "AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(worker.Variable) != "" || os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// line is what the tests read of --json, from run and from confirm.
type line struct {
	Verdict        confirm.Verdict
	Reason, Replay string
	Violations     []search.Breach
	Difference     *confirm.Difference
	Unapplied      []string
}

func reconsim(t *testing.T, args ...string) (status int, printed line) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status = cli.Main(append(args, "--json", "--workers=1"), &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &printed); err != nil {
		t.Fatalf("reconsim %v: %v\n%s%s", args, err, &stdout, &stderr)
	}
	return status, printed
}

// save finds a catalogue scenario's failure and returns its replay file.
func save(t *testing.T, scenario string) string {
	t.Helper()
	status, found := reconsim(t, "run", scenario, "--report", t.TempDir())
	if status != 0 || found.Replay == "" {
		t.Fatalf("%s did not fail as it expects: %+v", scenario, found)
	}
	return found.Replay
}

// replayOf is a file that plays a scenario in the plain order but for its script.
func replayOf(t *testing.T, ref, property string) *scenarios.Replay {
	t.Helper()
	loaded, err := scenarios.Load(ref)
	if err != nil {
		t.Fatal(err)
	}
	return &scenarios.Replay{
		Path: ref, Scenario: loaded[0], Seed: 1, Shrunk: true, Departures: loaded[0].Script,
		Violation: scenarios.Expectation{Violation: property},
	}
}
