package runner

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/sim/trace"
)

// afterUnusual makes warnings of what goes wrong once an unusual step has been taken, and
// leaves out what is only a fair answer to such a step.
func afterUnusual(t *trace.Trace, violations []trace.Violation) []trace.Violation {
	violations = slices.DeleteFunc(violations, func(v trace.Violation) bool { return isUnguardable(t, v) })
	first := slices.IndexFunc(t.Steps, func(s *trace.Step) bool { return s.Unusual && s.Error == "" })
	if first < 0 {
		return violations
	}
	var kept []trace.Violation
	for _, v := range violations {
		if v.Step >= first || traitsOf(v.Property).OfTeardown {
			if isFairAnswer(t, first, v) {
				continue
			}
			if !v.Warning {
				v.Warning, v.Details = true, append(v.Details, "this is only a warning because it comes after an unusual step: "+t.Steps[first].Action)
			}
		}
		kept = append(kept, v)
	}
	return kept
}

// isUnguardable reports whether a violation is the state of a remote resource after an API server
// was behind. The API server refuses a write that is made from the past, but a remote knows no
// resource versions, so nearly every operator would be reported.
func isUnguardable(t *trace.Trace, v trace.Violation) bool {
	isRemote := v.Object.Name != "" && v.Object.Namespace == "" && (v.Object.Kind == "" || strings.ContainsAny(v.Object.Kind, ".:"))
	return isRemote && slices.Contains([]string{"same-as-fresh", "same-outcome", "no-missed-wakeup"}, v.Property) &&
		slices.ContainsFunc(t.Steps[:v.Step], func(s *trace.Step) bool {
			_, effect := faults.Read(s.Fault)
			return effect.Behind != 0
		})
}

// unchangeable matches the server's refusal to change a field that it would have taken in a new object.
var unchangeable = regexp.MustCompile(`immutable|may not (change|be changed)|Forbidden: .*update`)

func isFairAnswer(t *trace.Trace, first int, v trace.Violation) bool {
	since := func(is func(*trace.Step) bool) bool { return slices.ContainsFunc(t.Steps[first:], is) }
	switch {
	case since(func(s *trace.Step) bool {
		return s.Kind == trace.Remote && s.Role == trace.Operator && s.Fault == "" && (s.Call.Code == http.StatusUnauthorized || s.Call.Code == http.StatusForbidden)
	}):
		return true // The step has spoilt the operator's credentials.
	case v.Property == "same-outcome":
		return true // Such as which of two objects gets what both ask for: more than one outcome is right.
	case v.Property == "stays-up":
		return v.Warning // The step took its CRD away.
	case v.Property == "no-missed-wakeup":
		// No event tells of a change in a remote.
		return since(func(s *trace.Step) bool { return s.Kind == trace.Remote && s.Actor == lineage.Stranger })
	case v.Property == "settles":
		// An operator may reject a spec for ever, or let the server do so. It must not trip over what it has made.
		reconcile := t.Steps[v.Step]
		return reconcile.Kind == trace.Reconcile && reconcile.Error != "" && !slices.ContainsFunc(v.Evidence, func(i int) bool {
			s := t.Steps[i]
			return lineage.IsWrite(s) && (s.Call.Code == http.StatusConflict || (lineage.Refused(s) && unchangeable.MatchString(s.Error)))
		})
	default:
		return false
	}
}
