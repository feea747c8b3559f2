// Package sarif writes findings in SARIF 2.1.0, which code scanning reads.
package sarif

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
)

// Log is what one command has found.
type Log struct {
	// Version is that of reconsim, if it is known.
	Version string
	Results []Result
	// Doubts say what had no verdict. Void is true if nothing had one.
	Doubts []string
	Void   bool
	// Compared is true if there was a baseline.
	Compared bool
}

// Result is one finding.
type Result struct {
	// Rule is the property, and Help the usual fix.
	Rule, Help string
	Message    string
	// Identity is the same whenever the same bug is found, wherever its lines have moved.
	Identity string
	// Known is true for a finding of the baseline.
	Warning, Known bool
	Place
}

type message struct {
	Text string `json:"text"`
}

// plain keeps a text from being read as a placeholder or a link.
var plain = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func say(text string) message { return message{plain.Replace(text)} }

type rule struct {
	ID    string  `json:"id"`
	Short message `json:"shortDescription"`
	Full  message `json:"fullDescription"`
	Help  message `json:"help"`
}

type location struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type suppression struct {
	Kind string `json:"kind"`
}

type result struct {
	Rule         string            `json:"ruleId"`
	Level        string            `json:"level"`
	Message      message           `json:"message"`
	Locations    [1]location       `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	State        string            `json:"baselineState,omitempty"`
	Suppressions []suppression     `json:"suppressions,omitzero"`
}

type notification struct {
	Level   string  `json:"level"`
	Message message `json:"message"`
}

type run struct {
	Tool struct {
		Driver struct {
			Name    string `json:"name"`
			Version string `json:"version,omitempty"`
			Rules   []rule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool           `json:"executionSuccessful"`
		Notifications []notification `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	// Results is absent if nothing was judged. An empty list would close every alert.
	Results []result `json:"results,omitzero"`
}

// Write writes a log.
func Write(w io.Writer, log Log) error {
	var r run
	driver, invocation := &r.Tool.Driver, &r.Invocations[0]
	driver.Name, driver.Version, invocation.Successful = "reconsim", log.Version, len(log.Doubts) == 0
	for _, doubt := range log.Doubts {
		invocation.Notifications = append(invocation.Notifications, notification{"error", say(doubt)})
	}
	if !log.Void {
		r.Results = []result{}
	}
	for _, found := range log.Results {
		if !slices.ContainsFunc(driver.Rules, func(known rule) bool { return known.ID == found.Rule }) {
			full := "A simulated run of the operator breaks the property " + found.Rule + "."
			driver.Rules = append(driver.Rules, rule{found.Rule, say("Breaks " + found.Rule), say(full), say(strings.TrimSpace(full + " " + found.Help))})
		}
		r.Results = append(r.Results, found.encode(log.Compared))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{r}})
}

func (r Result) encode(compared bool) result {
	sum := sha256.Sum256([]byte(r.Identity))
	// GitHub tells alerts apart by this fingerprint and by no other.
	out := result{Rule: r.Rule, Level: "error", Message: say(r.Message), Fingerprints: map[string]string{"primaryLocationLineHash": fmt.Sprintf("%x:1", sum[:8])}}
	at := &out.Locations[0].Physical
	at.Artifact.URI, at.Region.StartLine = (&url.URL{Path: r.File}).String(), max(r.Line, 1)
	if r.Warning {
		out.Level = "warning"
	}
	switch {
	case r.Known:
		out.State, out.Suppressions = "unchanged", []suppression{{"external"}}
	case compared:
		out.State, out.Suppressions = "new", []suppression{}
	}
	return out
}
