package controlplane

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func jobReport(job *batchv1.Job, at progress) report {
	if ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName ||
		jobIs(&job.Status, batchv1.JobComplete) || jobIs(&job.Status, batchv1.JobFailed) {
		return report{}
	}
	s := job.Status.DeepCopy()
	now := metav1.Now()
	s.Active, s.Ready, s.Terminating = 0, ptr.To[int32](0), ptr.To[int32](0)
	s.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	if ptr.Deref(job.Spec.Suspend, false) {
		setJobCondition(s, batchv1.JobSuspended, corev1.ConditionTrue, "JobSuspended", "Job suspended")
		return report{status: ifChanged(&job.Status, s)}
	}
	if jobIs(s, batchv1.JobSuspended) {
		setJobCondition(s, batchv1.JobSuspended, corev1.ConditionFalse, "JobResumed", "Job resumed")
		s.StartTime = nil
	}
	if s.StartTime == nil {
		s.StartTime = &now
	}
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	completions := ptr.Deref(job.Spec.Completions, parallelism)
	switch {
	case at.outcome == Hold || parallelism == 0:
		s.Active = min(parallelism, completions)
	case at.outcome == Fail:
		s.Failed = max(ptr.Deref(job.Spec.BackoffLimit, 6)+1, 1)
		for _, kind := range []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed} {
			setJobCondition(s, kind, corev1.ConditionTrue, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
		}
	default:
		s.Succeeded, s.CompletionTime = completions, &now
		if ptr.Deref(job.Spec.CompletionMode, "") == batchv1.IndexedCompletion {
			s.CompletedIndexes = indexesBelow(completions)
		}
		for _, kind := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
			setJobCondition(s, kind, corev1.ConditionTrue, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
		}
	}
	return report{status: ifChanged(&job.Status, s)}
}

// indexesBelow writes 0 to n-1 in the notation of status.completedIndexes.
func indexesBelow(n int32) string {
	if short := []string{"", "0", "0,1"}; int(n) < len(short) {
		return short[max(n, 0)]
	}
	return fmt.Sprintf("0-%d", n-1)
}

func jobIs(s *batchv1.JobStatus, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(s.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

func setJobCondition(s *batchv1.JobStatus, kind batchv1.JobConditionType, status corev1.ConditionStatus, reason, message string) {
	now := metav1.Now()
	c := batchv1.JobCondition{Type: kind, Status: status, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now}
	if i := slices.IndexFunc(s.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind }); i < 0 {
		s.Conditions = append(s.Conditions, c)
	} else if s.Conditions[i].Status != status {
		s.Conditions[i] = c
	}
}
