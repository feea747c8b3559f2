package tools

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyKnownCommandsAreAnswered(t *testing.T) {
	g := NewWithT(t)
	for command, want := range map[string]string{
		"../bin/setup-envtest-release-0.23 use 1.34 --bin-dir bin -p path":        Assets,
		"go run -mod=mod sigs.k8s.io/tools/setup-envtest@latest use --print=path": Assets,
		"go tool setup-envtest use -p env":                                        "export KUBEBUILDER_ASSETS='" + Assets + "'\n",
		"go env GOPATH GOBIN":                                                     "/go\n\n",
	} {
		printed, known := Run(strings.Fields(command), []string{"GOPATH=/old", "GOPATH=/go"})
		g.Expect([]any{printed, known}).To(Equal([]any{want, true}), command)
	}
	for _, command := range []string{"", "go", "setup-envtest cleanup", "go run ./tool use", "go env -w GOPATH=a", "go install a/setup-envtest b", "kubectl get pods"} {
		_, known := Run(strings.Fields(command), nil)
		g.Expect(known).To(BeFalse(), command)
	}
}

func TestModulesAreListed(t *testing.T) {
	g, modules := NewWithT(t), []Module{{Path: "a", Dir: "/a", Main: true}, {Path: "b", Version: "v1.0.0", Dir: "/b"}}
	for args, want := range map[string]string{
		"-m": "a\n", "-m b": "b v1.0.0\n", "-mod=mod -m -f {{.Dir}} b a": "/b\n/a\n",
		"-m -json b": "{\n\t\"Path\": \"b\",\n\t\"Version\": \"v1.0.0\",\n\t\"Dir\": \"/b\"\n}\n",
	} {
		printed, known := list(modules, strings.Fields(args))
		g.Expect([]any{printed, known}).To(Equal([]any{want, true}), args)
	}
	for _, args := range []string{"b", "-m c", "-m all", "-m -u b", "-m -f {{.Time}} b", "-m -f {{ b"} {
		_, known := list(modules, strings.Fields(args))
		g.Expect(known).To(BeFalse(), args)
	}
}
