package properties

import (
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// lostCRD returns the deletion, by someone else, of a CRD that an operator had used and
// that was missing in the life that ended with an exit.
func lostCRD(t *trace.Trace, exit *trace.Step) (deletion *trace.Step) {
	began := 0
	for _, s := range t.Steps[:exit.Index] {
		if s.Kind == trace.Start && s.Actor == exit.Actor {
			began = s.Index
		}
	}
	deleters := map[string]*trace.Step{}
	var lost []trace.Change
	for _, c := range t.Changes {
		if c.At > exit.Index {
			break
		}
		crd := c.Object()
		if crd.GetKind() != "CustomResourceDefinition" {
			continue
		}
		if c.Old != nil && objects.Marks(c.Old) == 0 {
			deleters[crd.GetName()] = t.Steps[c.Step] // The last write to it while it lives.
		}
		if c.New == nil {
			lost = append(lost, c)
		} else if c.Old == nil && c.At < began {
			lost = slices.DeleteFunc(lost, func(gone trace.Change) bool { return gone.Old.GetName() == crd.GetName() })
		}
	}
	operator := controller(exit)
	for _, c := range lost {
		group, kind, deleter := text(c.Old, "spec", "group"), text(c.Old, "spec", "names", "kind"), deleters[c.Old.GetName()]
		used := slices.ContainsFunc(t.Steps[:exit.Index], func(s *trace.Step) bool {
			actor, _, _ := strings.Cut(controller(s), "/")
			return s.Kind == trace.Request && actor == operator && s.Object.Group == group && s.Object.Kind == kind
		})
		if used && deleter != nil && deleter.Role != trace.Operator {
			return deleter
		}
	}
	return nil
}
