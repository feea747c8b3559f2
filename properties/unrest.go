package properties

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

// recentWrites is how many of a wait's last writes are enough to show a pattern.
const recentWrites = 24

// explainUnrest names what kept a wait from ending: the object or the remote that
// keeps changing, its writers and the fields.
func explainUnrest(t *trace.Trace, wait trace.Settle) trace.Violation {
	recent := lastWrites(t, wait, wait.End == trace.Looping)
	if churn := lastRemoteChange(t, wait); churn != nil && (len(recent) == 0 || t.Steps[recent[0].At].At < churn.At-wait.Waited/2) {
		name := slices.Concat(churn.Made, churn.Removed)[0]
		return trace.Violation{
			Message: fmt.Sprintf("resources like %s are made or removed without end, by %s", name, doer(churn)),
			Object:  trace.Ref{Name: name}, Step: wait.To, Evidence: []int{churn.Index}, Cause: hostOf(name) + " unrest",
		}
	}
	if len(recent) == 0 {
		last := t.Steps[wait.To]
		return trace.Violation{
			Message: fmt.Sprintf("the run is still busy after %s, last with %s by %s", wait.Waited.Round(time.Minute), last.Action, doer(last)),
			Step:    wait.To, Evidence: []int{wait.To}, Cause: "busy",
		}
	}
	byOperator := func(c trace.Change) bool { return t.Steps[c.Step].Role == trace.Operator }
	if all := lastWrites(t, wait, true); !slices.ContainsFunc(recent, byOperator) && slices.ContainsFunc(all, byOperator) {
		recent = all // The control plane follows a timestamp, such as one in a Pod template.
	}
	busiest, writes, events := busiestOf(recent, byOperator)
	p := patternOf(t, slices.DeleteFunc(recent, func(c trace.Change) bool { return writes > 0 && outcome.StableRef(c.Object()) != busiest }))
	v := trace.Violation{Object: p.object, Step: wait.To, Evidence: p.evidence, Details: p.details, Cause: p.object.Kind + " unrest"}
	writers, fields := strings.Join(p.writers, " and "), strings.Join(p.fields, ", ")
	switch {
	case writes == 0:
		v.Message = fmt.Sprintf("an event storm: each Event from %s leads to another", writers)
	case len(p.fields) == 0:
		v.Message = fmt.Sprintf("objects like %s are created or deleted without end, by %s", p.object, writers)
	case len(p.writers) > 1:
		v.Message = fmt.Sprintf("%s fight over %s of %s", writers, fields, p.object)
	case wait.End == trace.Looping && events >= writes/2 && events > 0:
		v.Message = fmt.Sprintf("an event storm: Events and writes by %s to %s of %s feed each other", writers, fields, p.object)
	case wait.End == trace.Looping:
		v.Message = fmt.Sprintf("a hot loop: each write by %s to %s of %s wakes the next", writers, fields, p.object)
	default:
		v.Message = fmt.Sprintf("%s still changes %s of %s after %s", writers, fields, p.object, wait.Waited.Round(time.Minute))
	}
	if wait.End == trace.TimedOut {
		v.Details = append(v.Details, "if this is scheduled work, give the scenario a `within` that is shorter than its period")
	}
	return v
}

// lastWrites returns the end of a wait's changes, the newest first.
func lastWrites(t *trace.Trace, wait trace.Settle, routine bool) (recent []trace.Change) {
	for _, c := range slices.Backward(t.Changes) {
		if c.At <= wait.To && c.At > wait.From && c.Object().GetKind() != "Lease" && (routine || !c.Routine) {
			recent = append(recent, c)
		}
		if len(recent) == recentWrites {
			break
		}
	}
	return recent
}

func lastRemoteChange(t *trace.Trace, wait trace.Settle) *trace.Step {
	for _, s := range slices.Backward(t.Steps[wait.From+1 : wait.To+1]) {
		if changedRemote(s) {
			return s
		}
	}
	return nil
}

// busiestOf returns the object that operators wrote most, or else that anyone did, with
// the number of writes to it and to Events.
func busiestOf(changes []trace.Change, byOperator func(trace.Change) bool) (busiest trace.Ref, writes, events int) {
	all, score := map[trace.Ref]int{}, map[trace.Ref]int{}
	for _, c := range changes {
		ref := outcome.StableRef(c.Object())
		if !ref.IsState() {
			events++
			continue
		}
		all[ref]++
		if score[ref]++; byOperator(c) {
			score[ref] += recentWrites
		}
		if score[ref] > score[busiest] || (score[ref] == score[busiest] && ref.Compare(busiest) < 0) {
			busiest = ref
		}
	}
	return busiest, all[busiest], events
}

// pattern is what the last writes to one object have in common.
type pattern struct {
	object          trace.Ref
	writers, fields []string
	details         []string
	evidence        []int
}

func patternOf(t *trace.Trace, newestFirst []trace.Change) pattern {
	p := pattern{object: trace.RefOf(newestFirst[0].Object())}
	for _, c := range withoutFollowers(t, newestFirst) {
		step := t.Steps[c.Step]
		known := slices.ContainsFunc(p.evidence, func(i int) bool { return t.Steps[i].Actor == step.Actor })
		if !known {
			p.writers, p.evidence = append(p.writers, doer(step)), append(p.evidence, c.Step)
		}
		for i, d := range diffOf(c) {
			if !slices.Contains(p.fields, d.Path) && len(p.fields) < 3 {
				p.fields = append(p.fields, d.Path)
			}
			if !known && i < 2 {
				p.details = append(p.details, step.Actor+" writes "+d.String())
			}
		}
	}
	slices.Sort(p.writers)
	return p
}

func diffOf(c trace.Change) []objects.Difference {
	if c.Old == nil || c.New == nil {
		return nil
	}
	return objects.Diff(c.Old, c.New)
}

// withoutFollowers leaves out the writes that only follow from others: edits of an
// object that comes and goes, and the control plane's to fields that no operator writes.
func withoutFollowers(t *trace.Trace, changes []trace.Change) []trace.Change {
	if slices.ContainsFunc(changes, func(c trace.Change) bool { return c.Old == nil || c.New == nil }) {
		return slices.DeleteFunc(changes, func(c trace.Change) bool { return c.Old != nil && c.New != nil })
	}
	contested := map[string]bool{}
	for _, c := range changes {
		for _, d := range diffOf(c) {
			if t.Steps[c.Step].Role == trace.Operator {
				contested[d.Path] = true
			}
		}
	}
	return slices.DeleteFunc(changes, func(c trace.Change) bool {
		return len(contested) > 0 && !slices.ContainsFunc(diffOf(c), func(d objects.Difference) bool { return contested[d.Path] })
	})
}
