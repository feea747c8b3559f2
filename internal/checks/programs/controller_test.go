//go:build linux || darwin

package programs

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

const mirrored = `
faults: api-error
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: menu, labels: {mirror: "yes"}}}
  - assert: {apiVersion: v1, kind: Secret, metadata: {name: menu}}
`

func TestAControllerOnClientGoAlone(t *testing.T) {
	r := newRepository(t, "mirror")
	r.reconsim(0, "run", "--runs=20", r.scenario("programs: [{name: mirror, main: .}]"+mirrored))

	report := t.TempDir()
	stdout, _ := r.reconsim(1, "run", "--report", report, r.scenario("programs: [{name: mirror, main: ., args: [-forget]}]"+mirrored))
	r.Expect(stdout).To(And(
		ContainSubstring("no-missed-wakeup"), ContainSubstring("mirror/secrets: reconcile default/menu"),
		ContainSubstring("mirror/secrets: create Secret default/menu ("+r.site("main.go", "Secrets(key.Namespace).Create")+")"),
	))
	saved, err := filepath.Glob(report + "/*.yaml")
	r.Expect(saved, err).To(HaveLen(1))
	r.reconsim(1, "replay", saved[0])
	r.scenario("programs: [{name: mirror, main: .}]" + mirrored)
	r.reconsim(0, "replay", saved[0])
}

func TestAHarnessTakesAMainPackage(t *testing.T) {
	r := newRepository(t, "mirror")
	loaded, err := scenarios.Load(r.scenario(mirrored))
	r.Expect(err).NotTo(HaveOccurred())
	result, err := sim.Harness{Operators: []sim.Operator{{Name: "mirror", Main: r.dir}}}.Check(loaded[0], sim.Options{Runs: 3})
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(result.Verdict).To(Equal(sim.Pass))
}

const shop = `
programs: [{name: shop, main: cmd, deployment: shop-system/shop, args: [%s]}]
install:
  - deploy
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: shelves.stock.example.org}
    spec:
      {group: stock.example.org, scope: Cluster, names: {kind: Shelf, plural: shelves}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: small}}
  - assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: small-label}}
`

func TestTwoReplicasShareALease(t *testing.T) {
	r := newRepository(t, "shop")
	stdout, _ := r.reconsim(0, "run", "--runs=3", "-v", r.scenario(shop+"operators: [{name: shop, leaderElection: true}]\nwithin: 5m", ""))
	r.Expect(stdout).To(And(MatchRegexp(`shop#2 +update Lease shop-system/shop`), MatchRegexp(`shop +update Lease shop-system/shop`)))
}

func TestARecoveredPanicHasItsLine(t *testing.T) {
	r := newRepository(t, "shop")
	r.Expect(r.lines(1, "run", r.scenario(shop, "--bug=panic"))[0].Violations[0].Message).To(And(
		ContainSubstring("shop/widget ("+r.site("cmd/main.go", `label.Data["size"]`)+")"), ContainSubstring("assignment to entry in nil map")))
}

func TestAProgramsOwnTransportReachesARemote(t *testing.T) {
	r := newRepository(t, "shop")
	const cloud = "--cloud=https://api.newrelic.com/v2/alerts_policies.json"
	r.Expect(r.lines(3, "run", r.scenario(shop, cloud))[0].Reason).To(HaveSuffix("lacks: the host api.newrelic.com"))

	stdout, _ := r.reconsim(0, "run", "--runs=3", "-v", r.scenario(shop+"remotes: [{fake: newrelic}]", cloud))
	r.Expect(stdout).To(ContainSubstring("shop/widget  GET api.newrelic.com/v2/alerts_policies.json (" + r.site("cmd/main.go", ".Get(*cloud)") + ")"))
}
