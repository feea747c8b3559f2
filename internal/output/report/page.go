package report

import (
	"io"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// Handover is what a page offers for copying. It leaves out what is empty.
type Handover struct {
	// Repeat is the command that shows the run again.
	Repeat string
	// Replay is the path of the replay file, and ServeFlags what `reconsim serve` needs to play it.
	Replay     string
	ServeFlags []string
	// Markdown is the finding as the text of an issue.
	Markdown string
}

type page struct {
	frame
	*search.Finding
	Handover Handover
	// Headline says what is wrong, Cause why, and Fix what mends most bugs of its kind.
	Headline, Cause, Fix string
	// Also has one violation of each other property that the run broke.
	Also     []trace.Violation
	Timeline *timeline
}

// Page writes a finding as one HTML file that fetches nothing. A finding without a
// violation shows a run that broke nothing.
func Page(w io.Writer, f *search.Finding, handover Handover) error {
	p := page{Finding: f, Handover: handover, Timeline: timelineOf(f)}
	p.Headline, p.Cause, _ = strings.Cut(f.Violation.Message, "; ")
	traits, _ := builtin.Lookup(f.Violation.Property)
	p.Fix = traits.Fix
	for _, v := range f.Outcome.Broken() {
		if v.Property != f.Violation.Property && !slices.ContainsFunc(p.Also, func(o trace.Violation) bool { return o.Property == v.Property }) {
			p.Also = append(p.Also, v)
		}
	}
	scripts := []string{"copy.js"}
	if p.Timeline != nil {
		if handover.Replay != "" && !f.Outcome.Died {
			p.Timeline.File = explain.Command(handover.Replay)
			p.Timeline.Flags = explain.Command(append([]string{"--kubeconfig", "kubeconfig"}, handover.ServeFlags...)...)
		}
		scripts = append(scripts, "dom.js", "names.js", "folds.js", "rows.js", "lanes.js", "timeline.js", "lives.js", "detail.js", "main.js")
	}
	p.frame = newFrame([]string{"base.css", "page.css"}, scripts)
	return templates.ExecuteTemplate(w, "page.html", p)
}
