package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Verdict is what a search says of a scenario.
type Verdict string

// The verdicts. Having none is never a pass.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Result is what came of searching one scenario.
type Result struct {
	Scenario *scenarios.Scenario
	Verdict  Verdict
	// Runs counts the seeds run, Steps what the scheduler released in them, and
	// Digest hashes their traces.
	Runs, Steps int
	Digest      uint64
	// Seed is the last one run. Outcome is what came of it, if it did not pass.
	Seed    int64
	Outcome runner.Outcome
	// Serial says why the runs from some seed on were serial, or is empty.
	Serial string
	// Leaked counts the runs that left goroutines behind, and LeakSite says where one waits.
	Leaked   int
	LeakSite string
	Waived   []Waived
	coverage.Coverage
	// Warnings has each cause once, in the order in which they were first seen.
	Warnings []*Warning
	// Others has the further causes of failure in the seeds after Seed, the commonest first, if
	// the search went on.
	Others []*Warning
	// Unscripted lists the scenario's scripted departures that applied in no run.
	Unscripted []scenarios.Departure
	// Finding is set once a failure has been investigated.
	Finding *Finding
	// Replay and Report are the files that were written for it.
	Replay, Report string
}

// Waived is a violation that a waiver accepted, and in how many runs.
type Waived struct {
	Property string `json:"property"`
	Reason   string `json:"reason"`
	Message  string `json:"message"`
	Runs     int    `json:"runs"`
}

// Count takes one more run into the totals.
func (r *Result) Count(o runner.Outcome) {
	r.Runs++
	r.Steps += o.Steps
	r.Digest = objects.Mix(r.Digest, o.Digest)
	if o.Leaked != "" {
		r.Leaked, r.LeakSite = r.Leaked+1, cmp.Or(r.LeakSite, o.Leaked)
	}
	counted := map[int]bool{}
	for _, v := range o.Waived() {
		at := slices.IndexFunc(r.Waived, func(w Waived) bool { return w.Property == v.Property && w.Reason == v.Waiver })
		if at < 0 {
			at, r.Waived = len(r.Waived), append(r.Waived, Waived{Property: v.Property, Reason: v.Waiver, Message: v.Message})
		}
		if !counted[at] {
			counted[at] = true
			r.Waived[at].Runs++
		}
	}
}

// Expected returns the violation among these that a scenario expects.
func Expected(scenario *scenarios.Scenario, violations []trace.Violation) (trace.Violation, bool) {
	for _, v := range violations {
		if runner.Expects(scenario, v) {
			return v, true
		}
	}
	return trace.Violation{}, false
}

// AsExpected reports whether the scenario did what it says.
func (r *Result) AsExpected() bool {
	if r.Scenario.Expect == nil {
		return r.Verdict == Pass
	}
	_, found := Expected(r.Scenario, r.Outcome.Broken())
	return found
}

// Line is a result as --json prints it.
type Line struct {
	Scenario   string     `json:"scenario"`
	Verdict    Verdict    `json:"verdict"`
	AsExpected bool       `json:"asExpected"`
	Runs       int        `json:"runs"`
	Steps      int        `json:"steps"`
	Digest     string     `json:"digest"`
	Violations []Breach   `json:"violations"`
	Warnings   []*Warning `json:"warnings"`
	Others     []*Warning `json:"others,omitempty"`
	Seed       *int64     `json:"seed,omitempty"`
	Replay     string     `json:"replay,omitempty"`
	Report     string     `json:"report,omitempty"`
	// Reason says why there is no verdict.
	Reason string   `json:"reason,omitempty"`
	Serial string   `json:"serial,omitempty"`
	Waived []Waived `json:"waived,omitempty"`
	coverage.Coverage
}

// Breach is a property that the reported run broke.
type Breach struct {
	Property string `json:"property"`
	Message  string `json:"message"`
}

// Line returns the result's JSON form.
func (r *Result) Line() Line {
	line := Line{
		Scenario: r.Scenario.Name, Verdict: r.Verdict, AsExpected: r.AsExpected(), Runs: r.Runs, Steps: r.Steps,
		Digest: fmt.Sprintf("%016x", r.Digest), Violations: Breaches(r.Scenario, r.Outcome.Broken()),
		Replay: r.Replay, Report: r.Report, Serial: r.Serial, Others: r.Others, Waived: r.Waived, Warnings: append([]*Warning{}, r.Warnings...),
	}
	line.Exercised, line.NotJudged = r.Exercised, append([]coverage.Gap{}, r.NotJudged...)
	if r.Verdict != Pass {
		line.Seed = &r.Seed
	}
	if r.Verdict == Inconclusive {
		line.Reason = r.Outcome.NoVerdict
	}
	return line
}

// JSON returns the result as one line, with its newline.
func (r *Result) JSON() []byte {
	encoded, _ := json.Marshal(r.Line()) // Line has nothing that can fail to encode.
	return append(encoded, '\n')
}

// Breaches lists each broken property once, with the violation that the scenario
// expects or else the first.
func Breaches(scenario *scenarios.Scenario, violations []trace.Violation) []Breach {
	breaches := []Breach{}
	expected, _ := Expected(scenario, violations)
	for _, v := range violations {
		if v.Property == expected.Property {
			v = expected
		}
		if !slices.ContainsFunc(breaches, func(b Breach) bool { return b.Property == v.Property }) {
			breaches = append(breaches, Breach{v.Property, v.Message})
		}
	}
	return breaches
}
