package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/output/ci"
	"github.com/reconsim/reconsim/internal/output/sarif"
	"github.com/reconsim/reconsim/internal/search"
)

// SARIF returns the findings and warnings that no scenario expects. Each is on the
// operator's own line if that can be found, or else on its scenario, unless that was
// generated and so is not in the repository, or else on go.mod.
func SARIF(results []*Result, source *sarif.Source, generated bool) sarif.Log {
	log := sarif.Log{Void: true}
	for _, r := range results {
		fallback := source.Module
		if file, inside := ci.Within(source.Root, r.File); inside && !generated {
			fallback = sarif.Place{File: file, Line: r.FileLine}
		}
		log.Void = log.Void && r.Verdict == search.Inconclusive
		if r.Trouble() == NoVerdict {
			log.Doubts = append(log.Doubts, r.Scenario+" has no verdict: "+r.doubt())
		}
		for _, f := range slices.Concat(r.Findings, r.tolerated()) {
			if f.Expected {
				continue
			}
			place, _ := source.Find(f.Site, f.Message+" "+f.Cause+" ")
			traits, _ := builtin.Lookup(f.Property)
			result := sarif.Result{
				Rule: f.Property, Message: "In " + r.Scenario + ": " + r.summary(f), Identity: fmt.Sprintf("%q %q %q", r.Scenario, f.Property, f.Cause),
				Warning: f.Warning, Known: f.Known, Place: cmp.Or(place, fallback),
			}
			if traits.Fix != "" {
				result.Help = "The usual fix: " + traits.Fix
			}
			log.Results = append(log.Results, result)
		}
	}
	return log
}

// summary is a finding in three lines.
func (r *Result) summary(f *Finding) string {
	text := fmt.Sprintf("%s\nSeen in %s.", f.Message, strings.TrimPrefix(r.frequency(f), "only in "))
	if f.Repeat != "" {
		text += "\nRepeat: " + f.Repeat
	}
	return text
}
