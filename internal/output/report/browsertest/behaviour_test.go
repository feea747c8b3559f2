//go:build browser

package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestCommandsCanBeCopied(t *testing.T) {
	p := open(t, "refusals.html")
	p.copies("#handover", "reconsim replay 'my failure.yaml' --pkg .")
	p.copies("#detail", "reconsim serve --at 'my failure.yaml':4 --kubeconfig kubeconfig --pkg . --operator a@b")
	p.click("#handover > button", "Text for an issue")
	p.copies("#issue", "# Widget a stays; its update is denied\n")

	open(t, "index-findings.html").copies("#findings", "reconsim replay b.yaml --pkg .")
	open(t, "untraced.html").copies("#handover", "reconsim replay 'my failure.yaml' --pkg .")
}

func TestTheIndexGivesTheVerdictAndItsReason(t *testing.T) {
	for page, want := range map[string][]string{"index-undecided.html": {"NO VERDICT", "b: it hangs"}, "index-unmet.html": {"FAIL", "b: it expects a leak"}} {
		p := open(t, page)
		p.shows("header", want...)
		p.lacks("body", "No findings")
	}
}

func TestTheIndexRanksAndMarks(t *testing.T) {
	p := open(t, "index-findings.html")
	if got := p.text("#findings .property"); got != "no-leaks\nbacks-off (warning)\nsettles\nterminates" {
		t.Errorf("the order is %q", got)
	}
	p.shows("#findings li:nth-child(3)", "in the baseline")
	p.shows("#findings li:nth-child(4)", "expected")
	p.shows("#exercised", "40 runs", "covered: kinds Widget")

	p = open(t, "index.html")
	p.shows("#findings", "late-id/bug", "expected", "of 60 runs", "reconsim replay ")
	p.shows("#exercised", "FOUND", "covered: kinds")
}

func TestDuplicatesAreMarked(t *testing.T) {
	p := open(t, "crowd.html")
	p.shows(".life.subject", "twin-1", "twin-2", "duplicate")
	p.shows(".row:has(.tag.bad)", "twin-1", "twin-2", "duplicate")
	if p.count(".life.subject") != 2 || p.count(".row .tag.bad") != 2 {
		t.Errorf("more than the two are marked:\n%s", p.text(".life.subject"))
	}
	if p = open(t, "late-id-bug-no-duplicates-2e87c6.html"); p.count(".life.subject") != 2 {
		t.Errorf("want two resources marked, and not:\n%s", p.text(".life.subject"))
	}
}

func TestTheAddressFollowsTheStep(t *testing.T) {
	p := open(t, "refusals.html")
	p.click(".row", "apply Widget a")
	p.holds("a click changes the address", `location.hash === "#step-1"`)
	p.press("j")
	p.isAt("3")
	p.do(chromedp.Reload())
	p.isAt("3")
	p.run(`location.hash = "#step-12"`)
	p.do(chromedp.Reload())
	p.isAt("12")
}

func TestAFoldNamesItsObjects(t *testing.T) {
	p := open(t, "churn.html")
	p.shows(".fold .title", "9 more times", "create Widget child-…")
	p.shows(".fold .inside", "child-c", "child-d", "and 6 more")
	p.press(kb.End)
	p.click("#detail button", "child-k")
	p.shows(".fold", "1 more time", "create Widget child-k")
	p.lacks("#rows", "child-c")
}

// inSight is true if all of a node is within the window, and nothing covers its middle.
const inSight = `((node) => { const box = node.getBoundingClientRect();
	return box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth && node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)); })`

func TestANarrowWindow(t *testing.T) {
	for _, page := range []string{"crowd.html", "webhook-denial-bug-*.html"} {
		p := open(t, page)
		p.do(chromedp.EmulateViewport(800, 900))
		p.do(chromedp.Reload())
		p.holds("nothing is wider than the window", "document.documentElement.scrollWidth <= innerWidth")
		p.holds("a step's words have half of the width", `document.querySelector(".row .words").offsetWidth >= 400`)
		for _, selector := range []string{"h1", `.row[aria-selected="true"]`, "#detail h3", "#help-button"} {
			p.holds(selector+" is in sight in "+page, fmt.Sprintf("%s(document.querySelector(%q))", inSight, selector))
		}
	}
}

func TestFocusIsVisibleInOrderAndNeverLost(t *testing.T) {
	p := open(t, "crowd.html")
	at := func(selector string) {
		t.Helper()
		p.holds("the focus shows on "+selector, fmt.Sprintf(`document.activeElement.matches(%q) && getComputedStyle(document.activeElement).outlineStyle === "solid"`, selector))
	}
	p.press("n")
	at("#scroller")
	p.press(kb.Tab)
	at(".life:first-child button")
	p.press(kb.ArrowDown + kb.Enter)
	at("#lives button")
	p.shows("#lives", "twin-2")
	p.lacks("#lives", "twin-1")
	p.press(kb.Escape)
	at(".life:nth-child(2) button")
	p.press(kb.Tab)
	at("#detail")
	for range 10 {
		if !eval[bool](p, `document.activeElement.matches("#detail .link")`) {
			p.press(kb.Tab)
		}
	}
	at("#detail .link")
	p.isAt("15")
	p.press(kb.Enter)
	at("#scroller")
	p.isAt("16")
}

func TestLongNamesKeepThePartThatDiffers(t *testing.T) {
	p := open(t, "crowd.html")
	for _, width := range []int64{1440, 800} {
		p.do(chromedp.EmulateViewport(width, 1000))
		p.shows("#lives .name", "…", "twin-1", "twin-2", "east", "west")
		p.shows("#lane-names", "…", "kind-0", "kind-7")
		p.shows(".row .action", "…", "twin-1")
		if cut := eval[[]string](p, `[...document.querySelectorAll(".name, #lane-names span")].filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.textContent)`); len(cut) > 0 {
			t.Errorf("cut at the end, at %d pixels:\n%s", width, strings.Join(cut, "\n"))
		}
	}
}
