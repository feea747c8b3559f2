package builtin

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A zone is known whether or not the machine has a database of them.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func isIndexed(spec *batchv1.JobSpec) bool {
	return ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
}

func checkJob(job *batchv1.Job) field.ErrorList {
	spec := &job.Spec
	errs := slices.Concat(checkGenerated(job), checkJobSpec(specPath, spec), required(specPath.Child("selector"), spec.Selector != nil),
		checkSelector(specPath.Child("selector"), spec.Selector), checkSelects(spec.Selector, &spec.Template))
	if last := ptr.Deref(spec.Completions, 0) - 1; isIndexed(spec) && last >= 0 {
		host := fmt.Sprintf("%s-%d", job.Name, last)
		errs = append(errs, invalidIf(namePath, len(isLabel(host)) > 0, job.Name, "will not able to create pod with invalid DNS label: "+host)...)
	}
	return errs
}

// checkGenerated refuses a selector and labels that were meant for another Job, as those of a copied one are.
func checkGenerated(job *batchv1.Job) field.ErrorList {
	if *job.Spec.ManualSelector || job.Spec.Selector == nil {
		return nil
	}
	ours := generatedLabels(job)
	selector, err := metav1.LabelSelectorAsSelector(job.Spec.Selector)
	return append(
		eachKey(templatePath.Child("metadata", "labels"), ours, func(path *field.Path, key, value string) field.ErrorList {
			found, ok := job.Spec.Template.Labels[key]
			why := "must be '" + value + "'"
			return first(missingIf(path, !ok, why), invalidIf(path, found != value, job.Spec.Template.Labels, why))
		}),
		invalidIf(specPath.Child("selector"), err == nil && !selector.Matches(ours), job.Spec.Selector, "`selector` not auto-generated")...)
}

func generatedLabels(job *batchv1.Job) labels.Set {
	uid := string(job.UID)
	return labels.Set{"controller-uid": uid, batchv1.ControllerUidLabel: uid, "job-name": job.Name, batchv1.JobNameLabel: job.Name}
}

func checkJobSpec(path *field.Path, spec *batchv1.JobSpec) field.ErrorList {
	const needsIndexes = "requires indexed completion mode"
	restart, restartPath, indexed := spec.Template.Spec.RestartPolicy, path.Child("template", "spec", "restartPolicy"), isIndexed(spec)
	replacements := []batchv1.PodReplacementPolicy{batchv1.Failed, batchv1.TerminatingOrFailed}
	if spec.PodFailurePolicy != nil {
		replacements = replacements[:1]
	}
	return slices.Concat(
		notNegative(path.Child("parallelism"), spec.Parallelism),
		notNegative(path.Child("completions"), spec.Completions),
		notNegative(path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds),
		notNegative(path.Child("backoffLimit"), spec.BackoffLimit),
		notNegative(path.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished),
		notNegative(path.Child("backoffLimitPerIndex"), spec.BackoffLimitPerIndex),
		notNegative(path.Child("maxFailedIndexes"), spec.MaxFailedIndexes),
		missingIf(path.Child("backoffLimitPerIndex"), spec.MaxFailedIndexes != nil && spec.BackoffLimitPerIndex == nil, "when maxFailedIndexes is specified"),
		given(path.Child("managedBy"), spec.ManagedBy, utilvalidation.IsDomainPrefixedPath),
		optionalOneOf(path.Child("completionMode"), spec.CompletionMode, "NonIndexed", "Indexed"),
		missingIf(path.Child("completions"), indexed && spec.Completions == nil, "when completion mode is Indexed"),
		invalidIf(path.Child("maxFailedIndexes"), indexed && spec.Completions != nil && spec.MaxFailedIndexes != nil && *spec.MaxFailedIndexes > *spec.Completions,
			spec.MaxFailedIndexes, "must be less than or equal to completions"),
		onlyIf(!indexed,
			invalidIf(path.Child("backoffLimitPerIndex"), spec.BackoffLimitPerIndex != nil, spec.BackoffLimitPerIndex, needsIndexes),
			invalidIf(path.Child("maxFailedIndexes"), spec.MaxFailedIndexes != nil, spec.MaxFailedIndexes, needsIndexes),
			invalidIf(path.Child("successPolicy"), spec.SuccessPolicy != nil, spec.SuccessPolicy, needsIndexes)),
		given(path.Child("podFailurePolicy"), spec.PodFailurePolicy, func(path *field.Path, p batchv1.PodFailurePolicy) field.ErrorList {
			return each(path.Child("rules"), p.Rules, func(path *field.Path, r batchv1.PodFailurePolicyRule) field.ErrorList {
				return checkFailureRule(path, r, spec)
			})
		}),
		optionalOneOf(path.Child("podReplacementPolicy"), spec.PodReplacementPolicy, replacements...),
		checkTemplate(path.Child("template"), &spec.Template),
		first(missingIf(restartPath, restart == corev1.RestartPolicyAlways, `valid values: "OnFailure", "Never"`),
			oneOf(restartPath, restart, "OnFailure", "Never"),
			invalidIf(restartPath, spec.PodFailurePolicy != nil && restart != corev1.RestartPolicyNever, restart, `only "Never" is supported when podFailurePolicy is specified`)))
}

func checkFailureRule(path *field.Path, r batchv1.PodFailurePolicyRule, spec *batchv1.JobSpec) field.ErrorList {
	return slices.Concat(
		requiredOneOf(path.Child("action"), r.Action, "Count", "FailIndex", "FailJob", "Ignore"),
		invalidIf(path.Child("action"), r.Action == batchv1.PodFailurePolicyActionFailIndex && spec.BackoffLimitPerIndex == nil, r.Action,
			"requires the backoffLimitPerIndex to be set"),
		given(path.Child("onExitCodes"), r.OnExitCodes, func(path *field.Path, e batchv1.PodFailurePolicyOnExitCodesRequirement) field.ErrorList {
			seen, values := map[int32]bool{}, path.Child("values")
			named := func(c *corev1.Container) bool { return c.Name == *e.ContainerName }
			return slices.Concat(requiredOneOf(path.Child("operator"), e.Operator, "In", "NotIn"),
				invalidIf(path.Child("containerName"), e.ContainerName != nil && !slices.ContainsFunc(containersOf(&spec.Template.Spec), named), e.ContainerName,
					"must be one of the container or initContainer names in the pod template"),
				invalidIf(values, len(e.Values) == 0, e.Values, "at least one value is required"),
				each(values, e.Values, func(path *field.Path, code int32) field.ErrorList {
					return append(invalidIf(path, code == 0 && e.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn, code, "must not be 0 for the In operator"), unique(path, code, seen)...)
				}),
				invalidIf(values, !slices.IsSorted(e.Values), e.Values, "must be ordered"))
		}),
		each(path.Child("onPodConditions"), r.OnPodConditions, func(path *field.Path, c batchv1.PodFailurePolicyOnPodConditionsPattern) field.ErrorList {
			return append(isQualifiedName.check(path.Child("type"), string(c.Type)), requiredOneOf(path.Child("status"), c.Status, "False", "True", "Unknown")...)
		}),
		invalidIf(path, r.OnExitCodes != nil && len(r.OnPodConditions) > 0, r, "specifying both OnExitCodes and OnPodConditions is not supported"),
		invalidIf(path, r.OnExitCodes == nil && len(r.OnPodConditions) == 0, r, "specifying one of OnExitCodes and OnPodConditions is required"))
}

func checkJobUpdate(job, old *batchv1.Job) (errs field.ErrorList) {
	next, previous := &job.Spec, &old.Spec
	// An indexed Job may be resized, with its parallelism.
	if !isIndexed(next) {
		errs = immutable(specPath.Child("completions"), next.Completions, previous.Completions)
	} else if next.Completions != nil && !ptr.Equal(next.Completions, previous.Completions) {
		errs = invalidIf(specPath.Child("completions"), !ptr.Equal(next.Completions, next.Parallelism), next.Completions, "can only be modified in tandem with spec.parallelism")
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
		immutable(templatePath, next.Template, allowed),
		immutable(specPath.Child("completionMode"), next.CompletionMode, previous.CompletionMode),
		immutable(specPath.Child("podFailurePolicy"), next.PodFailurePolicy, previous.PodFailurePolicy),
		immutable(specPath.Child("backoffLimitPerIndex"), next.BackoffLimitPerIndex, previous.BackoffLimitPerIndex),
		immutable(specPath.Child("managedBy"), next.ManagedBy, previous.ManagedBy),
		immutable(specPath.Child("successPolicy"), next.SuccessPolicy, previous.SuccessPolicy))
}

func checkJobStatus(_ string, job, _ *batchv1.Job) field.ErrorList {
	s := &job.Status
	return checkTallies(tally{"active", s.Active}, tally{"succeeded", s.Succeeded}, tally{"failed", s.Failed}, tally{"ready", ptr.Deref(s.Ready, 0)})
}

func checkCronJob(c *batchv1.CronJob) field.ErrorList {
	spec, job := &c.Spec, specPath.Child("jobTemplate", "spec")
	return slices.Concat(
		checkSchedule(specPath.Child("schedule"), spec.Schedule),
		notNegative(specPath.Child("startingDeadlineSeconds"), spec.StartingDeadlineSeconds),
		given(specPath.Child("timeZone"), spec.TimeZone, checkTimeZone),
		oneOf(specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy, "Allow", "Forbid", "Replace"),
		checkJobSpec(job, &spec.JobTemplate.Spec),
		invalidIf(job.Child("selector"), spec.JobTemplate.Spec.Selector != nil, spec.JobTemplate.Spec.Selector, "`selector` will be auto-generated"),
		onlyIf(ptr.Deref(spec.JobTemplate.Spec.ManualSelector, false), field.ErrorList{field.NotSupported(job.Child("manualSelector"), true, []string{"nil", "false"})}),
		notNegative(specPath.Child("successfulJobsHistoryLimit"), spec.SuccessfulJobsHistoryLimit),
		notNegative(specPath.Child("failedJobsHistoryLimit"), spec.FailedJobsHistoryLimit),
		invalidIf(namePath, len(c.Name) > 52, c.Name, "must be no more than 52 characters"))
}

func checkSchedule(path *field.Path, schedule string) field.ErrorList {
	// The parser would accept a zone, and panics on one that nothing follows.
	if errs := first(required(path, schedule != ""),
		invalidIf(path, strings.Contains(schedule, "TZ"), schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead")); errs != nil {
		return errs
	}
	if _, err := cron.ParseStandard(schedule); err != nil {
		return invalidIf(path, true, schedule, err.Error())
	}
	return nil
}

func checkTimeZone(path *field.Path, zone string) field.ErrorList {
	_, err := time.LoadLocation(zone)
	return first(invalidIf(path, zone == "", zone, "timeZone must be nil or non-empty string"),
		invalidIf(path, strings.EqualFold(zone, "Local"), zone, "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"),
		invalidIf(path, err != nil, zone, "unknown time zone "+zone))
}
