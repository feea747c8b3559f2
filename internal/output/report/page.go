package report

import (
	"io"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

type page struct {
	frame
	*search.Finding
	// Headline says what is wrong, and Cause why.
	Headline, Cause string
	// Also has one violation of each other property that the run broke.
	Also     []trace.Violation
	Timeline *timeline
}

// Page writes a finding as one HTML file that fetches nothing. A finding without a
// violation shows a run that broke nothing. replay is the path of its replay file,
// for the commands that the page suggests, or is empty if it has none.
func Page(w io.Writer, f *search.Finding, replay string) error {
	p := page{Finding: f, Timeline: timelineOf(f)}
	p.Headline, p.Cause, _ = strings.Cut(f.Violation.Message, "; ")
	for _, v := range f.Outcome.Broken() {
		if v.Property != f.Violation.Property && !slices.ContainsFunc(p.Also, func(o trace.Violation) bool { return o.Property == v.Property }) {
			p.Also = append(p.Also, v)
		}
	}
	var scripts []string
	if p.Timeline != nil {
		if strings.HasPrefix(replay, "-") {
			replay = "./" + replay
		}
		if replay != "" {
			p.Timeline.File = explain.Command(replay)
		}
		scripts = []string{"dom.js", "rows.js", "lanes.js", "timeline.js", "lives.js", "detail.js", "main.js"}
	}
	p.frame = newFrame([]string{"base.css", "page.css"}, scripts)
	return templates.ExecuteTemplate(w, "page.html", p)
}
