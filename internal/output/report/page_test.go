package report

import (
	"encoding/json"
	"flag"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

var pages = flag.String("pages", "", "save the rendered samples in this `folder`, for the browser test")

func render(t *testing.T, name string, f *search.Finding) string {
	t.Helper()
	var out strings.Builder
	if err := Page(&out, f, Handover{
		Repeat: "reconsim replay 'my failure.yaml' --pkg .", Replay: "my failure.yaml", ServeFlags: []string{"--pkg", ".", "--operator", "a@b"},
		Markdown: "# " + f.Violation.Message + "\n",
	}); err != nil {
		t.Fatal(err)
	}
	return keep(t, name, out.String())
}

func keep(t *testing.T, name, page string) string {
	t.Helper()
	if *pages != "" {
		if err := os.WriteFile(filepath.Join(*pages, name+".html"), []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return page
}

// between returns what follows a text, up to another.
func between(t *testing.T, page, from, to string) string {
	t.Helper()
	_, rest, found := strings.Cut(page, from)
	inner, _, closed := strings.Cut(rest, to)
	if !found || !closed {
		t.Fatalf("the page has no %s...%s", from, to)
	}
	return inner
}

func dataOf(t *testing.T, page string) (l timeline) {
	t.Helper()
	if err := json.Unmarshal([]byte(between(t, page, `id="data">`, "</script>")), &l); err != nil {
		t.Fatal(err)
	}
	return l
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

func TestTheVerdictComesFirst(t *testing.T) {
	f := refusals(10)
	f.Flaky, f.Unfinished = &search.Flaky{Repeats: 3, Tries: 10}, true
	f.Outcome.Violations = append(f.Outcome.Violations,
		trace.Violation{Property: "settles", Message: "it never rests"}, trace.Violation{Property: "no-leaks", Waiver: "kept"})
	page := render(t, "refusals", f)
	verdict := between(t, page, "<body", "<main>")
	contains(t, verdict, "breaks terminates", "<h1>Widget a stays</h1>", "its update is denied", "No fault", "3 of 10", "it never rests",
		"handle deletion first", "shrinking ran out")
	if strings.Contains(verdict, "no-leaks") {
		t.Error("a waived violation is shown as broken")
	}
	same(t, "the replay file as a word", dataOf(t, page).File, "'my failure.yaml'")
	same(t, "a second rendering", render(t, "refusals", f) == page, true)
}

func TestThePolicyAllowsOnlyThePagesOwnCode(t *testing.T) {
	page := render(t, "short", refusals(0))
	contains(t, html.UnescapeString(between(t, page, `Content-Security-Policy" content="`, `"`)), "default-src 'none'",
		"style-src "+hashSource(between(t, page, "<style>", "</style>")),
		"script-src "+hashSource(between(t, page, `<script type="module">`, "</script>")))
	if link := regexp.MustCompile(`\b(src|href)=|url\(|@import`).FindString(page); link != "" {
		t.Errorf("the page refers to another file: %s", link)
	}
}

func TestMarkupStaysText(t *testing.T) {
	page := render(t, "markup", markedUp())
	same(t, "images, comments, headings and ends of scripts",
		[]int{strings.Count(page, "<img"), strings.Count(page, "<!--"), strings.Count(page, "<h1>"), strings.Count(page, "</script>")}, []int{0, 0, 1, 2})
	contains(t, html.UnescapeString(between(t, page, "<body", "<main>")), markup("scenario"), markup("message"), markup("detail"), "<h1>departure</h1>")
	l := dataOf(t, page)
	same(t, "the log", l.Steps[3].Logs, []string{markup("log")})
	same(t, "the name", l.Objects[0].Name, "Widget "+markup("name"))
}

func TestRunsWithoutAFullTrace(t *testing.T) {
	f := refusals(1)
	f.Outcome.Died, f.Outcome.Trace.Changes, f.Violation.Evidence, f.Violation.Step = true, nil, nil, 6
	for _, s := range f.Outcome.Trace.Steps {
		s.Call, s.Reads = nil, nil
	}
	page := render(t, "died", f)
	contains(t, page, "took its process down")
	same(t, "the evidence", dataOf(t, page).Evidence, []int{6})

	f.Outcome.Trace = nil
	contains(t, render(t, "untraced", f), "Widget a stays", "left no steps")
}

func TestARunWithoutAViolation(t *testing.T) {
	f := newSample().finding(trace.Violation{})
	contains(t, render(t, "passes", f), ">passes<")
	f.Outcome.NoVerdict = "out of steps"
	if page := render(t, "undecided", f); strings.Contains(page, ">passes<") || !strings.Contains(page, "<h1>out of steps</h1>") {
		t.Error("a run without a verdict must say so, and must not pass")
	}
}

func TestALongRunKeepsEveryStep(t *testing.T) {
	l := dataOf(t, render(t, "long", long()))
	same(t, "steps, folds and focus", []int{len(l.Steps), len(l.Folds), l.Focus}, []int{20001, 0, 10000})
}

func TestOnlyDuplicatesAreMarked(t *testing.T) {
	var marked []string
	for _, o := range dataOf(t, render(t, "crowd", crowd())).Objects {
		if o.Subject {
			marked = append(marked, strings.TrimPrefix(o.Name, "Widget "+longPrefix))
		}
	}
	same(t, "the subjects", marked, []string{"twin-1", "twin-2"})
}

func TestAStepKnowsWhichItRepeats(t *testing.T) {
	l := dataOf(t, render(t, "churn", churn()))
	same(t, "folds", l.Folds, []fold{{From: 3, To: 11, Typical: 3, Rounds: 9}})
	same(t, "the first creation, and two more", []int{l.Steps[2].Like, l.Steps[3].Like, l.Steps[11].Like}, []int{0, 2, 2})
}
