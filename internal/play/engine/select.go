package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/scenarios"
)

func findSpec(subject *Subject, wanted scenarios.Operator) (process.Spec, error) {
	var names []string
	for _, spec := range subject.Operators {
		if spec.Name == wanted.Name && (wanted.Version == "" || wanted.Version == spec.Version) {
			return spec, nil
		}
		name := scenarios.Operator{Name: spec.Name}
		if wanted.Version != "" {
			name.Version = spec.Version
		}
		names = append(names, name.String())
	}
	if near := nearest.Suggest(wanted.String(), names); near != "" {
		return process.Spec{}, fmt.Errorf("unknown operator %q; did you mean %q?", wanted, near)
	}
	return process.Spec{}, fmt.Errorf("unknown operator %q; the harness has %s", wanted, strings.Join(slices.Compact(names), ", "))
}

func newOperator(subject *Subject, spec process.Spec, deployment scenarios.Operator) *operator {
	o := &operator{spec: spec, program: subject.program(spec), deployment: deployment}
	o.replicas = []*replica{{operator: o, actor: spec.Name}}
	if deployment.LeaderElection {
		o.replicas = append(o.replicas, &replica{operator: o, actor: spec.Name + "#2"})
	}
	return o
}

// selectOperators returns those that run when the scenario starts.
func selectOperators(subject *Subject, scenario *scenarios.Scenario) ([]*operator, error) {
	var selected []*operator
	for _, wanted := range scenario.Operators {
		spec, err := findSpec(subject, wanted)
		if err != nil {
			return nil, &scenarios.Error{Pos: wanted.Pos, Cause: err.Error()}
		}
		selected = append(selected, newOperator(subject, spec, wanted))
	}
	for i, spec := range subject.Operators {
		// A scenario's own programs come first, and leave the harness's operators out.
		if len(scenario.Operators) == 0 && (len(scenario.Programs) == 0 || i < len(scenario.Programs)) && !slices.ContainsFunc(selected, func(o *operator) bool { return o.spec.Name == spec.Name }) {
			selected = append(selected, newOperator(subject, spec, scenarios.Operator{}))
		}
	}
	return selected, nil
}
