package properties

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["no-duplicates"] = noDuplicates }

// siblings is the children of one kind that an owner has, or the resources of one
// remote. Objects with a generated name and no owner form one by their prefix.
type siblings struct {
	owner trace.Ref
	kind  string
	host  string
}

// family tells apart the groups of owners that have the same name.
type family struct {
	siblings
	owner types.UID
}

// member is a child or a remote resource, and the step that made it one.
type member struct {
	name string
	step int
}

// noDuplicates demands that no group of siblings is ever larger than all that the reference
// run made of it, and that no poll adds to one each time, as it may in that run too.
func noDuplicates(r *Run) []trace.Violation {
	var violations []trace.Violation
	var reference *Baseline
	var totals map[siblings]int
	reported := map[siblings]bool{}
	countGroups(r.Trace, func(b siblings, living map[string]member) {
		if totals == nil {
			totals = map[siblings]int{}
			if reference = baseline(r.Reference); reference != nil {
				totals = reference.totals()
			}
		}
		_, comparable := totals[siblings{owner: b.owner}]
		if comparable && len(living) > totals[b] && !reported[b] {
			reported[b] = true
			if !growsOnSchedule(b, r.Trace, reference.Trace) && !wentToAnother(b, living, reference) {
				violations = append(violations, explainDuplicate(r.Trace, b, living, totals[b]))
			}
		}
	})
	if len(violations) > 0 {
		return violations
	}
	return madeAtEveryPoll(r.Trace)
}

// wentToAnother reports whether the reference run has each child by the same name, and for
// another owner. Which of two owners gets a name that both want is a race.
func wentToAnother(b siblings, living map[string]member, reference *Baseline) bool {
	h, found := reference.outcome().History(), 0
	for _, m := range living {
		if slices.ContainsFunc(h.Lives, func(l *lineage.Life) bool {
			owner := h.OwnerOf(l)
			return l.Kind == b.kind && l.Name == m.name && l.Namespace == b.owner.Namespace && owner != nil && owner.Ref != b.owner
		}) {
			found++
		}
	}
	return found > 0 && len(living)-found <= reference.totals()[b]
}

// growsOnSchedule reports whether scheduled work adds to a group in either run, so that
// the longer one has more of it.
func growsOnSchedule(b siblings, run, reference *trace.Trace) (grows bool) {
	rest := min(schedule.Rest(run), schedule.Rest(reference))
	for _, t := range []*trace.Trace{run, reference} {
		scheduled := schedule.Steps(t, rest)
		countGroups(t, func(grown siblings, living map[string]member) {
			for _, m := range living {
				grows = grows || (grown == b && scheduled[m.step])
			}
		})
	}
	return grows
}

func explainDuplicate(t *trace.Trace, b siblings, living map[string]member, total int) trace.Violation {
	members := slices.SortedFunc(maps.Values(living), func(x, y member) int { return cmp.Or(x.step-y.step, cmp.Compare(x.name, y.name)) })
	newest := t.Steps[members[len(members)-1].step]
	v := trace.Violation{Step: newest.Index, Cause: b.host + b.owner.Kind + " " + b.kind + " by " + controller(newest)}
	if b.host != "" {
		v.Message = fmt.Sprintf("%s holds %d resources at once, but the reference run made %d in all", hostOf(newest.Made[0]), len(living), total)
	} else {
		v.Object = trace.Ref{Kind: b.kind, Namespace: b.owner.Namespace, Name: members[len(members)-1].name}
		v.Message = fmt.Sprintf("%s has %d of kind %s at once, but the reference run made %d in all", b.owner, len(living), b.kind, total)
	}
	v.Message += fmt.Sprintf("; %s made the last, %s", doer(newest), members[len(members)-1].name)
	members = twins(t, members)
	for _, m := range members[max(0, len(members)-4):] {
		step := t.Steps[m.step]
		detail := fmt.Sprintf("%s was made at step %d", m.name, m.step)
		if step.Fault != "" {
			detail += ", where the caller did not learn of it (" + step.Fault + ")"
		}
		v.Details, v.Evidence = append(v.Details, detail), append(v.Evidence, m.step)
	}
	return v
}

// countGroups returns how many members operators made for each group, and has an
// entry with no kind for each owner that existed. grew, if not nil, hears of each
// new member.
func countGroups(t *trace.Trace, grew func(siblings, map[string]member)) map[siblings]int {
	totals := map[siblings]int{{}: 0}
	living := map[family]map[string]member{}
	join := func(f family, id string, m member) {
		if _, already := living[f][id]; already {
			return
		}
		if living[f] == nil {
			living[f] = map[string]member{}
		}
		living[f][id] = m
		totals[f.siblings]++
		if grew != nil {
			grew(f.siblings, living[f])
		}
	}
	names, made := map[types.UID]trace.Ref{}, map[types.UID]bool{}
	for _, c := range t.Changes {
		o := c.Object()
		uid := o.GetUID()
		if c.Old == nil {
			ref := outcome.StableRef(o)
			names[uid], made[uid] = ref, t.Steps[c.Step].Role == trace.Operator && ref.IsState()
			totals[siblings{owner: ref}] += 0
		}
		if !made[uid] || c.Routine {
			continue
		}
		now := familiesOf(c.New, names)
		for _, f := range familiesOf(c.Old, names) {
			if !slices.Contains(now, f) {
				delete(living[f], string(uid))
			}
		}
		for _, f := range now {
			join(f, string(uid), member{o.GetName(), c.Step})
		}
	}
	for _, s := range t.Steps {
		for _, name := range s.Removed {
			delete(living[family{siblings: siblings{host: t.RemoteOf(name)}}], name)
		}
		for _, name := range s.Made {
			if s.Index > 0 {
				join(family{siblings: siblings{host: t.RemoteOf(name)}}, name, member{strings.TrimPrefix(name, hostOf(name)+": "), s.Index})
			}
		}
	}
	return totals
}

// familiesOf returns the families that an object counts in. One that is being
// deleted counts in none.
func familiesOf(o *unstructured.Unstructured, names map[types.UID]trace.Ref) []family {
	if o == nil || objects.Marks(o) > 0 {
		return nil
	}
	var families []family
	for _, owner := range o.GetOwnerReferences() {
		if ref, known := names[owner.UID]; known {
			families = append(families, family{siblings{owner: ref, kind: o.GetKind()}, owner.UID})
		}
	}
	if families == nil && o.GetGenerateName() != "" {
		return []family{{siblings: siblings{owner: outcome.StableRef(o), kind: o.GetKind()}}}
	}
	return families
}
