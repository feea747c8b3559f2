package generate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/scenarios"
)

// fate is what a lifecycle has done to a sample so far.
type fate int

const (
	live fate = iota
	deleted
	// orphaned samples never come back: their successor would meet children that
	// it does not own, and is right to refuse them.
	orphaned
	// withdrawn is a Secret that was deleted under its users. Even once it is put
	// back it may be absent, since a finalizer may have kept the old one until later.
	withdrawn
)

// story is a lifecycle in the making.
type story struct {
	*world
	t        *rapid.T
	fates    []fate
	upgraded int
	steps    []scenarios.Step
}

func (w *world) lifecycle(t *rapid.T) []scenarios.Step {
	s := story{world: w, t: t, fates: make([]fate, len(w.samples))}
	for i := range w.samples {
		s.apply(i, false)
	}
	limit := len(s.steps) + w.maxSteps
	lengths := make([]int, w.maxSteps+1)
	for i := range lengths {
		lengths[i] = i
	}
	for range pick(t, "length", lengths) {
		next := s.clone()
		pick(t, "event", next.events())()
		if len(next.ended()) <= limit {
			s = *next
		}
	}
	return pace(t, s.ended())
}

func (s *story) clone() *story {
	next := *s
	next.fates, next.steps = slices.Clone(s.fates), slices.Clip(s.steps)
	return &next
}

// ended returns the steps, and then those that put back each Secret which a
// live object needs: without it, a correct operator reports errors for ever.
func (s *story) ended() []scenarios.Step {
	end := s.clone()
	for _, i := range s.where(func(i int) bool { return s.fates[i] == withdrawn && len(s.users(i)) > 0 }) {
		end.apply(i, true)
	}
	return end.steps
}

// pace puts a settle after no step, after some or after all. Each finds other
// bugs, and chance alone would seldom give the extremes.
func pace(t *rapid.T, steps []scenarios.Step) []scenarios.Step {
	odds := pick(t, "pace", [][]bool{{true}, {true, false}, {true, true, false}, {false}})
	var paced []scenarios.Step
	for _, step := range steps {
		paced = append(paced, step)
		if pick(t, "settle", odds) {
			paced = append(paced, scenarios.Step{Verb: scenarios.Settle, Pos: step.Pos})
		}
	}
	return paced
}

// events returns what may happen next, the likelier ones several times.
func (s *story) events() []func() {
	var events []func()
	offer := func(weight int, candidates []int, event func(int)) {
		if len(candidates) > 0 {
			choose := func() { event(pick(s.t, "sample", candidates)) }
			events = append(events, slices.Repeat([]func(){choose}, weight)...)
		}
	}
	subjects := s.where(func(i int) bool { return s.samples[i].role == subject && s.fates[i] == live })
	offer(3, subjects, func(i int) { s.steps = append(s.steps, s.samples[i].edit.Draw(s.t, "edit")) })
	offer(3, subjects, func(i int) { s.remove(i, Propagation().Draw(s.t, "propagation")) })
	offer(2, subjects, s.replace)
	offer(2, s.where(s.canReturn), s.recreate)
	offer(1, s.where(s.isRemovableNamespace), s.removeNamespace)
	offer(1, s.where(s.isUsedSecret), s.withdraw)
	offer(1, s.where(s.isUsedSecret), s.withdrawFirst)
	events = append(events, s.restart)
	if s.upgraded < len(s.upgrades) {
		events = append(events, s.upgrade, s.upgrade, s.upgrade)
	}
	return events
}

func (s *story) where(keep func(int) bool) []int {
	var indexes []int
	for i := range s.samples {
		if keep(i) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// reach returns start and every sample to which a chain of links leads from it,
// in the order of creation.
func (s *story) reach(start int, linked func(from, to int) bool) []int {
	found := []int{start}
	for next := 0; next < len(found); next++ {
		found = append(found, s.where(func(i int) bool { return linked(found[next], i) && !slices.Contains(found, i) })...)
	}
	slices.Sort(found)
	return found
}

// users returns the live subjects that need a sample, directly or not.
func (s *story) users(i int) []int {
	all := s.reach(i, func(from, to int) bool { return slices.Contains(s.samples[to].needs, from) })
	return slices.DeleteFunc(all, func(j int) bool { return j == i || s.samples[j].role != subject || s.fates[j] != live })
}

// needed returns a sample and all that it needs.
func (s *story) needed(i int) []int {
	return s.reach(i, func(from, to int) bool { return slices.Contains(s.samples[from].needs, to) })
}

func (s *story) canReturn(i int) bool {
	return s.samples[i].role == subject && s.fates[i] == deleted &&
		!slices.ContainsFunc(s.needed(i), func(j int) bool { return s.fates[j] == orphaned })
}

func (s *story) isRemovableNamespace(i int) bool {
	return s.samples[i].role == namespace && s.fates[i] == live && !slices.Contains(lasting, s.samples[i].GetName())
}

func (s *story) isUsedSecret(i int) bool {
	return s.samples[i].role == support && isCore(s.samples[i].Object, "Secret") && s.fates[i] == live && len(s.users(i)) > 0
}

func (s *story) apply(i int, optional bool) {
	object := s.samples[i].Object
	s.steps = append(s.steps, scenarios.Step{Verb: scenarios.Apply, Pos: object.Pos, Objects: []scenarios.Object{object}, Optional: optional})
}

// delete deletes samples in any order.
func (s *story) delete(indexes []int, policy metav1.DeletionPropagation) {
	for _, i := range rapid.Permutation(indexes).Draw(s.t, "order") {
		s.steps = append(s.steps, deletion(s.samples[i].Object, policy))
		s.fates[i] = deleted
		if policy == metav1.DeletePropagationOrphan {
			s.fates[i] = orphaned
		}
	}
}

// remove deletes a subject together with its users, which would otherwise
// point at nothing or keep it from going.
func (s *story) remove(i int, policy metav1.DeletionPropagation) {
	s.delete(append(s.users(i), i), policy)
}

func (s *story) replace(i int) {
	s.remove(i, pick(s.t, "propagation", []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}))
	if s.canReturn(i) {
		s.recreate(i)
	}
}

// recreate creates a deleted subject again, after whatever it needs. Support
// objects come back even if it does not name them, since it may rely on them by
// convention.
func (s *story) recreate(i int) {
	wanted := s.needed(i)
	for _, j := range s.where(func(j int) bool { return s.samples[j].role == support && s.fates[j] == deleted }) {
		wanted = append(wanted, s.where(func(k int) bool { return s.samples[k].role != subject && slices.Contains(s.needed(j), k) })...)
	}
	slices.Sort(wanted)
	uncertain := false
	for _, j := range slices.Compact(wanted) {
		switch s.fates[j] {
		case withdrawn:
			uncertain = true
			s.apply(j, true)
		case deleted:
			s.apply(j, uncertain && s.samples[j].role == subject)
			s.fates[j] = live
		case live, orphaned:
		}
	}
}

// removeNamespace deletes a namespace, and the subjects elsewhere that need
// something in it.
func (s *story) removeNamespace(i int) {
	inside := func(j int) bool { return s.samples[j].GetNamespace() == s.samples[i].GetName() }
	s.delete(append(slices.DeleteFunc(s.users(i), inside), i), metav1.DeletePropagationBackground)
	for _, j := range s.where(inside) {
		if s.fates[j] != orphaned {
			s.fates[j] = deleted
		}
	}
}

func (s *story) withdraw(i int) {
	s.delete([]int{i}, metav1.DeletePropagationBackground)
	s.fates[i] = withdrawn
}

// withdrawFirst deletes a Secret and then its users, as `kubectl delete -f` does
// with a file that starts with it.
func (s *story) withdrawFirst(i int) {
	s.withdraw(i)
	s.delete(s.users(i), metav1.DeletePropagationBackground)
}

func (s *story) restart() {
	s.steps = append(s.steps, scenarios.Step{Verb: scenarios.Restart, Pos: s.pos, Operator: pick(s.t, "operator", s.restarts)})
}

func (s *story) upgrade() {
	to := s.upgrades[s.upgraded]
	s.upgraded++
	s.steps = append(s.steps, scenarios.Step{Verb: scenarios.Upgrade, Pos: to.Pos, Operator: to})
}
