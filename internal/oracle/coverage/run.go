package coverage

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Of returns what one run covered. controllers are all that its operators had, and steps
// the scenario's own.
func Of(t *trace.Trace, controllers []string, steps []scenarios.Step) *Exercised {
	e := &Exercised{IdleControllers: controllers}
	users := usersObjects(t)
	// about holds the reconciles that were about an object of the user's.
	about := map[*trace.Step]bool{}
	for _, s := range t.Steps {
		if name, _, _ := strings.Cut(s.Fault, " "); name != "" {
			note(&e.Faults, name)
		}
		switch {
		case s.Kind == trace.Reconcile:
			note(&e.Controllers, strings.Replace(s.Actor, "#2/", "/", 1))
			for _, kind := range users.subjectsOf(t, s) {
				about[s] = true
				note(&e.Kinds, kind)
			}
		case s.Kind == trace.Webhook && s.Call != nil && s.Call.Code != 0:
			e.Acted = true
			note(&e.Webhooks, s.Call.URL)
		case s.Role == trace.Operator && s.Call != nil && s.Kind != trace.Webhook:
			e.noteCall(s)
			// An operator that shows no reconciles is taken at its word.
			isWrite := s.Kind == trace.Remote || !slices.Contains([]string{"get", "list", "watch"}, s.Call.Verb)
			e.Acted = e.Acted || (isWrite && s.Object.Kind != "Lease" && (about[t.ReconcileOf(s)] || (len(controllers) == 0 && s.Object.IsState())))
		}
	}
	for _, c := range t.Changes {
		if c.New != nil && t.Steps[c.Step].Role == trace.Operator {
			for _, finalizer := range c.New.GetFinalizers() {
				if c.Old == nil || !slices.Contains(c.Old.GetFinalizers(), finalizer) {
					note(&e.Finalizers, finalizer)
				}
			}
		}
	}
	for _, kind := range users.byUID {
		note(&e.IdleKinds, kind)
	}
	e.noteSteps(t, steps)
	return e
}

func note(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// Forbidden reports whether RBAC refused an operator's request.
func Forbidden(s *trace.Step) bool {
	return s.Kind == trace.Request && s.Role == trace.Operator && strings.Contains(s.Error, "is forbidden: User ")
}

func (e *Exercised) noteCall(s *trace.Step) {
	call := func() string { return s.Call.Verb + " " + path.Join(path.Base(s.Call.Resource), s.Call.Subresource) }
	switch {
	case s.Fault != "" || s.Kind != trace.Request:
	case s.Call.Code == http.StatusNotImplemented:
		note(&e.UnservedCalls, call())
	case s.Call.Code == http.StatusForbidden && Forbidden(s):
		note(&e.Forbidden, call())
	}
}

func (e *Exercised) noteSteps(t *trace.Trace, steps []scenarios.Step) {
	for _, step := range steps {
		e.noteSteps(t, step.Steps)
		target := step.Target
		switch step.Verb {
		case scenarios.Absent:
			// That an object never existed may be the point, but not that its namespace did not.
			e.Asserts, target = true, scenarios.Target{Kind: "Namespace", Name: step.Target.Namespace}
			if target.Name == "" || target.Name == "default" || strings.HasPrefix(target.Name, "kube-") {
				continue
			}
		case scenarios.Delete, scenarios.Workload:
		default:
			e.Asserts = e.Asserts || step.Refused != "" || slices.Contains([]scenarios.Verb{scenarios.Assert, scenarios.Await, scenarios.Consistently}, step.Verb)
			continue
		}
		if t.Complete && !step.Optional && step.Refused == "" && !slices.ContainsFunc(t.Changes, func(c trace.Change) bool { return names(target, trace.RefOf(c.Object())) }) {
			note(&e.MissedSteps, step.Pos.String()+": "+step.String())
		}
	}
}

func names(target scenarios.Target, ref trace.Ref) bool {
	prefix, wild := strings.CutSuffix(target.Name, "*")
	return ref.Kind == target.Kind && (ref.Namespace == "" || ref.Namespace == cmp.Or(target.Namespace, "default")) &&
		(ref.Name == target.Name || (wild && strings.HasPrefix(ref.Name, prefix)))
}

// users holds the kinds of the objects that the user's steps made, or a dump brought.
type users struct {
	byUID map[types.UID]string
	byKey map[string][]string
}

func usersObjects(t *trace.Trace) users {
	u := users{map[types.UID]string{}, map[string][]string{}}
	for _, c := range t.Changes {
		if step := t.Steps[c.Step]; c.Old == nil && step.Role == trace.User {
			// Set-up and upgrades also install the operator, whose own manifests are no subject.
			ref := trace.RefOf(c.New)
			if step.Object.Kind == ref.Kind || (c.Step == 0 && isCustom(ref.Group)) {
				u.byUID[c.New.GetUID()], u.byKey[ref.Key()] = ref.Kind, append(u.byKey[ref.Key()], ref.Kind)
			}
		}
	}
	return u
}

func isCustom(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// subjectsOf returns the kinds that a reconcile read, was woken by, or has the key of.
func (u users) subjectsOf(t *trace.Trace, reconcile *trace.Step) (kinds []string) {
	for _, saw := range reconcile.Saw {
		if kind, found := u.byUID[saw.UID]; found {
			kinds = append(kinds, kind)
		}
	}
	if woke := t.Steps[reconcile.Cause]; woke.Kind == trace.Delivery && slices.Contains(u.byKey[woke.Object.Key()], woke.Object.Kind) {
		kinds = append(kinds, woke.Object.Kind)
	}
	if kinds == nil {
		return u.byKey[reconcile.Object.Key()]
	}
	return kinds
}
