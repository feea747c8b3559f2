package controlplane

import (
	"fmt"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A timetable is a CronJob and its Jobs.
type timetable struct {
	*look
	cronJob       *batchv1.CronJob
	jobs, running []*batchv1.Job
}

func nextForCronJob(l *look, cronJob *batchv1.CronJob) intent {
	if isDeleted(cronJob) || l.outcomeOf(l.node) == Ignore {
		return intent{}
	}
	t := &timetable{look: l, cronJob: cronJob, jobs: those(jobKind.of(l, cronJob), func(job *batchv1.Job) bool { return !isDeleted(job) })}
	t.running = those(t.jobs, func(job *batchv1.Job) bool { return !isFinished(job) })
	return first(t.report, t.trim, t.launch)
}

func (t *timetable) report() intent {
	s := t.cronJob.Status
	s.Active = nil
	for _, job := range t.running {
		s.Active = append(s.Active, corev1.ObjectReference{APIVersion: "batch/v1", Kind: jobKind.name, Namespace: job.Namespace, Name: job.Name, UID: job.UID})
	}
	for _, job := range t.jobs {
		at, err := time.Parse(time.RFC3339, job.Annotations[batchv1.CronJobScheduledTimestampAnnotation])
		if err == nil && (s.LastScheduleTime == nil || at.After(s.LastScheduleTime.Time)) {
			s.LastScheduleTime = &metav1.Time{Time: at}
		}
		if done := job.Status.CompletionTime; done != nil && (s.LastSuccessfulTime == nil || s.LastSuccessfulTime.Before(done)) {
			s.LastSuccessfulTime = done
		}
	}
	if equality.Semantic.DeepEqual(s, t.cronJob.Status) {
		return intent{}
	}
	return cronJobKind.updateStatus(t.look, t.cronJob, func(c *batchv1.CronJob) { c.Status = s })
}

func (t *timetable) trim() intent {
	beyond := func(ending batchv1.JobConditionType, limit *int32) func() intent {
		return func() intent {
			ended := those(t.jobs, func(job *batchv1.Job) bool { return jobCondition(&job.Status, ending) != nil })
			if limit == nil || len(ended) <= int(max(*limit, 0)) {
				return intent{}
			}
			return jobKind.remove(t.look, ended[0])
		}
	}
	return first(beyond(batchv1.JobComplete, t.cronJob.Spec.SuccessfulJobsHistoryLimit), beyond(batchv1.JobFailed, t.cronJob.Spec.FailedJobsHistoryLimit))
}

// nextRun returns the latest time that has been missed, or else the next one. It is zero if there is none.
func (t *timetable) nextRun() time.Time {
	spec, since := t.cronJob.Spec.Schedule, t.cronJob.CreationTimestamp.Time
	if zone := t.cronJob.Spec.TimeZone; zone != nil {
		spec = "CRON_TZ=" + *zone + " " + spec
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return time.Time{}
	}
	if last := t.cronJob.Status.LastScheduleTime; last != nil {
		since = last.Time
	}
	if grace := t.cronJob.Spec.StartingDeadlineSeconds; grace != nil {
		// The second is for the move, which is made a little after its time.
		since = latest(since, t.now.Add(-time.Duration(*grace+1)*time.Second))
	}
	// A dump's last run is years before the clock of a simulation.
	at := schedule.Next(latest(since, t.began).UTC())
	for later := schedule.Next(at); !at.IsZero() && !later.IsZero() && !later.After(t.now); later = schedule.Next(at) {
		at = later
	}
	return at
}

func (t *timetable) launch() intent {
	spec, at := t.cronJob.Spec, t.nextRun()
	if at.IsZero() || ptr.Deref(spec.Suspend, false) || (len(t.running) > 0 && spec.ConcurrencyPolicy == batchv1.ForbidConcurrent) {
		return intent{}
	}
	name := fmt.Sprintf("%s-%d", t.cronJob.Name, at.Unix()/60)
	next := jobKind.create(t.look, &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: t.cronJob.Namespace, Name: name, OwnerReferences: cronJobKind.controls(t.cronJob), Labels: spec.JobTemplate.Labels,
			Annotations: merged(spec.JobTemplate.Annotations, map[string]string{batchv1.CronJobScheduledTimestampAnnotation: at.Format(time.RFC3339)}),
		},
		Spec: spec.JobTemplate.Spec,
	})
	if next.isNone() {
		return next
	}
	if i := slices.IndexFunc(t.running, func(job *batchv1.Job) bool { return job.Name != name }); i >= 0 && spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent {
		next = jobKind.remove(t.look, t.running[i])
	}
	return next.named("launch").due(at, Scheduled)
}
