package builtin

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

var jobs = hooks[*batchv1.Job]{
	defaults: defaultJob,
	prepare: func(_ string, job, old *batchv1.Job) {
		if old == nil {
			Identify(job)
		}
	},
	check: func(job *batchv1.Job) field.ErrorList {
		return slices.Concat(checkJobSpec(specPath, &job.Spec),
			required(specPath.Child("selector"), job.Spec.Selector != nil), checkSelects(job.Spec.Selector, &job.Spec.Template))
	},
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

// Identify gives a Job, unless it brings its own selector, the labels and the
// selector that tie its Pods to its UID. It leaves other kinds alone.
func Identify(obj resource.Object) {
	job, ok := obj.(*batchv1.Job)
	if !ok || *job.Spec.ManualSelector {
		return
	}
	uid, template := string(job.UID), &job.Spec.Template
	inherited := len(job.Labels) > 0 && labels.Equals(job.Labels, template.Labels)
	template.Labels = labels.Merge(template.Labels, labels.Set{
		"controller-uid": uid, batchv1.ControllerUidLabel: uid, "job-name": job.Name, batchv1.JobNameLabel: job.Name,
	})
	if inherited {
		job.Labels = template.Labels
	}
	selector := ptr.Deref(job.Spec.Selector, metav1.LabelSelector{})
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{batchv1.ControllerUidLabel: uid})
	job.Spec.Selector = &selector
}

func checkJobSpec(path *field.Path, spec *batchv1.JobSpec) field.ErrorList {
	errs := slices.Concat(
		notNegative(path.Child("parallelism"), spec.Parallelism),
		notNegative(path.Child("completions"), spec.Completions),
		notNegative(path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds),
		notNegative(path.Child("backoffLimit"), spec.BackoffLimit),
		notNegative(path.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished),
		checkTemplate(path.Child("template"), &spec.Template))
	if spec.Template.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		errs = append(errs, field.Required(path.Child("template", "spec", "restartPolicy"), `valid values: "OnFailure", "Never"`))
	}
	return errs
}

func checkJobUpdate(job, old *batchv1.Job) (errs field.ErrorList) {
	next, previous := &job.Spec, &old.Spec
	// An indexed Job may be resized, with its parallelism.
	if *next.CompletionMode != batchv1.IndexedCompletion || !ptr.Equal(next.Completions, next.Parallelism) {
		errs = immutable(specPath.Child("completions"), next.Completions, previous.Completions)
	}
	allowed := previous.Template
	// A Job that has never run may still be steered to nodes.
	if *previous.Suspend && old.Status.StartTime == nil {
		allowed.Labels, allowed.Annotations = next.Template.Labels, next.Template.Annotations
		wanted := &next.Template.Spec
		allowed.Spec.NodeSelector, allowed.Spec.Affinity = wanted.NodeSelector, wanted.Affinity
		allowed.Spec.Tolerations, allowed.Spec.SchedulingGates = wanted.Tolerations, wanted.SchedulingGates
	}
	return slices.Concat(errs,
		sameSelector(next.Selector, previous.Selector),
		immutable(specPath.Child("template"), next.Template, allowed),
		immutable(specPath.Child("completionMode"), next.CompletionMode, previous.CompletionMode),
		immutable(specPath.Child("podFailurePolicy"), next.PodFailurePolicy, previous.PodFailurePolicy),
		immutable(specPath.Child("backoffLimitPerIndex"), next.BackoffLimitPerIndex, previous.BackoffLimitPerIndex),
		immutable(specPath.Child("managedBy"), next.ManagedBy, previous.ManagedBy),
		immutable(specPath.Child("successPolicy"), next.SuccessPolicy, previous.SuccessPolicy))
}

var cronJobs = hooks[*batchv1.CronJob]{
	defaults: func(c *batchv1.CronJob) {
		fill(&c.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		fillPointer(&c.Spec.Suspend, false)
		fillPointer(&c.Spec.SuccessfulJobsHistoryLimit, 3)
		fillPointer(&c.Spec.FailedJobsHistoryLimit, 1)
		defaultPodSpec(&c.Spec.JobTemplate.Spec.Template.Spec)
	},
	check: func(c *batchv1.CronJob) field.ErrorList {
		errs := slices.Concat(
			required(specPath.Child("schedule"), c.Spec.Schedule != ""),
			oneOf(specPath.Child("concurrencyPolicy"), c.Spec.ConcurrencyPolicy, "Allow", "Forbid", "Replace"),
			checkJobSpec(specPath.Child("jobTemplate", "spec"), &c.Spec.JobTemplate.Spec))
		if len(c.Name) > 52 {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), c.Name, "must be no more than 52 characters"))
		}
		return errs
	},
	columns: []string{"Schedule", "Suspend", "Active"},
	cells: func(c *batchv1.CronJob) []any {
		return []any{c.Spec.Schedule, *c.Spec.Suspend, int64(len(c.Status.Active))}
	},
}
