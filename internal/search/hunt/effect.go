package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// One bug often breaks several properties, and which comes first depends on the run. All stay in a
// result, since a baseline knows each by itself. People are shown one, with the others under it.

// Name is what tells the findings of a scenario apart.
type Name struct {
	Property string `json:"property"`
	Cause    string `json:"cause"`
}

func (f *Finding) name() Name { return Name{f.Property, f.Cause} }

// rootOf returns what has led to a violation in its run, or nothing if it stands for itself.
// A property that only warns of a write does so whatever else is wrong.
func rootOf(v trace.Violation, o runner.Outcome) Name {
	traits, _ := builtin.Lookup(v.Property)
	all := o.Unwaived()
	if len(all) == 0 || search.Same(all[0], v) || (traits.Warns && traits.Depth == builtin.Cause) {
		return Name{}
	}
	return Name{all[0].Property, all[0].Cause}
}

// triggerOf names the one call at which a fault brings on a finding, or is empty.
func triggerOf(f *search.Finding) string {
	if t := f.Outcome.Trace; t != nil && f.Replay.Shrunk && len(f.Replay.Departures) == 1 {
		if at := slices.IndexFunc(t.Steps, func(s *trace.Step) bool { return s.Fault != "" && s.Site != "" }); at >= 0 {
			return t.Steps[at].Actor + " " + t.Steps[at].Site
		}
	}
	return ""
}

// causeOf returns the finding or the warning that f is an effect of, or nil. Those that come
// before it are commoner, or are violations where it is a warning.
func (r *Result) causeOf(f *Finding) *Finding {
	all := slices.Concat(r.Findings, r.tolerated())
	direct := func(f *Finding) *Finding {
		usual := Name{f.Property, strings.TrimSuffix(f.Cause, runner.AfterUnusualFault)}
		for at, other := range all {
			switch {
			case other == f || f.Expected || other.Known != f.Known || (other.Warning && !f.Warning):
			case other.name() == usual, other.name() == f.After, f.Trigger != "" && other.Trigger == f.Trigger && at < slices.Index(all, f):
				return other
			}
		}
		return nil
	}
	chain := []*Finding{f}
	for next := direct(f); next != nil; next = direct(next) {
		if at := slices.Index(chain, next); at >= 0 { // Each has come after the other.
			chain = append(chain, slices.MinFunc(chain[at:], func(a, b *Finding) int { return cmp.Compare(slices.Index(all, a), slices.Index(all, b)) }))
			break
		}
		chain = append(chain, next)
	}
	if root := chain[len(chain)-1]; root != f {
		return root
	}
	return nil
}

// roots returns those of some findings that are no effect of another.
func (r *Result) roots(findings []*Finding) []*Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return r.causeOf(f) != nil })
}

// effects lists what else a finding's cause breaks: each property once, and then how much more.
func (r *Result) effects(root *Finding) (text string) {
	var listed []string
	more := 0
	for _, f := range slices.Concat(r.Findings, r.tolerated()) {
		switch {
		case r.causeOf(f) != root:
		case slices.Contains(listed, f.Property):
			more++
		default:
			listed = append(listed, f.Property)
			text += fmt.Sprintf("    - %s\n", explain.Plain(explain.Brief(f.Property+": "+f.Message)))
		}
	}
	if more > 0 {
		text += fmt.Sprintf("    - and %d more of those properties\n", more)
	}
	if text == "" {
		return ""
	}
	return "\n  Likely effects of the same cause, in other runs:\n" + text
}
