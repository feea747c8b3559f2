//go:build realcluster

package serve

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

const (
	crdManifest = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget, shortNames: [wd]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}
`
	manifests = `
apiVersion: example.com/v1
kind: Widget
metadata: {name: w}
spec: {size: 41}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}
`
)

const sets = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:1"}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: "agent:1"}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
`

// rollouts takes the Deployment web, and the other kinds, through a rollback, and then drains a Node.
func rollouts(run func(args, stdin, want string)) {
	run("apply -f -", sets, "created")
	for _, w := range []struct{ kind, name, done string }{
		{"deployment", "web", "successfully rolled out"}, {"statefulset", "db", "complete"}, {"daemonset", "agent", "successfully rolled out"},
	} {
		target := w.kind + "/" + w.name
		images := "get pods -l app=" + w.name + " -o jsonpath={.items[*].spec.containers[0].image}"
		run("set image "+target+" "+w.name+"=next", "", "updated")
		run("rollout status "+target, "", w.done)
		run(images, "", "next")
		run("rollout undo "+target, "", "rolled back")
		run("rollout status "+target, "", w.done)
		run(images, "", w.name+":1")
	}
	run("scale statefulset/db --replicas=4", "", "scaled")
	run("rollout status statefulset/db", "", "complete")
	run("get persistentvolumeclaims data-db-3", "", "Bound")
	run("delete daemonset/agent --cascade=foreground", "", "deleted")
	run("drain reconsim-1", "", "drained")
	run("rollout status statefulset/db", "", "complete")
	run("get pods --field-selector spec.nodeName=reconsim-1 -o jsonpath={.items}", "", "[]")
}

func TestKubectl(t *testing.T) {
	home := t.TempDir()
	kubeconfig := filepath.Join(home, "config")
	start(t, Options{Kubeconfig: kubeconfig, Workloads: true})
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	kubectl := func(args string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, filepath.Join(os.Getenv(realcluster.AssetsVariable), "kubectl"), strings.Fields(args)...)
		cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
		return cmd
	}
	run := func(args, stdin, want string) {
		t.Helper()
		cmd := kubectl(args)
		var complaints strings.Builder
		cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &complaints
		// A drain tells of each eviction that a budget puts off.
		if out, err := cmd.Output(); err != nil || (complaints.Len() > 0 && !strings.HasPrefix(args, "drain")) || !strings.Contains(string(out), want) {
			t.Errorf("kubectl %s: %v, want %q in:\n%s%s", args, err, want, out, &complaints)
		}
	}

	run("get namespaces", "", "kube-system")
	run("apply -f -", crdManifest, "created")
	run("wait --for=condition=Established crd/widgets.example.com", "", "condition met")
	run("apply -f -", manifests, "deployment.apps/web created")
	run("apply -f -", manifests, "widget.example.com/w unchanged")
	run("apply -f -", strings.ReplaceAll(manifests, "web:1", "web:2"), "deployment.apps/web configured")
	run("apply --server-side -f -", manifests, "serverside-applied")
	run("get wd", "", "SIZE")
	run("describe widget w", "", "41")
	run("wait --for=condition=Available deployment/web", "", "condition met")
	run("scale deployment/web --replicas=2", "", "scaled")
	run("rollout status deployment/web", "", "successfully rolled out")
	run("get deployments", "", "2/2")
	run("get all", "", "deployment.apps/web")
	run("describe deployment web", "", "MinimumReplicasAvailable")
	run(`patch deployment web -p {"spec":{"replicas":1}}`, "", "patched")
	run("create configmap c --from-literal=a=b", "", "created")
	run("describe namespace default", "", "Active")

	rollouts(run)

	watch := kubectl("get widgets -w")
	out, err := watch.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := watch.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { cancel(); _ = watch.Wait() }()
	lines := bufio.NewScanner(out)
	await := func(text string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Errorf("kubectl get -w never printed %q", text)
	}
	await("41")
	run(`patch widget w --type=merge -p {"spec":{"size":42}}`, "", "patched")
	await("42")

	run("delete --cascade=foreground -f -", manifests, "deleted")
	run("delete crd widgets.example.com", "", "deleted")
}
