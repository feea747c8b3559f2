// Package coverage says what runs have tested, and what they never reached.
package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Exercised is what some runs covered together. Its lists are sorted.
type Exercised struct {
	// Kinds are those of the user's objects that were reconciled.
	Kinds       []string `json:"kinds"`
	Controllers []string `json:"controllers"`
	Webhooks    []string `json:"webhooks"`
	// Finalizers are those that an operator added, and Faults the kinds that struck.
	Finalizers []string `json:"finalizers"`
	Faults     []string `json:"faults"`
	// Acted is true if an operator wrote, called a remote or answered a webhook because of
	// an object of the user's.
	Acted bool `json:"acted"`

	// IdleKinds are the kinds of the user's other objects.
	IdleKinds       []string `json:"idleKinds,omitempty"`
	IdleControllers []string `json:"idleControllers,omitempty"`
	RefusedHosts    []string `json:"refusedHosts,omitempty"`
	UnservedCalls   []string `json:"unservedCalls,omitempty"`
	Forbidden       []string `json:"forbiddenRequests,omitempty"`
	// VaryingServers has the hosts whose real server has answered the same requests otherwise in two runs.
	VaryingServers []string `json:"varyingServers,omitempty"`
	// MissedSteps are the scenario's steps whose object existed in no run.
	MissedSteps []string `json:"missedSteps,omitempty"`
	// Asserts is true if the scenario demands something of its own, which an operator may
	// meet by doing nothing.
	Asserts bool `json:"asserts,omitempty"`
}

// Gap is a property that could not judge.
type Gap struct {
	Property string `json:"property"`
	Reason   string `json:"reason"`
}

// Coverage is the part of a result that says what it stands on. Runs that left no record,
// such as those that stalled, add nothing to it.
type Coverage struct {
	Exercised *Exercised `json:"exercised,omitempty"`
	// NotJudged has the properties that judged none of the runs.
	NotJudged []Gap `json:"notJudged"`
}

// Add takes in more runs. The result does not depend on their order.
func (c *Coverage) Add(more Coverage) {
	if more.Exercised == nil {
		return
	}
	a, b := cmp.Or(c.Exercised, more.Exercised), more.Exercised
	sum := &Exercised{
		Kinds: union(a.Kinds, b.Kinds), Controllers: union(a.Controllers, b.Controllers), Webhooks: union(a.Webhooks, b.Webhooks),
		Finalizers: union(a.Finalizers, b.Finalizers), Faults: union(a.Faults, b.Faults), Acted: a.Acted || b.Acted, Asserts: a.Asserts || b.Asserts,
		RefusedHosts: union(a.RefusedHosts, b.RefusedHosts), UnservedCalls: union(a.UnservedCalls, b.UnservedCalls), Forbidden: union(a.Forbidden, b.Forbidden),
		VaryingServers: union(a.VaryingServers, b.VaryingServers),
		MissedSteps:    without(a.MissedSteps, without(a.MissedSteps, b.MissedSteps)),
	}
	sum.IdleKinds = without(union(a.IdleKinds, b.IdleKinds), sum.Kinds)
	sum.IdleControllers = without(union(a.IdleControllers, b.IdleControllers), sum.Controllers)
	gaps := []Gap{}
	for _, gap := range more.NotJudged {
		if c.Exercised == nil {
			gaps = append(gaps, gap)
		} else if at := slices.IndexFunc(c.NotJudged, func(g Gap) bool { return g.Property == gap.Property }); at >= 0 {
			gaps = append(gaps, Gap{gap.Property, min(gap.Reason, c.NotJudged[at].Reason)})
		}
	}
	c.Exercised, c.NotJudged = sum, gaps
}

// maxListed bounds a list whose entries can hold random names.
const maxListed = 100

func union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	all = slices.Compact(all)
	return all[:min(len(all), maxListed)]
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

// Hollow says why runs that broke nothing are no pass, or is empty.
func (c Coverage) Hollow() string {
	e := c.Exercised
	switch {
	case e == nil:
		return ""
	case len(e.MissedSteps) > 0:
		return "a step names an object that existed in no run: " + strings.Join(e.MissedSteps, "; ")
	case e.Acted || e.Asserts || len(e.Kinds)+len(e.IdleKinds) == 0:
		return ""
	case len(e.Kinds) > 0:
		return fmt.Sprintf("nothing was tested: the operator reconciled %s, but never wrote anything or called a remote for it", list(e.Kinds))
	case len(e.Controllers)+len(e.IdleControllers) == 0:
		return "nothing was tested: the operator has no controller, and no webhook was called"
	default:
		return fmt.Sprintf("nothing was tested: no controller (%s) reconciled the scenario's %s; check the kinds, namespaces and labels that they watch",
			list(union(e.Controllers, e.IdleControllers)), list(e.IdleKinds))
	}
}

// Lines tells people.
func (c Coverage) Lines() (lines []string) {
	e := c.Exercised
	if e == nil {
		return nil
	}
	type part struct {
		name  string
		items []string
	}
	say := func(heading string, parts ...part) {
		var said []string
		for _, p := range parts {
			if len(p.items) > 0 {
				said = append(said, p.name+" "+list(p.items))
			}
		}
		if said != nil {
			lines = append(lines, heading+": "+strings.Join(said, "; "))
		}
	}
	say("covered", part{"kinds", e.Kinds}, part{"controllers", e.Controllers}, part{"webhooks", e.Webhooks}, part{"finalizers", e.Finalizers}, part{"faults", e.Faults})
	say("never reached", part{"idle controllers", e.IdleControllers}, part{"refused hosts", e.RefusedHosts}, part{"unserved calls", e.UnservedCalls}, part{"forbidden", e.Forbidden})
	if len(e.VaryingServers) > 0 {
		lines = append(lines, "note: the answers of "+list(e.VaryingServers)+" differ between runs, so a seed may not repeat; a saved file does")
	}
	var reasons []string
	properties := map[string][]string{}
	for _, gap := range c.NotJudged {
		if properties[gap.Reason] = append(properties[gap.Reason], gap.Property); len(properties[gap.Reason]) == 1 {
			reasons = append(reasons, gap.Reason)
		}
	}
	for _, reason := range reasons {
		lines = append(lines, "not judged: "+strings.Join(properties[reason], ", ")+", since "+reason)
	}
	return lines
}

func list(items []string) string {
	const shown = 4
	if len(items) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
