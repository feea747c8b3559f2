// Package properties judges a run from its trace.
//
// The built-in properties need no assertion from the user, and none of them knows
// any kind or operator. [Always] and [Eventually] make further ones from Go
// functions, and a [Property] of your own can read the whole trace.
package properties

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

// Property is something that must hold for every run.
type Property struct {
	Name string
	// Check returns the ways in which a run breaks the property. It need not fill
	// in their Property field, and sets Warning on those that are only warnings.
	Check func(*Run) []trace.Violation
}

// checks has the check of each property of builtin.List, which its own file puts there.
var checks = map[string]func(*Run) []trace.Violation{}

// Builtin returns the properties that are on by default.
func Builtin() []Property {
	all := make([]Property, len(builtin.List))
	for i, listed := range builtin.List {
		all[i] = Property{listed.Name, checks[listed.Name]}
	}
	return all
}

// Run is a run to judge, and the runs that it can be compared with. Those cost a
// run each, so they are made when first asked for, and may be nil.
type Run struct {
	Trace *trace.Trace
	// Scheme knows the kinds of the operators.
	Scheme *runtime.Scheme
	// Sequential is true if the steps have one right outcome.
	Sequential bool
	// Reference plays the same steps in the plain order, and Variant does so again
	// with other random names and values, at another time and other resource versions,
	// and with the like objects of one step in reverse.
	Reference, Variant func() *Baseline
	// Repeats yields pairs of runs in the plain order that differ as those two do, under one
	// seed after another. If it is nil, those two are the only pair.
	Repeats iter.Seq2[*Baseline, *Baseline]
	// Empty runs the operators on a cluster to which nothing is applied.
	Empty func() *Baseline
	// Fresh yields runs that apply some specs, and none that came before: a quick one, a
	// patient one, and then variants of that.
	Fresh func(specs []*unstructured.Unstructured) iter.Seq[*Baseline]
	// NotJudged, if not nil, takes the reason why the property that is being checked cannot
	// judge this run. The verdict then says so.
	NotJudged func(reason string)

	final    []*unstructured.Unstructured
	compared *outcome.Run
}

func (r *Run) outcome() *outcome.Run {
	if r.compared == nil {
		r.compared = outcome.Of(r.Trace)
	}
	return r.compared
}

func (r *Run) history() *lineage.History { return r.outcome().History() }

// Baseline is a run that others are compared with. It remembers what the
// properties work out from it.
type Baseline struct {
	Trace *trace.Trace

	totals  func() map[siblings]int
	outcome func() *outcome.Run
}

// NewBaseline wraps the trace of a run that went well.
func NewBaseline(t *trace.Trace) *Baseline {
	return &Baseline{
		Trace:   t,
		totals:  sync.OnceValue(func() map[siblings]int { return countGroups(t, nil) }),
		outcome: sync.OnceValue(func() *outcome.Run { return outcome.Of(t) }),
	}
}

func baseline(get func() *Baseline) *Baseline {
	if get == nil {
		return nil
	}
	return get()
}

// abstain is what a check returns for a run that it cannot judge.
func (r *Run) abstain(reason string) []trace.Violation {
	if r.NotJudged != nil {
		r.NotJudged(reason)
	}
	return nil
}

// The reasons that several properties have.
const (
	cutShort = "the run was cut short"
	isStuck  = "an object is stuck"
	restless = "the run never came to rest with the operator at work"
)

// left returns what the cluster holds at the very end.
func (r *Run) left() []*unstructured.Unstructured {
	if r.final == nil {
		r.final = r.Trace.Objects(r.Trace.Last())
	}
	return r.final
}

// doer names who took a step, with the source line if it is known.
func doer(s *trace.Step) string {
	if s.Site == "" {
		return s.Actor
	}
	return s.Actor + " (" + s.Site + ")"
}

// controller names an actor without its replica, which is a matter of chance.
func controller(s *trace.Step) string { return strings.Replace(s.Actor, "#2", "", 1) }

var particulars = regexp.MustCompile(`"[^"]*"|[\w.-]*\d[\w.-]*|[\w.-]+/[\w./-]+`)

// gist is a message without the names and numbers that differ between two
// sightings of one bug.
func gist(message string) string {
	return objects.Shorten(particulars.ReplaceAllString(objects.Timeless(message), "_"), 160)
}

// changedRemote reports whether a step changed a remote's inventory.
func changedRemote(s *trace.Step) bool { return len(s.Made)+len(s.Removed) > 0 }

func hostOf(resource string) string {
	host, _, _ := strings.Cut(resource, ": ")
	return host
}

// withCalls returns a step and the calls that were made on its behalf.
func withCalls(t *trace.Trace, root *trace.Step) []int {
	family := []int{root.Index}
	inFamily := map[int]bool{root.Index: true}
	for _, s := range t.Steps[root.Index+1:] {
		if s.Call != nil && inFamily[s.Cause] {
			family, inFamily[s.Index] = append(family, s.Index), true
		}
	}
	return family
}
