package hunt

import (
	"encoding/xml"
	"io"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes one test case for each scenario, so that a dashboard sees the
// same cases in every hunt. A lack of verdict is an error, and not a failure.
func WriteJUnit(w io.Writer, results []*Result) error {
	suite := junitSuite{Name: "reconsim"}
	for _, r := range results {
		var text strings.Builder
		_ = WriteText(&text, []*Result{r}) // A Builder does not fail.
		c := junitCase{Name: r.Scenario, Classname: "reconsim", File: r.File}
		switch r.Trouble() {
		case None:
			c.Output = text.String()
		case NoVerdict:
			c.Error = &junitProblem{"no verdict", r.doubt(), text.String()}
			suite.Errors++
		case Unexpected:
			c.Failure = &junitProblem{"expect", r.unmet(), text.String()}
			if r.Plan.Expect == "" {
				commonest := r.Findings[0]
				c.Failure.Type, c.Failure.Message = commonest.Property, commonest.Message
			}
			suite.Failures++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, c)
	}
	encoded, err := xml.MarshalIndent(junitReport{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	}
	return err
}
