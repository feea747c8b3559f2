package controlplane

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// Outcome is what becomes of a workload once its start-up time has passed.
type Outcome int

const (
	// Ready brings it to ready, or to complete if it runs to completion.
	Ready Outcome = iota
	// Hold keeps it starting. What is already ready stays so.
	Hold
	// Fail makes it fail, or become unavailable.
	Fail
	// Run brings it to ready, and no further.
	Run
	// Ignore leaves its status as it is.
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

// A workload is a stand-in's memory of one object.
type workload struct {
	// rolling is set from a change of the pod template until the new pods are ready.
	rolling bool
	// epoch counts the reasons to start again; due holds for epoch started only.
	epoch, started int
	due            time.Time
}

// progress is what a stand-in knows beyond the object itself.
type progress struct {
	// outcome is Hold while the workload is starting.
	outcome Outcome
	rolling bool
	// endless keeps a Pod from completing.
	endless bool
}

// A report is a stand-in's verdict on an object.
type report struct {
	// status is nil if the object has the right one already.
	status any
	// rolling is whether pods of the current template are still to come.
	rolling bool
	// more is set when the status is a stage that another delay will end.
	more bool
}

type standIn func(*unstructured.Unstructured, progress) (report, error)

var standIns = map[schema.GroupResource]standIn{
	{Group: "apps", Resource: "deployments"}:  standInFor(deploymentReport),
	{Group: "apps", Resource: "statefulsets"}: standInFor(statefulSetReport),
	{Group: "apps", Resource: "daemonsets"}:   standInFor(daemonSetReport),
	{Group: "batch", Resource: "jobs"}:        standInFor(jobReport),
	pods:                                      standInFor(podReport),
}

func standInFor[T any](f func(*T, progress) report) standIn {
	return func(obj *unstructured.Unstructured, at progress) (report, error) {
		t, err := typed[T](obj)
		if err != nil {
			return report{}, err
		}
		return f(t, at), nil
	}
}

// ifChanged returns status, or nil if it equals old.
func ifChanged[T any](old, status T) any {
	if equality.Semantic.DeepEqual(old, status) {
		return nil
	}
	return status
}

// SetOutcome decides what becomes of the present and future workloads of that
// kind and name. A name that ends in "*" is a prefix, and an empty kind or namespace
// matches any. The latest match wins.
func (p *Plane) SetOutcome(kind, namespace, name string, o Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	rule := outcomeRule{kind, namespace, name, o}
	p.outcomes = append(p.outcomes, rule)
	byName := func(a, b objectKey) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace))
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.workloads), byName) {
		if rule.matches(key) {
			p.restart(key)
		}
	}
}

func (p *Plane) outcome(key objectKey) Outcome {
	for _, rule := range slices.Backward(p.outcomes) {
		if rule.matches(key) {
			return rule.outcome
		}
	}
	return Ready
}

func (p *Plane) observeWorkload(key objectKey, c apiserver.Change) {
	if standIns[key.GroupResource] == nil {
		return
	}
	if c.New == nil || deleting(c.New) {
		delete(p.workloads, key)
		if key.GroupResource == pods && gracePeriod(c.New) > 0 && gracePeriod(c.New) != gracePeriod(c.Old) {
			p.want(taskKey{Workloads, "signal", key}, 0, func(context.Context) error { return p.signalPod(key) })
		}
		return
	}
	w := p.workloads[key]
	switch {
	case w == nil:
		// An object that arrives with a status, from a dump, has its pods already.
		observed, _, _ := unstructured.NestedInt64(c.New.Object, "status", "observedGeneration")
		p.workloads[key] = &workload{rolling: observed != c.New.GetGeneration()}
	case c.Old.GetGeneration() == c.New.GetGeneration() && reflect.DeepEqual(c.Old.Object["spec"], c.New.Object["spec"]):
		return
	case !reflect.DeepEqual(template(c.Old), template(c.New)):
		w.rolling = true
	}
	p.restart(key)
}

func template(obj *unstructured.Unstructured) any {
	t, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template")
	return t
}

func (p *Plane) restart(key objectKey) {
	if p.workloads[key].epoch++; p.outcome(key) == Ignore {
		return
	}
	p.want(taskKey{Workloads, "start", key}, 0, func(ctx context.Context) error { return p.startWorkload(ctx, key) })
}

func (p *Plane) wantFinish(key objectKey, w *workload) {
	p.want(taskKey{Workloads, "finish", key}, max(time.Until(w.due), 0), func(ctx context.Context) error { return p.finishWorkload(ctx, key) })
}

// startWorkload acknowledges the current spec and starts the clock.
func (p *Plane) startWorkload(ctx context.Context, key objectKey) error {
	w, was, outcome := p.recall(key)
	if w == nil {
		return nil
	}
	if _, err := p.report(ctx, key, progress{outcome: Hold, rolling: was.rolling}); err != nil || outcome == Hold {
		return err
	}
	due := time.Now().Add(p.opts.Delay())
	p.locked(func() {
		w.started, w.due = was.epoch, due
		p.wantFinish(key, w)
	})
	return nil
}

// finishWorkload reports the outcome, unless the spec has moved on since the clock started.
func (p *Plane) finishWorkload(ctx context.Context, key objectKey) error {
	w, was, outcome := p.recall(key)
	if w == nil || was.started != was.epoch || outcome == Hold {
		return nil
	}
	if time.Now().Before(was.due) {
		p.locked(func() { p.wantFinish(key, w) })
		return nil
	}
	endless := outcome == Run
	if endless {
		if outcome = Ready; key.kind == "Job" {
			return nil
		}
	}
	r, err := p.report(ctx, key, progress{outcome, was.rolling, endless})
	if err != nil {
		return err
	}
	var due time.Time
	if r.more {
		due = time.Now().Add(p.opts.Delay())
	}
	p.locked(func() {
		if w.epoch != was.epoch {
			return
		}
		if w.rolling = r.rolling; r.more {
			w.due = due
			p.wantFinish(key, w)
		}
	})
	return nil
}

// recall returns the workload, or nil, with a copy that is safe to read.
func (p *Plane) recall(key objectKey) (*workload, workload, Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.workloads[key]
	return w, ptr.Deref(w, workload{}), p.outcome(key)
}

func (p *Plane) report(ctx context.Context, key objectKey, at progress) (report, error) {
	obj := p.get(key)
	if obj == nil {
		return report{}, nil
	}
	r, err := standIns[key.GroupResource](obj, at)
	if err != nil || r.status == nil {
		return r, err
	}
	return r, p.putStatus(ctx, key, obj, r.status)
}

func gracePeriod(pod *unstructured.Unstructured) time.Duration {
	if pod == nil {
		return 0
	}
	return time.Duration(ptr.Deref(pod.GetDeletionGracePeriodSeconds(), 0)) * time.Second
}

// signalPod starts the clock on a graceful deletion. A held Pod takes all its grace period.
func (p *Plane) signalPod(key objectKey) error {
	pod := p.get(key)
	delay := gracePeriod(pod)
	if delay == 0 {
		return nil
	}
	if _, _, outcome := p.recall(key); outcome != Hold {
		delay = min(delay, p.opts.Delay())
	}
	p.locked(func() {
		p.want(taskKey{Workloads, "stop", key}, delay, func(ctx context.Context) error {
			return p.remove(ctx, key, pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})
		})
	})
	return nil
}
