// Package callsite finds the operator's own line in a stack.
package callsite

import (
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Stack is a captured stack. Capturing is cheap; naming the frames is not, so it
// waits until a run is reported.
type Stack struct {
	pcs []uintptr
	// names is set for the stack of another process.
	names map[uintptr]Frame
}

// Foreign returns a stack of another process. It has only the frames that names has.
func Foreign(pcs []uintptr, names map[uintptr]Frame) *Stack { return &Stack{pcs, names} }

// Capture returns the caller's stack.
func Capture() *Stack {
	var pcs [64]uintptr
	return &Stack{pcs: slices.Clone(pcs[:runtime.Callers(2, pcs[:])])}
}

// Frame is one function call in a stack.
type Frame struct {
	Function string
	File     string
	Line     int
	// Main marks a frame in the module of a program's main package.
	Main bool
}

// Frames returns the stack's calls, innermost first. A nil stack has none.
func (s *Stack) Frames() (out []Frame) {
	if s == nil {
		return nil
	}
	if s.names != nil {
		for _, pc := range s.pcs {
			if f, named := s.names[pc]; named {
				out = append(out, f)
			}
		}
		return out
	}
	for frames, more := runtime.CallersFrames(s.pcs), len(s.pcs) > 0; more; {
		var f runtime.Frame
		f, more = frames.Next()
		out = append(out, Frame{Function: f.Function, File: f.File, Line: f.Line})
	}
	return out
}

// Package returns the import path of the frame's function.
func (f Frame) Package() string {
	name, _, _ := strings.Cut(f.Function, "[")
	slash := strings.LastIndex(name, "/") + 1
	last, _, _ := strings.Cut(name[slash:], ".")
	return name[:slash] + last
}

// String returns "file.go:line".
func (f Frame) String() string { return path.Base(f.File) + ":" + strconv.Itoa(f.Line) }

const module = "github.com/reconsim/reconsim/"

var frameworks = []string{
	"k8s.io/", "sigs.k8s.io/controller-runtime", "golang.org/x/", "github.com/prometheus/", "github.com/go-logr/",
	"github.com/onsi/", module + "internal/", module + "sim", module + "properties", module + "scenarios",
}

// standardRoot is the folder of the standard library's source, as stacks give it.
var standardRoot = func() string {
	var pcs [1]uintptr
	runtime.Callers(0, pcs[:])
	return strings.TrimSuffix(path.Dir((&Stack{pcs: pcs[:]}).Frames()[0].File), "runtime")
}()

// Own reports whether the frame is the operator's code or a library of its own
// choosing, as opposed to Go's, Kubernetes' or ours.
func (f Frame) Own() bool {
	pkg := f.Package()
	if f.Main || strings.HasSuffix(f.File, "_test.go") {
		return true
	}
	// With -trimpath the root is empty, and only its folder tells a standard file.
	standard := strings.HasPrefix(f.File, standardRoot) && (standardRoot != "" || !strings.Contains(strings.Split(f.File, "/")[0], "."))
	return !standard && !slices.ContainsFunc(frameworks, func(prefix string) bool { return strings.HasPrefix(pkg, prefix) })
}

// Innermost returns "file.go:line" of the deepest frame that is the operator's.
func Innermost(frames []Frame) string {
	if at := slices.IndexFunc(frames, Frame.Own); at >= 0 {
		return frames[at].String()
	}
	return ""
}

// Caller returns "file.go:line" of the place that a person would say made a call:
// the deepest frame in the package of the operator's outermost one, which holds
// Reconcile or the webhook. Deeper ones belong to clients that every call passes
// through. With ownClient, so does the deepest file within that package.
func Caller(frames []Frame, ownClient bool) string {
	own := slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return !f.Own() })
	if len(own) == 0 {
		return ""
	}
	entry, client := own[len(own)-1], own[0].File
	return own[slices.IndexFunc(own, func(f Frame) bool {
		return f.Package() == entry.Package() && (!ownClient || f.File != client || f.File == entry.File)
	})].String()
}

// Simulator reports whether the frame is reconsim's own.
func (f Frame) Simulator() bool { return strings.HasPrefix(f.Package(), module) && !f.Own() }
