//go:build versions && (linux || darwin)

package programs

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheOldestControllerRuntime(t *testing.T) {
	r := newRepository(t, "elder")
	r.write("go.mod", "module example.com/elder\n\ngo 1.13\n\nrequire sigs.k8s.io/controller-runtime v0.6.0\n")
	stdout, _ := r.reconsim(1, "run", r.scenario(`
programs: [{name: elder, main: .}]
steps: [apply: {apiVersion: v1, kind: Secret, metadata: {name: key}}, settle: {}]
`))
	r.Expect(stdout).To(ContainSubstring(`"example.com/held" was added by elder/secret (` + r.site("main.go", "GetClient().Update") + ")"))
}

func TestTheNewestGo(t *testing.T) {
	t.Setenv("GOTOOLCHAIN", "go1.27.3")
	t.Run("life", TestAProgramLivesAsItsDeploymentSays)
	t.Run("confinement", TestAProgramCannotReachTheMachine)
	t.Run("determinism", TestASeedGivesOneTraceInAnyProcess)
	t.Run("exits", TestAnExitIsReportedInTheProgramsOwnWords)
}
