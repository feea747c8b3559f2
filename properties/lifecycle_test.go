package properties_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/properties/generate"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// bothIncidents is a cluster with the alerts operator, whose webhook can deny a
// finalizer's removal, and the operator that renames its finalizer on upgrade.
func bothIncidents(t *testing.T, alerts, renaming string) *scenarios.Scenario {
	loaded, err := scenarios.Load("webhook-denial/explore-fixed", "finalizer-rename/explore-fixed")
	if err != nil {
		t.Fatal(err)
	}
	first, second := loaded[0], loaded[1]
	return &scenarios.Scenario{
		Name: "both", Within: first.Within, Faults: first.Faults, Install: slices.Concat(first.Install, second.Install),
		Operators: []scenarios.Operator{{Name: "newrelic", Version: alerts}, {Name: "namespace-config", Version: "v0"}},
		Explore: &scenarios.Explore{
			Samples: slices.Concat(first.Explore.Samples, second.Explore.Samples), MaxSteps: 6,
			Upgrades: []scenarios.Operator{{Name: "namespace-config", Version: renaming}},
		},
	}
}

// everythingTerminates draws the steps, and the seed that orders them.
func everythingTerminates(scenario *scenarios.Scenario) func(*rapid.T) {
	r := runner.New(reference.Subject(), scenario)
	return func(t *rapid.T) {
		steps := generate.Steps(scenario).Draw(t, "steps")
		job := runner.Seeded(scenario, rapid.Int64Range(1, 1<<30).Draw(t, "seed"), false)
		job.Steps, job.Full = &steps, true
		o := r.Run(job)
		if o.NoVerdict != "" || o.Invalid != nil {
			t.Fatalf("no verdict: %s %v", o.NoVerdict, o.Invalid)
		}
		// The last state is a second opinion on the property.
		marked := slices.ContainsFunc(o.Trace.Objects(o.Trace.Last()), func(o *unstructured.Unstructured) bool { return o.GetDeletionTimestamp() != nil })
		broken := o.Unwaived()
		at := slices.IndexFunc(broken, func(v trace.Violation) bool { return v.Property == "terminates" })
		if marked != (at >= 0) {
			t.Fatalf("an object is left terminating: %t, but the violations are %v", marked, broken)
		}
		if marked {
			t.Fatalf("%s", broken[at].Message)
		}
	}
}

func TestFixedOperatorsAlwaysTerminate(t *testing.T) {
	rapid.Check(t, everythingTerminates(bothIncidents(t, "fixed", "fixed")))
}

// verdict takes the failure that rapid would report to a test.
type verdict struct {
	testing.TB
	text strings.Builder
}

func (v *verdict) Errorf(format string, args ...any) { fmt.Fprintf(&v.text, format, args...) }
func (v *verdict) Logf(string, ...any)               {}
func (v *verdict) Log(...any)                        {}
func (v *verdict) FailNow()                          {}
func (v *verdict) Fail()                             {}

func TestRapidFindsACounterexampleForEachBug(t *testing.T) {
	for name, value := range map[string]string{"rapid.nofailfile": "true", "rapid.shrinktime": "0s", "rapid.checks": "1000"} {
		before := flag.Lookup(name).Value.String()
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = flag.Set(name, before) }) // It has held that value before.
	}
	for want, scenario := range map[string]*scenarios.Scenario{
		"denied the request: resource not found": bothIncidents(t, "bug", "fixed"),
		`"namespace-config-operator"`:            bothIncidents(t, "fixed", "bug"),
	} {
		found := &verdict{TB: t}
		if rapid.Check(found, everythingTerminates(scenario)); !strings.Contains(found.text.String(), want) {
			t.Errorf("want a counterexample with %s, got: %s", want, &found.text)
		}
	}
}
