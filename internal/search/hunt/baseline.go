package hunt

import (
	"slices"

	"github.com/reconsim/reconsim/internal/output/baseline"
	"github.com/reconsim/reconsim/internal/search"
)

func (r *Result) entry(f *Finding) baseline.Entry {
	return baseline.Entry{Scenario: r.Scenario, Property: f.Property, Cause: f.Cause, Message: f.Message}
}

// Failures returns what a baseline must have for results to pass. A scenario that expects
// a violation passes or fails by that alone.
func Failures(results []*Result) (entries []baseline.Entry) {
	for _, r := range results {
		for _, f := range r.Findings {
			if r.Plan.Expect == "" {
				entries = append(entries, r.entry(f))
			}
		}
	}
	return entries
}

// Compare marks the findings that a baseline has. It returns the entries that are for
// a scenario of these results, and that none of them has shown.
func Compare(results []*Result, known *baseline.File) (unseen []baseline.Entry) {
	unseen = slices.DeleteFunc(slices.Clone(known.Entries), func(e baseline.Entry) bool {
		return !slices.ContainsFunc(results, func(r *Result) bool { return r.Runs > 0 && (e.Scenario == "" || e.Scenario == r.Scenario) })
	})
	for _, r := range results {
		for _, f := range slices.Concat(r.Findings, r.Warnings) {
			f.Known = known.Has(r.entry(f))
			unseen = slices.DeleteFunc(unseen, func(e baseline.Entry) bool { return e.Covers(r.entry(f)) })
		}
		r.AsExpected = r.Trouble() == None || r.AsExpected
	}
	return unseen
}

// fresh returns the findings that no baseline has.
func (r *Result) fresh() []*Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f *Finding) bool { return f.Known })
}

// onlyKnown reports whether a result would pass but for the findings of a baseline. A run
// whose cause was not kept may have shown a new one.
func (r *Result) onlyKnown() bool {
	return r.Verdict == search.Fail && r.Plan.Expect == "" && r.Ungrouped == 0 && len(r.fresh()) == 0
}
