package controlplane

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// Outcome is what becomes of a workload's Pods once their start-up time has passed.
type Outcome int

const (
	// Ready brings them to ready, and on to success if they run to completion.
	Ready Outcome = iota
	// Hold keeps them starting. What is already ready stays so.
	Hold
	// Fail makes their containers fail.
	Fail
	// Run brings them to ready, and no further.
	Run
	// Ignore leaves the workload as it is, and makes no Pod for it.
	Ignore
)

type outcomeRule struct {
	kind, namespace, name string
	outcome               Outcome
}

func (r outcomeRule) matches(key objectKey) bool {
	prefix, wild := strings.CutSuffix(r.name, "*")
	return (r.kind == "" || r.kind == key.kind) && (r.namespace == "" || r.namespace == key.namespace) &&
		(r.name == key.name || wild && strings.HasPrefix(key.name, prefix))
}

// memory is what a controller knows of an object beyond what is stored.
type memory struct {
	// given is true for what was in the cluster when it was set up.
	given bool
	// begun is the generation that a move was last made for.
	begun int64
	// aim is the state that the object is on its way to, and arrives is when it gets there.
	aim     string
	arrives time.Time
	// stalledUntil puts off every move.
	stalledUntil time.Time
	mishap       mishap
	job          *tally
	// hosted is true for a Pod whose Node has existed.
	hosted bool
	// published is what a Service's Endpoints were last given.
	published *endpoints
	// answered is the content that a stand-in last gave a status for.
	answered map[string]any
}

// arrival returns when the object reaches a state. The time that it takes is drawn once.
func (l *look) arrival(aim string, takes func() time.Duration) time.Time {
	if l.aim != aim {
		l.aim, l.arrives = aim, l.now.Add(takes())
	}
	return l.arrives
}

// A controller decides what to do next about the object of a duty.
type controller func(*look) intent

func controllerFor[T object](next func(*look, T) intent) controller {
	return func(l *look) intent {
		if obj, ok := l.node.typed.(T); ok {
			return next(l, obj)
		}
		return intent{}
	}
}

// workloadController adds what is common to the kinds that make Pods: they can be left
// alone, can stall, and call their first move after a change of the spec "start".
func workloadController[T object](next func(*look, T) intent, risks ...Mishap) controller {
	return controllerFor(func(l *look, obj T) intent {
		if l.outcomeOf(l.node) == Ignore {
			return intent{}
		}
		i := next(l, obj)
		if l.begun != obj.GetGeneration() && i.write != nil && i.at.IsZero() {
			i.verb = "start"
		}
		if i.at.IsZero() {
			i.risks = risks
		}
		return i
	})
}

var controllers = map[schema.GroupResource]controller{
	deploymentKind.GroupResource: workloadController(nextForDeployment, Stall),
	replicaSetKind.GroupResource: controllerFor(nextForReplicaSet),
	statefulKind.GroupResource:   workloadController(nextForStatefulSet, Stall),
	daemonKind.GroupResource:     workloadController(nextForDaemonSet, Stall),
	jobKind.GroupResource:        workloadController(nextForJob),
	cronJobKind.GroupResource:    controllerFor(nextForCronJob),
	podKind.GroupResource:        controllerFor(nextForPod),
	nodeKind.GroupResource:       controllerFor(nextForNode),
	serviceKind.GroupResource:    controllerFor(nextForService),
	endpointsKind.GroupResource:  controllerFor(nextForEndpoints),
	claimKind.GroupResource:      controllerFor(nextForClaim),
	volumeKind.GroupResource:     controllerFor(nextForVolume),
	budgetKind.GroupResource:     controllerFor(nextForBudget),
	namespaces:                   nextForNamespace,
}

func (p *Plane) controllerAt(key objectKey) controller {
	if rule := p.statusRuleFor(key); rule != nil {
		return rule.next
	}
	if builtIn := controllers[key.GroupResource]; builtIn != nil {
		return builtIn
	}
	return certManager[key.GroupResource]
}

// observeWorkloads wakes the duties that a change concerns. was is the object's node before it.
func (p *Plane) observeWorkloads(ctx context.Context, key objectKey, c apiserver.Change, was *node) {
	n := p.nodes[key]
	var before metav1.Object
	if was != nil {
		if before = was.typed; was != n && was.duty != nil {
			p.wake(was.duty)
		}
	}
	p.shelve(key, n, before, c.Typed)
	if n != nil {
		n.typed = c.Typed
		p.engage(n)
		if n.duty != nil && !onlyOthersStatus(ctx, c) {
			p.wake(n.duty)
		}
	}
	for _, d := range p.readersOf(key, before, c.Typed) {
		p.wake(d)
	}
}

// engage gives an object its duty, if any controller cares for it.
func (p *Plane) engage(n *node) {
	if n.duty != nil {
		return
	}
	if decide := p.controllerAt(n.key); decide != nil {
		n.duty = &duty{node: n, decide: decide, serial: p.changes, memory: memory{given: !p.furnished}}
	}
}

// onlyOthersStatus reports whether a change is someone else's write of a workload's status,
// as a test makes to play a failure. That stands until the controller has another reason to act.
func onlyOthersStatus(ctx context.Context, c apiserver.Change) bool {
	switch o := c.Typed.(type) {
	case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
	case *corev1.Pod:
		if len(o.Spec.ReadinessGates) > 0 || o.DeletionTimestamp != nil {
			return false
		}
	default:
		return false
	}
	caller, known := request.UserFrom(ctx)
	return c.Old != nil && (!known || caller.GetName() != users[Workloads]) && c.Old.GetGeneration() == c.New.GetGeneration() &&
		reflect.DeepEqual(c.Old.Object["spec"], c.New.Object["spec"])
}

// SetOutcome decides what becomes of the present and future workloads of that kind and
// name, and of their Pods. A name that ends in "*" is a prefix, and an empty kind or
// namespace matches any. The latest match wins.
func (p *Plane) SetOutcome(kind, namespace, name string, o Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcomes = append(p.outcomes, outcomeRule{kind, namespace, name, o})
	p.wakeAll()
}

func (p *Plane) wakeAll() {
	tended := slices.DeleteFunc(slices.Collect(maps.Values(p.nodes)), func(n *node) bool { return n.duty == nil })
	slices.SortFunc(tended, func(a, b *node) int { return a.duty.serial - b.duty.serial })
	for _, n := range tended {
		p.wake(n.duty)
	}
}

func (p *Plane) outcome(keys ...objectKey) Outcome {
	for _, rule := range slices.Backward(p.outcomes) {
		if slices.ContainsFunc(keys, rule.matches) {
			return rule.outcome
		}
	}
	return Ready
}

// outcomeOf also goes by the workloads that an object is part of.
func (p *Plane) outcomeOf(n *node) Outcome {
	if len(p.outcomes) == 0 {
		return Ready
	}
	var keys []objectKey
	for _, part := range p.lineage(n) {
		keys = append(keys, part.key)
	}
	return p.outcome(keys...)
}

// lineage returns an object, the workload that controls it, and the one that controls that.
func (p *Plane) lineage(n *node) []*node {
	line := []*node{n}
	for len(line) < 3 {
		if n = p.controllerOf(n.typed); n == nil {
			break
		}
		switch n.typed.(type) {
		case *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *appsv1.DaemonSet, *batchv1.Job, *batchv1.CronJob:
			line = append(line, n)
		default:
			return line
		}
	}
	return line
}
