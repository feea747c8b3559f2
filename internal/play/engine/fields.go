package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/scenarios"
)

// fieldCheck finds misspelt fields in what the user applies. The server would drop
// them, and the run would test something else than the scenario says.
type fieldCheck []*checkedObject

type checkedObject struct {
	scenarios.Object
	judged bool
	// unknown has what no definition of its kind so far has accepted.
	unknown []string
}

func fieldsOf(scenario *scenarios.Scenario) (all fieldCheck) {
	add := func(objects []scenarios.Object) {
		for _, o := range objects {
			all = append(all, &checkedObject{Object: o})
		}
	}
	eachStep(scenario.Steps, func(step scenarios.Step) {
		if step.Verb == scenarios.Apply && writes(step) {
			add(step.Objects)
		}
	})
	if scenario.Explore != nil {
		add(scenario.Explore.Samples)
	}
	return all
}

// holdAgainst is called for each state of the CRDs, since an upgrade adds and drops fields.
func (all fieldCheck) holdAgainst(server *apiserver.Server) {
	for _, o := range all {
		if o.judged && len(o.unknown) == 0 {
			continue
		}
		switch unknown, judged := server.UnknownFields(o.Unstructured); {
		case judged && o.judged:
			o.unknown = slices.DeleteFunc(o.unknown, func(field string) bool { return !slices.Contains(unknown, field) })
		case judged:
			o.judged, o.unknown = true, unknown
		}
	}
}

func (all fieldCheck) problems() (problems []error) {
	for _, o := range all {
		if len(o.unknown) > 0 {
			problems = append(problems, &scenarios.Error{Pos: o.Pos, Cause: fmt.Sprintf("%s %q: %s", o.GetKind(), o.GetName(), strings.Join(o.unknown, ", "))})
		}
	}
	return problems
}
