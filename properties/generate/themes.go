package generate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/reconsim/reconsim/scenarios"
)

// theme is the sort of thing that one lifecycle is about. With everything in each, few
// would get far enough in any one direction, and a deletion would hide most edits.
type theme struct {
	// begin creates the samples.
	begin func(*story)
	// events offers what may happen next.
	events func(*story, *menu)
	// fewest and most bound the number of events, within the scenario's own bound.
	fewest, most int
	// hurried is true if the steps seldom wait for things to settle.
	hurried bool
}

var (
	comingAndGoing = theme{begin: (*story).createAll, events: (*story).comeAndGo, most: unbounded}
	editing        = theme{begin: (*story).createAll, events: (*story).keepEditing, fewest: 1, most: 5}
	replacing      = theme{begin: (*story).createAll, events: (*story).keepReplacing, fewest: 1, most: 3, hurried: true}
	sharing        = theme{begin: (*story).createTwins, events: (*story).share, fewest: 1, most: 3}
	depending      = theme{begin: (*story).createAll, events: (*story).depend, fewest: 1, most: 4}
	arrivingLate   = theme{begin: (*story).createLate, events: (*story).depend}
	tampering      = theme{begin: (*story).createAll, events: (*story).tamperWith, fewest: 1, most: 3}
	waiting        = theme{begin: (*story).createAll, events: (*story).letTimePass, fewest: 2, most: 4}
	uninstalling   = theme{begin: (*story).createAll, events: (*story).uninstall, fewest: 1, most: 2}
)

const unbounded = 1 << 30

// themes returns those that the samples allow, the likelier ones several times.
func (w *world) themes() []theme {
	all := slices.Concat(slices.Repeat([]theme{comingAndGoing}, 6), slices.Repeat([]theme{editing}, 5))
	if !slices.ContainsFunc(w.samples, func(s sample) bool { return s.role == subject }) {
		return all
	}
	all = append(all, replacing, replacing, replacing, replacing, sharing, sharing, sharing, sharing, tampering, tampering, tampering, waiting)
	if len(w.where(w.isDependency)) > 0 {
		all = append(all, depending, depending, depending, arrivingLate, arrivingLate)
	}
	if len(w.where(w.canUndefine)) > 0 {
		all = append(all, uninstalling)
	}
	return all
}

// menu is what may happen next, the likelier things several times.
type menu struct {
	t      *rapid.T
	events []func()
}

func (m *menu) add(weight int, event func()) {
	m.events = append(m.events, slices.Repeat([]func(){event}, weight)...)
}

// offer adds an event that befalls one of some samples, if there are any.
func (m *menu) offer(weight int, candidates []int, event func(int)) {
	if len(candidates) > 0 {
		m.add(weight, func() { event(pick(m.t, "sample", candidates)) })
	}
}

func (s *story) comeAndGo(m *menu) {
	subjects := s.subjects()
	m.offer(3, subjects, func(i int) { s.edit(i, s.samples[i].tame) })
	m.offer(3, subjects, func(i int) { s.remove(i, Propagation().Draw(s.t, "propagation")) })
	m.offer(2, subjects, s.replace)
	m.offer(2, s.where(s.canReturn), s.recreate)
	m.offer(1, s.where(s.isRemovableNamespace), s.removeNamespace)
	m.offer(1, s.where(s.isUsedSecret), s.withdraw)
	m.offer(1, s.where(s.isUsedSecret), s.withdrawFirst)
	m.add(1, s.restart)
	if s.upgraded < len(s.upgrades) {
		m.add(3, s.upgrade)
	}
}

func (s *story) keepEditing(m *menu) {
	m.offer(8, s.subjects(), s.editSpec)
	m.offer(2, s.subjects(), s.editMarks)
	m.offer(2, s.bystanders(), s.editMarks)
	m.offer(4, slices.DeleteFunc(s.bystanders(), func(i int) bool { return s.samples[i].role != support }), s.editSpec)
	s.offerUndo(m, 5)
	m.add(1, s.restart)
}

// keepReplacing ends with a successor of the same name, which must not suffer from its predecessor.
func (s *story) keepReplacing(m *menu) {
	m.offer(4, s.subjects(), s.replace)
	m.offer(3, s.subjects(), func(i int) { s.edit(i, s.samples[i].tame); s.replace(i) })
	m.offer(2, s.subjects(), func(i int) { s.replace(i); s.settle(); s.restart() })
	m.add(1, s.restart)
}

func (s *story) share(m *menu) {
	pair := s.liveTwins()
	if s.rivals() == nil {
		m.offer(3, pair, func(i int) { s.edit(i, s.samples[i].tame) })
	}
	if len(pair) == 2 {
		m.offer(6, pair, s.removePlainly)
	}
	m.offer(1, s.where(s.canReturn), s.recreate)
	m.offer(2, s.where(s.isUsedSupport), s.editSpec)
	m.add(1, s.restart)
}

func (s *story) depend(m *menu) {
	used := s.where(s.isUsedSupport)
	m.offer(4, used, s.editSpec)
	m.offer(3, s.where(func(i int) bool { return s.samples[i].role == subject && s.fates[i] == live && len(s.users(i)) > 0 }), s.editSpec)
	m.offer(2, used, func(i int) { s.unusually(func() { s.withdraw(i) }) })
	m.offer(2, s.where(func(i int) bool { return s.fates[i] == withdrawn }), func(i int) { s.apply(i, true) })
	m.offer(1, s.subjects(), func(i int) { s.edit(i, s.samples[i].tame) })
	s.offerUndo(m, 2)
	m.add(1, s.restart)
}

func (s *story) tamperWith(m *menu) {
	if len(s.subjects()) > 0 {
		m.add(4, func() { s.tamper(scenarios.Remove) })
		m.add(3, func() { s.tamper(scenarios.Alter) })
	}
	m.offer(3, slices.DeleteFunc(s.subjects(), func(i int) bool { return len(s.claimed(i)) == 0 || len(s.users(i)) > 0 }), s.occupy)
	m.offer(1, s.subjects(), func(i int) { s.edit(i, s.samples[i].tame) })
	m.add(1, s.restart)
}

func (s *story) letTimePass(m *menu) {
	m.add(5, func() {
		s.unusually(func() { s.steps = append(s.steps, scenarios.Step{Verb: scenarios.Timer, Pos: s.pos}) })
	})
	m.add(1, s.restart)
}

func (s *story) uninstall(m *menu) {
	m.offer(4, slices.DeleteFunc(s.subjects(), func(i int) bool { return !s.canUndefine(i) }), s.undefine)
	m.offer(1, s.where(s.canReturn), s.recreate)
	m.add(1, s.restart)
}

func (s *story) createTwins() {
	s.world = s.withTwin(pick(s.t, "sample", s.subjects()), rapid.Bool().Draw(s.t, "elsewhere"))
	s.fates = make([]fate, len(s.samples))
	s.createAll()
}

// createLate creates one sample after those that need it. Nothing follows, since any later
// event would wake an operator that had missed that one.
func (s *story) createLate() {
	late := pick(s.t, "sample", s.where(s.isDependency))
	users := s.users(late)
	for _, i := range s.where(func(i int) bool { return i != late }) {
		s.apply(i, slices.Contains(users, i))
	}
	if rapid.Bool().Draw(s.t, "settle") {
		s.settle()
	}
	s.apply(late, false)
	for _, i := range users {
		s.apply(i, true) // A webhook may have refused it the first time.
	}
}

func (s *story) tamper(deed scenarios.Deed) {
	const choices = 60 // A multiple of every small number, so that each of a few things is as likely.
	s.steps = append(s.steps, scenarios.Step{Verb: scenarios.Tamper, Pos: s.pos, Deed: deed, Pick: 1 + pick(s.t, "pick", upTo(choices))})
}

// occupy lets a subject come back to find a child's name taken. It is then deleted for
// good, since a correct operator would wait for ever.
func (s *story) occupy(i int) {
	s.settle()
	s.removePlainly(i)
	s.tamper(scenarios.Occupy)
	s.apply(i, true)
	s.settle()
	s.removePlainly(i)
	s.fates[i] = orphaned
}

// undefine deletes a subject's CRD, as uninstalling a chart does, and installs it again
// once it has gone: no operator is meant to start without.
func (s *story) undefine(i int) {
	crd := s.samples[i].crd.object
	instances := s.where(func(j int) bool {
		return s.samples[j].crd != nil && s.samples[j].crd.object == crd && s.fates[j] == live
	})
	for _, j := range instances {
		s.delete(slices.DeleteFunc(s.users(j), func(k int) bool { return slices.Contains(instances, k) }), metav1.DeletePropagationBackground)
	}
	s.unusually(func() {
		s.steps = append(s.steps, deletion(crd, metav1.DeletePropagationBackground),
			scenarios.Step{Verb: scenarios.Install, Pos: crd.Pos, Objects: []scenarios.Object{crd}, Optional: true})
	})
	for _, j := range instances {
		s.fates[j] = deleted
	}
}
