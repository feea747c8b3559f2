package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/output/explain"
)

// Verdict is the word that a result starts with.
type Verdict string

// The verdicts. Found and Known are passes whose findings a scenario expects, or a baseline has.
const (
	Fail      Verdict = "FAIL"
	NoVerdict Verdict = "NO VERDICT"
	Known     Verdict = "KNOWN"
	Found     Verdict = "FOUND"
	Pass      Verdict = "PASS"
)

var worstFirst = []Verdict{Fail, NoVerdict, Known, Found, Pass}

// Class is the style of a verdict's badge.
func (v Verdict) Class() string {
	switch v {
	case Fail:
		return "fails"
	case NoVerdict:
		return "undecided"
	default:
		return "passes"
	}
}

// Section is the result of one scenario, or one test package, in one shard.
type Section struct {
	Name string `json:"name"`
	// Harness tells apart the tests that run scenarios of one name.
	Harness int     `json:"harness,omitempty"`
	Shard   int     `json:"shard,omitempty"`
	Shards  int     `json:"shards,omitempty"`
	Verdict Verdict `json:"verdict"`
	Totals  string  `json:"totals"`
	// Reasons say why it fails or has no verdict, apart from its findings. Notes say what it exercised.
	Reasons []string `json:"reasons,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Findings has the weightiest first.
	Findings []Entry `json:"findings,omitempty"`
}

// Entry is one finding on an index page.
type Entry struct {
	Scenario string `json:"scenario"`
	Property string `json:"property"`
	Cause    string `json:"cause,omitempty"`
	Message  string `json:"message"`
	// Frequency says how often it was seen, and Repeat is the command that shows it again.
	Frequency string `json:"frequency"`
	Repeat    string `json:"repeat,omitempty"`
	// These are slash-separated paths relative to the index. An empty one gets no link.
	Page     string `json:"page,omitempty"`
	Replay   string `json:"replay,omitempty"`
	Markdown string `json:"markdown,omitempty"`

	Warning  bool `json:"warning,omitempty"`
	Expected bool `json:"expected,omitempty"`
	Known    bool `json:"known,omitempty"`
	// Earlier is true if the latest hunt in its scenario did not see it.
	Earlier bool `json:"earlier,omitempty"`
}

// Same reports whether two entries are of one bug, which has one set of files.
func (e Entry) Same(other Entry) bool {
	return (e.Page != "" && e.Page == other.Page) || (e.Scenario == other.Scenario && e.Property == other.Property && e.Cause == other.Cause)
}

// kinds has first what most needs someone's attention.
var kinds = []string{"finding", "warning", "known finding", "expected finding"}

// rank is a position in kinds.
func (e Entry) rank() int {
	switch {
	case e.Expected:
		return 3
	case e.Known:
		return 2
	case e.Warning:
		return 1
	default:
		return 0
	}
}

type index struct {
	frame
	Verdict           Verdict
	Headline          string
	Sections          []Section
	Findings, Earlier []Entry
}

// Index writes a page with the worst verdict and its reasons, the findings by rank, and
// what each scenario has exercised.
func Index(w io.Writer, sections []Section) error {
	p := index{frame: newFrame([]string{"base.css", "index.css"}, []string{"copy.js"}), Verdict: NoVerdict, Sections: slices.Clone(sections)}
	slices.SortStableFunc(p.Sections, func(a, b Section) int {
		return slices.Index(worstFirst, a.Verdict) - slices.Index(worstFirst, b.Verdict)
	})
	if len(sections) > 0 {
		p.Verdict = p.Sections[0].Verdict
	}
	var all []Entry
	for _, s := range p.Sections {
		all = append(all, s.Findings...)
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, e := range all {
		if !e.Earlier && !slices.ContainsFunc(p.Findings, e.Same) {
			p.Findings = append(p.Findings, e)
		}
	}
	for _, e := range all {
		if e.Earlier && !slices.ContainsFunc(p.Findings, e.Same) && !slices.ContainsFunc(p.Earlier, e.Same) {
			p.Earlier = append(p.Earlier, e)
		}
	}
	p.Headline = p.headline()
	return templates.ExecuteTemplate(w, "index.html", p)
}

func (p index) headline() string {
	counts := make([]int, len(kinds))
	for _, e := range p.Findings {
		counts[e.rank()]++
	}
	var parts []string
	for rank, count := range counts {
		if count > 0 {
			parts = append(parts, explain.Count(count, kinds[rank]))
		}
	}
	switch {
	case p.Verdict == NoVerdict:
		parts = slices.Insert(parts, 0, "No verdict")
	case p.Verdict == Fail && counts[0] == 0:
		parts = slices.Insert(parts, 0, "Failed")
	case parts == nil:
		return "No findings"
	}
	return strings.Join(parts, ", ")
}
