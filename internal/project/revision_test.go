package project

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/scenarios"
)

// history has the tag v1 in operator-sdk's old layout, and kubebuilder's in its working tree.
func history(t *testing.T) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := plain().with(files{"cmd/main.go": "", "cmd/manager/main.go": managerMain, "deploy/old_cr.yaml": widget("old", "{size: 3}")}).write(t)
	run(t, dir, "git", "init", "--quiet")
	run(t, dir, "git", "add", ".")
	run(t, dir, "git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "--message=One")
	run(t, dir, "git", "tag", "v1")
	run(t, dir, "git", "rm", "-r", "--quiet", ".")
	kubebuilder().writeTo(t, dir)
	return dir
}

func TestUpgradeScenario(t *testing.T) {
	g := NewWithT(t)
	dir := history(t)
	p, err := Read(t.Context(), Options{Dir: dir, From: "v1"})
	g.Expect(err).NotTo(HaveOccurred())
	s := load(t, p)[1]
	g.Expect(s.Programs[0].Ref).To(Equal("v1"))
	g.Expect(names(s.Programs[0].Install)).To(ContainElements(widgets, "Deployment shop-system/manager"))
	g.Expect(names(s.Programs[1].Install)).To(ContainElements(widgets, "Deployment shop-system/shop-manager"))
	g.Expect(s.Steps).To(HaveExactElements(
		HaveField("String()", "apply Widget old"), HaveField("String()", "settle"), HaveField("String()", "upgrade shop@new")))

	old, err := Resolve(t.Context(), s.Programs[0])
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(old.Package).To(Equal("./cmd/manager"))
	g.Expect(contents(t, old.Dir)).To(HaveKeyWithValue("cmd/manager/main.go", managerMain))
	g.Expect(contents(t, dir)).To(Equal(kubebuilder()))

	for _, ref := range []string{"v2", "--output=x"} {
		_, err = Read(t.Context(), Options{Dir: dir, From: ref})
		g.Expect(err).To(MatchError(MatchRegexp(`^--from ".*no such tag, branch or commit`)))
	}
	g.Expect(os.ReadDir(filepath.Dir(old.Dir))).To(HaveLen(1))
}

func TestResolve(t *testing.T) {
	g := NewWithT(t)
	dir := history(t)
	pos := scenarios.Position{File: filepath.Join(dir, "test", "s.yaml"), Line: 4}
	resolve := func(main, ref string) (Release, error) {
		return Resolve(t.Context(), scenarios.Program{Main: main, Ref: ref, Pos: pos})
	}
	g.Expect(resolve("../cmd", "")).To(Equal(Release{Dir: dir, Package: "./cmd"}))
	g.Expect(resolve("module:example.com/other/cmd", "")).To(Equal(Release{Dir: dir, Package: "example.com/other/cmd"}))

	moved, err := resolve("../cmd", "v1")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect([]string{moved.Package, moved.Deployment, moved.Container}).To(Equal([]string{"./cmd/manager", "shop-system/manager", "manager"}))
	g.Expect(names(moved.Install)).To(ContainElements(widgets, "Deployment shop-system/manager"))

	_, err = resolve("../cmd", "v2")
	g.Expect(err).To(MatchError(ContainSubstring(`s.yaml:4: ref "v2"`)))
}
