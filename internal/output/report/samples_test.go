package report

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const controller = "widgets/widget"

// sample writes a trace by hand.
type sample struct {
	trace.Trace
	stored map[trace.Ref]*unstructured.Unstructured
}

func newSample() *sample {
	s := &sample{stored: map[trace.Ref]*unstructured.Unstructured{}}
	s.add(trace.Step{Kind: trace.Act, Role: trace.User, Actor: "user", Action: "set up the cluster"})
	return s
}

func (s *sample) add(step trace.Step) int {
	step.Index, step.At, step.Phase = len(s.Steps), time.Duration(len(s.Steps))*time.Millisecond, trace.Play
	if step.Role == "" {
		step.Role = trace.Operator
	}
	s.Steps = append(s.Steps, &step)
	return step.Index
}

func widget(name string, size int64, finalizers ...string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "spec": map[string]any{"size": size},
		"metadata": map[string]any{"name": name, "managedFields": []any{map[string]any{"manager": "someone"}}},
	}}
	o.SetFinalizers(finalizers)
	return o
}

func widgetRef(name string) trace.Ref { return trace.RefOf(widget(name, 0)) }

// store makes the latest step write an object, or with nil remove one.
func (s *sample) store(ref trace.Ref, o *unstructured.Unstructured) {
	revision := len(s.Changes) + 1
	if o != nil {
		o.SetResourceVersion(strconv.Itoa(revision))
	}
	s.Changes = append(s.Changes, trace.Change{Step: s.Last(), At: s.Last(), Revision: int64(revision), Old: s.stored[ref], New: o})
	s.stored[ref] = o
}

func (s *sample) apply(o *unstructured.Unstructured) int {
	ref := trace.RefOf(o)
	step := s.add(trace.Step{Kind: trace.Act, Role: trace.User, Actor: "user", Action: "apply " + ref.String(), Object: ref})
	s.store(ref, o)
	return step
}

func (s *sample) deliver(write int, ref trace.Ref) int {
	return s.add(trace.Step{Kind: trace.Delivery, Actor: "widgets/watch:Widget", Action: "deliver ADDED " + ref.String(), Object: ref, Cause: write})
}

// reconcile starts a reconcile whose cache answers with a version of its object.
func (s *sample) reconcile(name string, cause int, version string) int {
	return s.add(trace.Step{
		Kind: trace.Reconcile, Actor: controller, Action: "reconcile " + name, Object: trace.Ref{Name: name}, Cause: cause,
		Reads: []trace.Read{{Object: widgetRef(name), At: len(s.Steps), ResourceVersion: version}},
	})
}

// write sends an object, which is stored unless there is a refusal.
func (s *sample) write(verb string, reconcile int, o *unstructured.Unstructured, refusal string) int {
	body, _ := json.Marshal(o.Object)
	ref := trace.RefOf(o)
	step := s.add(trace.Step{
		Kind: trace.Request, Actor: controller, Action: verb + " " + ref.String(), Object: ref, Cause: reconcile, Error: refusal,
		Site: "widget.go:7", Call: &trace.Call{Verb: verb, URL: "/apis/example.com/v1/widgets", Request: body},
	})
	if refusal == "" {
		s.store(ref, o)
	}
	return step
}

func (s *sample) finding(v trace.Violation) *search.Finding {
	return &search.Finding{
		Violation: v, Outcome: runner.Outcome{Trace: &s.Trace, Violations: []trace.Violation{v}},
		Replay: &scenarios.Replay{Scenario: &scenarios.Scenario{Name: "sample"}, Seed: 7, Shrunk: true},
	}
}

// refusals is a run in which step 4 fails to remove a finalizer, and so does every retry.
func refusals(retries int) *search.Finding {
	s := newSample()
	cause := s.deliver(s.apply(widget("a", 1, "example.com/hold")), widgetRef("a"))
	for round := range retries + 1 {
		cause = s.reconcile("a", cause, "1")
		s.write("update", cause, widget("a", 1), fmt.Sprintf("denied, attempt %d", round))
	}
	return s.finding(trace.Violation{Property: "terminates", Message: "Widget a stays; its update is denied", Object: widgetRef("a"), Evidence: []int{1, 4}})
}

// markup would show as an image, a heading or a changed title if a page took it for HTML.
func markup(where string) string {
	return `</script><!--<img src=x onerror="document.title='run'"><h1>` + where + `</h1>&amp;`
}

// markedUp is a run with markup wherever a user's text can be.
func markedUp() *search.Finding {
	s, name := newSample(), markup("name")
	reconcile := s.reconcile(name, s.deliver(s.apply(widget(name, 1, markup("finalizer"))), widgetRef(name)), "1")
	s.Steps[reconcile].Logs = []string{markup("log")}
	annotated := widget(name, 1, markup("finalizer"))
	annotated.SetAnnotations(map[string]string{"note": markup("annotation")})
	write := s.write("update", reconcile, annotated, "")
	s.add(trace.Step{Kind: trace.Act, Role: trace.User, Actor: markup("actor"), Action: markup("action"), Error: markup("error")})
	f := s.finding(trace.Violation{Property: "assert", Message: markup("message"), Details: []string{markup("detail")}, Evidence: []int{write}})
	f.Replay.Scenario.Name = markup("scenario")
	f.Replay.Departures = []scenarios.Departure{{Hold: &scenarios.Move{Action: markup("departure")}}}
	return f
}

const longPrefix = "a-cluster-with-a-very-long-name-in-the-production-region-of-the-second-site-and-its-stand-by-for-the-night-shift-"

// crowd is a run of many controllers and long names, in which two objects are duplicates and a fault strikes a third.
func crowd() *search.Finding {
	s := newSample()
	var writes []int
	for i, name := range []string{"east", "west", "north", "south", "upper", "lower", "twin-1", "twin-2"} {
		s.write("create", s.reconcile("a", 0, ""), widget(longPrefix+name, 1), "")
		for _, step := range s.Steps[s.Last()-1:] {
			step.Actor, step.Reads = fmt.Sprintf("widgets/the-controller-of-widgets-of-kind-%d", i), nil
		}
		writes = append(writes, s.Last())
	}
	s.Steps[writes[0]].Fault = "slow"
	s.Steps[writes[0]].Made = []string{"api.test: other"}
	return s.finding(trace.Violation{Property: "no-duplicates", Message: "too many", Object: trace.Ref{Kind: "Widget", Name: longPrefix + "twin-2"}, Evidence: writes[6:]})
}

// churn is a run in which each round of a loop makes another object.
func churn() *search.Finding {
	s := newSample()
	s.apply(widget("a", 1))
	for _, suffix := range "bcdfghjklm" {
		child := widget("child-"+string(suffix), 1)
		child.SetGenerateName("child-")
		s.write("create", 0, child, "")
	}
	return s.finding(trace.Violation{Property: "settles", Message: "it never rests", Evidence: []int{2}})
}

// long is a run of 20,001 steps, none of which repeats another, with its evidence halfway.
func long() *search.Finding {
	s := newSample()
	for i := range 5000 {
		name := fmt.Sprintf("w%d", i)
		event := s.deliver(s.apply(widget(name, 1)), widgetRef(name))
		s.write("update", s.reconcile(name, event, strconv.Itoa(len(s.Changes))), widget(name, 2), "")
	}
	return s.finding(trace.Violation{Property: "assert", Message: "too many", Evidence: []int{10000}})
}
