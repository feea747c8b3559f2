package runner

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/cluster/memo"
	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// variants is how many further plain runs may be played to tell chance from cause. Their
// seeds count down from -1.
const variants = 4

// baselines are the plain runs that the others are compared with.
type baselines struct {
	runner *Runner
	serial bool
	// slow is true if the operators do things long after they look quiet, so that
	// every run must be patient.
	slow bool
	// focus is that of the job in hand.
	focus string
	// err is the stall of a baseline that was made on demand.
	err error
	// own is for the scenario's own steps, and others for the latest other ones.
	own    *comparison
	others *memo.Cache[plainRun, *comparison]
	// first is the first run of the scenario's own steps. inherited says, by property, whether
	// only later ones break it.
	first     *engine.Played
	inherited map[string]bool
	fresh     *memo.Cache[plainRun, *properties.Baseline]
	// lasting has the cycles that have been seen to go on for all of `within`.
	lasting map[uint64]bool
	// empty is keyed by the steps that change which operators run.
	empty map[string]*properties.Baseline
}

// plainRun names a run in the plain order.
type plainRun struct {
	steps    uint64
	patience engine.Patience
	variant  int
}

// So many of each are remembered at least. Lifecycles often come to the same specs, and
// a hunt comes back to a lifecycle with other faults.
const keptComparisons, keptFreshInstalls = 3, 12

func hashOf(steps []scenarios.Step) uint64 {
	encoded, _ := json.Marshal(steps) // They have been sent to a worker in this form.
	return objects.Hash(encoded)
}

type comparison struct {
	steps     []scenarios.Step
	reference func() *properties.Baseline
	variants  [variants]func() *properties.Baseline
	// late is true once the reference has shown a change long after it looked quiet.
	late bool
}

func (r *Runner) baselines(job Job) (*baselines, error) {
	at, serial := 0, job.Serial
	if serial {
		at = 1
	}
	if r.known[at] != nil && r.known[at].err == nil {
		return r.known[at], nil
	}
	b := &baselines{runner: r, serial: serial, empty: map[string]*properties.Baseline{}, inherited: map[string]bool{}, lasting: map[uint64]bool{}}
	b.others, b.fresh = memo.New[plainRun, *comparison](keptComparisons), memo.New[plainRun, *properties.Baseline](keptFreshInstalls)
	steps := StepsOf(r.scenario, Job{})
	plan := engine.Plan{Directed: true, Serial: serial, Patience: engine.Throughout, Journal: job.Journal}
	played, err := engine.Play(&r.subject.Subject, r.withSteps(steps), plan)
	if err != nil {
		return nil, err
	}
	if played.BadInput != nil && r.scenario.Expect == nil && len(played.Lacks) == 0 {
		return nil, played.BadInput
	}
	b.first, b.own = played.Kept(), b.compareWith(steps, engine.Throughout)
	reference := b.usable(played, steps)
	// What goes wrong only after a long quiet must go wrong in the runs that are judged.
	b.slow = played.Late || reference == nil && patienceFor(b.wrong(played, steps)) > engine.Hasty
	b.own.reference = func() *properties.Baseline { return reference }
	r.known[at] = b
	return b, nil
}

func (b *baselines) compareWith(steps []scenarios.Step, patience engine.Patience) *comparison {
	c := &comparison{steps: steps}
	plain := func(seed int64) func() *properties.Baseline {
		return sync.OnceValue(func() *properties.Baseline {
			plan := engine.Plan{Seed: seed, Directed: true, Serial: b.serial, Patience: patience, Variant: int(-seed)}
			if patience == engine.Hasty {
				plan.EndsAfter = trace.Heal // Whatever differs from it is held against a patient one, which is whole.
			}
			played, err := b.perform(&b.runner.subject.Subject, b.runner.withSteps(steps), plan)
			if err != nil {
				b.err = err
				return nil
			}
			c.late = c.late || (played.Late && seed == ReferenceSeed)
			return b.usable(played, steps)
		})
	}
	c.reference = plain(ReferenceSeed)
	for i := range c.variants {
		c.variants[i] = plain(-1 - int64(i))
	}
	return c
}

// repeats yields plain runs, each with one of its variants. The scenario's own steps come
// first, since their variants are played only once for all seeds. Other steps get half as many.
func (b *baselines) repeats(compared *comparison) iter.Seq2[*properties.Baseline, *properties.Baseline] {
	return func(yield func(first, again *properties.Baseline) bool) {
		for i, c := range slices.Compact([]*comparison{b.own, compared}) {
			for _, variant := range c.variants[:variants/(i+1)] {
				if c.reference() != nil && !yield(c.reference(), variant()) {
					return
				}
			}
		}
	}
}

// usable returns a plain run as a baseline, unless it went wrong before teardown
// and so is no yardstick.
func (b *baselines) usable(played *engine.Played, steps []scenarios.Step) *properties.Baseline {
	if !played.Ended || len(b.wrong(played, steps)) > 0 {
		return nil
	}
	return properties.NewBaseline(played.Trace)
}

// wrong returns what a plain run broke before teardown. A warning counts only if an
// operator was down.
func (b *baselines) wrong(played *engine.Played, steps []scenarios.Step) (early []trace.Violation) {
	t := played.Trace
	run := &properties.Run{Trace: t, Empty: func() *properties.Baseline { return b.emptyCluster(b.runner.withSteps(steps)) }}
	for _, property := range properties.Builtin() {
		if traits := traitsOf(property.Name); traits.OfTeardown || traits.Warns {
			continue
		}
		for _, v := range property.Check(run) {
			if v.Property = property.Name; t.Steps[v.Step].Phase != trace.Teardown && (!v.Warning || depthOf(v) == builtin.Outage) {
				early = append(early, v)
			}
		}
	}
	return early
}

// comparison returns the plain runs of some steps. Generated steps differ from seed to
// seed, so theirs are hasty unless patient is set.
func (b *baselines) comparison(steps []scenarios.Step, patient bool) *comparison {
	if reflect.DeepEqual(b.own.steps, steps) {
		return b.own
	}
	key := plainRun{steps: hashOf(steps)}
	if patient || b.slow {
		key.patience = engine.Throughout
	}
	c, known := b.others.Get(key)
	if !known {
		c = b.compareWith(steps, key.patience)
		b.others.Put(key, c)
	}
	return c
}

// emptyCluster returns the run in which the same operators come and go, and
// nothing is applied.
func (b *baselines) emptyCluster(scenario *scenarios.Scenario) *properties.Baseline {
	empty, key := *scenario, ""
	empty.Steps, empty.Given, empty.Install = nil, nil, slices.Clone(scenario.Install)
	for _, step := range scenario.Steps {
		if step.Verb == scenarios.Install || step.Verb == scenarios.Upgrade || step.Verb == scenarios.Uninstall {
			empty.Steps, key = append(empty.Steps, step), key+step.String()+"\n"
		}
	}
	if known, ok := b.empty[key]; ok {
		return known
	}
	for _, o := range scenario.Given {
		if o.GetKind() == "CustomResourceDefinition" {
			empty.Given = append(empty.Given, o)
		} else if name := o.GetNamespace(); name != "" && name != "default" {
			empty.Given = append(empty.Given, scenarios.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
			}}})
		}
	}
	empty.Install, empty.Given = append(empty.Install, empty.Given...), nil
	subject := b.runner.subject.Subject
	subject.Body = nil
	played, err := engine.Play(&subject, &empty, engine.Plan{Directed: true, Serial: b.serial, Patience: engine.Throughout})
	if b.empty[key] = nil; err != nil {
		b.err = err
	} else if played.Trace.Complete {
		b.empty[key] = properties.NewBaseline(played.Trace)
	}
	return b.empty[key]
}
