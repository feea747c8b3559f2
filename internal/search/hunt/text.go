package hunt

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
)

// Trouble is how a result falls short of what its scenario expects.
type Trouble int

// The troubles. A shard that is missing leaves even an expected finding in doubt,
// since a merge is there to say that the whole hunt ran.
const (
	None Trouble = iota
	Unexpected
	NoVerdict
)

// Trouble decides the exit status.
func (r *Result) Trouble() Trouble {
	switch {
	case r.Verdict == search.Inconclusive || (r.AsExpected && len(r.Missing) > 0):
		return NoVerdict
	case r.onlyKnown() && r.doubt() != "":
		return NoVerdict
	case r.AsExpected || r.onlyKnown():
		return None
	default:
		return Unexpected
	}
}

// WriteText writes results for people.
func WriteText(w io.Writer, results []*Result) error {
	var text strings.Builder
	for _, r := range results {
		fmt.Fprintf(&text, "%s  %s  %s\n", r.heading(), explain.Plain(r.Scenario), r.totals())
		for _, line := range r.notes() {
			fmt.Fprintf(&text, "  %s\n", line)
		}
		for i, f := range r.roots(r.fresh()) {
			label := ""
			if f.Expected {
				label = ", as the scenario expects"
			}
			fmt.Fprintf(&text, "\n  Finding %d%s: %s\n%s%s", i+1, label, r.frequency(f), f.explanation(), r.effects(f))
		}
		for _, f := range r.roots(r.tolerated()) {
			if !f.Known {
				fmt.Fprintf(&text, "\n  Warning: %s\n%s%s", r.frequency(f), f.explanation(), r.effects(f))
			}
		}
		for _, f := range slices.Concat(r.Findings, r.tolerated()) {
			if f.Known {
				fmt.Fprintf(&text, "\n  In the baseline: %s\n%s", r.frequency(f), f.explanation())
			}
		}
		if len(r.Findings)+len(r.Warnings) > 0 {
			text.WriteString("\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *Result) heading() report.Verdict {
	switch trouble := r.Trouble(); {
	case trouble == NoVerdict:
		return report.NoVerdict
	case trouble == Unexpected:
		return report.Fail
	case r.onlyKnown():
		return report.Known
	case r.Verdict == search.Fail:
		return report.Found
	default:
		return report.Pass
	}
}

func (r *Result) totals() string {
	text := explain.Count(r.Runs, "run")
	if r.Guided > 0 {
		text += fmt.Sprintf(" and %d guided", r.Guided)
	}
	text += fmt.Sprintf(", about %d states", r.States)
	if len(r.Findings) > 0 {
		text += ", " + explain.Count(len(r.roots(r.Findings)), "finding")
	}
	if known := len(r.roots(r.Findings)) - len(r.roots(r.fresh())); known > 0 {
		text += fmt.Sprintf(" (%d in the baseline)", known)
	}
	text += explain.AndWarnings(len(r.roots(r.tolerated())))
	switch {
	case len(r.Seeds) > 1:
		return text + fmt.Sprintf(", in %d shards", len(r.Seeds))
	case r.Plan.Shards > 1:
		return text + ", in shard " + r.Shard.String()
	default:
		return text
	}
}

// unmet says that the scenario's expectation was not met, or is empty.
func (r *Result) unmet() string {
	if r.Plan.Expect == "" || r.Trouble() != Unexpected {
		return ""
	}
	return fmt.Sprintf("the scenario expects a violation of %s, which none of %s showed", explain.Plain(r.Plan.Expect), explain.Count(r.Runs, "run"))
}

// doubts lists what was not judged, whatever the verdict.
func (r *Result) doubts() []string {
	var lines []string
	if len(r.Missing) > 0 {
		lines = append(lines, r.missing())
	}
	others := r.Unjudged
	for _, reason := range r.distinctReasons() {
		if reason.Count == 0 { // It is about a shard, and not about runs.
			lines = append(lines, explain.Plain(reason.Reason))
			continue
		}
		lines = append(lines, fmt.Sprintf("no verdict in %s, lowest seed %d: %s", explain.Count(reason.Count, "run"), reason.Seed, indent(reason.Reason)))
		others -= reason.Count
	}
	if others > 0 {
		lines = append(lines, fmt.Sprintf("no verdict in %s for other reasons", explain.Count(others, "more run")))
	}
	if r.Interrupted {
		lines = append(lines, "the hunt was interrupted")
	}
	if len(lines) == 0 && r.Reason != "" {
		lines = append(lines, explain.Plain(r.Reason))
	} else if len(lines) == 0 && r.onlyKnown() && r.doubt() != "" {
		lines = append(lines, explain.Plain(r.doubt()))
	}
	return lines
}

// distinctReasons counts the reasons that differ only in what they list as their first.
func (r *Result) distinctReasons() (all []Reason) {
	for _, reason := range r.Reasons {
		head, _, lists := strings.Cut(reason.Reason, " lacks: ")
		if at := slices.IndexFunc(all, func(known Reason) bool { return strings.HasPrefix(known.Reason, head+" lacks: ") }); lists && at >= 0 {
			all[at].Count += reason.Count
		} else {
			all = append(all, reason)
		}
	}
	return all
}

func (r *Result) notes() []string {
	lines := r.doubts()
	for _, line := range r.Lines() {
		lines = append(lines, explain.Plain(line))
	}
	if unmet := r.unmet(); unmet != "" {
		lines = append(lines, unmet)
	}
	if r.Ungrouped > 0 {
		lines = append(lines, fmt.Sprintf("%s failed with other causes than the %d that are kept", explain.Count(r.Ungrouped, "more run"), len(r.Findings)))
	}
	for _, w := range r.Waived {
		lines = append(lines, explain.Plain(fmt.Sprintf("waived in %s: %s, because %s", explain.Count(w.Runs, "run"), w.Property, w.Reason)))
	}
	if r.Serial != "" {
		lines = append(lines, "ran one reconcile at a time: "+indent(r.Serial))
	}
	return lines
}

// explanation is what broke, how, and where to see it again.
func (f *Finding) explanation() string {
	text := f.story + "\n"
	if f.story == "" || f.Known {
		text = "  " + explain.Plain(f.Property+": "+f.Message) + "\n"
	}
	for _, line := range [][2]string{{"Repeat:", f.Repeat}, {"Saved:", f.Replay}, {"Report:", f.Report}, {"Issue:", f.Markdown}} {
		if line[1] != "" {
			text += fmt.Sprintf("  %-8s %s\n", line[0], explain.Plain(line[1]))
		}
	}
	if f.Guided && f.Replay == "" {
		text += "  No seed repeats it, and it has no file. With --report, it gets one.\n"
	}
	return text
}

// indent keeps the lines of a diagnosis. The bar keeps a CI runner from taking one
// for a command.
func indent(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = explain.Plain(line)
	}
	return strings.Join(lines, "\n    | ")
}
