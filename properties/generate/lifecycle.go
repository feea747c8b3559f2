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
	// withdrawn is a support object that was deleted under its users. Even once it is put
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
	// undoable holds the edits that have not been taken back.
	undoable []madeEdit
}

type madeEdit struct {
	sample int
	undo   scenarios.Step
}

func (w *world) lifecycle(t *rapid.T) []scenarios.Step {
	return w.tell(t, pick(t, "theme", w.themes()))
}

func (w *world) tell(t *rapid.T, about theme) []scenarios.Step {
	s := story{world: w, t: t, fates: make([]fate, len(w.samples))}
	about.begin(&s)
	limit := actions(s.ended()) + w.maxSteps
	for range pick(t, "length", upTo(min(about.most, w.maxSteps) + 1)[min(about.fewest, w.maxSteps):]) {
		next, m := s.clone(), menu{t: t}
		about.events(next, &m)
		pick(t, "event", m.events)()
		if actions(next.ended()) <= limit {
			s = *next
		}
	}
	return pace(t, s.ended(), about.hurried)
}

func actions(steps []scenarios.Step) int {
	return len(slices.DeleteFunc(slices.Clone(steps), func(step scenarios.Step) bool { return step.Verb == scenarios.Settle }))
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (s *story) clone() *story {
	next := *s
	next.fates, next.steps, next.undoable = slices.Clone(s.fates), slices.Clip(s.steps), slices.Clone(s.undoable)
	return &next
}

// ended returns the steps, and then those without which a correct operator reports errors
// for ever: one of two rivals goes, and what a live object needs is put back.
func (s *story) ended() []scenarios.Step {
	end := s.clone()
	if pair := s.rivals(); pair != nil {
		for _, i := range append(s.users(pair[0]), pair[0]) {
			end.steps, end.fates[i] = append(end.steps, deletion(s.samples[i].Object, metav1.DeletePropagationBackground)), deleted
		}
	}
	for _, i := range s.where(func(i int) bool { return s.fates[i] == withdrawn && len(end.users(i)) > 0 }) {
		end.apply(i, true)
	}
	return end.steps
}

// pace puts a settle after no step, after some or after all. Each finds other
// bugs, and chance alone would seldom give the extremes.
func pace(t *rapid.T, steps []scenarios.Step, hurried bool) []scenarios.Step {
	paces := [][]bool{{true}, {true, false}, {true, true, false}, {false}}
	if hurried {
		paces = [][]bool{{true}, {true, false, false}, {false}, {false}}
	}
	odds := pick(t, "pace", paces)
	var paced []scenarios.Step
	for _, step := range steps {
		paced = append(paced, step)
		if !slices.Contains([]scenarios.Verb{scenarios.Settle, scenarios.Tamper, scenarios.Timer}, step.Verb) && pick(t, "settle", odds) {
			paced = append(paced, scenarios.Step{Verb: scenarios.Settle, Pos: step.Pos})
		}
	}
	return paced
}

func (w *world) where(keep func(int) bool) []int {
	var indexes []int
	for i := range w.samples {
		if keep(i) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// reach returns start and every sample to which a chain of links leads from it,
// in the order of creation.
func (w *world) reach(start int, linked func(from, to int) bool) []int {
	found := []int{start}
	for next := 0; next < len(found); next++ {
		found = append(found, w.where(func(i int) bool { return linked(found[next], i) && !slices.Contains(found, i) })...)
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
func (w *world) needed(i int) []int {
	return w.reach(i, func(from, to int) bool { return slices.Contains(w.samples[from].needs, to) })
}

func (s *story) subjects() []int {
	return s.where(func(i int) bool { return s.samples[i].role == subject && s.fates[i] == live })
}

// bystanders returns the live objects that are no subjects, but whose labels may matter to one.
func (s *story) bystanders() []int {
	return s.where(func(i int) bool { return s.samples[i].role != subject && s.fates[i] == live })
}

// isDependency reports whether a subject names a sample, and could be created without it.
func (w *world) isDependency(i int) bool {
	return (w.samples[i].role == support || w.samples[i].role == subject) &&
		slices.ContainsFunc(w.samples, func(user sample) bool { return user.role == subject && slices.Contains(user.needs, i) })
}

// canUndefine reports whether a sample's CRD can be deleted and installed again as it was.
func (w *world) canUndefine(i int) bool {
	return w.samples[i].role == subject && w.samples[i].crd != nil && len(w.upgrades) == 0
}

func (s *story) canReturn(i int) bool {
	return s.samples[i].role == subject && s.fates[i] == deleted &&
		!slices.ContainsFunc(s.needed(i), func(j int) bool { return s.fates[j] == orphaned })
}

func (s *story) isRemovableNamespace(i int) bool {
	return s.samples[i].role == namespace && s.fates[i] == live && !slices.Contains(lasting, s.samples[i].GetName())
}

func (s *story) isUsedSupport(i int) bool {
	return s.samples[i].role == support && s.fates[i] == live && len(s.users(i)) > 0
}

func (s *story) isUsedSecret(i int) bool {
	return s.isUsedSupport(i) && isCore(s.samples[i].Object, "Secret")
}

func (s *story) createAll() {
	for _, i := range s.where(func(i int) bool { return s.samples[i].role != fixture }) {
		s.apply(i, false)
	}
}

// apply creates a sample. A copy may be refused, or clash with its original.
func (s *story) apply(i int, optional bool) {
	object, copied := s.samples[i].Object, s.samples[i].copied
	s.steps = append(s.steps, scenarios.Step{
		Verb: scenarios.Apply, Pos: object.Pos, Objects: []scenarios.Object{object}, Optional: optional || copied, Unusual: copied,
	})
}

func (s *story) settle() {
	s.steps = append(s.steps, scenarios.Step{Verb: scenarios.Settle, Pos: s.pos})
}

// unusually marks the steps that an event adds.
func (s *story) unusually(event func()) {
	first := len(s.steps)
	event()
	for i := first; i < len(s.steps); i++ {
		s.steps[i].Unusual, s.steps[i].Optional = true, true
	}
}

func (s *story) edit(i int, fields func() []field) {
	e := pick(s.t, "field", fields()).draw(s.t, s.samples[i].Object)
	s.steps, s.undoable = append(s.steps, e.do), append(s.undoable, madeEdit{i, e.undo})
}

func (s *story) editSpec(i int)  { s.edit(i, s.samples[i].fields) }
func (s *story) editMarks(i int) { s.edit(i, s.samples[i].marks) }

// offerUndo offers to take back an edit of an object that still lives.
func (s *story) offerUndo(m *menu, weight int) {
	candidates := slices.DeleteFunc(upTo(len(s.undoable)), func(at int) bool { return s.fates[s.undoable[at].sample] != live })
	m.offer(weight, candidates, func(at int) {
		s.steps = append(s.steps, s.undoable[at].undo)
		s.undoable = slices.Delete(s.undoable, at, at+1)
	})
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

// removePlainly is remove with a policy that orphans nothing.
func (s *story) removePlainly(i int) {
	s.remove(i, pick(s.t, "propagation", []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}))
}

func (s *story) replace(i int) {
	s.removePlainly(i)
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
