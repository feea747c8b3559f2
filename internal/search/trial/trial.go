// Package trial completes what package project reads from a repository with what only a
// run of the operator shows: the kinds that it watches, and the samples that it refuses.
package trial

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/project"
	"github.com/reconsim/reconsim/internal/remote/advice"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// maxRounds bounds how often the scenarios are mended and tried again.
const maxRounds = 8

// Result is a scenario, and what its plain run showed.
type Result struct {
	Scenario *scenarios.Scenario
	// Useless says why more runs would test nothing, or is empty.
	Useless string
	// Once is true if the plain run shows all that there is to see.
	Once bool
	// Notes say what the operator did, and what it lacked.
	Notes []string
	// Needs is what the operator asked of remotes in vain, in the trials of all scenarios.
	Needs *advice.Needs
}

// Run writes a project's scenarios into dir, and tries them until they need no mending.
func Run(ctx context.Context, pool *search.Pool, found *project.Project, dir string) ([]Result, error) {
	needs := &advice.Needs{}
	play := func() (all []played, err error) {
		written, err := found.Scenarios(dir)
		for _, scenario := range written {
			if scenario.Name == project.Permissions {
				all = append(all, played{scenario: scenario})
				continue
			}
			if err = errors.Join(err, pool.Check(ctx, scenario, false)); err != nil {
				break
			}
			job := runner.Seeded(scenario, runner.ReferenceSeed, false)
			job.Trial = true
			outcome := pool.Executors[0].Run(ctx, scenario, job)
			needs.Add(outcome.Trace, outcome.Lacks)
			all, err = append(all, played{scenario, outcome}), errors.Join(ctx.Err(), search.Invalid(outcome))
		}
		return all, err
	}
	all, err := play()
	for round := 1; err == nil && round < maxRounds && slices.ContainsFunc(all, func(p played) bool { return mend(found, p.Outcome) }); round++ {
		all, err = play()
	}
	for _, remedy := range remedies {
		if err != nil || !slices.ContainsFunc(all, remedy.needed) {
			continue
		}
		found.SetWorkloads(remedy.workloads)
		before := all
		if all, err = play(); err == nil && remedy.helped(before, all) {
			break
		}
		found.SetWorkloads("")
		all, err = play()
	}
	var results []Result
	for _, p := range all {
		results = append(results, resultOf(p.scenario, p.Outcome))
		results[len(results)-1].Needs = needs
	}
	return results, err
}

type played struct {
	scenario *scenarios.Scenario
	runner.Outcome
}

// mend reports whether it has changed the project.
func mend(found *project.Project, o runner.Outcome) (changed bool) {
	for _, want := range o.Wanted {
		changed = found.AddStandIn(want.Kind) || (want.Watched && found.AddWatched(want.Kind)) || changed
	}
	if changed || o.Trace == nil {
		return changed
	}
	if exitsForbidden(o.Trace) {
		return found.GrantEveryRight()
	}
	if failedStart(o.Trace) != nil {
		return false
	}
	if hasFarTimer(o.Trace) && found.AddSchedule() {
		return true
	}
	for _, kind := range listedInVain(o.Trace) {
		changed = found.AddListed(kind) || changed
	}
	skip := func(ref trace.Ref, why string) {
		changed = found.Skip(scenarios.Target{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}, why) || changed
	}
	for _, step := range refusals(o.Trace) {
		skip(step.Object, step.Error)
	}
	for _, lacked := range o.Lacks {
		for _, s := range o.Trace.Steps {
			if lacked.Key != "" && s.Role == trace.User && s.Object.Group != "" && s.Object.Key() == lacked.Key {
				skip(s.Object, "it needs "+lacked.String()+", which the cluster does not serve")
			}
		}
	}
	return changed
}

// refusals returns the last attempt at each object that the user never managed to create.
func refusals(t *trace.Trace) (steps []*trace.Step) {
	settled := map[trace.Ref]bool{}
	for _, c := range t.Changes {
		settled[trace.RefOf(c.Object())] = true
	}
	for _, s := range slices.Backward(t.Steps) {
		if s.Role == trace.User && s.Call != nil && s.Call.Verb == http.MethodPost && s.Error != "" && !settled[s.Object] {
			settled[s.Object], steps = true, append(steps, s)
		}
	}
	return steps
}

// exitsForbidden reports whether an operator exited after RBAC had refused it something.
func exitsForbidden(t *trace.Trace) bool {
	at := slices.IndexFunc(t.Steps, coverage.Forbidden)
	return at >= 0 && slices.ContainsFunc(t.Steps[at:], func(s *trace.Step) bool { return s.Kind == trace.Exit })
}

// failedStart returns the exit of an operator that did not get as far as a reconcile.
func failedStart(t *trace.Trace) *trace.Step {
	worked := false
	for _, s := range t.Steps {
		switch {
		case s.Kind == trace.Start:
			worked = false
		case s.Kind == trace.Reconcile:
			worked = true
		case s.Kind == trace.Exit && !worked:
			return s
		}
	}
	return nil
}

func resultOf(scenario *scenarios.Scenario, o runner.Outcome) Result {
	r := Result{Scenario: scenario, Useless: o.NoVerdict, Once: scenario.Name == project.Permissions}
	if o.Trace == nil {
		return r
	}
	made, reconciled, controllers := work(o.Trace)
	if len(controllers) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the operator reconciled %d of %s and created %s, with %s (%s)", reconciled, explain.Count(made, "sample"),
			explain.Count(created(played{scenario, o}), "object"), explain.Count(len(controllers), "controller"), objects.Shorten(strings.Join(controllers, ", "), 100)))
	}
	if exit := failedStart(o.Trace); exit != nil {
		r.Useless = "the operator exits as it starts: " + exit.Error
		if exit.Panic {
			r.Useless = fmt.Sprintf("the operator panics as it starts, at %s: %s", exit.Site, exit.Error)
		}
	} else if r.Useless == "" && reconciled == 0 {
		r.Useless = "the operator reconciled none of the samples; name some that it acts on with --samples"
	}
	if lacks := lack.List(o.Lacks); lacks != "" && r.Useless != "" {
		r.Useless += "\nThe simulation lacks what it asked for: " + lacks
	} else if lacks != "" {
		r.Notes = append(r.Notes, "the simulation lacks what it asked for: "+lacks)
	}
	return r
}

// work counts the objects that the user made and those of them that a reconcile was
// about or read, and names the controllers that ran.
func work(t *trace.Trace) (made, reconciled int, controllers []string) {
	keys, read := map[string]bool{}, map[types.UID]bool{}
	for _, s := range t.Steps {
		if s.Kind == trace.Reconcile {
			_, name, _ := strings.Cut(s.Actor, "/")
			keys[s.Object.Key()], controllers = true, append(controllers, name)
			for _, sighting := range s.Saw {
				read[sighting.UID] = true
			}
		}
	}
	seen := map[trace.Ref]bool{}
	for _, c := range t.Changes {
		if ref := trace.RefOf(c.Object()); c.Old == nil && c.Step > 0 && t.Steps[c.Step].Object == ref && t.Steps[c.Step].Role == trace.User && ref.Kind != "Namespace" && !seen[ref] {
			seen[ref] = true
			if made++; keys[ref.Key()] || read[c.New.GetUID()] {
				reconciled++
			}
		}
	}
	slices.Sort(controllers)
	return made, reconciled, slices.Compact(controllers)
}
