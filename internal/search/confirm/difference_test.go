package confirm

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

func call(action string, code int, reply string) trace.Step {
	step := trace.Step{Actor: "op", Action: action, Call: &trace.Call{Code: code, Reply: []byte(reply)}}
	if code >= 400 {
		step.Error = reply
	}
	return step
}

func traceOf(steps ...trace.Step) *trace.Trace {
	t := &trace.Trace{Steps: []*trace.Step{{Action: "set up the cluster"}}}
	for _, step := range steps {
		step.Index = len(t.Steps)
		t.Steps = append(t.Steps, &step)
	}
	return t
}

func TestFirstDifference(t *testing.T) {
	a, b := call("get a", 200, `{"spec":{"size":1}}`), call("get b", 200, `{}`)
	for name, c := range map[string]struct {
		simulated, actual *trace.Trace
		want              *Difference
	}{
		"another order, and one more repeat": {traceOf(a, b), traceOf(b, a, a), nil},
		"what any two clusters differ in": {
			traceOf(call("get a", 200, `{"metadata":{"uid":"11111111-1111-4111-8111-111111111111","resourceVersion":"1","creationTimestamp":"2040-01-01T00:00:00Z"}}`)),
			traceOf(call("get a", 200, `{"metadata":{"uid":"22222222-2222-4222-8222-222222222222","resourceVersion":"9","creationTimestamp":"2040-01-01T00:00:07Z"}}`)),
			nil,
		},
		"an empty list in protobuf": {traceOf(call("list a", 200, `{"items":null}`)), traceOf(call("list a", 200, `{"items":[]}`)), nil},
		"the first of two": {
			traceOf(a, a, b), traceOf(a, call("get a", 403, "forbidden"), call("get b", 404, "gone")),
			&Difference{Step: 2, Actor: "op", Action: "get a", Simulated: "200", Real: "403 forbidden"},
		},
		"a field": {
			traceOf(a), traceOf(call("get a", 200, `{"spec":{"size":2}}`)),
			&Difference{Step: 1, Actor: "op", Action: "get a", Field: "spec.size", Simulated: "1", Real: "2"},
		},
		"a call of the real run only":      {traceOf(a), traceOf(a, b), &Difference{Step: 2, Actor: "op", Action: "get b", Simulated: notMade, Real: "200"}},
		"a call of the simulated run only": {traceOf(a, b), traceOf(a), &Difference{Actor: "op", Action: "get b", Simulated: "200", Real: notMade}},
	} {
		if got := FirstDifference(c.simulated, c.actual); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOnlyTheSameViolationConfirms(t *testing.T) {
	saved := trace.Violation{Property: "terminates", Cause: "denied", Message: "held by a webhook"}
	for name, c := range map[string]struct {
		actual []trace.Violation
		want   Verdict
		says   string
	}{
		"the same":         {[]trace.Violation{{Property: "settles"}, saved}, Confirmed, "held by a webhook"},
		"none":             {nil, NotReproduced, `real:      403 no [2J`},
		"another cause":    {[]trace.Violation{{Property: "terminates", Cause: "renamed"}}, NotReproduced, "breaks terminates instead"},
		"another property": {[]trace.Violation{{Property: "no-leaks", Cause: "denied"}}, NotReproduced, "breaks no-leaks instead"},
	} {
		r := &Result{
			File:      &scenarios.Replay{Scenario: &scenarios.Scenario{}, Violation: scenarios.Expectation{Violation: "terminates"}},
			Simulated: runner.Outcome{Violations: []trace.Violation{saved}, Trace: traceOf(call("get a", 200, "{}"))},
			Real:      runner.Outcome{Violations: slices.Clone(c.actual), Trace: traceOf(call("get a", 403, "no\x1b[2J"))},
		}
		r.judge()
		var text strings.Builder
		if r.Explain(&text); r.Verdict != c.want || !strings.Contains(text.String(), c.says) {
			t.Errorf("%s: want %s and %q in:\n%s", name, c.want, c.says, &text)
		}
	}
}
