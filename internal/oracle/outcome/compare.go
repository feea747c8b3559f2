package outcome

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

// Departure is one way in which a state differs from the reference's. An empty path is
// about the number of objects.
type Departure struct {
	Object trace.Ref
	objects.Difference
}

func (d Departure) String() string {
	if d.Path == "" {
		return fmt.Sprintf("there are %v, not %v", d.New, d.Old)
	}
	d.Withhold(d.Object.Kind)
	want, got := d.Sides()
	return fmt.Sprintf("%s is %s, not %s", d.Path, got, want)
}

// Field names the kind and the field, whatever the object.
func (d Departure) Field() string { return fieldKey(d.Object.Kind, d.Path) }

// Compare returns the latest step after which a run departs from its reference by more
// than noise, and how. repeats yields pairs of fault-free runs that differ only in their
// seed: whatever differs between the two is noise. It is asked for no more than it takes.
func Compare(reference, run *Run, repeats iter.Seq2[*Run, *Run]) (step int, all []Departure) {
	for _, point := range shared(reference, run) {
		if len(reference.plain[point]().compare(run.plain[point]())) == 0 {
			continue
		}
		c := newComparison(reference, run, point)
		allowed := leeway{noise: fields{}, ids: otherIDs(c.want, c.got)}
		all = c.departures(allowed)
		missed := slices.DeleteFunc(slices.Clone(all), func(d Departure) bool { return !c.overdue(d) })
		explained := func(d Departure) bool {
			return allowed.noise[d.Field()] || (allowed.ids != nil && mayBeDigest(d.Old) && mayBeDigest(d.New)) ||
				c.scheduled(d) || c.tellsOfTheWay(d) || c.failedOver(d)
		}
		if all = slices.DeleteFunc(all, explained); len(all) > 0 {
			for first, again := range repeats {
				maps.Copy(allowed.noise, again.noiseFrom(first))
				if all = slices.DeleteFunc(c.departures(allowed), explained); len(all) == 0 {
					break
				}
			}
		}
		if all = append(missed, all...); len(all) > 0 {
			return c.got.step, all
		}
	}
	return 0, nil
}

// noiseFrom returns the fields in which a run differs from the one that it repeats.
func (r *Run) noiseFrom(first *Run) fields {
	if r.noise != nil {
		return r.noise
	}
	r.noise = fields{}
	for _, point := range shared(first, r) {
		c := newComparison(first, r, point)
		for _, d := range first.plain[point]().compare(r.plain[point]()) {
			if !c.scheduled(d) {
				r.noise[d.Field()] = true
			}
		}
	}
	return r.noise
}

// side is a run up to the step after which it is compared.
type side struct {
	*Run
	step int
	// onSchedule says, by index, whether a step is scheduled work.
	onSchedule func() []bool
}

// comparison holds a run against its reference at one point.
type comparison struct{ want, got side }

func newComparison(reference, run *Run, point int) comparison {
	sideOf := func(r *Run) side {
		return side{r, r.points[point], sync.OnceValue(func() []bool { return schedule.Steps(r.trace, min(reference.rest(), run.rest())) })}
	}
	return comparison{sideOf(reference), sideOf(run)}
}

func (c comparison) departures(allowed leeway) []Departure {
	return c.want.stateAt(c.want.step, allowed).compare(c.got.stateAt(c.got.step, allowed))
}

func (s state) compare(actual state) []Departure {
	refs := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(actual))
	slices.SortFunc(refs, trace.Ref.Compare)
	var all []Departure
	for _, ref := range slices.Compact(refs) {
		want, got := s[ref], actual[ref]
		if len(want) != len(got) {
			all = append(all, Departure{ref, objects.Difference{Old: len(want), New: len(got)}})
			continue
		}
		for i := range want {
			for _, d := range byField(objects.DiffValues("", want[i], got[i])) {
				// A condition that only one run has set records the way there, unless it
				// is one that holds in the reference.
				if !strings.Contains(d.Path, "onditions.") || (d.Old != nil && (d.New != nil || d.Old == "True")) {
					all = append(all, Departure{ref, d})
				}
			}
		}
	}
	return all
}

// byField takes apart each map that only one side has, so that its fields are judged one by one.
func byField(differences []objects.Difference) (all []objects.Difference) {
	for _, d := range differences {
		old, wasMap := d.Old.(map[string]any)
		now, isMap := d.New.(map[string]any)
		if (wasMap && d.New == nil) || (isMap && d.Old == nil) {
			all = append(all, byField(objects.DiffValues(d.Path, old, now))...)
		} else {
			all = append(all, d)
		}
	}
	return all
}
