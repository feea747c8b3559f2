package controlplane_test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

const claimSpec = "{metadata: {name: v}, spec: {%s accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"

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
		w.send(http.MethodPost, claims, claimSpec, "")
		w.send(http.MethodPost, pods, podSpec, "nodeName: node, volumes: [{name: v, persistentVolumeClaim: {claimName: v}}],")
		w.settle()
		w.delete(claims+"/v", "Background")
		w.settle()
		w.delete(pods+"/p", "Background")
		w.pass(startUp - time.Second)
		w.Expect(w.names("persistentvolumeclaims", "")).To(HaveLen(1))
		w.pass(time.Second)
		w.Expect(w.names("pods", "")).To(BeEmpty())
		w.Expect(w.names("persistentvolumeclaims", "")).To(BeEmpty())
		w.Expect(w.names("persistentvolumes", "")).To(BeEmpty())
	})
}

func TestPodWaitsForWhatItNeeds(t *testing.T) {
	const mounts = "containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /v}]}], "
	for _, c := range []struct{ spec, method, path, body string }{
		{mounts + "volumes: [{name: v, secret: {secretName: s}}]", http.MethodPost, core + "secrets", "metadata: {name: s}"},
		{mounts + "volumes: [{name: v, projected: {sources: [{configMap: {name: m}}]}}]", http.MethodPost, configMaps, "metadata: {name: m}"},
		{
			mounts + "volumes: [{name: v, persistentVolumeClaim: {claimName: v}}]", http.MethodPost, claims,
			"{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
		},
		{
			"containers: [{name: c, image: i, env: [{name: A, valueFrom: {configMapKeyRef: {name: kube-root-ca.crt, key: more}}}]}]",
			http.MethodPatch, configMaps + "/kube-root-ca.crt", "data: {more: text}",
		},
		{"containers: [{name: c, image: i}], schedulingGates: [{name: a.test/b}]", http.MethodPatch, pods + "/p", "spec: {schedulingGates: null}"},
		{
			"containers: [{name: c, image: i}], readinessGates: [{conditionType: a.test/b}]",
			http.MethodPatch, pods + "/p/status", `status: {conditions: [{type: a.test/b, status: "True"}]}`,
		},
	} {
		inWorld(t, 0, func() time.Duration { return startUp }, func(w *world) {
			w.send(http.MethodPost, pods, "{metadata: {name: p}, spec: {%s}}", c.spec)
			w.settle()
			w.Expect(w.status(pods+"/p")).NotTo(condition("Ready", "True"), c.spec)
			w.send(c.method, c.path, "%s", c.body)
			w.settle()
			w.Expect(w.status(pods+"/p")).To(And(condition("Ready", "True"), HaveKey("podIP")), c.spec)
		})
	}
}

func TestPodsAvoidCordonsAndLeaveWithTheirNode(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPatch, "/api/v1/nodes/reconsim-1", "spec: {unschedulable: true}")
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.send(http.MethodPatch, apps+"deployments/d", "spec: {replicas: 2, template: {spec: {nodeSelector: {only: elsewhere}}}}")
		w.settle()
		w.Expect(w.fields("pods", "spec.nodeName")).To(ConsistOf("reconsim-2", "reconsim-3"))
		w.send(http.MethodPatch, "/api/v1/nodes/reconsim-2", "spec: {taints: [{key: busy, effect: NoSchedule}]}")
		w.delete("/api/v1/nodes/reconsim-3", "Background")
		w.settle()
		w.Expect(w.fields("pods", "spec.nodeName")).To(ConsistOf("reconsim-2", BeNil()))
		w.send(http.MethodPatch, "/api/v1/nodes/reconsim-1", "spec: {unschedulable: null}")
		w.settle()
		w.Expect(w.fields("pods", "spec.nodeName")).To(ConsistOf("reconsim-1", "reconsim-2"))
	})
}

func TestPodsThatNameTheirNodeAreNotReplacedForEver(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, apps+"deployments", appSpec, "d")
		w.send(http.MethodPatch, apps+"deployments/d", "spec: {template: {spec: {nodeName: reconsim-1}}}")
		w.settle()
		w.send(http.MethodPatch, "/api/v1/nodes/reconsim-1/status", "status: {conditions: [{type: Ready, status: Unknown}]}")
		w.settle()
		w.Expect(w.status(apps + "deployments/d")).To(count("readyReplicas", 0))
		w.delete("/api/v1/nodes/reconsim-1", "Background")
		w.settle()
		w.Expect(w.all("pods")).To(HaveLen(1))
	})
}

func TestClaimsBindAndGrow(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, claims, claimSpec, "")
		w.settle()
		w.send(http.MethodPatch, claims+"/v", "spec: {resources: {requests: {storage: 2Gi}}}")
		w.pass(time.Second)
		w.Expect(w.status(claims + "/v")).To(condition("Resizing", "True"))
		w.settle()
		w.Expect(w.status(claims + "/v")).To(And(HaveKeyWithValue("capacity", HaveKeyWithValue("storage", "2Gi")), Not(HaveKey("conditions"))))
	})
}

func TestLocalVolumeWaitsForAConsumerAndIsRetained(t *testing.T) {
	const volume = "/api/v1/persistentvolumes/disk"
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, "/apis/storage.k8s.io/v1/storageclasses",
			"{metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}")
		w.send(http.MethodPost, "/api/v1/persistentvolumes",
			"{metadata: {name: disk}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 5Gi}, hostPath: {path: /d}}}")
		w.send(http.MethodPost, claims, claimSpec, "storageClassName: local,")
		w.settle()
		w.Expect(w.status(volume)).To(HaveKeyWithValue("phase", "Available"))
		w.send(http.MethodPost, pods, podSpec, "volumes: [{name: v, persistentVolumeClaim: {claimName: v}}],")
		w.settle()
		w.Expect(w.fields("persistentvolumeclaims", "spec.volumeName")).To(ConsistOf("disk"))
		w.delete(pods+"/p", "Background")
		w.delete(claims+"/v", "Background")
		w.settle()
		w.Expect(w.status(volume)).To(HaveKeyWithValue("phase", "Released"))
	})
}

func TestServiceGetsAnAddressAndTakesItsEndpointsWithIt(t *testing.T) {
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, core+"services", "{metadata: {name: s}, spec: {type: LoadBalancer, selector: {a: b}, ports: [{port: 80}]}}")
		w.settle()
		w.Expect(at(w.status(core+"services/s"), "loadBalancer.ingress")).To(ConsistOf(HaveKeyWithValue("ip", HavePrefix("203.0.113."))))
		w.Expect(w.names("endpoints", "default")).To(ContainElement("s"))
		w.delete(core+"services/s", "Background")
		w.settle()
		w.Expect(w.names("endpoints", "default")).NotTo(ContainElement("s"))
		w.Expect(w.names("endpointslices.discovery.k8s.io", "default")).NotTo(ContainElement(HavePrefix("s-")))
	})
}

func TestNamespaceIsFurnishedAndGoesWithItsWorkloads(t *testing.T) {
	const shop = "/api/v1/namespaces/shop"
	inAnyOrder(t, func(w *world) {
		w.send(http.MethodPost, "/api/v1/namespaces", "metadata: {name: shop}")
		w.send(http.MethodPost, "/apis/apps/v1/namespaces/shop/deployments", appSpec, "d")
		w.settle()
		w.delete(shop+"/serviceaccounts/default", "Background")
		w.settle()
		w.Expect(w.names("serviceaccounts", "shop")).To(ConsistOf("default"))
		w.Expect(w.send(http.MethodGet, shop+"/configmaps/kube-root-ca.crt", "").Object["data"]).To(HaveKey("ca.crt"))
		w.delete(shop, "Background")
		w.settle()
		w.Expect(w.server.Objects()).NotTo(ContainElement(Or(HaveField("GetNamespace()", "shop"), HaveField("GetName()", "shop"))))
	})
}
