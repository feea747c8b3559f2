package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/scenarios"
)

// sample is an object that a scenario may apply.
type sample struct {
	*object
	// path is where it was found, or "" for one that was made.
	path string
	// changes says how it differs from what is written there.
	changes notes
	// rank is lower for one that is likelier to be realistic.
	rank int
	// stored is the object with its defaults, once the server has taken it.
	stored *object
	// refusal says why it cannot be used.
	refusal string
}

// The ranks of samples. One that had to be mended comes a little later than its place.
const (
	inSamples = 10 * iota
	inExamples
	elsewhere
	inDocuments
	inTests
	// stub is one with an empty spec, as a scaffold leaves it.
	stub

	mended = 15
)

func (s *sample) kind() schema.GroupKind { return s.GroupVersionKind().GroupKind() }

// is reports whether two samples would be the same object in the cluster.
func (s *sample) is(other *object) bool {
	return s.kind() == other.GroupVersionKind().GroupKind() && s.GetName() == other.GetName() && sameNamespace(s.GetNamespace(), other.GetNamespace())
}

// sampler holds every sample of a repository, and what trial runs taught about them.
type sampler struct {
	*installation
	// all is in the order of preference.
	all []*sample
	// named is true if --samples chose them.
	named bool
	// watched and listed are the built-in kinds that the operator looks at.
	watched, listed []schema.GroupVersionKind
	skipped         []skipped
	// examples holds the sample that was made for each CRD that needed one.
	examples map[definition]*sample
	// provided are the objects that --with adds to the samples that are found.
	provided []*sample
	// chosen is the present choice.
	chosen *choice
}

type skipped struct {
	*sample
	reason string
}

func findSamples(t *tree, in *installation, named []string, with string) (*sampler, error) {
	s := &sampler{installation: in, named: len(named) > 0, examples: map[definition]*sample{}}
	if err := s.takeFrom(with); err != nil {
		return nil, err
	}
	for _, path := range named {
		loaded, err := source{Path: path}.verbatim()
		if err != nil {
			return nil, fmt.Errorf("--samples: %w", err)
		}
		for _, o := range loaded.objects {
			s.all = append(s.all, s.newSample(o, path))
		}
	}
	if !s.named {
		s.search(t)
	}
	if s.choose(); s.named && len(s.chosen.subjects) == 0 && len(s.all) > 0 {
		first := s.all[max(0, slices.IndexFunc(s.all, func(c *sample) bool { return c.refusal != "" }))]
		return nil, fmt.Errorf("--samples names nothing that can be applied: %s: %s: %s", first.path, label(first.object), cmp.Or(first.refusal, "it is among the manifests"))
	}
	return s, nil
}

// plainSampleKinds are looked for in the examples of an operator that has no CRD.
var plainSampleKinds = []string{"ConfigMap", "Secret", "Service", "Ingress", "Deployment", "StatefulSet", "Pod", "Job", "PersistentVolumeClaim", "ServiceAccount"}

var basicExample = regexp.MustCompile(`\b(basic|minimal|simple)\b`)

func (s *sampler) search(t *tree) {
	var kinds []string
	for _, crd := range s.own {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	for _, f := range t.files {
		found := f.of(kinds...)
		if len(s.own) == 0 && t.under(f.path, sampleFolders, demoFolders) {
			found = f.of(plainSampleKinds...)
		}
		for _, o := range found {
			isOwn := s.own.of(o.GroupVersionKind().GroupKind()) != nil || len(s.own) == 0
			if isOwn && o.GetName()+o.GetGenerateName() != "" && !isPatch(f.path) && !t.under(f.path, []string{"templates"}) {
				c := s.newSample(o, f.path)
				c.rank += t.sampleRank(f)
				s.all = append(s.all, c)
			}
		}
	}
	isOld := func(c *sample) int {
		crd := s.own.of(c.kind())
		return points(1, crd != nil && mainVersion(crd) != c.GroupVersionKind().Version)
	}
	// The basic example is called so, or has the shortest path.
	isSpecial := func(c *sample) int { return points(1, !basicExample.MatchString(filepath.Base(c.path))) }
	slices.SortStableFunc(s.all, func(a, b *sample) int {
		return cmp.Or(a.rank-b.rank, isOld(a)-isOld(b), isSpecial(a)-isSpecial(b), len(a.path)-len(b.path))
	})
}

func (t *tree) sampleRank(f *file) int {
	switch {
	case t.under(f.path, testFolders):
		return inTests
	case f.isProse():
		return inDocuments
	case t.under(f.path, sampleFolders), strings.HasSuffix(strings.TrimSuffix(f.path, filepath.Ext(f.path)), "cr"):
		return inSamples
	case t.under(f.path, demoFolders), strings.Contains(t.name(f.path), "example"), strings.Contains(t.name(f.path), "sample"):
		return inExamples
	}
	return elsewhere
}

func (s *sampler) newSample(original *object, path string) *sample {
	of := s.crds.shapeOf(original)
	c := &sample{object: original, path: path}
	if !s.named {
		c.object, c.changes = mend(original, of)
		slices.Sort(c.changes)
	}
	if only := s.watchedNamespace(); only != "" && c.GetNamespace() != "" && c.GetNamespace() != only && !s.named && s.cluster.isNamespaced(c.object) {
		c.SetNamespace("")
		c.changes.add("moved to the namespace that the operator watches")
	}
	known := of.Properties["spec"].Properties
	isStub := len(known) > 0
	for _, spec := range mappings(original.Object["spec"]) {
		for name := range spec {
			_, isKnown := known[name]
			isStub = isStub && !isKnown
		}
	}
	// Where no field is required, an empty spec is the basic example.
	c.rank = points(stub, isStub && (len(c.changes) > 0 || original.Object["spec"] == nil)) + points(mended, len(c.changes) > 0)
	return c
}

func (s *sampler) example(crd definition) *sample {
	if s.examples[crd] == nil {
		s.examples[crd] = &sample{object: example(crd, s.cluster)}
		s.all = append(s.all, s.examples[crd])
	}
	return s.examples[crd]
}

// accepts tries a sample on the server, once.
func (s *sampler) accepts(c *sample) bool {
	if c.stored == nil && c.refusal == "" {
		var err error
		if c.stored, err = s.cluster.store(c.object); err != nil {
			c.refusal = firstLine(err.Error())
		} else if c.GetName() == "" {
			c.refusal = "it has no name"
		} else if unknown, _ := s.cluster.server.UnknownFields(c.object); len(unknown) > 0 {
			c.refusal = unknown[0]
		}
	}
	return c.refusal == "" && !slices.ContainsFunc(s.skipped, func(k skipped) bool { return reflect.DeepEqual(k.Object, c.Object) })
}

func (s *sampler) skip(target scenarios.Target, reason string) bool {
	all := slices.Concat(s.chosen.subjects, s.chosen.support, s.chosen.standing)
	matching := best(all, func(c *sample) int {
		return points(2, c.GetKind() == target.Kind && c.GetName() == target.Name) + points(1, c.GetNamespace() == target.Namespace)
	})
	if len(matching) == 0 || matching[0].GetKind() != target.Kind || matching[0].GetName() != target.Name {
		return false
	}
	s.skipped = append(s.skipped, skipped{matching[0], firstLine(reason)})
	s.choose()
	return true
}

// learn adds a kind to one of the sampler's lists, and reports whether the choice has grown.
func (s *sampler) learn(kinds *[]schema.GroupVersionKind, kind schema.GroupVersionKind) bool {
	if slices.Contains(*kinds, kind) || !s.cluster.isBuiltIn(kind) {
		return false
	}
	before := s.chosen.size()
	*kinds = append(*kinds, kind)
	// The order in which an operator starts its watches must not matter.
	slices.SortFunc(*kinds, func(a, b schema.GroupVersionKind) int { return cmp.Compare(a.String(), b.String()) })
	s.choose()
	return s.chosen.size() > before
}

// source refers to the sample's file if that yields it as it is.
func (s *sample) source(t *tree) source {
	if s.path == "" {
		return inline(s.object, "Made by reconsim. Give it realistic values.")
	}
	for _, only := range [][]string{nil, {selector(s.object)}} {
		if len(s.changes) > 0 {
			break
		}
		if loaded, err := (source{Path: s.path, Only: only}).verbatim(); err == nil && len(loaded.objects) == 1 && reflect.DeepEqual(loaded.objects[0], s.object) {
			return loaded
		}
	}
	return inline(s.object, "From "+firstLine(s.origin(t))+".")
}

func (s *sample) origin(t *tree) string {
	if s.path == "" {
		return "made from the schema"
	}
	return strings.Join(append([]string{t.name(s.path)}, s.changes...), ", ")
}
