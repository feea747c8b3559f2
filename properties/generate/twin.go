package generate

import (
	"maps"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

const (
	twinSuffix = "-twin"
	// twinNamespace is where a twin keeps the name of its original.
	twinNamespace = "elsewhere"
)

// withTwin returns a world that also has a copy of a subject. Beside the original it has
// another name, and shares what they refer to. Elsewhere it has the same name, and copies
// of what it needs.
func (w *world) withTwin(i int, elsewhere bool) *world {
	next, original := *w, w.samples[i]
	next.samples = slices.Clone(w.samples)
	add := func(from sample, change func(scenarios.Object)) {
		from.Unstructured, from.copied = from.DeepCopy(), true
		change(from.Object)
		if !slices.ContainsFunc(next.samples, func(s sample) bool { return s.Target() == from.Target() }) {
			next.samples = append(next.samples, from)
		}
	}
	home := original.GetNamespace()
	elsewhere = elsewhere && original.namespaced
	for j, other := range w.samples {
		if elsewhere && j != i && other.namespaced && other.GetNamespace() == home && (other.role == support || slices.Contains(w.needed(i), j)) {
			add(other, func(o scenarios.Object) { o.SetNamespace(twinNamespace); renameOutside(o) })
		}
	}
	if elsewhere {
		add(newSample(newNamespace(twinNamespace, original.Pos), namespace, nil, w.interest), func(scenarios.Object) {})
	}
	add(original, func(o scenarios.Object) {
		if renameOutside(o); elsewhere {
			o.SetNamespace(twinNamespace)
		} else {
			o.SetName(o.GetName() + twinSuffix)
		}
		next.twins = [2]scenarios.Target{original.Target(), o.Target()}
	})
	next.arrange()
	return &next
}

// renameOutside changes the name that a copy has outside the cluster, as its user would.
func renameOutside(o scenarios.Object) {
	spec := node(o.Object).child("spec")
	for _, key := range slices.Sorted(maps.Keys(spec)) {
		if name := spec.text(key); name != "" && (key == "name" || key == "displayName") {
			spec[key] = name + twinSuffix
		}
	}
}

// claimed returns the texts by which a sample names something that is no other sample.
// Two objects that name the same may be unable to share it.
func (w *world) claimed(i int) (texts []string) {
	for _, leaf := range objects.Leaves(objects.Content(w.samples[i].Object.Object)) {
		text, isText := leaf.Value.(string)
		isClaim := w.unique || slices.ContainsFunc(leaf.Path, func(part any) bool { name, _ := part.(string); return mentions(name, claims) })
		if isText && isClaim && !slices.ContainsFunc(w.samples[i].needs, func(j int) bool { return w.samples[j].GetName() == text }) {
			texts = append(texts, text)
		}
	}
	return texts
}

func (s *story) liveTwins() []int {
	return s.where(func(i int) bool { return slices.Contains(s.twins[:], s.samples[i].Target()) && s.fates[i] == live })
}

// rivals returns the twins if both live and they claim the same thing. While they do, an
// operator may rightly fail on one, and could not follow two specs at once.
func (s *story) rivals() []int {
	pair := s.liveTwins()
	if len(pair) < 2 || len(s.claimed(pair[0])) == 0 {
		return nil
	}
	return pair
}
