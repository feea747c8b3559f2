// Package trace describes what happened in one run: every step that the
// scheduler released, and every change that those steps made to the cluster.
//
// Properties judge a run from its trace alone, and reports are drawn from it.
// The objects in a trace are shared and must not be modified.
package trace

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Trace is the record of one run.
type Trace struct {
	Scenario string `json:"scenario"`
	Seed     int64  `json:"seed"`
	// Start is the virtual time at which the run began.
	Start time.Time `json:"start"`
	// Steps[i].Index is i. Step 0 sets the cluster up.
	Steps []*Step `json:"steps"`
	// Changes are in the order in which the API server stored them.
	Changes []Change `json:"changes"`
	Settles []Settle `json:"settles,omitempty"`
	// Remotes lists the hosts of each remote that has several. A resource is named after
	// the one at which it was made.
	Remotes [][]string `json:"remotes,omitempty"`
	// Failures are the scenario's own steps that did not do what they say.
	Failures []Failure `json:"failures,omitempty"`
	// Outcome is the last step of the settling that follows the scenario's steps.
	Outcome int `json:"outcome"`
	// Complete is false for a run that was cut short before teardown ended.
	Complete bool `json:"complete"`
}

// Change is one write that the API server stored. Old is nil for a creation and
// New for a removal.
type Change struct {
	// Step is the request that made the change.
	Step int `json:"step"`
	// At is the latest step at that moment. It is past Step when the request
	// waited for a webhook.
	At       int                        `json:"at"`
	Revision int64                      `json:"revision"`
	Old      *unstructured.Unstructured `json:"old,omitempty"`
	New      *unstructured.Unstructured `json:"new,omitempty"`
	// Routine marks a change that does not count as state: one to an Event or a
	// Lease, an operator's to nothing but timestamps, the order of a list or an empty field,
	// or one to what a poll notes in status of itself.
	Routine bool `json:"routine,omitempty"`
}

// Object returns the object after the change, or before it for a removal.
func (c Change) Object() *unstructured.Unstructured {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Settle is one wait, with faults paused, for the run to become quiet.
type Settle struct {
	// From and To are the latest steps when the wait began and ended.
	From int `json:"from"`
	To   int `json:"to"`
	// End says how the wait ended.
	End SettleEnd `json:"end"`
	// Waited is the virtual time that it took.
	Waited time.Duration `json:"waited"`
	// Loop is the latest reconcile of a chain that feeds itself.
	Loop int `json:"loop,omitempty"`
	// Running lists the reconciles that had not returned when time ran out.
	Running []int `json:"running,omitempty"`
	// Failing lists the latest reconcile of each key that was still failing, for
	// a wait in which errors must stop.
	Failing []int `json:"failing,omitempty"`
}

// SettleEnd says how a Settle ended.
type SettleEnd string

// The ends of a Settle.
const (
	Quiet    SettleEnd = "quiet"
	Looping  SettleEnd = "looping"
	TimedOut SettleEnd = "timed out"
)

// Failure is a step of the scenario, or of teardown, that failed with faults
// paused.
type Failure struct {
	Step    int    `json:"step"`
	Object  Ref    `json:"object,omitzero"`
	Message string `json:"message"`
	// Stuck is true when the step failed because Object would not go away.
	Stuck bool `json:"stuck,omitempty"`
}

// Violation is a property that a run broke.
type Violation struct {
	Property string `json:"property"`
	// Message says what is wrong, in one sentence.
	Message string `json:"message"`
	// Object is what the violation is about, where that is one object.
	Object Ref `json:"object,omitzero"`
	// Cause tells violations apart: it is the same for the same bug in any run.
	Cause string `json:"cause,omitempty"`
	// Details are further lines of explanation.
	Details []string `json:"details,omitempty"`
	// Step is the step at which the run went wrong.
	Step int `json:"step"`
	// Evidence lists the steps that tell the story, in order.
	Evidence []int `json:"evidence,omitempty"`
	// Warning marks behaviour that is usually a bug but can be a choice, or that needs an
	// unusual premise. It fails a run only if the scenario is strict, or expects it.
	Warning bool `json:"warning,omitempty"`
	// Waiver is the reason given by the waiver that accepts this violation.
	Waiver string `json:"waiver,omitempty"`
}
