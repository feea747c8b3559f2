package suite

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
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

// WriteIndex writes index.html, which lists the failures, into the folder of their timelines.
func WriteIndex(dir string, results []*Result) error {
	var entries []report.Entry
	for _, r := range results {
		for _, f := range r.Failures {
			_, page := filepath.Split(f.Report)
			entries = append(entries, report.Entry{
				Scenario: f.Spec, Property: strings.ToLower(f.label()), Message: f.headline(), Page: page, Seed: f.Seed, Failures: f.Failed, Runs: f.Ran,
			})
		}
	}
	var index bytes.Buffer
	if err := report.Index(&index, entries); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // A report is for others to read.
		return err
	}
	return os.WriteFile(filepath.Join(dir, "index.html"), index.Bytes(), 0o644) //nolint:gosec // As above.
}
