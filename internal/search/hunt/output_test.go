package hunt

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/ci"
	"github.com/reconsim/reconsim/scenarios"
)

// awkward has what XML, workflow commands and terminals each treat as their own.
const awkward = "</failure>]]> & \"50%\"\r\n::error::a,b\x1b[2J\x00"

func awkwardResults(t *testing.T, file string) []*Result {
	t.Helper()
	one := func(s *scenarios.Scenario, o runner.Outcome) *Result {
		rig := newRig(Options{Runs: 2}, func(runner.Job) runner.Outcome { return o })
		rig.scenarios[0] = s
		return rig.run(t)[0]
	}
	return []*Result{
		one(&scenarios.Scenario{Name: "a:<b>,c", Pos: scenarios.Position{File: file, Line: 3}}, broken("settles", awkward)),
		one(&scenarios.Scenario{Name: "stalls"}, runner.Outcome{NoVerdict: awkward}),
		one(&scenarios.Scenario{Name: "unmet", Expect: &scenarios.Expectation{Violation: "terminates"}}, runner.Outcome{}),
		one(&scenarios.Scenario{Name: "passes"}, runner.Outcome{}),
	}
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	g := NewWithT(t)
	var text strings.Builder
	g.Expect(WriteJUnit(&text, awkwardResults(t, "a.yaml"))).To(Succeed())
	type junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	var read struct {
		junitCounts
		Suite struct {
			junitCounts
			Cases []ci.Case `xml:"testcase"`
		} `xml:"testsuite"`
	}
	g.Expect(xml.Unmarshal([]byte(text.String()), &read)).To(Succeed())
	g.Expect([]junitCounts{read.junitCounts, read.Suite.junitCounts}).To(HaveEach(junitCounts{Tests: 4, Failures: 2, Errors: 1}))
	legal := strings.NewReplacer("\x1b", "\uFFFD", "\x00", "\uFFFD").Replace(awkward)
	g.Expect(read.Suite.Cases).To(HaveExactElements(
		And(HaveField("Name", "a:<b>,c"), HaveField("Failure.Message", "because of "+legal), HaveField("Failure.Text", ContainSubstring("Repeat:"))),
		HaveField("Error.Message", legal),
		HaveField("Failure.Message", ContainSubstring("expects a violation of terminates")),
		And(HaveField("Failure", BeNil()), HaveField("Error", BeNil())),
	))
}

func TestAnnotationsAreEscapedAndPointAtTheScenario(t *testing.T) {
	g, workspace := NewWithT(t), t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(workspace, "sub"), 0o700)).To(Succeed())
	t.Chdir(filepath.Join(workspace, "sub"))
	g.Expect(os.WriteFile("a,b.yaml", nil, 0o600)).To(Succeed())
	var text strings.Builder
	Annotate(&text, awkwardResults(t, "a,b.yaml"), workspace)
	g.Expect(strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")).To(HaveExactElements(
		HavePrefix(`::error file=sub/a%2Cb.yaml,line=3,title=a%3A<b>%2Cc%3A settles::because of </failure>]]> & "50%25"%0D%0A::error::a,b`),
		HavePrefix("::error title=stalls%3A no verdict::no verdict in 3 runs"),
		HavePrefix("::error title=unmet%3A not found::"),
	))
}

func TestTextHasNoControlCharactersOrWorkflowCommands(t *testing.T) {
	NewWithT(t).Expect(textOf(awkwardResults(t, "a.yaml"))).To(And(
		ContainSubstring("::error::a,b"), Not(MatchRegexp(`[\x00\x1b\r]`)), Not(MatchRegexp(`(?m)^\s*::`)),
	))
}

func TestProgress(t *testing.T) {
	g := NewWithT(t)
	h := &Hunt{scenarios: []*scenarioState{{result: &Result{States: 42, Findings: []*Finding{{}}}}}}
	h.scenarios[0].result.Runs = 600
	g.Expect(h.Status(10 * time.Second)).To(Equal("10s: 600 runs (60/s), about 42 states, 1 finding"))
	found := Finding{Property: "settles", Sighting: Sighting{Seed: 3, Files: Files{Replay: "a.yaml"}}}
	g.Expect(found.Announcement("a")).To(Equal("found in a at seed 3: settles; saved as a.yaml"))
}
