package controlplane

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Mishap is something that goes wrong with a workload and then comes right by itself.
type Mishap int

// All but Stall strike the move that makes a Pod ready.
const (
	// SlowStart puts that move off.
	SlowStart Mishap = iota + 1
	// Crash ends the Pod's containers a little later, and they restart.
	Crash
	// Eviction deletes the Pod a little later, and its workload replaces it.
	Eviction
	// NodeLoss makes the Pod's Node unreachable a little later.
	NodeLoss
	// Stall keeps a workload's controller from its next move.
	Stall
)

// A mishap is one that is to come, or under way.
type mishap struct {
	kind         Mishap
	begins, ends time.Time
}

// risks leaves out what would do lasting harm, such as the end of a Pod that nothing replaces.
func (k *kubelet) risks() []Mishap {
	risks := []Mishap{SlowStart}
	if k.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		risks = append(risks, Crash)
	}
	if k.isReplaceable() {
		if risks = append(risks, Eviction); k.host != nil && readiness(k.host) == corev1.ConditionTrue {
			risks = append(risks, NodeLoss)
		}
	}
	return risks
}

// strike is called just before the duty's move is made.
func (p *Plane) strike(d *duty, kind Mishap, lasts time.Duration) {
	now := time.Now()
	switch kind {
	case SlowStart:
		d.arrives = now.Add(lasts)
	case Stall:
		d.stalledUntil = now.Add(lasts)
	case Crash, Eviction:
		begins := now.Add(p.opts.Delay())
		d.mishap = mishap{kind, begins, begins.Add(lasts)}
	case NodeLoss:
		host := p.nodes[nodeKind.key("", d.node.typed.(*corev1.Pod).Spec.NodeName)]
		if host != nil && host.duty != nil && host.duty.mishap.kind == 0 {
			begins := now.Add(p.opts.Delay())
			host.duty.mishap = mishap{kind, begins, begins.Add(lasts)}
			p.wake(host.duty)
		}
	}
}

// suffer plays the mishap that a running Pod has coming.
func (k *kubelet) suffer() (next intent) {
	m := k.mishap
	switch {
	case m.kind == 0 || stageOf(k.pod) != running:
		return intent{}
	case m.kind == Crash:
		next = k.show(crashing, obstacle{}).named("crash")
		next.done = func() { k.mishap, k.aim, k.arrives = mishap{}, string(running), m.ends }
	default:
		next = podKind.remove(k.look, k.pod).named("evict")
	}
	return next.due(m.begins, Mandated)
}
