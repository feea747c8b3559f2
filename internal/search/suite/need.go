package suite

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/play/busy"
	"github.com/reconsim/reconsim/internal/play/specs"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

var events = map[string]string{"ADDED": "create", "MODIFIED": "update", "DELETED": "delete"}

// need words a delay or a fault that a failure needs, and returns the steps that show it.
func need(t *trace.Trace, spec *specs.Spec, d scenarios.Departure) (sentence string, evidence []int) {
	if d.Hold == nil {
		return d.String(), nil
	}
	action, isReply := strings.CutPrefix(d.Hold.Action, busy.Reply)
	verb, object, _ := strings.Cut(action, " ")
	// The delay covers these steps. If the run ended first, they go on to its end.
	during, held := t.Steps[spec.From:], nth(t, d.Hold.Actor, action, d.Hold.Nth)
	if held != nil {
		from, to := held.At-d.For, held.At
		if isReply {
			from, to = held.At, held.At+d.For
		}
		during = slices.DeleteFunc(slices.Clone(t.Steps), func(s *trace.Step) bool { return s.At < from || s.At > to })
		evidence = []int{held.Index}
	}
	switch {
	case isReply:
		sentence = fmt.Sprintf("%s got the reply to its %s of %s %s late", who(d.Hold.Actor), verb, object, d.For)
	case verb == "deliver":
		event, rest, _ := strings.Cut(object, " ")
		sentence, object = fmt.Sprintf("the cache saw the %s of %s %s late", cmp.Or(events[event], event), cmp.Or(rest, "its watch"), d.For), rest
	case d.Hold.Actor == busy.Server:
		return fmt.Sprintf("a server began to %s %s late", action, d.For), nil
	case verb == "reconcile":
		sentence = fmt.Sprintf("%s began to reconcile %s %s late", who(d.Hold.Actor), object, d.For)
	case verb == "admit" || !strings.HasPrefix(d.Hold.Actor, busy.Test):
		sentence = fmt.Sprintf("%s came %s late to %s", who(d.Hold.Actor), d.For, action)
	default:
		sentence = fmt.Sprintf("%s's %s of %s came %s late", who(d.Hold.Actor), verb, object, d.For)
	}
	if step, did := overtaker(during, d.Hold.Actor, object, verb == "deliver"); step != nil {
		sentence, evidence = fmt.Sprintf("%s, after %s %s it", sentence, who(step.Actor), did), append(evidence, step.Index)
	}
	return sentence, evidence
}

// nth finds the step of a move, or nil.
func nth(t *trace.Trace, actor, action string, n int) *trace.Step {
	for _, s := range t.Steps {
		if s.Actor == actor && s.Action == action {
			if n--; n <= 0 {
				return s
			}
		}
	}
	return nil
}

// who names an actor.
func who(actor string) string {
	switch name, own := strings.CutPrefix(actor, busy.Test+"/"); {
	case !own:
		return "the " + actor
	case strings.HasPrefix(name, "watch:"):
		return "the cache"
	case name == "webhook":
		return "the webhook"
	default:
		return "the controller " + name
	}
}

var deeds = map[string]string{"get": "read", "create": "created", "update": "updated", "patch": "patched", "delete": "deleted"}

// overtaker returns the step in which someone else best shows that they got to an object
// first: a write before a read, and the test before a controller. For a cache that lags,
// only reads of caches count. The object is as an action ends: "Kind/subresource key", or a key.
func overtaker(steps []*trace.Step, actor, object string, cached bool) (best *trace.Step, did string) {
	kind, key, hasKind := strings.Cut(object, " ")
	if !hasKind {
		kind, key = "", kind
	}
	is := func(ref trace.Ref) bool {
		return ref.Key() == key && (kind == "" || kind == ref.Kind || path.Dir(kind) == ref.Kind)
	}
	highest := 0
	for _, s := range steps {
		deed := ""
		switch {
		case s.Actor == actor:
		case slices.ContainsFunc(s.Reads, func(r trace.Read) bool { return is(r.Object) }) && (cached || s.Actor == busy.Test):
			deed = "read"
		case !cached && s.Kind == trace.Request && is(s.Object):
			deed = deeds[s.Call.Verb]
		}
		weight := 1
		if s.Actor == busy.Test {
			weight++
		}
		if deed != "read" {
			weight += 2
		}
		if deed != "" && weight >= highest {
			best, did, highest = s, deed, weight
		}
	}
	return best, did
}
