package confirm

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// Explain writes the result for people.
func (r *Result) Explain(w io.Writer) {
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	path, property := r.File.Path, r.File.Violation.Violation
	switch r.Verdict {
	case NotApplicable:
		line("NOT APPLICABLE  %s", path)
		line("")
		for _, reason := range strings.Split(r.Reason, "\n") {
			line("  %s", reason)
		}
		return
	case Confirmed:
		line("CONFIRMED  %s: %s breaks on kube-apiserver %s", path, property, r.Server)
		explain.Finding(w, &search.Finding{Violation: r.Violation, Outcome: r.Real, Replay: r.File})
	case NotReproduced:
		line("NOT REPRODUCED  %s: the failure does not show on kube-apiserver %s", path, r.Server)
		for _, b := range search.Breaches(r.File.Scenario, r.Real.Broken()) {
			line("")
			line("  The real run breaks %s instead: %s", b.Property, b.Message)
		}
	}
	line("")
	switch fails := len(r.saved(r.Simulated)) > 0; {
	case r.Verdict == Confirmed && !fails:
		line("  On the simulator, %s holds.", property)
	case r.Verdict == NotReproduced && !fails:
		line("  On the simulator, %s holds too.", property)
	case r.Verdict == NotReproduced:
		line("  On the simulator, %s breaks.", property)
	}
	for _, d := range r.Unapplied() {
		line("  The real run never came to: %s", d)
	}
	d := r.Difference
	if d == nil {
		line("  No reply differed from the simulated run's.")
		return
	}
	where := fmt.Sprintf("%q by %s", d.Action, d.Actor)
	if d.Step > 0 {
		where = fmt.Sprintf("step %d, %s", d.Step, where)
	}
	if d.Field != "" {
		where += ", in " + d.Field
	}
	line("  The first reply that differed is that to %s:", where)
	line("    simulated: %s", d.Simulated)
	line("    real:      %s", d.Real)
}

// printable keeps an operator's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

type jsonLine struct {
	Scenario string  `json:"scenario"`
	Replay   string  `json:"replay"`
	Verdict  Verdict `json:"verdict"`
	Reason   string  `json:"reason,omitempty"`
	Server   string  `json:"server,omitempty"`
	Steps    int     `json:"steps"`
	// Violations are the real run's.
	Violations []search.Breach `json:"violations"`
	Simulated  []search.Breach `json:"simulated"`
	Difference *Difference     `json:"difference,omitempty"`
	Unapplied  []string        `json:"unapplied,omitempty"`
}

// JSON returns the result as one line, with its newline.
func (r *Result) JSON() []byte {
	scenario, broken := r.File.Scenario, r.Real.Broken()
	switch r.Verdict {
	case Confirmed:
		broken = slices.Concat([]trace.Violation{r.Violation}, broken)
	case NotApplicable:
		broken = nil
	case NotReproduced:
	}
	line := jsonLine{
		Scenario: scenario.Name, Replay: r.File.Path, Verdict: r.Verdict, Reason: r.Reason, Server: r.Server, Steps: r.Real.Steps,
		Violations: search.Breaches(scenario, broken), Simulated: search.Breaches(scenario, r.Simulated.Broken()), Difference: r.Difference,
	}
	for _, d := range r.Unapplied() {
		line.Unapplied = append(line.Unapplied, d.String())
	}
	encoded, _ := json.Marshal(line) // It has nothing that can fail to encode.
	return append(encoded, '\n')
}
