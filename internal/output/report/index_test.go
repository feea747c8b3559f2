package report

import (
	"strings"
	"testing"
)

func renderIndex(t *testing.T, name string, sections ...Section) string {
	t.Helper()
	var out strings.Builder
	if err := Index(&out, sections); err != nil {
		t.Fatal(err)
	}
	return keep(t, name, out.String())
}

func TestTheIndexRanksFindings(t *testing.T) {
	leak := Entry{
		Scenario: "b", Property: "no-leaks", Message: markup("message"), Frequency: "3 of 40 runs", Repeat: "reconsim replay b.yaml --pkg .",
		Page: "shard 1/b.html", Replay: "b.yaml", Markdown: "b.md",
	}
	earlier := leak
	earlier.Earlier = true
	page := renderIndex(t, "index-findings",
		Section{Name: "a", Verdict: Found, Findings: []Entry{{Scenario: "a", Property: "terminates", Expected: true, Page: "javascript:alert(1)"}}},
		Section{Name: "b", Verdict: Fail, Totals: "40 runs", Notes: []string{"covered: kinds Widget"}, Findings: []Entry{
			{Scenario: "b", Property: "settles", Known: true}, {Scenario: "b", Property: "backs-off", Warning: true}, leak,
		}},
		Section{Name: "b", Shard: 1, Verdict: Pass, Findings: []Entry{earlier, {Scenario: "b", Property: "stays-up", Earlier: true}}},
	)
	contains(t, page, "<h1>1 finding, 1 warning, 1 known finding, 1 expected finding</h1>", `href="./shard%201/b.html"`, `href="./b.md"`, "&lt;img", `href="./javascript:`)
	contains(t, between(t, page, "no-leaks", "terminates"), "backs-off", "settles")
	contains(t, between(t, page, `id="earlier"`, "</section>"), "stays-up")
	same(t, "replay links", strings.Count(page, "Replay file"), 1)
}

func TestAnIndexWithoutFindingsGivesTheVerdict(t *testing.T) {
	passes := Section{Name: "a", Verdict: Pass}
	contains(t, renderIndex(t, "index-passes", passes), "<h1>No findings</h1>")
	contains(t, renderIndex(t, "index-empty"), "<h1>No verdict</h1>")
	contains(t, renderIndex(t, "index-undecided", passes, Section{Name: "b", Verdict: NoVerdict, Reasons: []string{"it hangs"}}), "<h1>No verdict</h1>", "it hangs")
	contains(t, renderIndex(t, "index-unmet", passes, Section{Name: "b", Verdict: Fail, Reasons: []string{"it expects a leak"}}), "<h1>Failed</h1>", "it expects a leak")
}
