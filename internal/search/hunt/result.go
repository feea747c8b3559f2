package hunt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
)

// An operator that puts a random name into its errors can make every run look like
// a new cause, so a scenario keeps only so many. Further runs are just counted.
const (
	maxFindings = 100
	maxReasons  = 10
)

// Result is what came of hunting in one scenario, as --json prints it. The fields
// of Line that describe one run describe that of the leading finding.
type Result struct {
	search.Line
	// Findings has the commonest cause first.
	Findings []*Finding `json:"findings"`
	// Warnings has each cause of a warning. One that failed a run is among Findings too.
	Warnings []*Finding `json:"warnings"`
	// Ungrouped counts the failing runs whose cause had no room in Findings.
	Ungrouped int `json:"ungrouped,omitempty"`
	// Unjudged counts the runs that had no verdict, and Reasons says why.
	Unjudged int      `json:"unjudged,omitempty"`
	Reasons  []Reason `json:"reasons,omitempty"`
	// Guided counts the runs that were made from others. Runs leaves them out.
	Guided int `json:"guided,omitempty"`
	// States is an estimate of the distinct states that the cluster was in.
	States uint64 `json:"states"`
	// Reference is true once the reference run has been played. Runs leaves it out.
	Reference bool `json:"reference"`
	// Interrupted is true if a signal ended the hunt while it had seeds left.
	Interrupted bool `json:"interrupted,omitempty"`
	// Shard is not set in the result of a merge of several. Seeds has a Span for each.
	Shard Shard  `json:"shard,omitzero"`
	Seeds []Span `json:"seeds"`
	// Missing lists the shards that a merge had no result from.
	Missing []int `json:"missing,omitempty"`
	Plan    Plan  `json:"plan"`
	// Scenarios counts the lines that were written together, so that a merge notices a cut file.
	Scenarios int `json:"scenarios,omitempty"`
	// File and FileLine are where the scenario starts.
	File     string `json:"file,omitempty"`
	FileLine int    `json:"line,omitempty"`
	// Sketch is kept for as long as there are other shards to join.
	Sketch *Sketch `json:"sketch,omitempty"`

	// digest is a sum, so that the order in which runs end does not matter.
	digest uint64
	// took is the workers' time. The JSON leaves it out, so that equal hunts print the same.
	took time.Duration
}

// Plan is what the shards of one hunt must agree on.
type Plan struct {
	Shards int   `json:"shards"`
	Seed   int64 `json:"seed"`
	Runs   int   `json:"runs,omitempty"`
	// Content hashes the scenario and the files that it names.
	Content string `json:"content"`
	// Expect is the property that the scenario expects to break.
	Expect string `json:"expect,omitempty"`
	// Harness tells apart the tests of a package that run scenarios of one name.
	Harness int `json:"harness,omitempty"`
}

// Span is the seeds that one shard ran: every Step-th from First to Last, but for
// those that an interruption cut short. It has only Shard if none was run.
type Span struct {
	Shard   int     `json:"shard"`
	First   int64   `json:"first,omitempty"`
	Last    int64   `json:"last,omitempty"`
	Step    int     `json:"step,omitempty"`
	Skipped []int64 `json:"skipped,omitempty"`
}

// Finding is the failing runs of one scenario that have the same cause.
type Finding struct {
	Property string `json:"property"`
	Cause    string `json:"cause"`
	// Expected is true for the violation that the scenario documents.
	Expected bool `json:"expected"`
	Warning  bool `json:"warning,omitempty"`
	// Known is true if the baseline has it.
	Known bool `json:"known,omitempty"`
	// Count is the seeds that failed so, and Rate their share of all that were run.
	Count int     `json:"count"`
	Rate  float64 `json:"rate"`
	// After is what has gone wrong before it, in its shrunk run or else in all of its runs.
	After Name `json:"after,omitzero"`
	Sighting

	// story is the explanation of the shrunk run. The trace itself is not kept.
	story string
}

// Sighting is the run with the lowest seed that shows a finding.
type Sighting struct {
	Seed int64 `json:"seed"`
	// Guided is true if only guided runs have shown it. Its file repeats it, and Seed alone does not.
	Guided     bool            `json:"guided,omitempty"`
	Message    string          `json:"message"`
	Violations []search.Breach `json:"violations"`
	// Repeat is the command that runs the seed again.
	Repeat string `json:"repeat,omitempty"`
	Files
}

// Files are what was written for a finding.
type Files struct {
	Replay string `json:"replay,omitempty"`
	Report string `json:"report,omitempty"`
	// Markdown is the text for an issue.
	Markdown string `json:"markdown,omitempty"`
	// Site is the operator's "file.go:line" at which the saved run goes wrong.
	Site string `json:"site,omitempty"`
	// Trigger is the controller and the line of the saved run's one fault, if it needs nothing else.
	Trigger string `json:"trigger,omitempty"`
	// Shrunk is false if the replay file holds only the seed.
	Shrunk bool `json:"shrunk,omitempty"`
}

// Reason is why some runs had no verdict, with the lowest of their seeds.
type Reason struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
	Seed   int64  `json:"seed"`
}

// addFinding joins f to the finding with the same cause, and returns that. It
// returns nil if the cause is new and there is no room for it.
func (r *Result) addFinding(f Finding) *Finding {
	at := slices.IndexFunc(r.Findings, f.sameCause)
	switch {
	case at >= 0:
		known := r.Findings[at]
		known.Count, known.Expected = known.Count+f.Count, known.Expected || f.Expected
		if !known.Shrunk && cmp.Or(cmp.Compare(f.After.Property, known.After.Property), cmp.Compare(f.After.Cause, known.After.Cause)) < 0 {
			known.After = f.After // Nothing comes first, so one run in which it stands alone settles it.
		}
		if !f.Guided && (known.Guided || f.Seed < known.Seed) {
			f.Files = cmp.Or(f.Files, known.Files)
			known.Sighting = f.Sighting
		}
		return known
	case len(r.Findings) >= maxFindings && (!f.Expected || r.found()):
		r.Ungrouped += f.Count
		return nil
	default:
		r.Findings = append(r.Findings, &f)
		return &f
	}
}

func (f *Finding) sameCause(other *Finding) bool {
	return f.Property == other.Property && f.Cause == other.Cause
}

// found reports whether the violation that the scenario expects has been seen.
func (r *Result) found() bool {
	return slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Expected })
}

func (r *Result) addReason(reason Reason) {
	if at := slices.IndexFunc(r.Reasons, func(known Reason) bool { return known.Reason == reason.Reason }); at >= 0 {
		r.Reasons[at].Count += reason.Count
		r.Reasons[at].Seed = min(r.Reasons[at].Seed, reason.Seed)
	} else if len(r.Reasons) < maxReasons {
		r.Reasons = append(r.Reasons, reason)
	}
}

func (r *Result) addWaived(w search.Waived) {
	if at := slices.IndexFunc(r.Waived, func(known search.Waived) bool { return compareWaived(known, w) == 0 }); at >= 0 {
		r.Waived[at].Runs += w.Runs
		r.Waived[at].Message = min(r.Waived[at].Message, w.Message) // The same whichever run ended first.
	} else {
		r.Waived = append(r.Waived, w)
	}
}

func compareWaived(a, b search.Waived) int {
	return cmp.Or(cmp.Compare(a.Property, b.Property), cmp.Compare(a.Reason, b.Reason))
}

// conclude works out everything that follows from the counts.
func (r *Result) conclude() {
	r.Digest = fmt.Sprintf("%016x", r.digest)
	if r.Sketch != nil {
		r.States = r.Sketch.estimate()
	}
	if len(r.Seeds) == r.Plan.Shards {
		r.Sketch = nil
	}
	slices.SortFunc(r.Waived, compareWaived)
	slices.SortFunc(r.Reasons, func(a, b Reason) int { return cmp.Compare(a.Seed, b.Seed) })
	r.Warnings = append([]*Finding{}, r.Warnings...)
	for _, list := range [][]*Finding{r.Findings, r.Warnings} {
		slices.SortFunc(list, func(a, b *Finding) int {
			return cmp.Or(b.Count-a.Count, cmp.Compare(a.Seed, b.Seed), cmp.Compare(a.Property, b.Property), cmp.Compare(a.Cause, b.Cause))
		})
		for _, f := range list {
			f.Rate = float64(f.Count) / float64(max(r.Runs, 1))
		}
	}
	r.NotJudged = append([]coverage.Gap{}, r.NotJudged...)
	var leading *Finding
	for _, f := range r.Findings {
		if leading == nil || f.leads(leading) {
			leading = f
		}
	}
	r.Violations = []search.Breach{}
	switch doubt := r.doubt(); {
	case leading != nil:
		r.Verdict, r.AsExpected, r.Violations = search.Fail, leading.Expected, leading.Violations
		r.Seed, r.Replay, r.Report = &leading.Seed, leading.Replay, leading.Report
	case doubt != "":
		r.Verdict, r.Reason = search.Inconclusive, doubt
		if len(r.Reasons) > 0 {
			r.Seed = &r.Reasons[0].Seed
		}
	default:
		r.Verdict, r.AsExpected = search.Pass, r.Plan.Expect == ""
	}
}

// ListRootCauses has Violations hold the root cause of each finding, in place of all
// that the leading finding's run broke.
func (r *Result) ListRootCauses() {
	r.Violations = []search.Breach{}
	for _, f := range r.roots(r.Findings) {
		r.Violations = append(r.Violations, search.Breach{Property: f.Property, Message: f.Message})
	}
}

// leads prefers what the scenario expects, then a violation to a warning, and then what `run` would meet first.
func (f *Finding) leads(other *Finding) bool {
	if f.Expected != other.Expected {
		return f.Expected
	}
	if f.Warning != other.Warning {
		return other.Warning
	}
	return f.Seed < other.Seed
}

// doubt says why a hunt that found nothing is not a pass, or is empty.
func (r *Result) doubt() string {
	switch {
	case len(r.Missing) > 0:
		return r.missing()
	case len(r.Reasons) > 0:
		return r.Reasons[0].Reason
	case r.Interrupted:
		return "interrupted"
	case r.Runs == 0:
		return "the time ran out before its first seed"
	case !r.Reference && r.Seeds[0].Shard == 0:
		return "the time ran out before its reference run"
	case r.Reference:
		return r.Hollow()
	default:
		return ""
	}
}

func (r *Result) missing() string {
	const listed = 10
	text := ""
	for _, index := range r.Missing[:min(len(r.Missing), listed)] {
		text += ", " + Shard{index, r.Plan.Shards}.String()
	}
	if more := len(r.Missing) - listed; more > 0 {
		text += " and " + strconv.Itoa(more) + " more"
	}
	return "no result from shard" + text[1:]
}

// frequency says how often a finding was seen, and where first.
func (r *Result) frequency(f *Finding) string {
	share := fmt.Sprintf("%d of %d runs (%.3g%%)", f.Count, r.Runs, 100*f.Rate)
	switch {
	case f.Guided:
		return "only in a guided run"
	case f.Seed != runner.ReferenceSeed:
		return fmt.Sprintf("%s, lowest seed %d", share, f.Seed)
	case f.Count == 0:
		return "only in the plain order (seed 0)"
	default:
		return share + ", and in the plain order (seed 0)"
	}
}

// WriteJSON writes one line for each result.
func WriteJSON(w io.Writer, results []*Result) error {
	encoder := json.NewEncoder(w)
	for _, r := range results {
		line := *r
		line.Scenarios = len(results)
		if err := encoder.Encode(&line); err != nil {
			return err
		}
	}
	return nil
}
