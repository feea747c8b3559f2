package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/specs"
	"github.com/reconsim/reconsim/internal/search"
)

// Result is what came of one package. It is a line of `reconsim test --json`.
type Result struct {
	Package string         `json:"package"`
	Verdict search.Verdict `json:"verdict"`
	Runs    int            `json:"runs"`
	// Digest hashes the runs, in whatever order they were made.
	Digest string `json:"digest"`
	// Specs is the most that ran in one run. Tests with subtests, and suite nodes, do not count.
	Specs    int        `json:"specs"`
	Failures []*Failure `json:"failures"`
	// LeftOut has the tests that need what the simulator lacks, and that ran while no
	// environment did. They are for go test, and do not bear on the verdict.
	LeftOut []*Failure `json:"leftOut,omitempty"`
	// Reasons says why there is no verdict, or what kept some runs from having one.
	Reasons  []string `json:"reasons,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Coverage is the percentage of statements that any run reached.
	Coverage *float64 `json:"coverage,omitempty"`

	// Skipped says why there was nothing to hunt in, and Invalid that the package does not
	// compile or does not know a flag.
	Skipped string `json:"-"`
	Invalid bool   `json:"-"`
	// Printed is the output of the first run, if the flags asked for it.
	Printed string `json:"-"`

	pkg        build.Package
	repository string
	cases      []*history
	profile    profile
}

// Failure is a spec that failed in some run.
type Failure struct {
	Spec string `json:"spec"`
	// It failed in Failed of the Ran runs that got to it. Flaky says that it passed in another.
	Failed int     `json:"failed"`
	Ran    int     `json:"ran"`
	Rate   float64 `json:"rate"`
	Flaky  bool    `json:"flaky"`
	// Seed shows it well: it fails alone there if that was seen, and otherwise before other flakes.
	Seed    int64  `json:"seed"`
	Message string `json:"message"`
	// File, from the top of the repository, and Line are where it failed.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// After is another spec, if one had always failed first. It may have left things behind.
	After string `json:"after,omitempty"`
	// Gap is what it asked of the simulator in vain. A spec that has one, and never
	// passed, has no verdict.
	Gap string `json:"gap,omitempty"`
	// Repeat is the command that makes it fail again, and Alone says that it runs no other spec.
	Repeat string `json:"repeat"`
	Alone  bool   `json:"alone"`
	// Shrunk says that it needs no delays and faults but those in Needs.
	Shrunk bool     `json:"shrunk"`
	Needs  []string `json:"needs,omitempty"`
	// Report is the path of its timeline.
	Report string `json:"report,omitempty"`

	// sighting is that of Seed, and sightings has the best few.
	sighting
	sightings []sighting
	story     string
}

// sighting is a run in which a spec failed.
type sighting struct {
	seed   int64
	digest uint64
	spec   *specs.Spec
	after  string
}

// mostSightings is how many seeds are tried for one in which a spec fails alone.
const mostSightings = 4

// show makes a sighting the one that a failure reports.
func (r *Result) show(f *Failure, s sighting) {
	f.sighting, f.Seed, f.After, f.Gap = s, s.seed, s.after, lack.List(s.spec.Lacks)
	f.Message = strings.ReplaceAll(s.spec.Message, r.repository+"/", "")
	f.File, f.Line = r.locate(s.spec)
}

// unjudged reports whether the simulator may be to blame.
func (f *Failure) unjudged() bool { return f.Gap != "" && !f.Flaky }

// history is how one spec did in all runs.
type history struct {
	// spec is from the lowest seed, and first its position there.
	spec        *specs.Spec
	seed        int64
	first       int
	ran, failed int
	took        time.Duration
	failure     *Failure
}

// failedRun is a run in which specs failed.
type failedRun struct {
	digest uint64
	specs  []*specs.Spec
}

// tally adds runs up. The result does not depend on their order.
type tally struct {
	result  *Result
	digest  uint64
	byKey   map[string]*history
	failed  map[int64]failedRun
	reasons map[string]int64
	// failing counts the specs that have failed, and servers the environments that were started.
	failing, servers, judged int
}

func newTally(r *Result) *tally {
	return &tally{result: r, byKey: map[string]*history{}, failed: map[int64]failedRun{}, reasons: map[string]int64{}}
}

// add counts a run, and returns the names of the specs that fail for the first time,
// and not for a lack of the simulator's.
func (t *tally) add(seed int64, o runner.Outcome) (news []string) {
	r := t.result
	r.Runs++
	t.digest += objects.Mix(uint64(seed), o.Digest)
	if lowest, known := t.reasons[o.NoVerdict]; o.NoVerdict == "" {
		t.judged++
	} else if !known || seed < lowest {
		t.reasons[o.NoVerdict] = seed
	}
	if o.Suite == nil {
		return nil
	}
	if all := o.Suite.Specs; len(all) == 1 && all[0].Name == specs.Binary {
		if problem := specs.BadFlag.FindString(all[0].Message); problem != "" {
			r.Invalid, t.reasons[problem] = true, seed
			return nil
		}
	}
	t.servers += o.Suite.Servers
	r.Printed = cmp.Or(r.Printed, o.Suite.Printed)
	r.profile.add(o.Suite.Left)
	for _, flag := range o.Suite.Ignored {
		if warning := "the API server's flag " + flag + " has no effect"; !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	count, ran, failed := 0, map[*history]bool{}, map[*history]bool{} // With -count, a test comes more than once.
	for i, spec := range o.Suite.Specs {
		h := t.byKey[spec.Key()]
		if h == nil {
			h = &history{}
			t.byKey[spec.Key()] = h
		}
		if h.spec == nil || seed < h.seed {
			h.spec, h.seed, h.first = spec, seed, i
		}
		if !spec.Skipped && !spec.Holder {
			count++
		}
		if !spec.Skipped && !ran[h] {
			ran[h], h.ran, h.took = true, h.ran+1, h.took+spec.Took
		}
		if spec.Failed && !failed[h] {
			if failed[h], h.failed = true, h.failed+1; h.failed == 1 {
				t.failing++
			}
			if h.failed == 1 && len(spec.Lacks) == 0 {
				news = append(news, spec.Name)
			}
			t.failed[seed] = failedRun{o.Digest, append(t.failed[seed].specs, spec)}
		}
	}
	r.Specs = max(r.Specs, count)
	return news
}

// hollow says why the runs so far have tested nothing that seeds could change, or is empty.
func (t *tally) hollow() string {
	switch {
	case t.judged == 0 || t.failing > 0 || t.result.Invalid:
		return ""
	case t.result.Specs == 0:
		return "no test ran"
	case t.servers == 0:
		return "its tests started no envtest.Environment"
	default:
		return ""
	}
}

// close completes the result.
func (t *tally) close(interrupted, strict bool) {
	r := t.result
	r.Digest, r.Skipped, r.Reasons = fmt.Sprintf("%016x", t.digest), t.hollow(), nil
	r.cases = slices.SortedFunc(maps.Values(t.byKey), func(a, b *history) int { return cmp.Or(cmp.Compare(a.seed, b.seed), a.first-b.first) })
	if percent, known := r.profile.percent(); known {
		r.Coverage = &percent
	}
	for reason, seed := range t.reasons {
		r.Reasons = append(r.Reasons, fmt.Sprintf("%s (seed %d)", reason, seed))
	}
	slices.Sort(r.Reasons)
	slices.Sort(r.Warnings)
	if interrupted {
		r.Reasons = append(r.Reasons, "interrupted")
	}
	t.listFailures()
	switch {
	case slices.ContainsFunc(r.Failures, func(f *Failure) bool { return !f.unjudged() }), strict && len(r.Warnings) > 0:
		r.Verdict = search.Fail
	case r.Skipped != "":
		r.Reasons = []string{r.Skipped}
	case len(r.Failures)+len(r.Reasons) == 0:
		r.Verdict = search.Pass
	}
}

// listFailures picks for each spec that failed the run that shows it best.
func (t *tally) listFailures() {
	r := t.result
	for _, seed := range slices.Sorted(maps.Keys(t.failed)) {
		run, earlierFlake := t.failed[seed], ""
		for _, spec := range run.specs {
			h := t.byKey[spec.Key()]
			if spec.Name == specs.Binary {
				h.ran = r.Runs
			}
			if h.failure == nil {
				h.failure = &Failure{Spec: spec.Name, Failed: h.failed, Ran: h.ran, Rate: float64(h.failed) / float64(h.ran), Flaky: h.failed < h.ran}
			}
			f, s := h.failure, sighting{seed: seed, digest: run.digest, spec: spec}
			if f.Flaky {
				s.after, earlierFlake = earlierFlake, cmp.Or(earlierFlake, spec.Name)
			}
			f.sightings = append(f.sightings, s)
			slices.SortStableFunc(f.sightings, func(a, b sighting) int { return min(len(a.after), 1) - min(len(b.after), 1) })
			f.sightings = f.sightings[:min(len(f.sightings), mostSightings)]
		}
	}
	for _, h := range r.cases {
		f := h.failure
		if f == nil {
			continue
		}
		switch r.show(f, f.sightings[0]); {
		case f.unjudged() && t.servers > 0 && f.spec.Kind == wire.GoTest && !f.spec.Served && !f.spec.Fatal:
			r.LeftOut, h.ran, h.failure = append(r.LeftOut, f), 0, nil
		default:
			r.Failures = append(r.Failures, f)
		}
	}
	r.sortFailures()
}

func (r *Result) sortFailures() {
	slices.SortStableFunc(r.Failures, func(a, b *Failure) int { return cmp.Or(a.rank()-b.rank(), cmp.Compare(b.Rate, a.Rate)) })
}

// rank puts first what always fails, then flakes, what follows from those, and our gaps.
func (f *Failure) rank() int {
	return slices.Index([]bool{!f.Flaky && f.Gap == "", f.Flaky && f.After == "", f.Flaky, true}, true)
}
