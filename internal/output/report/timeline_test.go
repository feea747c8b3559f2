package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *sample) timeline() *timeline { return newTimeline(&s.Trace, trace.Violation{}) }

func (l *timeline) spell(differences []difference) (lines []string) {
	for _, d := range differences {
		lines = append(lines, d.Path+": "+l.Texts[d.Old]+" -> "+l.Texts[d.New])
	}
	return lines
}

func TestLanesAndArrows(t *testing.T) {
	s := newSample()
	write := s.apply(widget("a", 1))
	reconcile := s.reconcile("a", s.deliver(write, widgetRef("a")), "1")
	remote := s.add(trace.Step{Kind: trace.Remote, Actor: controller, Action: "GET api.test/a", Cause: reconcile})
	s.add(trace.Step{Kind: trace.Act, Role: trace.ControlPlane, Actor: "garbage-collector"})
	s.add(trace.Step{Kind: trace.Request, Actor: "widgets/watch:Secret"})
	l := s.timeline()
	same(t, "lanes", l.Lanes, []lane{
		{"user", "user"}, {"garbage-collector", "plane"}, {"widgets/watches", "watch"}, {controller, "controller"}, {"api.test", "remote"},
	})
	same(t, "the write that woke the reconcile", l.Steps[reconcile].WokenBy, write)
	same(t, "its last call", l.Steps[reconcile].End, remote)
	same(t, "the call's lanes", []int{l.Steps[remote].Lane, l.Steps[remote].Remote}, []int{3, 4})
	same(t, "the call's objects", l.Steps[remote].Objects, []int{0})
}

func TestRetriesFoldAfterTheirFirstRound(t *testing.T) {
	f := refusals(10)
	l := timelineOf(f)
	same(t, "folds", l.Folds, []fold{{From: 5, To: 24, Typical: 6, Rounds: 10}})
	same(t, "focus", l.Focus, 4)
	same(t, "folds of two retries", timelineOf(refusals(2)).Folds, []fold{})

	f.Outcome.Trace.Steps[12].Fault = "api-error 500"
	f.Violation.Evidence = []int{4, 22}
	same(t, "folds around a fault and evidence", timelineOf(f).Folds, []fold{{5, 11, 6, 3}, {13, 21, 14, 4}})
}

func TestAFailedWriteShowsWhatItAskedFor(t *testing.T) {
	const removal = `metadata.finalizers: ["example.com/hold"] -> `
	for name, c := range map[string]struct {
		call trace.Call
		want []string
	}{
		"merge patch": {trace.Call{Verb: "patch", ContentType: "application/merge-patch+json", Request: []byte(`{"metadata":{"finalizers":null}}`)}, []string{removal}},
		"JSON patch":  {trace.Call{Verb: "patch", ContentType: "application/json-patch+json", Request: []byte(`[{"op":"remove","path":"/metadata/finalizers"}]`)}, []string{removal}},
		"status":      {trace.Call{Verb: "update", Subresource: "status", Request: []byte(`{"spec":{"size":9},"status":{"ok":true}}`)}, []string{`status:  -> {"ok":true}`}},
		"no change":   {trace.Call{Verb: "patch", ContentType: "application/merge-patch+json", Request: []byte(`{"metadata":{"resourceVersion":"9"}}`)}, nil},
		"scale":       {trace.Call{Verb: "update", Subresource: "scale", Request: []byte(`{"spec":{"replicas":2}}`)}, nil},
		"not JSON":    {trace.Call{Verb: "update", Request: []byte("(a Secret, withheld)")}, nil},
		"read":        {trace.Call{Verb: "get"}, nil},
	} {
		f := refusals(0)
		f.Outcome.Trace.Steps[4].Call = &c.call
		l := timelineOf(f)
		var got []string
		for _, change := range l.Steps[4].Changes {
			got = append(got, l.spell(change.Diff)...)
		}
		same(t, name, got, c.want)
	}
	same(t, "update", timelineOf(refusals(0)).Steps[4].Attempt, "removes finalizer example.com/hold")
}

func TestReadsAreHeldAgainstTheServer(t *testing.T) {
	s := newSample()
	s.apply(widget("a", 1))
	absent := s.reconcile("a", 0, "")
	resize := s.apply(widget("a", 2))
	behind, fresh := s.reconcile("a", 0, "1"), s.reconcile("a", 0, "2")
	s.add(trace.Step{Kind: trace.Act, Role: trace.User, Actor: "user"})
	s.store(widgetRef("a"), nil)
	ghost, gone := s.reconcile("a", 0, "2"), s.reconcile("a", 0, "")
	l := s.timeline()
	for step, want := range map[int]string{
		absent: "its cache lacks Widget a, created at step 1", behind: "its cache has Widget a from before step 3",
		ghost: "its cache still holds Widget a, which is gone", fresh: "", gone: "",
	} {
		same(t, "staleness", l.Steps[step].Stale, want)
		same(t, "a key step", l.Steps[step].Key, want != "")
	}
	same(t, "the missed write", l.Steps[behind].Reads[0].Missed, resize)
	same(t, "cache against server", l.spell(l.Steps[behind].Reads[0].Diff), []string{"spec.size: 1 -> 2"})
}

func TestACreationBeforeTheLastOneWasHeardOfIsStale(t *testing.T) {
	for order, want := range map[string]string{"in time": "", "late": "its cache lacks Widget b, created at step 3", "lost": "its cache lacks Widget b, created at step 3"} {
		s := newSample()
		s.apply(widget("a", 1))
		first := s.write("create", s.reconcile("a", 0, "1"), widget("b", 1), "")
		if order != "late" {
			if event := s.deliver(first, widgetRef("b")); order == "lost" {
				s.Steps[event].Fault = "watch-break closed"
			}
		}
		second := s.reconcile("a", 0, "1")
		s.write("create", second, widget("c", 1), "")
		if order == "late" {
			s.deliver(first, widgetRef("b"))
		}
		same(t, order, s.timeline().Steps[second].Stale, want)
	}
}

func TestAWriteThatWasOvertakenIsStale(t *testing.T) {
	s := newSample()
	s.apply(widget("a", 1))
	reconcile := s.reconcile("a", 0, "1")
	s.write("patch", reconcile, widget("a", 2), "")
	afterItsOwn := s.write("patch", reconcile, widget("a", 3), "")
	s.apply(widget("a", 4))
	afterAnother := s.write("patch", reconcile, widget("a", 5), "")
	l := s.timeline()
	same(t, "after its own write", l.Steps[afterItsOwn].Stale, "")
	same(t, "after the user's", l.Steps[afterAnother].Stale, "step 5 changed the object after this reconcile had read it")
}

func TestTheFaultsOfAShrunkRunAreEvidence(t *testing.T) {
	f := refusals(3)
	f.Outcome.Trace.Steps[6].Fault, f.Outcome.Trace.Steps[8].Fault = "webhook-down", "webhook-down"
	same(t, "shrunk", timelineOf(f).Evidence, []int{1, 4, 6})
	f.Replay.Shrunk = false
	same(t, "as the seed drew it", timelineOf(f).Evidence, []int{1, 4})
}

func TestOneOfManyFaultsIsNotTakenForTheCause(t *testing.T) {
	f := refusals(5)
	f.Violation.Evidence, f.Outcome.Trace.Steps[4].Fault = []int{11}, "a"
	same(t, "the focus with one fault", timelineOf(f).Focus, 4)
	f.Outcome.Trace.Steps[6].Fault, f.Outcome.Trace.Steps[14].Fault = "b", "c"
	same(t, "with three", timelineOf(f).Focus, 11)
}

func TestLives(t *testing.T) {
	s := newSample()
	s.apply(widget("a", 1, "old"))
	s.apply(widget("a", 1, "old", "new"))
	marked := widget("a", 1, "old")
	marked.SetDeletionTimestamp(&metav1.Time{Time: objects.Epoch})
	s.apply(marked)
	s.add(trace.Step{Kind: trace.Remote, Actor: controller, Made: []string{"api.test: x"}})
	s.store(widgetRef("a"), nil)
	s.apply(widget("a", 1, "new"))
	same(t, "lives", s.timeline().Objects, []object{
		{
			Name: "Widget a", Live: []span{{1, 3}, {5, open}}, Terminating: []span{{3, 4}},
			Finalizers: []finalizer{{"old", []span{{1, 4}}}, {"new", []span{{2, 3}, {5, open}}}},
		},
		{Name: "api.test: x", Live: []span{{4, open}}},
	})
}

func TestTextsAreSharedAndBounded(t *testing.T) {
	f := refusals(50)
	f.Outcome.Trace.Steps[4].Call.Reply = []byte(strings.Repeat("x", maxText+10))
	l := timelineOf(f)
	same(t, "the number of texts", len(l.Texts), len(timelineOf(refusals(0)).Texts)+1)
	same(t, "the end of a long body", l.Texts[l.Steps[4].Call.Reply][maxText:], "\n(and 10 more bytes)")
	if slices.ContainsFunc(l.Texts, func(text string) bool { return strings.Contains(text, "managedFields") }) {
		t.Error("the page has managed fields")
	}
	if f.Outcome.Trace.Changes[0].New.GetManagedFields() == nil {
		t.Error("the trace's own object lost its managed fields")
	}
}
