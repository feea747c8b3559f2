// Package explain writes results for people: what broke, why, the few steps that
// led there, and how to see it again.
package explain

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// Result writes one scenario's result. repeat is the command that runs its seed again.
func Result(w io.Writer, r *search.Result, repeat string) {
	name := Plain(r.Scenario.Name)
	switch {
	case r.Verdict == search.Inconclusive:
		fmt.Fprintf(w, "NO VERDICT  %s  %s\n\n  %s\n", name, seedOf(r), r.Outcome.NoVerdict)
	case r.Verdict == search.Pass && r.AsExpected():
		fmt.Fprintf(w, "PASS  %s  %s, %s%s\n", name, Count(r.Runs, "run"), Count(r.Steps, "step"), AndWarnings(len(r.Warnings)))
	case r.Verdict == search.Pass:
		fmt.Fprintf(w, "FAIL  %s  expects a violation of %s, but %s passed\n", name, r.Scenario.Expect.Violation, Count(r.Runs, "run"))
	case r.AsExpected():
		fmt.Fprintf(w, "FOUND  %s  %s, as the scenario expects\n", name, seedOf(r))
	default:
		fmt.Fprintf(w, "FAIL  %s  %s\n", name, seedOf(r))
		if want := r.Scenario.Expect; want != nil {
			fmt.Fprintf(w, "  The scenario expects %s with %q, and this is not it.\n", want.Violation, want.Message)
		}
	}
	if r.Finding != nil {
		Finding(w, r.Finding)
	}
	notes(w, r)
	if r.Verdict != search.Pass {
		fmt.Fprintf(w, "\n  Repeat:  %s\n", repeat)
		files(w, r.Replay, r.Report)
		fmt.Fprintln(w)
	}
	for _, other := range r.Others {
		cause(w, "Another cause", other)
	}
	warnings(w, r)
}

func files(w io.Writer, replay, report string) {
	if replay != "" {
		fmt.Fprintf(w, "  Saved:   %s\n", replay)
	}
	if report != "" {
		fmt.Fprintf(w, "  Report:  %s\n", report)
	}
}

// AndWarnings returns the end of a result's first line.
func AndWarnings(count int) string {
	if count == 0 {
		return ""
	}
	return ", " + Count(count, "warning")
}

// warnings writes those that the result's own finding does not tell of.
func warnings(w io.Writer, r *search.Result) {
	for _, warning := range r.Tolerated() {
		if r.Finding == nil || !search.Same(r.Finding.Violation, warning.Violation) {
			cause(w, "Warning", warning)
		}
	}
}

func cause(w io.Writer, heading string, runs *search.Warning) {
	fmt.Fprintf(w, "\n  %s in %s, first at seed %d:\n", heading, Count(runs.Count, "run"), runs.Seed)
	if runs.Finding == nil {
		fmt.Fprintf(w, "  %s\n", headline(runs.Property+": "+runs.Message))
		return
	}
	Finding(w, runs.Finding)
	fmt.Fprintln(w)
	files(w, runs.Replay, runs.Report)
}

func seedOf(r *search.Result) string {
	if r.Seed == runner.ReferenceSeed {
		return "seed 0 (the plain order)"
	}
	return fmt.Sprintf("seed %d (run %d)", r.Seed, r.Runs)
}

func notes(w io.Writer, r *search.Result) {
	for _, line := range r.Lines() {
		if r.Verdict != search.Fail {
			fmt.Fprintf(w, "  %s\n", Plain(line))
		}
	}
	for _, waived := range r.Waived {
		fmt.Fprintf(w, "  waived in %s: %s: %s\n    because %s\n", Count(waived.Runs, "run"), waived.Property, Plain(waived.Message), Plain(waived.Reason))
	}
	for _, d := range r.Unscripted {
		fmt.Fprintf(w, "  note: %s: this line of the script applied in no run: %s\n", d.Pos, Plain(d.String()))
	}
	if r.Serial != "" {
		fmt.Fprintf(w, "  note: ran one reconcile at a time: %s\n", r.Serial)
	}
	if r.Leaked > 0 {
		fmt.Fprintf(w, "  note: in %s a goroutine of the operator did not end with its context; it waits at %s\n", Count(r.Leaked, "run"), Plain(r.LeakSite))
	}
}

// listedDepartures is how many are worth reading. The replay file has all.
const listedDepartures = 5

// Finding writes what broke and the story of how.
func Finding(w io.Writer, f *search.Finding) {
	v := f.Violation
	name := v.Property
	if v.Warning {
		name += " (warning)"
	}
	fmt.Fprintf(w, "\n  %s\n", headline(name+": "+v.Message))
	for _, line := range v.Details {
		fmt.Fprintf(w, "    - %s\n", Plain(line))
	}
	switch {
	case f.Plain:
		fmt.Fprintln(w, "\n  It needs no fault and no unusual order.")
	case f.Replay.Shrunk && len(f.Replay.Departures) == 0 && !f.NeedsSeed:
		fmt.Fprintln(w, "\n  It needs no fault.")
	case f.Replay.Shrunk && len(f.Replay.Departures) == 0:
		fmt.Fprintf(w, "\n  It needs no fault, but the names, delays or order of cached lists that seed %d picks: seed 0 does not show it.\n", f.Replay.Seed)
	case f.Replay.Shrunk:
		if f.Unfinished {
			fmt.Fprintln(w, "\n  This differs from the plain order, and it may not need all of it:")
		} else {
			fmt.Fprintln(w, "\n  It needs only this to differ from the plain order:")
		}
		for _, d := range f.Replay.Departures[:min(len(f.Replay.Departures), listedDepartures)] {
			fmt.Fprintf(w, "    - %s\n", Plain(d.String()))
		}
		if more := len(f.Replay.Departures) - listedDepartures; more > 0 {
			fmt.Fprintf(w, "    - and %d more\n", more)
		}
	case f.NeedsSeed:
		fmt.Fprintf(w, "\n  It rests on the timing that seed %d picks, so it could not be shrunk.\n", f.Replay.Seed)
	}
	if t := f.Outcome.Trace; t != nil {
		fmt.Fprintln(w, "\n  What led there:")
		writeStory(w, story(t, v))
		writeLogs(w, t, v)
	}
	also(w, v, f.Outcome.Broken())
	if traits, _ := builtin.Lookup(v.Property); traits.Fix != "" {
		fmt.Fprintf(w, "\n  The usual fix: %s\n", traits.Fix)
	}
	if f.Unfinished {
		fmt.Fprintln(w, "\n  The time for shrinking ran out. To go on: reconsim replay FILE --shrink 1m")
	}
	if flaky := f.Flaky; flaky != nil {
		why := "The operator is not deterministic"
		if len(flaky.Servers) > 0 {
			why = "The answers of " + Plain(strings.Join(flaky.Servers, ", ")) + " differ between runs"
		}
		fmt.Fprintf(w, "\n  %s: the violation came back in %d of %d runs of this seed.\n", why, flaky.Repeats, flaky.Tries)
		if flaky.Divergence != "" {
			fmt.Fprintf(w, "  Two of them first part %s.\n", Plain(flaky.Divergence))
		}
		if len(flaky.Servers) == 0 {
			fmt.Fprintln(w, "  "+mapOrder)
		}
	}
}

const mapOrder = "The usual cause is the order of a map. An operator that runs as a program has that seeded too (docs/programs.md)."

// Brief cuts a message to a line.
func Brief(message string) string { return objects.Shorten(message, 110) }

// also lists the other objects for which a run broke the property, and the other
// properties that it broke, each once.
func also(w io.Writer, shown trace.Violation, all []trace.Violation) {
	var others []string
	for _, v := range all {
		if name := Plain(v.Object.String()); v.Property == shown.Property && v.Object != shown.Object && name != "" && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(w, "\n  %s is also broken for %s\n", shown.Property, objects.Shorten(strings.Join(others, ", "), 160))
	}
	listed := []string{shown.Property}
	for _, v := range all {
		if !slices.Contains(listed, v.Property) {
			if listed = append(listed, v.Property); len(listed) == 2 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "  Also %s: %s\n", v.Property, Plain(Brief(v.Message)))
		}
	}
}

// Replayed writes what came of a replay file.
func Replayed(w io.Writer, r *search.Replayed) {
	path := r.File.Path
	switch {
	case r.Verdict == search.Inconclusive:
		fmt.Fprintf(w, "NO VERDICT  %s\n\n  %s\n", path, r.Outcome.NoVerdict)
	case r.Verdict == search.Pass:
		fmt.Fprintf(w, "PASS  %s: %s\n", path, r.Why())
	case r.Nearby > 0:
		fmt.Fprintf(w, "FAIL  %s: the saved run passes, but seed %d near it does not\n", path, r.Seed)
	case r.Repeats:
		fmt.Fprintf(w, "FAIL  %s: the failure repeats\n", path)
	default:
		fmt.Fprintf(w, "FAIL  %s: %s now holds, but another property breaks\n", path, r.File.Violation.Violation)
	}
	if r.File.Flaky {
		fmt.Fprintf(w, "  The run was played %s, since it was not the same each time when it was saved.\n  %s\n", Count(r.Tries, "time"), mapOrder)
	}
	for _, d := range r.Stale {
		fmt.Fprintf(w, "  no longer applies: %s\n", Plain(d.String()))
	}
	if r.Finding != nil {
		Finding(w, r.Finding)
	}
	notes(w, r.Result)
	if r.Report != "" {
		fmt.Fprintf(w, "\n  Report:  %s\n", r.Report)
	}
	warnings(w, r.Result)
}

// Count returns "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// headline starts a new line at the main clauses of a long message. It never breaks
// within one, so that an operator's error can be searched for in the output.
func headline(text string) string {
	if text = Plain(text); len(text) <= 100 {
		return text
	}
	return strings.Replace(strings.Replace(text, "; ", ";\n    ", 1), "was refused: ", "was refused:\n    ", 1)
}

var harmless = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command joins words into a command line that a POSIX shell reads as those words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !harmless.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
