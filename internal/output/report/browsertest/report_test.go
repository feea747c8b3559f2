//go:build browser

package browsertest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestTheDeniedUpdate(t *testing.T) {
	const denial, finalizer = "denied the request: resource not found", "alertsapmconditions.finalizers.nr.k8s.newrelic.com"
	p := open(t, "webhook-denial-bug-*.html")
	p.shows("#verdict", "terminates", "is never deleted", denial)
	p.shows("#lane-names", "user", "alertspolicy", "alertsapmcondition", "webhook", "api.newrelic.com")
	p.shows("#lives", "terminating", "finalizer "+finalizer, "never removed")

	p.reveal("delete AlertsAPMCondition")
	p.click(".row", "delete AlertsAPMCondition")
	p.shows("#detail .diff", "metadata.deletionTimestamp")
	p.lacks("#detail", denial)

	p.reveal(denial)
	p.click(".row.evidence", denial)
	p.shows("#detail header", "update AlertsAPMCondition", "condition.go:")
	p.shows("#detail .callout.bad", "admission webhook", denial)
	p.shows("#detail .diff .path", "metadata.finalizers")
	p.shows("#detail .diff .bad", "− "+finalizer)
	p.shows("#detail", "code: 403", "up to date")
	if p.count("svg .arrow.chosen") == 0 {
		t.Error("no arrow leads to or from the denied update")
	}

	p.shows("#rows", "update AlertsPolicy")
	p.click("#lives button", "AlertsAPMCondition")
	p.lacks("#rows", "update AlertsPolicy")
	p.shows("#rows", denial)
	p.press(kb.Escape)
	p.shows("#rows", "update AlertsPolicy")
	p.press("a")
	p.press(kb.Home)
	p.shows("#rows", "idle for")
}

func TestTheKeyboard(t *testing.T) {
	p := open(t, "refusals.html")
	p.isAt("4")
	for _, move := range [][2]string{{"k", "3"}, {"c", "1"}, {"n", "4"}, {"p", "1"}, {kb.End, "5"}} {
		p.press(move[0])
		p.isAt(move[1])
	}
	p.shows(".row.fold", "10 more times")
	p.lacks("#rows", "attempt 2")
	p.press(kb.Enter)
	p.shows("#rows", "attempt 2")
	p.press(kb.Enter)
	p.lacks("#rows", "attempt 2")

	const paper = "getComputedStyle(document.body).backgroundColor"
	before := eval[string](p, paper)
	if p.press("t"); eval[string](p, paper) == before {
		t.Errorf("the background stays %s in the other theme", before)
	}
}

func TestMarkupShowsAsText(t *testing.T) {
	markup := func(where string) string {
		return `</script><!--<img src=x onerror="document.title='run'"><h1>` + where + `</h1>&amp;`
	}
	p := open(t, "markup.html")
	p.shows("#verdict", markup("scenario"), markup("message"), markup("detail"))
	p.shows("#rows", markup("name"), markup("action"), markup("error"))
	p.shows("#lives", "</script>", "name</h1>&amp;", "finalizer</h1>&amp;")
	p.shows("#lane-names", "</scr")
	p.shows("#detail", markup("name"), markup("log"))
	p.shows("#detail .diff", strconv.Quote(markup("annotation")))
	if title := eval[string](p, "document.title"); p.count("img") != 0 || p.count("h1") != 1 || !strings.HasSuffix(title, ": assert") {
		t.Errorf("markup took effect: the title is %q", title)
	}
}

func TestTwentyThousandStepsOpenAndScroll(t *testing.T) {
	p := open(t, "long.html")
	p.isAt("10000")
	p.click("#all-steps", "20,001")
	for _, stop := range []struct{ fraction, row string }{{"0", "apply Widget w0"}, {"0.25", "apply Widget w1250"}, {"1", "update Widget w4999"}} {
		eval[bool](p, "scroller.scrollTop = "+stop.fraction+" * scroller.scrollHeight - 200, "+painted)
		p.click(".row", stop.row)
		p.shows("#detail h3", stop.row)
		if rows := p.count(".row"); rows > 100 {
			t.Errorf("%d rows exist at once, want only those near the window", rows)
		}
	}
	p.isAt("20000")
}

func TestRunsWithLittleToShow(t *testing.T) {
	open(t, "died.html").shows("body", "took its process down", "update Widget a")
	open(t, "untraced.html").shows("body", "left no steps")
	open(t, "passes.html").shows("#detail", "set up the cluster")
}
