package reference_test

import (
	"cmp"
	"testing"

	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/scenarios"
)

func TestCatalogueAndHarnessNameTheSameOperators(t *testing.T) {
	all, err := scenarios.Catalog()
	if err != nil {
		t.Fatal(err)
	}
	used, first := map[string]bool{}, map[string]string{}
	for _, operator := range reference.Harness().Operators {
		used[operator.Name+"@"+operator.Version] = false
		first[operator.Name] = cmp.Or(first[operator.Name], operator.Version)
	}
	for _, s := range all {
		if len(s.Operators) == 0 {
			t.Errorf("%s names no operator, so it would run them all", s.Name)
		}
		named := append([]scenarios.Operator{}, s.Operators...)
		for _, step := range s.Steps {
			if step.Verb == scenarios.Upgrade {
				named = append(named, step.Operator)
			}
		}
		for _, operator := range named {
			key := operator.Name + "@" + cmp.Or(operator.Version, first[operator.Name])
			if _, ok := used[key]; !ok {
				t.Errorf("%s: there is no operator %s", operator.Pos, operator)
			}
			used[key] = true
		}
	}
	for key, ok := range used {
		if !ok {
			t.Errorf("no scenario runs %s", key)
		}
	}
}
