package report

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// timeline is a run as the page's script and the diagram need it.
type timeline struct {
	Lanes   []lane   `json:"lanes"`
	Steps   []step   `json:"steps"`
	Folds   []fold   `json:"folds"`
	Objects []object `json:"objects"`
	// Evidence lists the violation's steps, and Focus is the one to show first.
	Evidence []int `json:"evidence"`
	Focus    int   `json:"focus"`
	// Texts holds each body and object once, since a loop repeats them.
	Texts []string `json:"texts"`
	// File is the replay file as one word of a shell command, and Flags the rest of `reconsim serve`.
	File  string `json:"file"`
	Flags string `json:"flags"`
}

// step is a trace.Step with what follows from the rest of the trace. Its index is
// its position. Fields that name a step or a lane are 0 for none.
type step struct {
	Milliseconds int64         `json:"ms"`
	Phase        trace.Phase   `json:"phase"`
	Kind         trace.Kind    `json:"kind"`
	Actor        string        `json:"actor"`
	Action       string        `json:"action"`
	Site         string        `json:"site,omitempty"`
	Fault        string        `json:"fault,omitempty"`
	Error        string        `json:"error,omitempty"`
	Panic        bool          `json:"panic,omitempty"`
	Trigger      trace.Trigger `json:"trigger,omitempty"`
	Requeue      int64         `json:"requeueMs,omitempty"`
	Logs         []string      `json:"logs,omitempty"`

	Lane   int `json:"lane"`
	Remote int `json:"remote,omitempty"`
	Cause  int `json:"cause,omitempty"`
	// WokenBy is the write whose event started a reconcile.
	WokenBy int `json:"wokenBy,omitempty"`
	// Within is the reconcile or webhook that made a call, and End the last call of one.
	Within int `json:"within,omitempty"`
	End    int `json:"end,omitempty"`
	// Key marks the steps that are enough to follow the run.
	Key bool `json:"key,omitempty"`
	// Like is the first step that this one only repeats.
	Like int `json:"like,omitempty"`
	// Objects are positions in timeline.Objects.
	Objects []int `json:"objects,omitempty"`

	// Effect is what the step changed, and Attempt what a failed write asked for.
	Effect  string   `json:"effect,omitempty"`
	Attempt string   `json:"attempt,omitempty"`
	Call    *call    `json:"call,omitempty"`
	Changes []change `json:"changes,omitempty"`
	Reads   []read   `json:"reads,omitempty"`
	// Stale says in a few words how the cache misled the step.
	Stale string `json:"stale,omitempty"`
}

type call struct {
	Verb    string `json:"verb"`
	URL     string `json:"url"`
	Code    int    `json:"code,omitempty"`
	Request textID `json:"request,omitempty"`
	Reply   textID `json:"reply,omitempty"`
}

// builder turns a trace into a timeline.
type builder struct {
	timeline
	trace     *trace.Trace
	violation trace.Violation
	history   history
	texts     texts
}

// timelineOf draws a finding. Shrinking leaves only the faults that the violation
// needs, so the first strike of each counts as evidence.
func timelineOf(f *search.Finding) *timeline {
	t, v := f.Outcome.Trace, f.Violation
	var faults []int
	if t != nil && f.Replay.Shrunk && len(v.Evidence) > 0 {
		struck := map[[2]string]bool{}
		for _, s := range t.Steps {
			if strike := [2]string{s.Fault, s.Action}; s.Fault != "" && !struck[strike] {
				struck[strike], faults = true, append(faults, s.Index)
			}
		}
	}
	return newTimeline(t, v, faults...)
}

// newTimeline returns nil for a run that left no steps.
func newTimeline(t *trace.Trace, v trace.Violation, faults ...int) *timeline {
	if t == nil || len(t.Steps) == 0 {
		return nil
	}
	b := &builder{trace: t, violation: v, history: historyOf(t), texts: newTexts()}
	b.addSteps()
	b.addLanes()
	b.addChanges()
	b.addAttempts()
	b.addRemoteChanges()
	b.addReads()
	b.addUnheard()
	b.addOvertaken()
	b.addObjects()
	b.markDuplicates()
	b.addEvidence(faults)
	b.markKeySteps()
	b.addFolds()
	b.Texts = b.texts.all
	return &b.timeline
}

func (b *builder) addSteps() {
	effects := explain.Effects(b.trace)
	b.Steps = make([]step, len(b.trace.Steps))
	for i, s := range b.trace.Steps {
		out := step{
			Milliseconds: s.At.Milliseconds(), Phase: s.Phase, Kind: s.Kind, Actor: s.Actor, Action: s.Action, Site: s.Site,
			Fault: s.Fault, Error: s.Error, Panic: s.Panic, Trigger: s.Trigger, Requeue: s.Requeue.Milliseconds(),
			Logs: s.Logs, Effect: effects[i], Cause: s.Cause,
		}
		if c := s.Call; c != nil {
			out.Call = &call{Verb: c.Verb, URL: c.URL, Code: c.Code, Request: b.texts.body(c.Request), Reply: b.texts.body(c.Reply)}
		}
		switch cause := b.trace.Steps[s.Cause]; {
		case s.Kind == trace.Reconcile && cause.Kind == trace.Delivery:
			out.WokenBy = cause.Cause
		case (s.Kind == trace.Request || s.Kind == trace.Remote) && (cause.Kind == trace.Reconcile || cause.Kind == trace.Webhook):
			out.Within, b.Steps[s.Cause].End = s.Cause, i
		}
		b.Steps[i] = out
	}
}

// lane is one actor's column. Role picks its colour.
type lane struct {
	Name string `json:"name"`
	Role string `json:"role"`
}

// laneRoles is the order of the lanes. The user's is always the first.
var laneRoles = []string{"user", "plane", "process", "watch", "controller", "webhook", "remote"}

func laneOf(s *trace.Step) lane {
	operator, part, _ := strings.Cut(s.Actor, "/")
	switch {
	case s.Role == trace.User:
		return lane{s.Actor, "user"}
	case s.Role == trace.ControlPlane:
		return lane{s.Actor, "plane"}
	case part == "":
		return lane{s.Actor, "process"}
	case part == "webhook":
		return lane{s.Actor, "webhook"}
	case strings.HasPrefix(part, "watch:"):
		return lane{operator + "/watches", "watch"}
	default:
		return lane{s.Actor, "controller"}
	}
}

func remoteOf(s *trace.Step) (lane, bool) {
	if s.Kind != trace.Remote {
		return lane{}, false
	}
	// The steps of a run that killed its worker have their action but no call.
	_, target, _ := strings.Cut(s.Action, " ")
	if s.Call != nil {
		if parsed, err := url.Parse(s.Call.URL); err == nil {
			target = cmp.Or(parsed.Host, target)
		}
	}
	host, _, _ := strings.Cut(target, "/")
	return lane{host, "remote"}, true
}

func (b *builder) addLanes() {
	for _, s := range b.trace.Steps {
		if own := laneOf(s); !slices.Contains(b.Lanes, own) {
			b.Lanes = append(b.Lanes, own)
		}
		if remote, ok := remoteOf(s); ok && !slices.Contains(b.Lanes, remote) {
			b.Lanes = append(b.Lanes, remote)
		}
	}
	slices.SortStableFunc(b.Lanes, func(x, y lane) int { return slices.Index(laneRoles, x.Role) - slices.Index(laneRoles, y.Role) })
	for i, s := range b.trace.Steps {
		b.Steps[i].Lane = slices.Index(b.Lanes, laneOf(s))
		if remote, ok := remoteOf(s); ok {
			b.Steps[i].Remote = slices.Index(b.Lanes, remote)
		}
	}
}

// fewFaults is the most strikes of which any may be taken for the cause. A run with more
// has not been shrunk to the end.
const fewFaults = 2

// addEvidence opens the page at a refused API request if the evidence has one, else
// at another failure, and else where the evidence ends.
func (b *builder) addEvidence(faults []int) {
	named := b.violation.Evidence
	if len(named) == 0 && b.violation.Property != "" {
		named = []int{b.violation.Step}
	}
	b.Evidence, b.Focus = []int{}, b.trace.Last()
	var causes []int
	for _, i := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(named, faults)))) {
		if i < 0 || i > b.trace.Last() {
			continue
		}
		if b.Evidence = append(b.Evidence, i); len(faults) <= fewFaults || slices.Contains(named, i) {
			causes, b.Focus = append(causes, i), i
		}
	}
	best := 0
	for _, i := range causes {
		s, rank := b.Steps[i], 0
		switch {
		case s.Error != "" && s.Kind == trace.Request:
			rank = 2
		case s.Error != "" && s.Kind != trace.Reconcile:
			rank = 1
		}
		if rank > best {
			best, b.Focus = rank, i
		}
	}
}

func (b *builder) markKeySteps() {
	for _, i := range b.Evidence {
		b.Steps[i].Key = true
	}
	probeMatters := slices.ContainsFunc(b.Steps, func(s step) bool { return s.Phase == trace.Probe && (s.Key || s.Effect != "") })
	for i, s := range b.trace.Steps[1:] {
		out := &b.Steps[i+1]
		tells := s.Role == trace.User || s.Kind == trace.Start || s.Kind == trace.Exit ||
			s.Fault != "" || s.Error != "" || out.Effect != "" || out.Stale != ""
		if out.Key = out.Key || (tells && (s.Phase != trace.Probe || probeMatters)); out.Key && out.Within != 0 {
			b.Steps[out.Within].Key = true
		}
	}
	// Backwards, so that a chain of wake-ups is followed to its start.
	for i := len(b.Steps) - 1; i > 0; i-- {
		if write := b.Steps[i].WokenBy; b.Steps[i].Key && write != 0 {
			b.Steps[write].Key = true
			if within := b.Steps[write].Within; within != 0 {
				b.Steps[within].Key = true
			}
		}
	}
}
