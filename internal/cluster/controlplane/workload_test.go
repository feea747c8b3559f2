package controlplane_test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

const (
	apps    = "/apis/apps/v1/namespaces/default/"
	jobs    = "/apis/batch/v1/namespaces/default/jobs"
	pods    = "/api/v1/namespaces/default/pods"
	claims  = "/api/v1/namespaces/default/persistentvolumeclaims"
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

func count(field string, n int64) types.GomegaMatcher {
	if n == 0 {
		return Or(Not(HaveKey(field)), HaveKeyWithValue(field, n))
	}
	return HaveKeyWithValue(field, n)
}

func condition(kind, status string) types.GomegaMatcher {
	return HaveKeyWithValue("conditions", ContainElement(And(HaveKeyWithValue("type", kind), HaveKeyWithValue("status", status))))
}

func TestNoStandInsWithoutDelay(t *testing.T) {
	inWorld(t, 0, nil, func(w *world) {
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.Expect(w.pending).To(BeEmpty())
	})
}

func TestAppsBecomeReadyAfterTheDelay(t *testing.T) {
	for resource, ready := range map[string]string{"deployments": "readyReplicas", "statefulsets": "readyReplicas", "daemonsets": "numberReady"} {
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

func TestDeploymentFollowsItsSpec(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/d"
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.pass(startUp / 2)
		w.send(http.MethodPatch, path, "spec: {replicas: 3}")
		w.pass(startUp - time.Second)
		w.Expect(w.status(path)).To(And(count("observedGeneration", 2), count("readyReplicas", 0), condition("Available", "False")))
		w.settle()
		w.Expect(w.status(path)).To(And(count("availableReplicas", 3), condition("Available", "True")))

		w.send(http.MethodPatch, path, newImage)
		w.pass(0)
		w.Expect(w.status(path)).To(And(count("replicas", 4), count("updatedReplicas", 1), count("readyReplicas", 3)))
		w.settle()
		w.Expect(w.status(path)).To(And(count("replicas", 3), count("updatedReplicas", 3), count("unavailableReplicas", 0)))

		w.send(http.MethodPatch, path, "spec: {replicas: 0}")
		w.settle()
		w.Expect(w.status(path)).To(And(count("observedGeneration", 4), count("replicas", 0), count("readyReplicas", 0)))
	})
}

func TestPausedDeploymentDoesNotRoll(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/d"
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.settle()
		w.send(http.MethodPatch, path, "spec: {paused: true}")
		w.send(http.MethodPatch, path, newImage)
		w.settle()
		w.Expect(w.status(path)).To(And(count("updatedReplicas", 0), count("readyReplicas", 1), condition("Progressing", "Unknown")))
		w.send(http.MethodPatch, path, "spec: {paused: false}")
		w.settle()
		w.Expect(w.status(path)).To(And(count("updatedReplicas", 1), condition("Progressing", "True")))
	})
}

func TestStatefulSetRollsUpToItsPartition(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "statefulsets/s"
		w.send(http.MethodPost, apps+"statefulsets", appSpec, "s")
		w.send(http.MethodPatch, path, "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}")
		w.settle()
		first := w.status(path)["currentRevision"]
		w.send(http.MethodPatch, path, newImage)
		w.settle()
		w.Expect(w.status(path)).To(And(count("updatedReplicas", 1), count("currentReplicas", 2), HaveKeyWithValue("currentRevision", first)))
		w.send(http.MethodPatch, path, "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}")
		w.settle()
		status := w.status(path)
		w.Expect(status).To(And(count("updatedReplicas", 3), count("readyReplicas", 3)))
		w.Expect(status["currentRevision"]).To(And(Equal(status["updateRevision"]), Not(Equal(first))))
	})
}

func TestOutcomes(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		path := apps + "deployments/web-1"
		w.plane.SetOutcome("Deployment", "default", "web-*", controlplane.Hold)
		w.send(http.MethodPost, apps+"deployments", appSpec, "web-1")
		w.send(http.MethodPost, apps+"deployments", appSpec, "other")
		w.settle()
		w.Expect(w.status(path)).To(count("readyReplicas", 0))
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

func TestPodPhases(t *testing.T) {
	for _, c := range []struct {
		policy       string
		outcome      controlplane.Outcome
		phase, ready string
	}{
		{"Always", controlplane.Ready, "Running", "True"},
		{"Always", controlplane.Hold, "Pending", "False"},
		{"Always", controlplane.Fail, "Running", "False"},
		{"Never", controlplane.Ready, "Succeeded", "False"},
		{"Never", controlplane.Fail, "Failed", "False"},
	} {
		inAnyOrder(t, func(w *world) {
			w.plane.SetOutcome("Pod", "default", "p", c.outcome)
			w.send(http.MethodPost, pods, podSpec, "restartPolicy: "+c.policy+",")
			w.settle()
			w.Expect(w.status(pods + "/p")).To(And(HaveKeyWithValue("phase", c.phase), condition("Ready", c.ready)))
		})
	}
}

func TestClaimIsProtectedUntilItsPodHasStopped(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, claims, "{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
		w.send(http.MethodPost, pods, podSpec, "nodeName: node, volumes: [{name: v, persistentVolumeClaim: {claimName: v}}],")
		w.delete(claims+"/v", "Background")
		w.settle()
		w.delete(pods+"/p", "Background")
		w.pass(startUp - time.Second)
		w.Expect(w.names("persistentvolumeclaims", "")).To(HaveLen(1))
		w.pass(time.Second)
		w.Expect(w.names("pods", "")).To(BeEmpty())
		w.Expect(w.names("persistentvolumeclaims", "")).To(BeEmpty())
	})
}
