package report

import (
	"testing"

	"github.com/reconsim/reconsim/sim/trace"
)

func TestTheTimelineShowsTheFieldsOfRemoteResources(t *testing.T) {
	const name = "api.test: /things/a"
	written := func(fields string) []trace.Content { return []trace.Content{{Name: name, Fields: []byte(fields)}} }
	run := &trace.Trace{Steps: []*trace.Step{
		{}, {Index: 1, Made: []string{name}, Written: written(`{"size":1}`)}, {Index: 2, Written: written(`{"size":2}`)}, {Index: 3, Removed: []string{name}},
	}}
	steps := newTimeline(run, trace.Violation{}).Steps
	for i, how := range []string{"created", "changed", "removed"} {
		if got := steps[i+1]; len(got.Changes) != 1 || got.Changes[0].How != how || got.Changes[0].Text == 0 || len(got.Objects) != 1 {
			t.Fatalf("step %d is %+v, want the resource %s", i+1, got, how)
		}
	}
	if diff := steps[2].Changes[0].Diff; len(diff) != 1 || diff[0].Path != "size" {
		t.Errorf("the difference is %+v", diff)
	}
}
