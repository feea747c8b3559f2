package build

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAGoThatCannotBeDrivenIsRefused(t *testing.T) {
	g := NewWithT(t)
	for _, version := range []string{"go1.26.8", "go1.27rc1"} {
		g.Expect(toolchain{GOVERSION: version}.check()).To(Succeed())
	}
	for _, version := range []string{"go1.25.3", "go1.28.0", "devel"} {
		g.Expect(toolchain{GOVERSION: version}.check()).To(MatchError(And(ContainSubstring("cannot drive "+version), ContainSubstring("GOTOOLCHAIN=go1.27.0"))))
	}
}

func TestALibraryWhoseInsidesHaveChangedIsRefused(t *testing.T) {
	g := NewWithT(t)
	library := goPackage{ImportPath: "example.com/queue", Name: "queue"}
	hook := patch{edits: []edit{before(`Typed?.Add`, "hook()")}}
	files, err := hook.apply(library, sources{"queue.go": "package queue\n\nfunc (q *Typed[T]) Add() {\n}\n"})
	g.Expect(files, err).To(HaveKeyWithValue("queue.go", HaveSuffix("\n\nfunc (q *Typed[T]) Add() { if true { hook() };\n}\n")))
	_, err = hook.apply(library, sources{"queue.go": "package queue\n\nfunc (q *Typed[T]) Push() {}\n"})
	g.Expect(err).To(MatchError("example.com/queue lacks a function Typed?.Add"))
}
