package outcome

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

// Relic is a way in which a run's past shows. Old is what a fresh install has.
type Relic struct {
	Departure
	// Writer is the operator's last write to the thing in the run, or nil if the run lacks it.
	Writer *trace.Step
}

// CompareFresh returns how a run differs, after a step, from a fresh install of the specs that
// it then has. installs yields a quick one, then a patient one, and then variants of that, which
// show what is noise. It is asked for no more than it takes.
func CompareFresh(run *Run, step int, installs iter.Seq[*Run]) (relics []Relic) {
	if run.reportsFailure(step) {
		return nil
	}
	var fresh *Run
	n := 0
	for install := range installs {
		if n++; install == nil || install.wasRefused() {
			return nil
		}
		if n <= 2 {
			fresh, relics = install, relicsOf(install, run, step)
		} else {
			noise := relicsOf(fresh, install, install.trace.Outcome)
			relics = slices.DeleteFunc(relics, func(r Relic) bool {
				return slices.ContainsFunc(noise, func(x Relic) bool { return within(r.Field(), x.Field()) || within(x.Field(), r.Field()) })
			})
		}
		if len(relics) == 0 {
			break
		}
	}
	return relics
}

func within(field, outer string) bool { return field == outer || strings.HasPrefix(field, outer+".") }

// wasRefused reports whether an operator could not do what the specs ask.
func (r *Run) wasRefused() bool {
	return slices.ContainsFunc(r.trace.Steps[:r.trace.Outcome+1], func(s *trace.Step) bool {
		return s.Role == trace.Operator && s.Object.IsState() && lineage.IsWrite(s) && lineage.Refused(s)
	})
}

// reportsFailure reports whether an operator has answered the user's last edit of an object
// by saying that it cannot follow it.
func (r *Run) reportsFailure(step int) bool {
	return slices.ContainsFunc(r.History().Lives, func(l *lineage.Life) bool {
		if now, _ := lineage.ReadinessOf(l.At(step)); now != lineage.Failed {
			return false
		}
		for _, c := range slices.Backward(l.Changes) {
			if c.At <= step && c.Old != nil && declares(r.trace.Steps[c.Step]) {
				before, _ := lineage.ReadinessOf(c.Old)
				return before != lineage.Failed
			}
		}
		return false
	})
}

// thing is an object or a remote resource that operators made or wrote to.
type thing struct {
	ref trace.Ref
	// key is the same for its counterpart in another run, if chance has no part in its name.
	key string
	// value is nil if its content is not compared.
	value map[string]any
	// life is nil for a remote resource.
	life   *lineage.Life
	writer *trace.Step
	// kept is true if it may outlast the spec that asked for it.
	kept bool
}

func relicsOf(fresh, run *Run, step int) (all []Relic) {
	rest := min(fresh.rest(), run.rest())
	c := comparison{
		side{fresh, fresh.trace.Outcome, sync.OnceValue(func() []bool { return schedule.Steps(fresh.trace, rest) })},
		side{run, step, sync.OnceValue(func() []bool { return schedule.Steps(run.trace, rest) })},
	}
	said := sync.OnceValue(func() map[string]bool { return vocabulary(run.History()) })
	want, got := c.want.things(c.got), c.got.things(c.want)
	// What has no namesake is taken for any other of its kind that has none.
	for pass, keyOf := range []func(thing) string{func(t thing) string { return t.key }, func(t thing) string { return t.ref.Kind + " " + t.ref.Namespace }} {
		got = slices.DeleteFunc(got, func(g thing) bool {
			at := slices.IndexFunc(want, func(w thing) bool { return keyOf(w) == keyOf(g) })
			if at < 0 {
				return false
			}
			if pass == 0 {
				for _, d := range c.differences(want[at], g, said) {
					all = append(all, Relic{Departure{g.ref, d}, g.writer})
				}
			}
			want = slices.Delete(want, at, at+1)
			return true
		})
	}
	for _, g := range got {
		if !g.kept {
			all = append(all, Relic{Departure{g.ref, objects.Difference{Old: 0, New: 1}}, g.writer})
		}
	}
	for _, w := range want {
		if w.life == nil || w.life.Maker.Role == trace.Operator {
			all = append(all, Relic{Departure: Departure{w.ref, objects.Difference{Old: 1, New: 0}}})
		}
	}
	ids := sync.OnceValue(func() map[string]bool { return otherIDs(c.want, c.got) })
	return slices.DeleteFunc(all, func(r Relic) bool {
		return (r.Path != "" && holdsID(r.Difference, ids())) || c.scheduled(r.Departure) || (generationWord.MatchString(r.Path) && c.echoesGeneration(r.Departure))
	})
}

// holdsID reports whether two values differ in the IDs that remotes picked. A small number
// is taken for an ID only by its field's name.
func holdsID(d objects.Difference, ids map[string]bool) bool {
	if ids == nil || d.Old == nil || d.New == nil {
		return false
	}
	n := normaliser{leeway: leeway{ids: ids}}
	_, isNumber := integer(d.New)
	return bookkeeping.MatchString(d.Path[strings.LastIndex(d.Path, ".")+1:]) || (mayBeDigest(d.Old) && mayBeDigest(d.New)) ||
		((!isNumber || len(fmt.Sprint(d.New)) > 2) && reflect.DeepEqual(n.value(d.Path, d.Old), n.value(d.Path, d.New)))
}

// generationWord matches the fields in which a small number may be a generation, and not a count.
var generationWord = regexp.MustCompile(`(?i)generation|revision|version|env`)

// things returns what operators have made, and the user's objects that they have written to on either side.
func (s side) things(other side) (all []thing) {
	h, n := s.History(), normaliser{generated: s.generated()}
	for _, l := range h.Lives {
		o := l.At(s.step)
		if !l.Lives(s.step) || lineage.IsPassing(o) || l.Kind == "CustomResourceDefinition" || l.Maker.Role == trace.ControlPlane {
			continue
		}
		if !s.worksOn(l, s.step) && (l.Maker.Role == trace.Operator || !slices.ContainsFunc(other.History().Lives, func(namesake *lineage.Life) bool {
			return namesake.Ref == l.Ref && other.worksOn(namesake, other.step)
		})) {
			continue
		}
		owner, ref := h.OwnerOf(l), StableRef(o)
		t := thing{ref: ref, key: ref.Group + " " + ref.String(), life: l, writer: s.lastWriter(l)}
		// What outlives its owner is for no-leaks to judge.
		t.kept = l.Maker.Role == trace.User || lineage.IsVolume(ref) || (owner != nil && !owner.Lives(s.step))
		if ref.Kind != "Pod" && !lineage.IsVolume(ref) { // Those cannot be edited.
			t.value, _ = n.value("", comparedPart(o, l.Maker.Role == trace.User)).(map[string]any)
			t.value = nonNil(t.value)
		}
		all = append(all, t)
	}
	for _, r := range h.Resources(s.step) {
		if owner := h.SubjectOf(r.Maker); r.Maker.Role == trace.Operator {
			t := thing{ref: trace.Ref{Kind: r.Host(), Name: strings.TrimPrefix(r.Name, r.Host()+": ")}, writer: r.Maker, kept: owner != nil && !owner.Lives(s.step)}
			if t.key = numberedWord.ReplaceAllString(r.Name, "#"); owner != nil {
				t.key += " for " + owner.String()
			}
			if r.Content != nil {
				t.value, _ = n.value("", withoutIDs(r.Content)).(map[string]any)
				t.value, t.writer = nonNil(t.value), r.Writer
			}
			all = append(all, t)
		}
	}
	slices.SortStableFunc(all, func(a, b thing) int {
		if a.key != b.key {
			return strings.Compare(a.key, b.key)
		}
		return strings.Compare(fmt.Sprint(a.value), fmt.Sprint(b.value))
	})
	return all
}

func nonNil(fields map[string]any) map[string]any {
	if fields == nil {
		return map[string]any{}
	}
	return fields
}

func (s side) lastWriter(l *lineage.Life) *trace.Step {
	for _, c := range slices.Backward(l.Changes) {
		if step := s.trace.Steps[c.Step]; c.At <= s.step && step.Role == trace.Operator {
			return step
		}
	}
	return nil
}

// comparedPart leaves out of an object its status, all metadata but labels and annotations,
// and the spec of the user's custom resource, which an operator may fill in once.
func comparedPart(o *unstructured.Unstructured, isUsers bool) map[string]any {
	part := objects.Content(o.Object)
	if isUsers && objects.IsCustom(o.GroupVersionKind().Group) {
		clear(part)
	}
	metadata, _ := o.Object["metadata"].(map[string]any)
	part["metadata"] = map[string]any{"labels": metadata["labels"], "annotations": metadata["annotations"]}
	return part
}

var (
	numberedWord = regexp.MustCompile(`[A-Za-z]*\d[A-Za-z0-9]*`)
	// bookkeeping matches the fields in which a remote keeps its own books.
	bookkeeping = regexp.MustCompile(`(^|_)ids?$|[a-z](ID|Id)s?$|(?i:^(uid|uuid|arn|etag|version|revision|generation|self|href|links?|parent)$)`)
	// settled matches what the server allocates, and what it lets nobody change.
	settled = regexp.MustCompile(`^spec\.(clusterIPs?|ipFamil|healthCheckNodePort|volumeClaimTemplates)|\.nodePort$`)
	mark    = regexp.MustCompile(`(?:^|\.)metadata\.(?:labels|annotations)\.(.+)`)
)

func withoutIDs(value any) any {
	switch v := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range v {
			if !bookkeeping.MatchString(key) {
				kept[key] = withoutIDs(item)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = withoutIDs(item)
		}
		return kept
	case string:
		if uuidText.MatchString(v) {
			return nil
		}
	}
	return value
}

// differences compares two counterparts. Operators note their own history in labels and
// annotations, so those count only if the user gave the key or the value.
func (c comparison) differences(want, got thing, said func() map[string]bool) (all []objects.Difference) {
	if want.value != nil && got.value != nil {
		all = slices.DeleteFunc(byField(objects.DiffValues("", want.value, got.value)), func(d objects.Difference) bool {
			if key := mark.FindStringSubmatch(d.Path); key != nil {
				return !said()[key[1]] && !said()[fmt.Sprint(d.Old)] && !said()[fmt.Sprint(d.New)]
			}
			return got.life != nil && !objects.IsCustom(got.ref.Group) && settled.MatchString(d.Path)
		})
	}
	if got.life != nil && objects.IsCustom(got.ref.Group) {
		all = append(all, staleStatus(want.life.At(c.want.step), got.life, c.got.step)...)
	}
	return all
}

// staleStatus returns where a status tells of the past. Much of a status rightly does, so this
// is only readiness, and a field that has an earlier value of its namesake in the spec.
func staleStatus(fresh *unstructured.Unstructured, l *lineage.Life, step int) (all []objects.Difference) {
	o := l.At(step)
	want, _ := lineage.ReadinessOf(fresh)
	if got, _ := lineage.ReadinessOf(o); want == lineage.Ready && got != want {
		return []objects.Difference{{Path: "status", Old: "ready", New: "not ready"}}
	}
	fields := func(o *unstructured.Unstructured, part string) map[string]any {
		found, _ := o.Object[part].(map[string]any)
		return found
	}
	status := fields(o, "status")
	for _, name := range slices.Sorted(maps.Keys(status)) {
		wanted, asked := fields(fresh, "status")[name], fields(o, "spec")[name]
		echoes := reflect.DeepEqual(wanted, asked) || (wanted == nil && asked == int64(0))
		if echoes && !reflect.DeepEqual(status[name], wanted) && !reflect.DeepEqual(status[name], asked) && slices.ContainsFunc(l.Changes, func(c trace.Change) bool {
			return c.At <= step && c.New != nil && reflect.DeepEqual(fields(c.New, "spec")[name], status[name])
		}) {
			all = append(all, objects.Difference{Path: "status." + name, Old: wanted, New: status[name]})
		}
	}
	return all
}
