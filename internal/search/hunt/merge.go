package hunt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

// Merge joins the results in files that hunts wrote with --json, and returns one for
// each scenario. Shards that have no result are listed in its Missing. The error is a
// line that is damaged, repeats a shard or belongs to another hunt, or a file that is
// empty or cut short where that would not show as a missing shard.
func Merge(paths []string) ([]*Result, error) {
	var m merger
	var problems error
	for _, path := range paths {
		problems = errors.Join(problems, m.read(path))
	}
	if problems != nil {
		return nil, problems
	}
	if len(m.joints) == 0 {
		return nil, errors.New("the files hold no results; write them with `reconsim hunt --json`")
	}
	if len(m.joints) < m.scenarios {
		return nil, fmt.Errorf("the hunt had %d scenarios, and the files have results for only %d: they were cut short", m.scenarios, len(m.joints))
	}
	var results []*Result
	for _, j := range m.joints {
		results = append(results, j.finish())
	}
	if len(m.empty) > 0 && !slices.ContainsFunc(results, func(r *Result) bool { return len(r.Missing) > 0 }) {
		return nil, fmt.Errorf("%s holds no results: the hunt that was to write it did not finish", m.empty[0])
	}
	return results, nil
}

type merger struct {
	joints []*joint
	// empty lists the files that have no line.
	empty []string
	// scenarios is the most that any line says its hunt had.
	scenarios int
}

// joint is one scenario's results so far.
type joint struct {
	total *Result
	// first is the line that set the plan, and shards the line that each shard came from.
	first  scenarios.Position
	shards map[int]scenarios.Position
}

// read stops at a file's first mistake: the other lines would mostly repeat it.
func (m *merger) read(path string) error {
	data, err := os.ReadFile(path) //nolint:gosec // The user names the file.
	if err != nil {
		return err
	}
	// PowerShell's > writes a byte-order mark, and in version 5 UTF-16.
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		m.empty = append(m.empty, path)
	}
	pos := scenarios.Position{File: path}
	for line := range bytes.Lines(data) {
		if pos.Line++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		part, err := parse(line)
		if err == nil {
			err = m.add(part, pos)
		}
		if err != nil {
			return &scenarios.Error{Pos: pos, Cause: err.Error()}
		}
	}
	return nil
}

func parse(line []byte) (*Result, error) {
	r := &Result{}
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(line, r); errors.As(err, &mistyped) {
		return nil, fmt.Errorf("not a result of `reconsim hunt --json`: %s cannot be a JSON %s", cmp.Or(mistyped.Field, "the line"), mistyped.Value)
	} else if err != nil {
		return nil, fmt.Errorf("not a result of `reconsim hunt --json`: %w", err)
	}
	if r.Scenario == "" || r.Plan.Shards == 0 || len(r.Seeds) == 0 {
		return nil, errors.New("not a result of `reconsim hunt --json`: it needs scenario, plan and seeds")
	}
	var err error
	if r.digest, err = strconv.ParseUint(r.Digest, 16, 64); err != nil {
		return nil, fmt.Errorf("the digest %q is not a hexadecimal number of 64 bits", r.Digest)
	}
	return r, r.check()
}

// check finds the edits that would make a merge say something untrue.
func (r *Result) check() error {
	failed := r.Ungrouped
	for _, f := range slices.Concat(r.Findings, r.Warnings) {
		if f == nil || f.Property == "" || f.Count < 0 {
			return errors.New("each finding needs a property, and a count that is not negative")
		}
		if !f.Warning { // A run can have several warnings.
			failed += f.Count
		}
	}
	switch {
	case r.Plan.Shards < 1 || r.Plan.Shards > maxShards:
		return fmt.Errorf("the number of shards must be from 1 to %d, not %d", maxShards, r.Plan.Shards)
	case slices.ContainsFunc(r.Seeds, func(s Span) bool { return s.Shard < 0 || s.Shard >= r.Plan.Shards }):
		return fmt.Errorf("its seeds name a shard that a hunt of %d does not have", r.Plan.Shards)
	case min(r.Runs, r.Steps, r.Ungrouped, r.Unjudged) < 0:
		return errors.New("a count is negative")
	case failed > r.Runs:
		return fmt.Errorf("its findings count %d runs, but it has only %d", failed, r.Runs)
	case (r.Verdict == search.Fail) != (len(r.Findings) > 0) || (r.Verdict == search.Inconclusive && r.doubt() == ""):
		return fmt.Errorf("the verdict %q does not follow from the rest of the line", r.Verdict)
	case r.Sketch == nil && len(r.Seeds) < r.Plan.Shards:
		return errors.New("it has no sketch of its states")
	default:
		return nil
	}
}

func (m *merger) add(part *Result, pos scenarios.Position) error {
	at := slices.IndexFunc(m.joints, func(j *joint) bool {
		return j.total.Scenario == part.Scenario && j.total.Plan.Harness == part.Plan.Harness
	})
	if at < 0 {
		at, m.joints = len(m.joints), append(m.joints, &joint{first: pos, shards: map[int]scenarios.Position{}, total: &Result{
			Line: search.Line{Scenario: part.Scenario}, Findings: []*Finding{}, Plan: part.Plan,
			File: part.File, FileLine: part.FileLine, Sketch: newSketch(),
		}})
	}
	j := m.joints[at]
	m.scenarios = max(m.scenarios, part.Scenarios)
	if difference := mismatch(part.Plan, j.total.Plan); difference != "" {
		return fmt.Errorf("%q is from another hunt than the one at %s: %s", part.Scenario, j.first, difference)
	}
	for _, span := range part.Seeds {
		if earlier, repeated := j.shards[span.Shard]; repeated {
			return fmt.Errorf("shard %s of %q is already at %s", Shard{span.Shard, part.Plan.Shards}, part.Scenario, earlier)
		}
		j.shards[span.Shard] = pos
	}
	j.total.add(part)
	return nil
}

// mismatch says how a line's plan differs from an earlier one's, or is empty.
func mismatch(here, there Plan) string {
	bound := func(p Plan) string {
		if p.Runs == 0 {
			return "no --runs"
		}
		return fmt.Sprintf("--runs %d", p.Runs)
	}
	switch {
	case here.Shards != there.Shards:
		return fmt.Sprintf("the number of shards is %d here and %d there", here.Shards, there.Shards)
	case here.Seed != there.Seed:
		return fmt.Sprintf("--seed is %d here and %d there", here.Seed, there.Seed)
	case here.Runs != there.Runs:
		return fmt.Sprintf("it has %s here and %s there", bound(here), bound(there))
	case here != there:
		return "the scenario, or a file that it names, differs"
	default:
		return ""
	}
}

func (r *Result) add(part *Result) {
	r.Runs, r.Steps, r.digest = r.Runs+part.Runs, r.Steps+part.Steps, r.digest+part.digest
	r.Ungrouped, r.Unjudged, r.Guided = r.Ungrouped+part.Ungrouped, r.Unjudged+part.Unjudged, r.Guided+part.Guided
	r.Reference, r.Interrupted = r.Reference || part.Reference, r.Interrupted || part.Interrupted
	r.Serial, r.Seeds = cmp.Or(r.Serial, part.Serial), append(r.Seeds, part.Seeds...)
	if part.Sketch != nil {
		r.Sketch.join(part.Sketch)
	} else {
		r.Sketch, r.States = nil, part.States // The part has every shard.
	}
	r.Add(part.Coverage)
	for _, f := range slices.Concat(part.Findings, part.Warnings) {
		f.Known = false // The merge has its own baseline, or none.
	}
	for _, f := range part.Findings {
		r.addFinding(*f)
	}
	for _, w := range part.Warnings {
		r.addWarning(*w)
	}
	for _, reason := range part.Reasons {
		r.addReason(reason)
	}
	if part.Runs == 0 && part.Plan.Shards > 1 && len(part.Reasons) == 0 && !part.Interrupted {
		// The runs of the other shards would hide this.
		shard := Shard{part.Seeds[0].Shard, part.Plan.Shards}
		r.addReason(Reason{Reason: fmt.Sprintf("the time of shard %s ran out before its first seed", shard), Seed: shard.seed(part.Plan.Seed, 0)})
	}
	for _, w := range part.Waived {
		r.addWaived(w)
	}
}

func (j *joint) finish() *Result {
	r := j.total
	slices.SortFunc(r.Seeds, func(a, b Span) int { return a.Shard - b.Shard })
	for index := range r.Plan.Shards {
		if _, present := j.shards[index]; !present {
			r.Missing = append(r.Missing, index)
		}
	}
	if len(r.Seeds) == 1 {
		r.Shard = Shard{r.Seeds[0].Shard, r.Plan.Shards}
	}
	r.conclude()
	return r
}
