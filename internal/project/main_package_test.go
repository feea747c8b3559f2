package project

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestFindsTheMainPackage(t *testing.T) {
	twins := files{"go.mod": goMod, "cmd/a/main.go": managerMain, "cmd/b/main.go": managerMain}
	for name, c := range map[string]struct {
		repository             files
		flag, module, argument string
	}{
		"at the root": {files{"go.mod": goMod, "main.go": managerMain}, "", ".", "."},
		"behind a cobra command": {files{
			"go.mod":                goMod,
			"cmd/shop/main.go":      "package main\nimport \"example.com/shop/app\"",
			"app/run.go":            strings.Replace(managerMain, "package main", "package app", 1),
			"cmd/kubectl-shop/m.go": "package main\nimport \"example.com/shop/api\"",
			"api/types.go":          "package api\nimport ctrl \"sigs.k8s.io/controller-runtime\"",
		}, "", ".", "./cmd/shop"},
		"on client-go alone": {files{
			"go.mod":        goMod,
			"cmd/a/main.go": "package main\nimport \"k8s.io/client-go/tools/cache\"",
			"cmd/b/main.go": "package main\nimport \"k8s.io/client-go/util/workqueue\"",
		}, "", ".", "./cmd/b"},
		"through another module of a workspace": {files{
			"go.work": "use (\n./op\n./lib\n)\n", "op/go.mod": goMod, "lib/go.mod": "module example.com/lib\n",
			"op/main.go": "package main\nimport \"example.com/lib\"",
			"lib/lib.go": strings.Replace(managerMain, "package main", "package lib", 1),
		}, "", "op", "."},
		"through a vendored library": {files{
			"go.mod":                      goMod + "go 1.21\nrequire (\nexample.com/lib v1.0.0\nk8s.io/client-go v0.1.0\n)\n",
			"main.go":                     "package main\nimport \"example.com/lib\"",
			"vendor/example.com/lib/l.go": "package lib\nimport \"k8s.io/client-go/util/workqueue\"",
			"vendor/k8s.io/client-go/util/workqueue/w.go": "package workqueue",
			"vendor/modules.txt":                          "# example.com/lib v1.0.0\n## explicit\nexample.com/lib\n# k8s.io/client-go v0.1.0\n## explicit\nk8s.io/client-go/util/workqueue\n",
		}, "", ".", "."},
		"not in examples, vendor or ignored files": {files{
			"go.mod": goMod, "cmd/main.go": managerMain, "examples/x/main.go": managerMain, "vendor/x/main.go": managerMain,
			"gen/gen.go": "//go:build ignore\n\n" + managerMain,
		}, "", ".", "./cmd"},
		"that does not compile": {files{"go.mod": goMod, "cmd/main.go": managerMain + "func {"}, "", ".", "./cmd"},
		"by the Dockerfile":     {twins.with(files{"Dockerfile": "COPY cmd/a cmd/a\nRUN go build \\\n  -o x cmd/b/main.go\n"}), "", ".", "./cmd/b"},
		"by goreleaser":         {twins.with(files{".goreleaser.yml": "builds:\n- main: ./cmd/b\n"}), "", ".", "./cmd/b"},
		"by the Deployment":     {twins.with(files{"deploy/d.yaml": deployment + "        command: [/bin/b]\n"}), "", ".", "./cmd/b"},
		"by the Makefile's output": {twins.with(files{
			"Makefile": "all:\n\t$(GO) build -o bin/agent ./cmd/a\n\t$(GO) build -o bin/serve ./cmd/b\n", "deploy/d.yaml": deployment + "        command: [/serve]\n",
		}), "", ".", "./cmd/b"},
		"by a folder":       {twins, "./cmd/b", ".", "./cmd/b"},
		"by a file":         {twins, "cmd/b/main.go", ".", "./cmd/b"},
		"by an import path": {twins, "example.com/shop/cmd/b", ".", "./cmd/b"},
		"of another module": {twins, "module:example.com/other/cmd", ".", "example.com/other/cmd"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			v := c.repository.read(t, Options{Main: c.flag}).now
			g.Expect(v.tree.name(v.main.module)).To(Equal(c.module))
			g.Expect(v.main.argument()).To(Equal(c.argument))
		})
	}
}

func TestErrorsNameTheirFlag(t *testing.T) {
	broken := kubebuilder().with(files{"broken.yaml": "apiVersion: v1\nkind: [\n", "small.yaml": widget("a", "{size: 1}")})
	for name, c := range map[string]struct {
		repository files
		options    Options
		message    string
	}{
		"an empty folder":   {files{}, Options{}, `no operator.*--main`},
		"no operator":       {files{"go.mod": goMod, "main.go": plainMain}, Options{}, `no operator.*manager.*--main`},
		"two operators":     {files{"go.mod": goMod, "a/m.go": managerMain, "b/m.go": managerMain}, Options{}, `\(./a, ./b\).*--main`},
		"a missing main":    {broken, Options{Main: "nope"}, `--main "nope": no such`},
		"not a main":        {broken, Options{Main: "config"}, `--main "config".*not a main package`},
		"missing manifests": {broken, Options{Manifests: []string{"nope"}}, `--manifests "nope": no such`},
		"broken manifests":  {broken, Options{Manifests: []string{"broken.yaml"}}, `--manifests: .*broken.yaml:\d+: not valid YAML`},
		"broken samples":    {broken, Options{Samples: []string{"broken.yaml"}}, `--samples: .*broken.yaml:\d+: not valid YAML`},
		"refused samples":   {broken, Options{Samples: []string{"small.yaml"}}, `--samples.*small.yaml.*spec.size`},
		"a refused CRD":     {bare("{type: nonsense}"), Options{}, `(?s)refuses.*widgets.example.com.*--manifests`},
		"no git":            {broken, Options{From: "v1"}, `--from "v1".*not in a git repository`},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(c.repository.refusal(t, c.options)).To(MatchError(MatchRegexp(c.message)))
		})
	}
}
