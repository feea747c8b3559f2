package report

import (
	"maps"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// open is the end of a span that outlasts the run.
const open = -1

// object is a name in the cluster or in a remote. One that is deleted and made
// again has several spans.
type object struct {
	Name string `json:"name"`
	// Subject is true for the object that the violation is about.
	Subject bool `json:"subject,omitempty"`
	// Duplicates lists the steps at which it was made as one of several alike.
	Duplicates  []int       `json:"duplicates,omitempty"`
	Live        []span      `json:"live,omitempty"`
	Terminating []span      `json:"terminating,omitempty"`
	Finalizers  []finalizer `json:"finalizers,omitempty"`
}

type finalizer struct {
	Name string `json:"name"`
	Held []span `json:"held"`
}

// span runs from one step to another.
type span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// follow opens or closes the last span so that it agrees with a state at a step.
func follow(spans []span, holds bool, step int) []span {
	switch held := len(spans) > 0 && spans[len(spans)-1].To == open; {
	case holds && !held:
		return append(spans, span{step, open})
	case held && !holds:
		spans[len(spans)-1].To = step
	}
	return spans
}

func lifeOf(ref trace.Ref, changes []trace.Change) object {
	o := object{Name: ref.String()}
	for _, c := range changes {
		marked := objects.Marks(c.New) > 0
		o.Live, o.Terminating = follow(o.Live, c.New != nil && !marked, c.Step), follow(o.Terminating, marked, c.Step)
		var names []string
		if c.New != nil {
			names = c.New.GetFinalizers()
		}
		for _, name := range names {
			if !slices.ContainsFunc(o.Finalizers, func(f finalizer) bool { return f.Name == name }) {
				o.Finalizers = append(o.Finalizers, finalizer{Name: name})
			}
		}
		for i, f := range o.Finalizers {
			o.Finalizers[i].Held = follow(f.Held, slices.Contains(names, f.Name), c.Step)
		}
	}
	return o
}

// addObjects lists what the run changed, in order of appearance, and ties each
// step to the objects that it is about.
func (b *builder) addObjects() {
	positions := map[trace.Ref]int{}
	for _, c := range b.trace.Changes {
		ref := trace.RefOf(c.Object())
		subject := ref == b.violation.Object
		if _, known := positions[ref]; !known && (subject || (c.Step > 0 && ref.IsState())) {
			life := lifeOf(ref, b.history[ref])
			life.Subject, positions[ref] = subject, len(b.Objects)
			b.Objects = append(b.Objects, life)
		}
		if at, known := positions[ref]; known {
			b.tie(c.Step, at)
		}
	}
	byKey := map[string][]int{}
	for _, ref := range slices.SortedFunc(maps.Keys(positions), trace.Ref.Compare) {
		byKey[ref.Key()] = append(byKey[ref.Key()], positions[ref])
	}
	about := make([][]int, len(b.Steps))
	for i, s := range b.trace.Steps {
		if at, known := positions[s.Object]; known {
			about[i] = []int{at}
		} else if s.Kind == trace.Reconcile {
			about[i] = reconciled(s, positions, byKey)
		}
		b.tie(i, about[i]...)
		b.tie(i, about[b.Steps[i].Within]...)
	}
	b.addRemoteObjects()
	for i, s := range b.Steps {
		if s.Within != 0 {
			b.tie(s.Within, b.Steps[i].Objects...)
		}
	}
}

// reconciled returns the objects that a reconcile, which knows only its key, may be
// for: the first that it read under that key, or else all that have it.
func reconciled(s *trace.Step, positions map[trace.Ref]int, byKey map[string][]int) []int {
	for _, r := range s.Reads {
		if at, known := positions[r.Object]; known && r.Object.Key() == s.Object.Key() {
			return []int{at}
		}
	}
	return byKey[s.Object.Key()]
}

func (b *builder) addRemoteObjects() {
	positions := map[string]int{}
	for i, s := range b.trace.Steps {
		for _, name := range slices.Concat(s.Removed, s.Made) {
			at, known := positions[name]
			if !known {
				at, positions[name] = len(b.Objects), len(b.Objects)
				b.Objects = append(b.Objects, object{Name: name})
			}
			o, made := &b.Objects[at], slices.Contains(s.Made, name)
			o.Live = follow(o.Live, made, i)
			// A violation about what a remote holds names the step that made it.
			o.Subject = o.Subject || (made && b.history[b.violation.Object] == nil && slices.Contains(b.violation.Evidence, i))
			b.tie(i, at)
		}
		for _, content := range s.Written {
			if at, known := positions[content.Name]; known {
				b.tie(i, at)
			}
		}
	}
}

// markDuplicates makes subjects of what the evidence of no-duplicates has made, and of nothing else.
func (b *builder) markDuplicates() {
	if b.violation.Property != "no-duplicates" {
		return
	}
	made := map[string][]int{}
	for _, i := range b.violation.Evidence {
		if i < 0 || i > b.trace.Last() {
			continue
		}
		for _, name := range b.trace.Steps[i].Made {
			made[name] = append(made[name], i)
		}
	}
	for _, c := range b.trace.Changes {
		if ref := trace.RefOf(c.Object()); c.New != nil && ref.Kind == b.violation.Object.Kind && slices.Contains(b.violation.Evidence, c.Step) {
			made[ref.String()] = append(made[ref.String()], c.Step)
		}
	}
	for i, o := range b.Objects {
		b.Objects[i].Subject, b.Objects[i].Duplicates = made[o.Name] != nil, made[o.Name]
	}
}

func (b *builder) tie(step int, positions ...int) {
	s := &b.Steps[step]
	for _, at := range positions {
		if !slices.Contains(s.Objects, at) {
			s.Objects = append(s.Objects, at)
		}
	}
}
