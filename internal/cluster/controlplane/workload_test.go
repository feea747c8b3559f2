package controlplane_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

const (
	apps    = "/apis/apps/v1/namespaces/default/"
	jobs    = "/apis/batch/v1/namespaces/default/jobs"
	core    = "/api/v1/namespaces/default/"
	pods    = core + "pods"
	claims  = core + "persistentvolumeclaims"
	appSpec = `{metadata: {name: %s}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: "i:1"}]}}}}`
	jobSpec  = `{metadata: {name: j}, spec: {%s template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}`
	podSpec  = `{metadata: {name: p}, spec: {%s containers: [{name: c, image: i}]}}`
	newImage = `spec: {template: {spec: {containers: [{name: c, image: "i:2"}]}}}`
)

func (w *world) status(path string) map[string]any {
	status, _ := w.send(http.MethodGet, path, "").Object["status"].(map[string]any)
	return status
}

// all returns the content of a resource's objects in the default namespace.
func (w *world) all(resource string) (objects []map[string]any) {
	for _, obj := range w.server.List(schema.ParseGroupResource(resource), "default") {
		objects = append(objects, obj.Object)
	}
	return objects
}

func (w *world) fields(resource, path string) (values []any) {
	for _, obj := range w.all(resource) {
		values = append(values, at(obj, path))
	}
	return values
}

func at(obj map[string]any, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(path, ".")...)
	return value
}

func count(field string, n int64) types.GomegaMatcher {
	if n == 0 {
		return Or(Not(HaveKey(field)), HaveKeyWithValue(field, n))
	}
	return HaveKeyWithValue(field, n)
}

func condition(kind, status string) types.GomegaMatcher {
	return HaveKeyWithValue("conditions", ContainElement(And(HaveKeyWithValue("type", kind), HaveKeyWithValue("status", status))))
}

func TestNoWorkloadsWithoutDelay(t *testing.T) {
	inWorld(t, 0, nil, func(w *world) {
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.Expect(w.pending).To(BeEmpty())
	})
}

func TestAppsBecomeReadyAfterTheDelay(t *testing.T) {
	for resource, ready := range map[string]string{"deployments": "readyReplicas", "statefulsets": "readyReplicas"} {
		inAnyOrder(t, func(w *world) {
			w.send(http.MethodPost, apps+resource, appSpec, "a")
			w.pass(startUp - time.Second)
			w.Expect(w.status(apps + resource + "/a")).To(And(count("observedGeneration", 1), count(ready, 0)))
			w.pass(time.Second)
			w.Expect(w.status(apps + resource + "/a")).To(count(ready, 1))
			w.Expect(w.pending).To(BeEmpty())
		})
	}
}

// The steps of the strategies are compared with real controllers' in internal/checks/conformance.
func TestRolloutKeepsItsBoundsInAnyOrder(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/d"
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.send(http.MethodPatch, path, "spec: {replicas: 3}")
		w.settle()
		w.made, w.before = nil, func(*controlplane.Move) {
			var asked int64
			for _, size := range w.fields("replicasets.apps", "spec.replicas") {
				asked += size.(int64)
			}
			w.Expect(asked).To(BeNumerically("<=", 4))
			staying := slices.DeleteFunc(w.all("pods"), func(pod map[string]any) bool { return at(pod, "metadata.deletionTimestamp") != nil })
			w.Expect(len(slices.DeleteFunc(staying, func(pod map[string]any) bool { return at(pod, "status.phase") != "Running" }))).To(BeNumerically(">=", 3))
		}
		w.send(http.MethodPatch, path, newImage)
		w.settle()
		w.Expect(w.status(path)).To(And(count("replicas", 3), count("updatedReplicas", 3), count("unavailableReplicas", 0)))
		w.Expect(len(w.made)).To(BeNumerically("<", 70))
	})
}

func TestScalingInMidRolloutEndsRight(t *testing.T) {
	for _, replicas := range []int64{0, 1, 7} {
		inAnyOrder(t, func(w *world) {
			path := apps + "deployments/d"
			w.send(http.MethodPost, apps+"deployments", appSpec, "d")
			w.send(http.MethodPatch, path, "spec: {replicas: 4}")
			w.settle()
			w.send(http.MethodPatch, path, newImage)
			w.pass(time.Second)
			w.send(http.MethodPatch, path, "spec: {replicas: %d}", replicas)
			w.settle()
			w.Expect(w.status(path)).To(And(count("replicas", replicas), count("updatedReplicas", replicas), count("availableReplicas", replicas)))
			w.Expect(w.all("pods")).To(HaveLen(int(replicas)))
		})
	}
}

func TestRolloutWithoutItsSecretTimesOutAndRecovers(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/d"
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.send(http.MethodPatch, path, "spec: {template: {spec: {containers: [{name: c, image: i, envFrom: [{secretRef: {name: s}}]}]}}}")
		w.pass(9 * time.Minute)
		w.Expect(w.status(path)).To(condition("Progressing", "True"))
		w.settle()
		w.Expect(w.status(path)).To(And(condition("Progressing", "False"), count("readyReplicas", 0)))
		w.send(http.MethodPost, core+"secrets", "metadata: {name: s}")
		w.settle()
		w.Expect(w.status(path)).To(And(condition("Progressing", "True"), count("readyReplicas", 1)))
	})
}

func TestRefusedPodsAreReportedAndRetriedWithBackoff(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/d"
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.send(http.MethodPatch, path, "spec: {template: {spec: {priorityClassName: high}}}")
		w.pass(5 * time.Minute)
		w.Expect(w.status(path)).To(condition("ReplicaFailure", "True"))
		w.Expect(len(w.made)).To(BeNumerically("<", 30))
		w.send(http.MethodPost, "/apis/scheduling.k8s.io/v1/priorityclasses", "{metadata: {name: high}, value: 1}")
		w.settle()
		w.Expect(w.status(path)).To(And(Not(condition("ReplicaFailure", "True")), count("readyReplicas", 1)))
	})
}

func TestOrphanedPodsAreAdopted(t *testing.T) {
	for _, resource := range []string{"deployments", "statefulsets", "daemonsets"} {
		inAnyOrder(t, func(w *world) {
			w.send(http.MethodPost, apps+resource, appSpec, "a")
			w.settle()
			before := w.fields("pods", "metadata.uid")
			w.delete(apps+resource+"/a", "Orphan")
			w.settle()
			w.send(http.MethodPost, apps+resource, appSpec, "a")
			w.settle()
			w.Expect(w.fields("pods", "metadata.uid")).To(Equal(before))
			w.delete(apps+resource+"/a", "Foreground")
			w.settle()
			w.Expect(slices.Concat(w.all("pods"), w.all("replicasets.apps"), w.all("controllerrevisions.apps"), w.all(resource+".apps"))).To(BeEmpty())
		})
	}
}

func TestDaemonSetSurges(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "daemonsets/a"
		w.send(http.MethodPost, apps+"daemonsets", appSpec, "a")
		w.send(http.MethodPatch, path, "spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}")
		w.settle()
		w.before = func(*controlplane.Move) { w.Expect(w.status(path)).To(count("numberAvailable", 3)) }
		w.send(http.MethodPatch, path, newImage)
		w.settle()
		w.Expect(w.status(path)).To(count("updatedNumberScheduled", 3))
		w.Expect(w.fields("pods", "spec.nodeName")).To(ConsistOf("reconsim-1", "reconsim-2", "reconsim-3"))
	})
}

func TestEveryMishapComesRight(t *testing.T) {
	for mishap, sign := range map[controlplane.Mishap]string{
		controlplane.SlowStart: "finish Pod", controlplane.Crash: "crash Pod", controlplane.Eviction: "evict Pod",
		controlplane.NodeLoss: "regain Node", controlplane.Stall: "start StatefulSet",
	} {
		inAnyOrder(t, func(w *world) {
			struck := -1
			w.before = func(m *controlplane.Move) {
				if struck < 0 && slices.Contains(m.Risks, mishap) {
					struck = len(w.made)
					m.Strike(mishap, time.Minute)
				}
			}
			w.send(http.MethodPost, apps+"statefulsets", appSpec, "s")
			w.pass(2*startUp + time.Second)
			w.Expect(w.status(apps + "statefulsets/s")).To(Or(count("readyReplicas", 0), count("updatedReplicas", 0)))
			w.settle()
			w.Expect(w.made[struck:]).To(ContainElement(HavePrefix(sign)))
			w.Expect(w.status(apps + "statefulsets/s")).To(count("readyReplicas", 1))
			w.Expect(w.server.List(schema.GroupResource{Resource: "nodes"}, "")).To(HaveEach(HaveField("Object", HaveKeyWithValue("spec", BeEmpty()))))
		})
	}
}

func TestOutcomes(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/web-1"
		w.plane.SetOutcome("Deployment", "default", "web-*", controlplane.Hold)
		w.send(http.MethodPost, apps+"deployments", appSpec, "web-1")
		w.send(http.MethodPost, apps+"deployments", appSpec, "other")
		w.settle()
		w.Expect(w.status(path)).To(And(count("readyReplicas", 0), condition("Progressing", "True")))
		w.Expect(w.status(apps + "deployments/other")).To(count("readyReplicas", 1))

		w.plane.SetOutcome("Deployment", "default", "web-1", controlplane.Ready)
		w.settle()
		w.Expect(w.status(path)).To(count("readyReplicas", 1))

		w.plane.SetOutcome("Deployment", "default", "*", controlplane.Fail)
		w.settle()
		w.Expect(w.status(path)).To(And(count("readyReplicas", 0), condition("Progressing", "False")))
	})
}

func TestJobRunsOnceResumed(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, jobs, jobSpec, "suspend: true, completions: 3, parallelism: 2, completionMode: Indexed,")
		w.settle()
		w.Expect(w.status(jobs + "/j")).To(And(condition("Suspended", "True"), count("active", 0), Not(HaveKey("startTime"))))
		w.send(http.MethodPatch, jobs+"/j", "spec: {suspend: false}")
		w.pass(0)
		w.Expect(w.status(jobs + "/j")).To(And(condition("Suspended", "False"), count("active", 2)))
		w.settle()
		w.Expect(w.status(jobs + "/j")).To(And(condition("Complete", "True"), count("succeeded", 3), HaveKeyWithValue("completedIndexes", "0-2")))
	})
}

func TestFailedJobStaysFailed(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.plane.SetOutcome("Job", "default", "j", controlplane.Fail)
		w.send(http.MethodPost, jobs, jobSpec, "backoffLimit: 2,")
		w.settle()
		w.plane.SetOutcome("Job", "default", "j", controlplane.Ready)
		w.settle()
		w.Expect(w.status(jobs + "/j")).To(And(condition("Failed", "True"), count("failed", 3), count("succeeded", 0)))
	})
}

func TestJobBacksOffAndExpires(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.plane.SetOutcome("Pod", "default", "j-*", controlplane.Fail)
		w.send(http.MethodPost, jobs, jobSpec, "backoffLimit: 3, ttlSecondsAfterFinished: 300,")
		w.pass(70 * time.Second) // The waits are 10, 20 and 40 seconds.
		w.Expect(w.status(jobs + "/j")).To(count("failed", 3))
		w.pass(time.Minute)
		w.Expect(w.status(jobs + "/j")).To(And(condition("Failed", "True"), count("failed", 4)))
		w.settle()
		w.Expect(slices.Concat(w.all("jobs.batch"), w.all("pods"))).To(BeEmpty())
	})
}

func TestJobFailsAtItsDeadline(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, jobs, jobSpec, "activeDeadlineSeconds: 2,")
		w.settle()
		w.Expect(w.status(jobs + "/j")).To(And(condition("Failed", "True"), count("failed", 1), count("active", 0)))
	})
}

func TestCronJobRunsOnScheduleAndKeepsItsHistory(t *testing.T) {
	for _, c := range []struct {
		policy   string
		outcome  controlplane.Outcome
		launched int
		kept     int
	}{{"Allow", controlplane.Ready, 6, 3}, {"Allow", controlplane.Run, 6, 6}, {"Forbid", controlplane.Run, 1, 1}, {"Replace", controlplane.Run, 11, 1}} {
		inAnyOrder(t, func(w *world) {
			w.plane.SetOutcome("CronJob", "", "*", c.outcome)
			w.send(http.MethodPost, "/apis/batch/v1/namespaces/default/cronjobs", `{metadata: {name: c}, spec: {schedule: "*/10 * * * *", concurrencyPolicy: %s,
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}}`, c.policy)
			w.pass(65 * time.Minute)
			w.Expect(slices.DeleteFunc(w.made, func(action string) bool { return action != "launch CronJob default/c" })).To(HaveLen(c.launched))
			w.Expect(w.all("jobs.batch")).To(HaveLen(c.kept))
		})
	}
}
