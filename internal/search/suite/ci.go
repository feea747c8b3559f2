package suite

import (
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/ci"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
)

// headline is the message on one line.
func (f *Failure) headline() string {
	return objects.Shorten(strings.Join(strings.Fields(f.Message), " "), 300)
}

// doubt returns what is to be said of the package as a whole, or "".
func (r *Result) doubt() string {
	if r.Verdict == search.Fail && len(r.Failures) == 0 {
		return strings.Join(r.Warnings, "\n")
	}
	return strings.Join(r.Reasons, "\n")
}

// WriteJUnit writes a suite for each package that is not skipped, and a case for each spec.
// Its time is the virtual time that it takes in an average run.
func WriteJUnit(w io.Writer, results []*Result) error {
	var suites []ci.Suite
	for _, r := range results {
		if r.Skipped != "" {
			continue
		}
		suite := ci.Suite{Name: r.Package}
		for _, h := range r.cases {
			if h.failure != nil || !h.spec.Holder {
				suite.Cases = append(suite.Cases, r.junitCase(h))
			}
		}
		if doubt := r.doubt(); doubt != "" {
			suite.Cases = append(suite.Cases, ci.Case{Name: "[the package]", Classname: r.Package, Error: &ci.Problem{Type: "no verdict", Message: doubt}})
		}
		suites = append(suites, suite)
	}
	return ci.WriteJUnit(w, suites...)
}

func (r *Result) junitCase(h *history) ci.Case {
	c := ci.Case{Name: h.spec.Name, Classname: r.Package, Time: ci.Seconds(h.took / time.Duration(max(h.ran, 1)))}
	if c.File, c.Line = r.place(h.spec.Place); h.ran == 0 {
		c.Skipped = &struct{}{}
	}
	if f := h.failure; f != nil {
		var text strings.Builder
		f.write(&text)
		problem := &ci.Problem{Type: strings.ToLower(f.label()), Message: f.headline(), Text: text.String()}
		if c.Failure = problem; f.unjudged() {
			c.Failure, c.Error = nil, problem
		}
	}
	return c
}

// Annotations returns one for each failure, on the line of its assertion, and for each doubt and warning.
func Annotations(results []*Result) (all []ci.Annotation) {
	for _, r := range results {
		for _, f := range r.Failures {
			all = append(all, ci.Annotation{
				File: filepath.Join(r.repository, f.File), Line: f.Line, Title: strings.ToLower(f.label()) + ": " + f.Spec,
				Message: strings.Join(append([]string{f.headline(), f.frequency() + "."}, append(f.Needs[:len(f.Needs):len(f.Needs)], "Repeat: "+f.Repeat)...), "\n"),
			})
		}
		if doubt := r.doubt(); doubt != "" && r.Skipped == "" {
			all = append(all, ci.Annotation{Title: r.Package + ": no verdict", Message: doubt})
		}
		for _, warning := range r.Warnings {
			all = append(all, ci.Annotation{Warning: true, Title: r.Package, Message: warning})
		}
	}
	return all
}

// WriteIndex enters results in index.html, in the folder of their timelines.
func WriteIndex(dir string, results []*Result) error {
	var sections []report.Section
	for _, r := range results {
		if r.Skipped != "" {
			continue
		}
		s := report.Section{Name: r.Package, Verdict: r.heading(), Totals: r.summary(), Reasons: r.Reasons, Notes: r.Warnings}
		for _, f := range r.Failures {
			_, page := filepath.Split(f.Report)
			s.Findings = append(s.Findings, report.Entry{
				Scenario: f.Spec, Property: strings.ToLower(f.label()), Cause: r.Package, Message: f.headline(), Frequency: f.frequency(),
				Repeat: f.Repeat, Page: page, Markdown: artifact.MarkdownOf(page),
			})
		}
		sections = append(sections, s)
	}
	return artifact.WriteIndex(dir, sections)
}

func (r *Result) heading() report.Verdict {
	return map[search.Verdict]report.Verdict{search.Pass: report.Pass, search.Fail: report.Fail, search.Inconclusive: report.NoVerdict}[r.Verdict]
}
