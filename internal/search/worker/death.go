package worker

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// death is how a worker ended in the middle of a job.
type death struct {
	state  *os.ProcessState
	output string
	steps  []*trace.Step
}

var (
	// bubbleFault matches what the runtime says when a bubble's channel, timer or
	// WaitGroup is touched from another.
	bubbleFault = regexp.MustCompile(`synctest|from outside bubble`)
	logPrefix   = regexp.MustCompile(`^\d{4}/\d\d/\d\d [\d:.]+ `)
)

const raceReport = "WARNING: DATA RACE"

// fromOutside reports whether a signal killed the worker, as the kernel does when
// memory runs out. That says nothing about the operator.
func (d *death) fromOutside() bool { return !d.state.Exited() }

func (d *death) summary() string {
	lines := strings.Split(strings.TrimSpace(d.output), "\n")
	return strings.TrimSpace(d.state.String() + "\n" + strings.Join(lines[max(0, len(lines)-20):], "\n"))
}

func (d *death) outcome(scenario *scenarios.Scenario, job runner.Job) runner.Outcome {
	outcome := runner.Outcome{Died: true}
	v := trace.Violation{Property: "stays-up", Step: max(len(d.steps)-1, 0)}
	what, dump, fatal := callsite.Fatal(d.output)
	switch {
	case d.fromOutside():
		outcome.NoVerdict = "the worker was killed twice in this run (" + d.state.String() + "); it may have run out of memory"
	case strings.Contains(d.output, raceReport):
		_, report, _ := strings.Cut(d.output, raceReport)
		report, _, _ = strings.Cut(report, "\nGoroutine ")
		v.Message, v.Cause = "the race detector found a data race", "data race"
		v.Details = strings.FieldsFunc(objects.Shorten(report, 4000), func(r rune) bool { return r == '\n' })
	case fatal:
		site, ours := "", false
		if goroutines := callsite.Parse(dump); len(goroutines) > 0 {
			site = callsite.Innermost(goroutines[0].Frames)
			ours = slices.ContainsFunc(goroutines[0].Frames, callsite.Frame.Simulator)
		}
		switch {
		case bubbleFault.MatchString(what):
			outcome.NoVerdict = fmt.Sprintf("a limit of the simulator: the code at %s uses a channel, timer or WaitGroup "+
				"that an earlier run made; make it in Setup (%s)", site, what)
		case ours && (site == "" || !strings.Contains(dump, "synctest bubble")):
			outcome.NoVerdict = "a panic outside the operator, in a property or in reconsim itself: " + objects.Shorten(dump, 3000)
		case site == "":
			v.Message, v.Cause = "a goroutine of the operator panicked: "+what, "panic"
		default:
			v.Message, v.Cause = fmt.Sprintf("the operator's goroutine at %s panicked: %s", site, what), "panic "+site
		}
	default:
		v.Message, v.Cause = "the operator ended its process with "+d.state.String(), d.state.String()
		if printed := strings.TrimSpace(d.output); printed != "" {
			last := printed[strings.LastIndex(printed, "\n")+1:]
			v.Message += "; it last printed: " + objects.Shorten(logPrefix.ReplaceAllString(last, ""), 300)
		}
	}
	if outcome.NoVerdict != "" {
		return outcome
	}
	v.Waiver = runner.Waiver(scenario, v)
	if v.Waiver != "" {
		outcome.NoVerdict = "the run cannot go on after this, although it is waived: " + v.Message
		return outcome
	}
	if len(d.steps) > 0 {
		outcome.Steps, v.Evidence = v.Step, []int{v.Step}
		outcome.Trace = &trace.Trace{Scenario: scenario.Name, Seed: job.Seed, Start: objects.Epoch, Steps: d.steps}
	}
	outcome.Violations, outcome.Digest = []trace.Violation{v}, objects.Mix(objects.Hash(v.Cause), uint64(outcome.Steps))
	return outcome
}
