package controlplane

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

const (
	firstJobBackoff = 10 * time.Second
	maxJobBackoff   = 10 * time.Minute
	// playedFailures is the most Pods that a Job which is made to fail goes through.
	playedFailures = 10
)

// A tally counts a Job's Pods that have ended, and goes on doing so when they are deleted.
// It takes the place of the real controller's finalizer.
type tally struct {
	counted           map[types.UID]bool
	succeeded, failed int32
	indexes           map[int]bool
	// unreported has those that the status is yet to list. It does so before it counts them.
	unreported batchv1.UncountedTerminatedPods
	// streak counts the failures since the last success, the last of them at failedAt.
	streak   int
	failedAt time.Time
}

// A work is a Job and its Pods.
type work struct {
	*look
	*tally
	job          *batchv1.Job
	pods, active []*corev1.Pod
}

func nextForJob(l *look, job *batchv1.Job) intent {
	if isFinished(job) {
		return expire(l, job)
	}
	if ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return intent{}
	}
	w := &work{look: l, tally: l.job, job: job, pods: podKind.of(l, job)}
	w.active = those(w.pods, isActive)
	if w.count(); isDeleted(job) {
		return intent{}
	}
	if jobCondition(&job.Status, batchv1.JobSuccessCriteriaMet) != nil || jobCondition(&job.Status, batchv1.JobFailureTarget) != nil {
		return first(func() intent { return w.shrinkTo(0) }, w.report)
	}
	var act intent
	if kind, _, _ := w.verdict(); kind == "" {
		act = w.staff()
	}
	if act.write != nil && act.at.IsZero() && l.refusal == nil {
		return act
	}
	if report := w.report(); !report.isNone() {
		report.excuse = l.refusal != nil
		return report
	}
	if deadline := w.timeOut(); act.isNone() || (!deadline.isNone() && !act.at.IsZero() && deadline.at.Before(act.at)) {
		return deadline
	}
	return act
}

func isFinished(job *batchv1.Job) bool {
	return jobCondition(&job.Status, batchv1.JobComplete) != nil || jobCondition(&job.Status, batchv1.JobFailed) != nil
}

// expire deletes a finished Job when its time to live is over.
func expire(l *look, job *batchv1.Job) intent {
	if job.Spec.TTLSecondsAfterFinished == nil || isDeleted(job) {
		return intent{}
	}
	ended := cmp.Or(jobCondition(&job.Status, batchv1.JobComplete), jobCondition(&job.Status, batchv1.JobFailed)).LastTransitionTime
	at := latest(ended.Time, job.CreationTimestamp.Time).Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second)
	if *job.Spec.TTLSecondsAfterFinished == 0 {
		return jobKind.remove(l, job).named("expire")
	}
	return jobKind.remove(l, job).named("expire").due(at, Deadline)
}

func (w *work) isIndexed() bool {
	return ptr.Deref(w.job.Spec.CompletionMode, "") == batchv1.IndexedCompletion
}

func indexOf(pod *corev1.Pod) int {
	index, _ := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation]) // The controller wrote it.
	return index
}

// count takes in the Pods that have ended. One that someone else deletes has failed.
func (w *work) count() {
	if w.tally == nil {
		w.tally = &tally{counted: map[types.UID]bool{}, indexes: map[int]bool{}}
		w.look.job = w.tally
	}
	waitsForEnd := ptr.Deref(w.job.Spec.PodReplacementPolicy, "") == batchv1.Failed
	for _, pod := range w.pods {
		switch {
		case w.counted[pod.UID], isActive(pod), !hasEnded(pod) && waitsForEnd:
			continue
		case pod.Status.Phase != corev1.PodSucceeded:
			w.failed, w.streak, w.failedAt = w.failed+1, w.streak+1, w.now
			w.unreported.Failed = append(w.unreported.Failed, pod.UID)
		case !w.isIndexed():
			w.succeeded, w.streak = w.succeeded+1, 0
			w.unreported.Succeeded = append(w.unreported.Succeeded, pod.UID)
		case !w.indexes[indexOf(pod)]:
			w.succeeded, w.streak, w.indexes[indexOf(pod)] = w.succeeded+1, 0, true
		}
		w.counted[pod.UID] = true
	}
}

// verdict returns the condition that the Job has earned, if any.
func (w *work) verdict() (kind batchv1.JobConditionType, reason, message string) {
	limit, doomed := ptr.Deref(w.job.Spec.BackoffLimit, 6), w.outcomeOf(w.node) == Fail
	crashes := slices.ContainsFunc(w.active, func(pod *corev1.Pod) bool { return stageOf(pod) == crashing })
	switch {
	case w.failed > limit, crashes, doomed && w.failed >= playedFailures:
		return batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit"
	case len(w.active) == 0 && w.succeeded >= ptr.Deref(w.job.Spec.Completions, 1):
		return batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods"
	}
	return "", "", ""
}

// shrinkTo deletes a Pod if more than so many are active. That is no failure, unless the Job's.
func (w *work) shrinkTo(size int) intent {
	if len(w.active) <= size {
		return intent{}
	}
	pod := leastMissed(w.active)
	next := podKind.remove(w.look, pod)
	if jobCondition(&w.job.Status, batchv1.JobFailureTarget) == nil {
		next.done = func() { w.counted[pod.UID] = true }
	}
	return next
}

// staff keeps as many Pods active as the Job wants now.
func (w *work) staff() intent {
	want := ptr.Deref(w.job.Spec.Parallelism, 1)
	switch {
	case ptr.Deref(w.job.Spec.Suspend, false):
		want = 0
	case w.job.Spec.Completions != nil:
		want = min(want, max(*w.job.Spec.Completions-w.succeeded, 0))
	case w.succeeded > 0:
		want = min(want, int32(len(w.active)))
	}
	occupying := w.active
	if ptr.Deref(w.job.Spec.PodReplacementPolicy, "") == batchv1.Failed {
		occupying = those(w.pods, func(pod *corev1.Pod) bool { return !hasEnded(pod) })
	}
	if len(occupying) >= int(want) {
		return w.shrinkTo(int(want))
	}
	next := podKind.create(w.look, w.newPod(occupying))
	// A Job that the scenario makes fail is spared the backoff.
	if w.streak > 0 && !next.isNone() && w.outcomeOf(w.node) != Fail {
		if at := w.failedAt.Add(min(firstJobBackoff<<min(w.streak-1, 16), maxJobBackoff)); at.After(w.now) {
			return next.due(at, Mandated)
		}
	}
	return next
}

func (w *work) newPod(others []*corev1.Pod) *corev1.Pod {
	pod := newPod(w.job, jobKind.controls(w.job), &w.job.Spec.Template, nil)
	if !w.isIndexed() {
		return pod
	}
	taken, index := maps.Clone(w.indexes), 0
	for _, other := range others {
		taken[indexOf(other)] = true
	}
	for taken[index] {
		index++
	}
	text := strconv.Itoa(index)
	pod.Labels[batchv1.JobCompletionIndexAnnotation], pod.Annotations[batchv1.JobCompletionIndexAnnotation] = text, text
	pod.GenerateName, pod.Spec.Hostname = w.job.Name+"-"+text+"-", w.job.Name+"-"+text
	return pod
}

// report writes the counts and the conditions. A Job ends in two writes, the second once its Pods have stopped.
func (w *work) report() intent {
	s, verb := w.job.Status.DeepCopy(), ""
	stopping := count(w.pods, func(pod *corev1.Pod) bool { return isDeleted(pod) && !hasEnded(pod) })
	s.Active, s.Ready, s.Terminating = int32(len(w.active)), ptr.To(count(w.active, isReady)), &stopping
	s.UncountedTerminatedPods = w.unreported.DeepCopy()
	s.Succeeded, s.Failed = max(s.Succeeded, w.succeeded-int32(len(w.unreported.Succeeded))), max(s.Failed, w.failed-int32(len(w.unreported.Failed)))
	if w.isIndexed() {
		s.CompletedIndexes = ranges(slices.Sorted(maps.Keys(w.indexes)))
	}
	now := metav1.NewTime(w.now)
	met, missed := jobCondition(s, batchv1.JobSuccessCriteriaMet), jobCondition(s, batchv1.JobFailureTarget)
	switch kind, reason, message := w.verdict(); {
	case (met != nil || missed != nil) && int(s.Active+stopping)+len(w.unreported.Succeeded)+len(w.unreported.Failed) > 0:
	case missed != nil:
		verb = "finish"
		w.set(s, batchv1.JobFailed, corev1.ConditionTrue, missed.Reason, missed.Message)
	case met != nil:
		verb, s.CompletionTime = "finish", &now
		w.set(s, batchv1.JobComplete, corev1.ConditionTrue, met.Reason, met.Message)
	case kind != "":
		w.set(s, kind, corev1.ConditionTrue, reason, message)
	case ptr.Deref(w.job.Spec.Suspend, false):
		w.set(s, batchv1.JobSuspended, corev1.ConditionTrue, "JobSuspended", "Job suspended")
	case jobCondition(s, batchv1.JobSuspended) != nil:
		s.StartTime = &now
		w.set(s, batchv1.JobSuspended, corev1.ConditionFalse, "JobResumed", "Job resumed")
	}
	if s.StartTime == nil && jobCondition(s, batchv1.JobSuspended) == nil {
		s.StartTime = &now
	}
	if equality.Semantic.DeepEqual(s, &w.job.Status) {
		return intent{}
	}
	next := jobKind.updateStatus(w.look, w.job, func(job *batchv1.Job) { job.Status = *s }).named(verb)
	next.done = func() { w.unreported = batchv1.UncountedTerminatedPods{} }
	return next
}

func (w *work) timeOut() intent {
	limit, started := w.job.Spec.ActiveDeadlineSeconds, w.job.Status.StartTime
	if limit == nil || started == nil || ptr.Deref(w.job.Spec.Suspend, false) || w.outcomeOf(w.node) != Ready {
		return intent{}
	}
	return jobKind.updateStatus(w.look, w.job, func(job *batchv1.Job) {
		w.set(&job.Status, batchv1.JobFailureTarget, corev1.ConditionTrue, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	}).named("time out").due(started.Add(time.Duration(*limit)*time.Second), Deadline)
}

// ranges writes sorted numbers in the notation of status.completedIndexes, such as "0,1,3-5".
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		if run < 3 {
			parts, numbers = append(parts, strconv.Itoa(numbers[0])), numbers[1:]
		} else {
			parts, numbers = append(parts, fmt.Sprintf("%d-%d", numbers[0], numbers[run-1])), numbers[run:]
		}
	}
	return strings.Join(parts, ",")
}

// jobCondition returns a condition if it holds.
func jobCondition(s *batchv1.JobStatus, kind batchv1.JobConditionType) *batchv1.JobCondition {
	if i := slices.IndexFunc(s.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue }); i >= 0 {
		return &s.Conditions[i]
	}
	return nil
}

func (w *work) set(s *batchv1.JobStatus, kind batchv1.JobConditionType, status corev1.ConditionStatus, reason, message string) {
	now := metav1.NewTime(w.now)
	c := batchv1.JobCondition{Type: kind, Status: status, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now}
	if i := slices.IndexFunc(s.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind }); i < 0 {
		s.Conditions = append(s.Conditions, c)
	} else if s.Conditions[i].Status != status {
		s.Conditions[i] = c
	}
}
