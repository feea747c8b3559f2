package suite

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
)

// messageLines is how much of an assertion's message is printed. Gomega's can have a whole object.
const messageLines = 14

// WriteText writes a package's result for people.
func WriteText(w io.Writer, r *Result) {
	if r.Skipped != "" {
		fmt.Fprintf(w, "SKIP  %s  %s\n", r.Package, r.Skipped)
		return
	}
	fmt.Fprintf(w, "%s  %s  %s\n", r.heading(), r.Package, r.summary())
	for _, reason := range r.Reasons {
		indent(w, "  ", reason, 0)
	}
	for _, warning := range r.Warnings {
		indent(w, "  ", "warning: "+warning, 0)
	}
	for _, f := range r.LeftOut {
		indent(w, "  ", fmt.Sprintf("left to go test: %s uses no environment, and needs %s", f.Spec, f.Gap), 0)
	}
	for _, f := range r.Failures {
		fmt.Fprintln(w)
		f.write(w)
	}
	if len(r.Failures) > 0 {
		fmt.Fprintln(w)
	}
}

func (r *Result) summary() string {
	text := explain.Count(r.Specs, "spec") + ", " + explain.Count(r.Runs, "run")
	var parts []string
	for _, label := range []string{fails, alwaysFails, flakes, unjudged} {
		if count := len(slices.DeleteFunc(slices.Clone(r.Failures), func(f *Failure) bool { return f.label() != label })); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, map[string]string{fails: "failed", alwaysFails: "always failed", flakes: "flaked", unjudged: "not judged"}[label]))
		}
	}
	if parts != nil {
		text += ": " + strings.Join(parts, ", ")
	}
	if r.Coverage != nil {
		text += fmt.Sprintf("; coverage: %.1f%% of statements", *r.Coverage)
	}
	return text
}

const fails, alwaysFails, flakes, unjudged = "FAILS", "ALWAYS FAILS", "FLAKY", "NO VERDICT"

func (f *Failure) label() string {
	switch {
	case f.unjudged():
		return unjudged
	case f.Flaky:
		return flakes
	case f.Ran == 1:
		return fails
	default:
		return alwaysFails
	}
}

func (f *Failure) frequency() string {
	return fmt.Sprintf("Failed in %d of %s (%.3g%%)", f.Failed, explain.Count(f.Ran, "run"), 100*f.Rate)
}

func (f *Failure) write(w io.Writer) {
	fmt.Fprintf(w, "  %s  %s\n  %s. At seed %d", f.label(), explain.Plain(f.Spec), f.frequency(), f.Seed)
	if f.File != "" {
		fmt.Fprintf(w, ", in %s:%d", explain.Plain(f.File), f.Line)
	}
	fmt.Fprint(w, ":\n\n")
	indent(w, "    ", f.Message, messageLines)
	fmt.Fprintln(w)
	switch {
	case f.unjudged():
		indent(w, "  ", "This may be a gap in reconsim and no fault of the test's. It does not have "+f.Gap+".", 0)
	case f.After != "":
		indent(w, "  ", fmt.Sprintf("It failed only in runs where another had, here %q. Fix that first.", f.After), 0)
	case len(f.Needs) > 0:
		fmt.Fprintln(w, "  It needs only this to differ from the plain order:")
		for _, line := range f.Needs {
			fmt.Fprintf(w, "    - %s\n", explain.Plain(line))
		}
	case f.Shrunk && f.Flaky && f.Seed == runner.ReferenceSeed:
		fmt.Fprintln(w, "  It fails in the plain order, with no delay, and passes when a race goes the other way.")
	case f.Shrunk && f.Flaky:
		fmt.Fprintf(w, "  It needs no delay, but what else seed %d picks: the order of specs and of maps, random numbers, or the time.\n", f.Seed)
	case f.Shrunk:
		fmt.Fprintln(w, "  It needs no delay.")
	case f.story != "":
		fmt.Fprintln(w, "  There was no time to find the few delays that it needs; give --shrink more.")
	}
	if f.Gap != "" && !f.unjudged() {
		indent(w, "  ", "In that run it asked for what reconsim does not have: "+f.Gap+".", 0)
	}
	if f.story != "" {
		fmt.Fprintf(w, "\n  What led there:\n%s", f.story)
	}
	fmt.Fprintf(w, "\n  Repeat:    %s\n", explain.Plain(f.Repeat))
	if f.Report != "" {
		fmt.Fprintf(w, "  Timeline:  %s\n", f.Report)
	}
}

// indent writes the lines of a text, and at most so many unless that is 0.
func indent(w io.Writer, prefix, text string, most int) {
	lines := strings.Split(text, "\n")
	if most > 0 && len(lines) > most+1 {
		// Gomega says what it expected last.
		lines = slices.Concat(lines[:most-4], []string{fmt.Sprintf("[%d more lines]", len(lines)-most)}, lines[len(lines)-4:])
	}
	for _, line := range lines {
		if line = explain.Plain(line); strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = "| " + line // GitHub would take it for a command.
		}
		fmt.Fprintln(w, strings.TrimRight(prefix+line, " "))
	}
}
