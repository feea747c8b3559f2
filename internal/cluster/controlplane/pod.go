package controlplane

import (
	"net/http"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A stage is where a Pod's containers are, which all move together.
type stage string

const (
	creating  stage = "creating"
	running   stage = "running"
	crashing  stage = "crashing"
	succeeded stage = "succeeded"
	failed    stage = "failed"
)

func stageOf(pod *corev1.Pod) stage {
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return succeeded
	case corev1.PodFailed:
		return failed
	case corev1.PodRunning:
		if slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil }) {
			return crashing
		}
		return running
	default:
		return creating
	}
}

// A kubelet plays one Pod, and also does the scheduler's and the Pod collector's part in its life.
type kubelet struct {
	*look
	pod *corev1.Pod
	// host is nil if there is no such Node. If there never was, the Pod runs all the same.
	host    *corev1.Node
	outcome Outcome
}

func nextForPod(l *look, pod *corev1.Pod) intent {
	k := &kubelet{look: l, pod: pod, outcome: l.outcomeOf(l.node)}
	if pod.Spec.NodeName != "" && k.outcome != Ignore {
		k.host = nodeKind.get(l, "", pod.Spec.NodeName)
		l.hosted = l.hosted || k.host != nil
	}
	switch {
	case k.outcome == Ignore && !isDeleted(pod):
		return intent{}
	case k.outcome != Ignore && l.hosted && k.host == nil:
		return k.discard()
	case k.host != nil && isUnreachable(k.host):
		return k.abandon()
	case isDeleted(pod):
		return k.stop()
	case hasEnded(pod):
		return intent{}
	case pod.Spec.NodeName == "":
		return first(k.makeClaims, k.schedule)
	}
	return first(k.suffer, k.run)
}

// workload returns what keeps the Pod, or nil if no workload does.
func (k *kubelet) workload() metav1.Object {
	line := k.lineage(k.node)
	if _, isJob := line[min(1, len(line)-1)].typed.(*batchv1.Job); isJob {
		return line[1].typed
	}
	if len(line) == 1 {
		return nil
	}
	return line[len(line)-1].typed
}

// delay draws the time that the Pod takes to start or stop. The Pods that come one after
// another share it, so that a rollout takes about as long whatever its size.
func (k *kubelet) delay() time.Duration {
	rounds := int32(1)
	switch w := k.workload().(type) {
	case *appsv1.Deployment:
		rounds = ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		rounds = ptr.Deref(w.Spec.Replicas, 1)
	case *appsv1.DaemonSet:
		rounds = w.Status.DesiredNumberScheduled
	case *batchv1.Job:
		if rounds = 2 * max(ptr.Deref(w.Spec.Completions, 1)/max(ptr.Deref(w.Spec.Parallelism, 1), 1), 1); k.outcome == Fail {
			rounds = min(ptr.Deref(w.Spec.BackoffLimit, 6), playedFailures) + 1
		}
	}
	return k.opts.Delay() / time.Duration(max(rounds, 1))
}

// nextStage returns where the Pod is heading. One whose restart policy is not Always runs to completion.
func (k *kubelet) nextStage(from stage) stage {
	policy := k.pod.Spec.RestartPolicy
	switch {
	case k.outcome == Hold:
		return from
	case k.outcome == Fail && policy == corev1.RestartPolicyNever:
		return failed
	case k.outcome == Fail:
		return crashing
	case from == running && k.outcome != Run && policy != corev1.RestartPolicyAlways:
		return succeeded
	}
	return running
}

func (k *kubelet) run() intent {
	at, missing := stageOf(k.pod), obstacle{}
	if at == running && k.hasNewImage() {
		return k.show(crashing, obstacle{reason: "ContainerCreating"}).named("restart")
	}
	if at == creating && !k.wasGiven() {
		missing = k.obstacle()
	}
	if next := k.show(at, missing); !next.isNone() && at == creating {
		return next.named("start")
	} else if !next.isNone() {
		return next
	}
	to := k.nextStage(at)
	if to == at || (missing.reason != "" && k.outcome != Fail) {
		k.aim = ""
		return intent{}
	}
	next := k.show(to, obstacle{}).named("finish").due(k.arrival(string(to), k.delay), Onward)
	if at == creating && to == running {
		next.risks = k.risks()
	}
	return next
}

// wasGiven reports whether the Pod or its workload was there from the start. What those
// refer to is often left out of manifests and dumps.
func (k *kubelet) wasGiven() bool {
	return slices.ContainsFunc(k.lineage(k.node), func(n *node) bool { return n.duty != nil && n.duty.given })
}

func (k *kubelet) hasNewImage() bool {
	return k.pod.Status.ObservedGeneration > 0 && k.pod.Status.ObservedGeneration < k.pod.Generation &&
		slices.ContainsFunc(k.pod.Spec.Containers, func(c corev1.Container) bool {
			return statusOf(k.pod.Status.ContainerStatuses, c.Name).Image != c.Image
		})
}

// show writes the status of a stage, unless the Pod has it.
func (k *kubelet) show(at stage, why obstacle) intent {
	if equality.Semantic.DeepEqual(k.status(at, why), &k.pod.Status) {
		return intent{}
	}
	return podKind.updateStatus(k.look, k.pod, func(pod *corev1.Pod) { pod.Status = *k.status(at, why) })
}

// stop ends a deleted Pod's containers, and then lets it go. A Pod that is held, and is
// no workload's, takes its whole grace period.
func (k *kubelet) stop() intent {
	grace := time.Duration(ptr.Deref(k.pod.DeletionGracePeriodSeconds, 0)) * time.Second
	if grace == 0 {
		return intent{}
	}
	if hasEnded(k.pod) {
		return k.discard()
	}
	at := k.arrival("stopped within "+grace.String(), func() time.Duration {
		if k.outcome == Hold && k.workload() == nil {
			return grace
		}
		return min(grace, k.delay())
	})
	switch {
	case stageOf(k.pod) == creating || k.outcome == Ignore:
		return k.discard().due(at, Onward)
	case k.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		return k.show(succeeded, obstacle{}).named("signal").due(at, Onward)
	}
	return k.show(failed, obstacle{}).named("signal").due(at, Onward)
}

// discard deletes the Pod with no grace period.
func (k *kubelet) discard() intent {
	if isDeleted(k.pod) && ptr.Deref(k.pod.DeletionGracePeriodSeconds, 0) == 0 {
		return intent{}
	}
	return podKind.request(k.look, http.MethodDelete, k.pod, "", deletionOf(k.pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})).named("stop")
}

// abandon is for a Pod whose Node cannot be reached. It is marked as not ready, and evicted if it
// has run and something will replace it. It cannot finish terminating until the Node is back.
func (k *kubelet) abandon() intent {
	if isReady(k.pod) {
		return podKind.updateStatus(k.look, k.pod, func(pod *corev1.Pod) { setPodCondition(&pod.Status, corev1.PodReady, "NodeNotReady", "") })
	}
	if _, isDaemon := k.workload().(*appsv1.DaemonSet); isDaemon || !k.isReplaceable() || stageOf(k.pod) == creating {
		return intent{}
	}
	return podKind.remove(k.look, k.pod).named("evict")
}

func (k *kubelet) isReplaceable() bool {
	return k.workload() != nil && k.pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
}
