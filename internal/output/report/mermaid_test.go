package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

func diagramOf(t *testing.T, f *search.Finding) string {
	t.Helper()
	var out strings.Builder
	if err := Mermaid(&out, f); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestMermaid(t *testing.T) {
	same(t, "the diagram", diagramOf(t, refusals(10)), "```mermaid"+`
sequenceDiagram
  participant p0 as user
  participant api as API server
  participant p2 as widgets/widget
  rect rgba(255, 170, 0, 0.15)
  p0->>api: 1. apply Widget a<br/>(created)
  end
  rect rgba(255, 170, 0, 0.15)
  p2->>api: 4. update Widget a<br/>(removes finalizer example.com/hold)
  api--xp2: denied, attempt 0
  end
  Note over p2: 5 to 24#58; update Widget a, 10 more times
  Note over p0,p2: terminates#58; Widget a stays#59; its update is denied
`+"```\n")
}

func TestMermaidAnswersARequestAfterItsWebhook(t *testing.T) {
	s := newSample()
	write := s.write("create", 0, widget("a", 1), "refused")
	s.add(trace.Step{Kind: trace.Webhook, Actor: "widgets/webhook", Action: "admit", Cause: write, Error: "denied"})
	contains(t, diagramOf(t, s.finding(trace.Violation{})), "  api->>p2: 2. admit\n  p2--xapi: denied\n  api--xp1: refused\n")
}

func TestMermaidSpellsOutSyntax(t *testing.T) {
	same(t, "a label", label("a;b\n%%{x}%% #1 <br> `c` é", 100, 100), "a#59;b #37;#37;#123;x#125;#37;#37; #35;1 #60;br#62; #96;c#96; é")
	f := markedUp()
	f.Violation.Message += "\n```\n# heading"
	body := between(t, diagramOf(t, f), "sequenceDiagram\n", "```\n")
	contains(t, body, "#60;img", "heading")
	ours := regexp.MustCompile(`#\d+;|<br/>|(?m)^  \w+->>`)
	if rest := ours.ReplaceAllString(body, ""); strings.ContainsAny(rest, "<>;#`\"&%") {
		t.Errorf("syntax is left in:\n%s", rest)
	}
}

func TestMermaidOfALongRunKeepsTheEvidence(t *testing.T) {
	text := diagramOf(t, long())
	contains(t, text, "10000. update Widget w2499")
	same(t, "messages", strings.Count(text, "->>"), maxDiagramSteps)
}

func TestMermaidWithoutATrace(t *testing.T) {
	f := refusals(0)
	f.Outcome.Trace = nil
	contains(t, diagramOf(t, f), "participant api", "Note over api: terminates")
}
