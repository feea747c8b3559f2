package build

import "maps"

const (
	envtest  = controllerRuntime + "envtest"
	ginkgo   = "github.com/onsi/ginkgo"
	ginkgoV2 = ginkgo + "/v2"
)

// testPatches are libraryPatches, and those that only a test binary has: they show the
// simulator each test, and have it stand in for envtest's processes. Few packages import
// the patched ones, so a test binary shares nearly all its compiled code with programs.
func testPatches() map[string]func(sources) patch {
	all := map[string]func(sources) patch{
		"testing": always(patch{
			calls: []string{
				"LiveTest()", "TestBegan(string, uintptr)", "TestParallel(string)", "TestFailing()",
				"TestLogged(name, line string)", "TestEnded(name string, failed, skipped bool)",
			},
			edits: []edit{
				before("MainStart", "guestLiveTest()"),
				// With one thread, parallel tests would by default run one after another.
				replace(`("test\.parallel", )runtime\.GOMAXPROCS\(0\)`, "${1}4"),
				before("tRunner", "if !t.isSynctest { guestTestBegan(t.name, simAddress(fn)) }"),
				before("T.Parallel", "guestTestParallel(t.name)"),
				before("T.report", "if !t.isSynctest { guestTestEnded(t.name, t.Failed(), t.Skipped()) }"),
				before("common.Errorf", "guestTestFailing()"),
				before("common.Error", "guestTestFailing()"),
				before("common.Fatalf", "guestTestFailing()"),
				before("common.Fatal", "guestTestFailing()"),
				replace(`s = n\.callSite\(3\) \+ s$`, "$0; guestTestLogged(c.name, s)"),
			},
			added: "testing.txt",
		}),
		ginkgoV2 + "/reporters": always(patch{calls: specCalls, added: "ginkgo2.txt", edits: []edit{
			before("DefaultReporter.WillRun", "if !simSkipped(report) { guestSpecBegan(simSpec(report)) }"),
			before("DefaultReporter.DidRun", "simEnded(report)"),
		}}),
		ginkgo + "/internal/specrunner": always(patch{calls: specCalls, added: "ginkgo1.txt", edits: []edit{
			before("SpecRunner.reportSpecWillRun", "if !simSkipped(summary.State) { guestSpecBegan(simSpec(summary)) }"),
			before("SpecRunner.reportSpecDidComplete", "simSpecEnded(summary)"),
			before("SpecRunner.reportBeforeSuite", `simEnded("BeforeSuite", summary.CodeLocation.String(), true, summary.State, summary.Failure)`),
			before("SpecRunner.reportAfterSuite", `simEnded("AfterSuite", summary.CodeLocation.String(), true, summary.State, summary.Failure)`),
		}}),

		envtest: always(patch{edits: []edit{
			before("Environment.useExistingCluster", "return false"),
			optional(before("downloadBinaryAssets", `return "kube-apiserver", "etcd", "kubectl", nil`)),
		}}),
		controllerRuntime + "internal/testing/addr": always(patch{calls: []string{suggestCall}, edits: []edit{
			before("Suggest", "return guestSuggestPort(listenHost)"),
		}}),
		controllerRuntime + "internal/testing/process": always(patch{calls: []string{controlPlaneCall}, edits: []edit{
			before("State.Start", "guestControlPlane(true, ps.HealthCheck.URL.Port(), ps.HealthCheck.Path, ps.Args); return nil"),
			before("State.Stop", "guestControlPlane(false, ps.HealthCheck.URL.Port(), ps.HealthCheck.Path, nil)"),
			optional(before("State.CheckFlag", "return false, nil")),
		}}),
		controllerRuntime + "internal/testing/controlplane": always(patch{calls: []string{"Token(string, []string) string"}, edits: []edit{
			replace(`cfg\.KeyData = key$`, "$0; cfg.BearerToken = guestToken(user.Name, user.Groups)"),
		}}),
		// These two are envtest's before controller-runtime v0.9.
		controllerRuntime + "internal/testing/integration/addr": always(patch{calls: []string{suggestCall}, edits: []edit{
			before("Suggest", `return guestSuggestPort("")`),
		}}),
		controllerRuntime + "internal/testing/integration/internal": always(patch{calls: []string{controlPlaneCall}, edits: []edit{
			before("ProcessState.Start", "guestControlPlane(true, ps.URL.Port(), ps.HealthCheckEndpoint, ps.Args); return nil"),
			before("ProcessState.Stop", "guestControlPlane(false, ps.URL.Port(), ps.HealthCheckEndpoint, nil)"),
		}}),
	}
	maps.Copy(all, libraryPatches)
	return all
}

const (
	suggestCall      = "SuggestPort(string) (int, string, error)"
	controlPlaneCall = "ControlPlane(start bool, port, healthPath string, args []string)"
)

var specCalls = []string{
	"SpecBegan(name, place string, isNode bool)",
	"SpecEnded(name, place string, isNode, failed, skipped bool, message, site string)",
}
