package builtin

import (
	"fmt"
	"math"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var jobs = hooks[*batchv1.Job]{
	defaults: defaultJob,
	prepare: func(_ string, job, old *batchv1.Job) {
		if old == nil && !*job.Spec.ManualSelector {
			identify(job, labels.Merge)
		}
	},
	check:       checkJob,
	checkStatus: checkJobStatus,
	checkUpdate: checkJobUpdate,
	fields: func(job *batchv1.Job) fields.Set {
		return fields.Set{"status.successful": strconv.Itoa(int(job.Status.Succeeded))}
	},
	columns: []string{"Status", "Completions"},
	cells: func(job *batchv1.Job) []any {
		status := "Running"
		for _, condition := range job.Status.Conditions {
			if condition.Status == corev1.ConditionTrue {
				status = string(condition.Type)
			}
		}
		return []any{status, fmt.Sprintf("%d/%d", job.Status.Succeeded, ptr.Deref(job.Spec.Completions, 1))}
	},
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		fillPointer(&spec.Completions, 1)
	}
	fillPointer(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		fillPointer(&spec.BackoffLimit, math.MaxInt32)
	}
	fillPointer(&spec.BackoffLimit, 6)
	if len(job.Labels) == 0 {
		job.Labels = spec.Template.Labels
	}
	fillPointer(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fillPointer(&spec.Suspend, false)
	fillPointer(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		fillPointer(&spec.PodReplacementPolicy, batchv1.Failed)
		for _, rule := range spec.PodFailurePolicy.Rules {
			for i := range rule.OnPodConditions {
				fill(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
			}
		}
	}
	fillPointer(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	defaultPodSpec(&spec.Template.Spec)
}

// Identify ties the Pods of an installed Job to the UID that it has just been given. It leaves other kinds alone.
func Identify(obj resource.Object) {
	if job, ok := obj.(*batchv1.Job); ok && !*job.Spec.ManualSelector {
		identify(job, func(generated, own labels.Set) labels.Set { return labels.Merge(own, generated) })
	}
}

// identify gives a Job the labels and the selector that tie its Pods to its UID. Merge settles which value stays where it has one.
func identify(job *batchv1.Job, merge func(generated, own labels.Set) labels.Set) {
	template := &job.Spec.Template
	inherited := len(job.Labels) > 0 && labels.Equals(job.Labels, template.Labels)
	if template.Labels = merge(generatedLabels(job), template.Labels); inherited {
		job.Labels = template.Labels
	}
	selector := ptr.Deref(job.Spec.Selector, metav1.LabelSelector{})
	selector.MatchLabels = merge(labels.Set{batchv1.ControllerUidLabel: string(job.UID)}, selector.MatchLabels)
	job.Spec.Selector = &selector
}

var cronJobs = hooks[*batchv1.CronJob]{
	defaults: func(c *batchv1.CronJob) {
		fill(&c.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		fillPointer(&c.Spec.Suspend, false)
		fillPointer(&c.Spec.SuccessfulJobsHistoryLimit, 3)
		fillPointer(&c.Spec.FailedJobsHistoryLimit, 1)
		defaultPodSpec(&c.Spec.JobTemplate.Spec.Template.Spec)
	},
	check:   checkCronJob,
	columns: []string{"Schedule", "Suspend", "Active"},
	cells: func(c *batchv1.CronJob) []any {
		return []any{c.Spec.Schedule, *c.Spec.Suspend, int64(len(c.Status.Active))}
	},
}
