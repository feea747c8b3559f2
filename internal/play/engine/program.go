package engine

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/pod"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/operator/program"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Program is one version of an operator, with all that its scenario left open worked
// out, and built.
type Program struct {
	scenarios.Program
	Binary build.Binary
}

// Want is a kind that a program has looked for, whether or not it is served.
type Want struct {
	Kind    schema.GroupVersionKind
	Watched bool
}

func (s *Subject) program(spec process.Spec) Program {
	at := slices.IndexFunc(s.Programs, func(p Program) bool { return p.Name == spec.Name && p.Version == spec.Version })
	if at < 0 || spec.Main == "" {
		return Program{}
	}
	return s.Programs[at]
}

// runPrograms gives programs turns until they and the rest of the run are all blocked.
func (f *fleet) runPrograms() {
	for ran := len(f.running) > 0; ran; {
		ran = false
		for _, p := range slices.Clone(f.running) {
			f.bubble.Idle()
			dead := p.Dead()
			if ran = p.Run() || ran; dead {
				f.running = slices.DeleteFunc(f.running, func(other *process.Process) bool { return other == p })
			}
		}
	}
}

// programConfig readies the next life of a replica. It has no Pod if the run cannot go on.
func (f *fleet) programConfig(replica *replica) program.Config {
	o := replica.operator
	own, err := pod.New(f.server, o.program.Program, replica.actor)
	if err != nil {
		f.giveUp(fmt.Sprintf("the program %s cannot start: %v", o.spec.Name, err))
	}
	return program.Config{
		Binary: o.program.Binary, Pod: own, Chance: f.chance.draw("life " + replica.actor), Alone: len(o.replicas) == 1,
		Idle: f.bubble.Idle, Alive: f.bubble.Alive, Refused: f.lack, Wants: f.want, Opening: f.openingOf(replica),
	}
}

func (f *fleet) want(kind schema.GroupVersionKind, watched bool) {
	if wanted := (Want{kind, watched}); !slices.Contains(f.wanted, wanted) {
		f.wanted = append(f.wanted, wanted)
	}
}

// pods returns the Pods of an operator, if it is a program with a Deployment.
func (f *fleet) pods(o *operator) (pods []*unstructured.Unstructured, err error) {
	if o.program.Deployment == "" {
		return nil, nil
	}
	for _, replica := range o.replicas {
		own, err := pod.New(f.server, o.program.Program, replica.actor)
		var object *unstructured.Unstructured
		if err == nil {
			object, err = own.Object()
		}
		if err != nil {
			return nil, &scenarios.Error{Pos: o.program.Pos, Cause: err.Error()}
		}
		pods = append(pods, object)
	}
	return pods, nil
}

// leaveAlone keeps the controllers of workloads from a program's own, whose Pods are the run's.
func (f *fleet) leaveAlone(p Program) {
	if namespace, name, deployed := strings.Cut(p.Deployment, "/"); deployed {
		f.server.SetOutcome("", namespace, name, controlplane.Ignore)
	}
}

func (f *fleet) makePods(o *operator, step *trace.Step) error {
	pods, err := f.pods(o)
	for _, object := range pods {
		if err == nil {
			f.server.SetOutcome("Pod", object.GetNamespace(), object.GetName(), controlplane.Ignore)
			err = f.server.Restore(f.installing(step), object)
		}
	}
	return err
}

// replaceManifests goes from one version's manifests to another's, as helm upgrade does:
// it installs what is new or differs, and deletes what has gone, except CRDs and Namespaces.
func (f *fleet) replaceManifests(o *operator, next Program, step *trace.Step) error {
	gone, _ := f.pods(o) // There are none if their Deployment has been deleted.
	f.leaveAlone(next)
	before := map[trace.Ref]*unstructured.Unstructured{}
	for _, object := range o.program.Install {
		before[trace.RefOf(object.Unstructured)] = object.Unstructured
	}
	for _, object := range definitionsFirst(next.Install) {
		ref := trace.RefOf(object.Unstructured)
		if !reflect.DeepEqual(before[ref], object.Unstructured) {
			if err := store(f.installing(step), f.installing(step), f.server, object, f.server.Install); err != nil {
				return err
			}
		}
		delete(before, ref)
	}
	for _, object := range o.program.Install {
		if before[trace.RefOf(object.Unstructured)] != nil && !isDefinition(object) {
			gone = append(gone, object.Unstructured)
		}
	}
	if next.Name != o.program.Name || next.Version != o.program.Version {
		for _, object := range gone {
			at, err := f.kubectl.locate(object.GroupVersionKind(), object.GetNamespace(), object.GetName())
			if err == nil {
				err = f.kubectl.remove(origin{step: step, keep: true}, at.path(at.Name), "", nil)
			}
			if err != nil {
				return err
			}
		}
	}
	o.program = next
	return f.makePods(o, step)
}
