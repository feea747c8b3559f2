// Package ci writes results in the forms that CI systems read: JUnit XML, and GitHub's
// annotations.
package ci

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"
)

// Suite is a group of test cases.
type Suite struct {
	Name string `xml:"name,attr"`
	counts
	Cases []Case `xml:"testcase"`
}

// Case is one test. An Error is a lack of verdict.
type Case struct {
	Name      string    `xml:"name,attr"`
	Classname string    `xml:"classname,attr"`
	File      string    `xml:"file,attr,omitempty"`
	Line      int       `xml:"line,attr,omitempty"`
	Time      Time      `xml:"time,attr"`
	Failure   *Problem  `xml:"failure"`
	Error     *Problem  `xml:"error"`
	Skipped   *struct{} `xml:"skipped"`
	Output    string    `xml:"system-out,omitempty"`
}

// Problem is why a Case did not pass.
type Problem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Time is in seconds.
type Time float64

// Seconds converts a duration.
func Seconds(d time.Duration) Time { return Time(d.Seconds()) }

// MarshalText writes three decimals.
func (t Time) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(t)), nil }

type counts struct {
	Tests    int  `xml:"tests,attr"`
	Failures int  `xml:"failures,attr"`
	Errors   int  `xml:"errors,attr"`
	Skipped  int  `xml:"skipped,attr,omitempty"`
	Time     Time `xml:"time,attr"`
}

func (n *counts) add(c Case) {
	n.Tests++
	n.Time += c.Time
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

// WriteJUnit writes suites, with their totals.
func WriteJUnit(w io.Writer, suites ...Suite) error {
	var report struct {
		XMLName xml.Name `xml:"testsuites"`
		counts
		Suites []Suite `xml:"testsuite"`
	}
	for _, suite := range suites {
		for _, c := range suite.Cases {
			suite.add(c)
			report.add(c)
		}
		report.Suites = append(report.Suites, suite)
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	}
	return err
}
