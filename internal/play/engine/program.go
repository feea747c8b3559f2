package engine

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/operator/build"
	"github.com/reconsim/reconsim/internal/operator/network"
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

// Lack is something that an operator asked for and the simulator does not have.
type Lack struct {
	// What is such as "the host api.example.com".
	What string
	// AtWork is true if a reconcile or a webhook asked for it.
	AtWork bool `json:",omitempty"`
	// Key, for an API that the cluster does not serve, is that of a reconcile that it failed.
	Key string `json:",omitempty"`
}

// Want is a kind that a program has looked for, whether or not it is served.
type Want struct {
	Kind    schema.GroupVersionKind
	Watched bool
}

// programs is what a run keeps of its programs.
type programs struct {
	// running has those whose process is still to be ended. Only the scheduler's
	// goroutine uses it.
	running []*process.Process
	lacks   []Lack
	wanted  []Want
	// missed has the reconciles that asked discovery for an API in vain.
	missed []missedAPI
}

type missedAPI struct {
	path      string
	reconcile *trace.Step
}

// allLacks adds the APIs that reconciles failed for. To ask for an optional one is no lack.
func (p *programs) allLacks() []Lack {
	lacks := p.lacks
	for _, m := range p.missed {
		lack := Lack{What: "the API " + strings.TrimPrefix(m.path, "/apis/"), AtWork: true, Key: m.reconcile.Object.Key()}
		if m.reconcile.Error != "" && !slices.Contains(lacks, lack) {
			lacks = append(lacks, lack)
		}
	}
	return lacks
}

func (r *run) missedAPI(task *process.Task, path string) {
	if task != nil && task.Process.IsProgram() && task.Step != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.programs.missed = append(r.programs.missed, missedAPI{path, task.Step})
	}
}

func (s *Subject) program(spec process.Spec) Program {
	at := slices.IndexFunc(s.Programs, func(p Program) bool { return p.Name == spec.Name && p.Version == spec.Version })
	if at < 0 || spec.Main == "" {
		return Program{}
	}
	return s.Programs[at]
}

// runPrograms gives programs turns until they and the rest of the run are all blocked.
func (r *run) runPrograms() {
	for ran := len(r.programs.running) > 0; ran; {
		ran = false
		for _, p := range slices.Clone(r.programs.running) {
			r.bubble.Idle()
			dead := p.Dead()
			if ran = p.Run() || ran; dead {
				r.programs.running = slices.DeleteFunc(r.programs.running, func(other *process.Process) bool { return other == p })
			}
		}
	}
}

// programConfig readies the next life of a replica. It has no Pod if the run cannot go on.
func (r *run) programConfig(replica *replica) program.Config {
	o := replica.operator
	own, err := pod.New(r.server, o.program.Program, replica.actor)
	if err != nil {
		r.giveUp(fmt.Sprintf("the program %s cannot start: %v", o.spec.Name, err))
	}
	return program.Config{
		Binary: o.program.Binary, Pod: own, Chance: r.draw("life " + replica.actor), Alone: len(o.replicas) == 1,
		Idle: r.bubble.Idle, Alive: r.bubble.Alive, Refused: r.lack, Wants: r.want,
	}
}

// podStreams are the only calls that dial the API server themselves.
const podStreams = "exec, attach or port-forward on a Pod"

// dial refuses a connection that does not carry HTTP, in a step of its own.
func (r *run) dial(task *process.Task, req *http.Request) error {
	address, _ := url.QueryUnescape(req.URL.Opaque) // The program has escaped it.
	what, g := "the host "+address, gateFor(task, trace.Remote)
	if host, _, _ := net.SplitHostPort(address); network.IsAPIHost(host) {
		what, address = podStreams, "a Pod"
	}
	g.step.Action, g.step.Call = "connect to "+address, &trace.Call{Verb: req.Method, URL: address}
	_, err := r.exchange(req, g, func(*trace.Step) (reply, error) { //nolint:bodyclose // There is never a response.
		r.lack(task, what)
		return reply{}, network.ErrRefused
	})
	return err
}

// lack notes what a task asked for in vain.
func (r *run) lack(task *process.Task, what string) {
	if task == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.programs.lacks, func(l Lack) bool { return l.What == what })
	if at < 0 {
		at, r.programs.lacks = len(r.programs.lacks), append(r.programs.lacks, Lack{What: what})
	}
	r.programs.lacks[at].AtWork = r.programs.lacks[at].AtWork || task.Step != nil
}

// hindered reports whether a reconcile has asked for something in vain. Its retries and
// polls would go on for ever, and no property will judge them, so they are not waited for.
func (r *run) hindered() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Hinder(r.programs.lacks)
}

// Hinder reports whether any of these kept a reconcile or a webhook from its work.
func Hinder(lacks []Lack) bool {
	return slices.ContainsFunc(lacks, func(l Lack) bool { return l.AtWork })
}

func (r *run) want(kind schema.GroupVersionKind, watched bool) {
	if wanted := (Want{kind, watched}); !slices.Contains(r.programs.wanted, wanted) {
		r.programs.wanted = append(r.programs.wanted, wanted)
	}
}

// pods returns the Pods of an operator, if it is a program with a Deployment.
func (r *run) pods(o *operator) (pods []*unstructured.Unstructured, err error) {
	if o.program.Deployment == "" {
		return nil, nil
	}
	for _, replica := range o.replicas {
		own, err := pod.New(r.server, o.program.Program, replica.actor)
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

func (r *run) installing(step *trace.Step) context.Context {
	return withOrigin(r.ctx, origin{step: step, keep: true})
}

// leaveAlone keeps the stand-ins for workloads from a program's own, whose Pods are the run's.
func (r *run) leaveAlone(p Program) {
	if namespace, name, deployed := strings.Cut(p.Deployment, "/"); deployed {
		r.server.SetOutcome("", namespace, name, controlplane.Ignore)
	}
}

func (r *run) makePods(o *operator, step *trace.Step) error {
	pods, err := r.pods(o)
	for _, object := range pods {
		if err == nil {
			r.server.SetOutcome("Pod", object.GetNamespace(), object.GetName(), controlplane.Ignore)
			err = r.server.Restore(r.installing(step), object)
		}
	}
	return err
}

// replaceManifests goes from one version's manifests to another's, as helm upgrade does:
// it installs what is new or differs, and deletes what has gone, except CRDs and Namespaces.
func (r *run) replaceManifests(o *operator, next Program, step *trace.Step) error {
	gone, _ := r.pods(o) // There are none if their Deployment has been deleted.
	r.leaveAlone(next)
	before := map[trace.Ref]*unstructured.Unstructured{}
	for _, object := range o.program.Install {
		before[trace.RefOf(object.Unstructured)] = object.Unstructured
	}
	for _, object := range definitionsFirst(next.Install) {
		ref := trace.RefOf(object.Unstructured)
		if !reflect.DeepEqual(before[ref], object.Unstructured) {
			if err := store(r.installing(step), r.installing(step), r.server, object, r.server.Install); err != nil {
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
			at, err := r.locate(object.GroupVersionKind(), object.GetNamespace(), object.GetName())
			if err == nil {
				err = r.remove(origin{step: step, keep: true}, at.path(at.Name), "", nil)
			}
			if err != nil {
				return err
			}
		}
	}
	o.program = next
	return r.makePods(o, step)
}
