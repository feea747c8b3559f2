package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/scenarios"
)

const savedTest, savedScenario = "test/sim/sim_test.go", "test/sim/testdata/lifecycle.yaml"

func TestSave(t *testing.T) {
	g := NewWithT(t)
	p := kubebuilder().read(t, Options{})
	g.Expect(p.Save("v1.2.3")).To(Equal(Saved{Written: []string{savedTest, savedScenario}}))

	elsewhere := contents(t, p.now.tree.root)
	g.Expect(elsewhere[savedScenario]).NotTo(ContainSubstring(p.now.tree.root))
	g.Expect(elsewhere[savedTest]).To(ContainSubstring("/cmd/reconsim@v1.2.3"))
	saved, err := scenarios.Load(filepath.Join(elsewhere.write(t), savedScenario))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(saved[0].Programs[0].Main).To(Equal("../../../cmd"))
	g.Expect(names(saved[0].Install)).To(Equal(names(load(t, p)[0].Install)))
	g.Expect(names(saved[0].Explore.Samples)).To(Equal([]string{"Widget a"}))

	p = kubebuilder().with(files{savedScenario: "mine"}).read(t, Options{})
	g.Expect(p.Save("(devel)")).To(Equal(Saved{Written: []string{savedTest}, Kept: []string{savedScenario}}))
	g.Expect(contents(t, p.now.tree.root)).To(And(HaveKeyWithValue(savedScenario, "mine"), HaveKeyWithValue(savedTest, ContainSubstring("@latest"))))
}

func TestTheSavedTestRunsTheCommand(t *testing.T) {
	g := NewWithT(t)
	const module = goMod + "\ngo 1.13\n"
	p := kubebuilder().with(files{"go.mod": module}).read(t, Options{})
	g.Expect(p.Save("")).Error().NotTo(HaveOccurred())
	dir, command := p.now.tree.root, filepath.Join(t.TempDir(), "command")
	g.Expect(os.WriteFile(command, []byte("#!/bin/sh\necho \"called with $*\"\n! grep -q bug ../../cmd/main.go\n"), 0o700)).To(Succeed())
	goTest := func(command string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "./test/sim")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "RECONSIM="+command, "RECONSIM_RUNS=3")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	g.Expect(goTest(command)).To(ContainSubstring("called with run testdata --runs=3"))
	g.Expect(contents(t, dir)).To(HaveKeyWithValue("go.mod", module))

	g.Expect(os.WriteFile(filepath.Join(dir, "cmd/main.go"), []byte(managerMain+"// bug\n"), 0o600)).To(Succeed())
	out, err := goTest(command)
	g.Expect(err).To(HaveOccurred(), "a cached pass hides the change:\n"+out)

	out, err = goTest(command + "-missing")
	g.Expect(err).To(HaveOccurred())
	g.Expect(out).To(ContainSubstring("no such file"))
}
