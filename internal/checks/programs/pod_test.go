//go:build linux || darwin

package programs

import (
	"testing"

	. "github.com/onsi/gomega"
	_ "k8s.io/client-go/tools/portforward"   // These put what the visitor needs into go.mod.
	_ "k8s.io/client-go/tools/remotecommand" // As above.

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

func TestAProgramGoesIntoAPod(t *testing.T) {
	r := newRepository(t, "visitor")
	loaded, err := scenarios.Load(r.scenario(`
faults: none
install: [{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {containers: [{name: db, image: db}]}}]
remotes: [{hosts: ["*:8080"], collections: [{name: things, path: /things}]}]
containers:
  - {pod: other, exec: "*", stdout: wrong}
  - {pod: default/d*, exec: "status *", stdout: up, stderr: slow, exitCode: 3}
  - {container: db, logs: started}
steps:
  - assert:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: report}
      data: {spdy: "up|slow|command terminated with exit code 3", websocket: "input||<nil>", logs: started, forwarded: '{"items":[]}'}
`))
	r.Expect(err).NotTo(HaveOccurred())
	h := sim.Harness{Operators: []sim.Operator{{Name: "visitor", Main: r.dir}}}
	result, err := h.Check(loaded[0], sim.Options{Runs: 1})
	r.Expect(result, err).To(HaveField("Verdict", sim.Inconclusive), result.String)
	r.Expect(result.String()).To(ContainSubstring("create pods/exec"))

	h.Containers = func() func(scenarios.ContainerCall) *scenarios.ContainerAnswer {
		return func(call scenarios.ContainerCall) *scenarios.ContainerAnswer {
			return &scenarios.ContainerAnswer{Stdout: string(call.Stdin)}
		}
	}
	result, err = h.Check(loaded[0], sim.Options{Runs: 3})
	r.Expect(result, err).To(HaveField("Verdict", sim.Pass), result.String)
}
