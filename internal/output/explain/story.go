package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// storyLines is about how many steps fit on a screen with the rest of a finding.
const storyLines = 14

// beat is one line of a story: a step, and the later ones that only repeat it.
type beat struct {
	step    *trace.Step
	effect  string
	repeats int
	last    *trace.Step
	weight  int
}

// The weights of a beat. A story keeps the heaviest.
const (
	incidental = iota
	notable
	pertinent
	essential
)

// Effects returns, by step, a few words on what each changed.
func Effects(t *trace.Trace) map[int]string {
	effects := map[int]string{}
	for _, c := range t.Changes {
		if c.Step == 0 || !trace.RefOf(c.Object()).IsState() {
			continue
		}
		text := effectOf(c)
		if ref := trace.RefOf(c.Object()); ref != t.Steps[c.Step].Object && !strings.Contains(t.Steps[c.Step].Action, ref.String()) {
			text = ref.String() + " " + text
		}
		effects[c.Step] = joinNonEmpty(effects[c.Step], text)
	}
	for _, s := range t.Steps[1:] {
		for verb, names := range [][]string{s.Made, s.Removed} {
			for _, name := range names {
				_, resource, _ := strings.Cut(name, ": ")
				effects[s.Index] = joinNonEmpty(effects[s.Index], []string{"makes ", "removes "}[verb]+resource)
			}
		}
	}
	return effects
}

func effectOf(c trace.Change) string {
	switch {
	case c.Old == nil:
		return "created"
	case c.New == nil && len(c.Old.GetFinalizers()) > 1:
		return "removes finalizers " + strings.Join(c.Old.GetFinalizers(), " and ") + ", gone"
	case c.New == nil:
		return "gone"
	case objects.Marks(c.New) > objects.Marks(c.Old) && slices.Contains(c.New.GetFinalizers(), metav1.FinalizerDeleteDependents):
		return "terminating in the foreground"
	case objects.Marks(c.New) > objects.Marks(c.Old):
		return "terminating"
	}
	var parts []string
	for _, f := range c.New.GetFinalizers() {
		if !slices.Contains(c.Old.GetFinalizers(), f) {
			parts = append(parts, "adds finalizer "+f)
		}
	}
	for _, f := range c.Old.GetFinalizers() {
		if !slices.Contains(c.New.GetFinalizers(), f) {
			parts = append(parts, "removes finalizer "+f)
		}
	}
	if differences := objects.Diff(c.Old, c.New); parts == nil && len(differences) > 0 {
		parts = append(parts, differences[0].String())
		if len(differences) > 1 {
			parts = append(parts, fmt.Sprintf("and %d more", len(differences)-1))
		}
	}
	return strings.Join(parts, ", ")
}

func joinNonEmpty(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// story picks the few steps that led to a violation.
func story(t *trace.Trace, v trace.Violation) []*beat {
	effects := Effects(t)
	end := v.Step
	if len(v.Evidence) > 0 {
		end = max(end, v.Evidence[len(v.Evidence)-1])
	}
	var beats []*beat
	known := map[string]*beat{}
	begun := false
	for _, s := range t.Steps[1:] {
		weight, tells := weigh(s, effects[s.Index], v)
		begun = begun || s.Role == trace.User
		tells = tells && (begun || s.Role != trace.ControlPlane || weight > incidental)
		// Retries and loops fold into the line of their first round.
		key := strings.Join([]string{s.Actor, s.Action, s.Fault, s.Error, objects.Timeless(effects[s.Index])}, "|")
		if first := known[key]; first != nil && s.Role != trace.User && (s.Error != "" || effects[s.Index] != "" || s.Kind == trace.Start) {
			first.repeats, first.last, first.weight = first.repeats+1, s, max(first.weight, weight)
		} else if tells && (s.Index <= end || weight == essential) {
			known[key] = &beat{step: s, effect: effects[s.Index], weight: weight}
			beats = append(beats, known[key])
		}
	}
	slices.SortStableFunc(beats, func(a, b *beat) int { return cmp.Or(b.weight-a.weight, b.step.Index-a.step.Index) })
	beats = beats[:min(len(beats), storyLines)]
	slices.SortFunc(beats, func(a, b *beat) int { return a.step.Index - b.step.Index })
	return beats
}

// weigh says whether a step belongs in a story at all, and how much.
func weigh(s *trace.Step, effect string, v trace.Violation) (weight int, tells bool) {
	switch {
	case slices.Contains(v.Evidence, s.Index):
		return essential, true
	case s.Phase == trace.Probe && v.Property != "no-missed-wakeup", s.Kind == trace.Delivery && s.Fault == "":
		return incidental, false
	case s.Role == trace.User && (s.Kind != trace.Request || effect != ""), s.Fault != "", s.Kind == trace.Exit:
		return pertinent, true
	case s.Kind == trace.Start:
		return notable, s.At > 0 && s.Index > 2
	case s.Object == v.Object && (effect != "" || s.Error != ""):
		return pertinent, true
	case len(s.Made)+len(s.Removed) > 0, s.Kind == trace.Remote && s.Call != nil && s.Call.Code == http.StatusAccepted:
		return notable, true
	default:
		return incidental, effect != "" || (s.Error != "" && s.Kind != trace.Reconcile && s.Object.IsState())
	}
}
