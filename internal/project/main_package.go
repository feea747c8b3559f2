package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

const modulePrefix = "module:"

// mainPackage is the operator's program.
type mainPackage struct {
	// module is the folder to build in.
	module string
	// dir is the package's folder. One of another module has importPath instead.
	dir, importPath string
	// types and paths are those of the package and its imports in the repository.
	types, paths []string
}

// argument names the package to a go command that runs in m.module.
func (m mainPackage) argument() string {
	if m.importPath != "" {
		return m.importPath
	}
	return strings.TrimSuffix("./"+relative(m.module, m.dir), "/.")
}

// declares reports whether the program has a Go type for a kind.
func (m mainPackage) declares(kind string) bool {
	return slices.ContainsFunc(m.types, func(name string) bool { return strings.EqualFold(name, kind) })
}

// projectName is the last word of the module's path.
func (m mainPackage) projectName() string {
	prefix, _, _ := module.SplitPathVersion(modulePath(m.module))
	return asName(path.Base(cmp.Or(prefix, filepath.Base(m.module))))
}

// binaryName is what go build calls the program.
func (m mainPackage) binaryName() string {
	if name := path.Base(m.argument()); name != "." && name != "cmd" {
		return name
	}
	return m.projectName()
}

// mainPackage returns the package that --main names, or looks for it.
func (t *tree) mainPackage(ctx context.Context, named string) (mainPackage, error) {
	c := readCode(t)
	if named == "" {
		return c.findMain(ctx, t.root)
	}
	importPath, isImport := strings.CutPrefix(named, modulePrefix)
	dir := cmp.Or(locate(t.root, named), c.folders[importPath])
	if isFile(dir) {
		dir = filepath.Dir(dir)
	}
	switch {
	case dir == "" && isImport && moduleOf(t.root) != "" && module.CheckImportPath(importPath) == nil:
		return mainPackage{module: moduleOf(t.root), importPath: importPath}, nil
	case dir == "":
		return mainPackage{}, fmt.Errorf("--main %q: no such folder or package in %s", named, t.root)
	case !c.at(dir).isMain:
		return mainPackage{}, fmt.Errorf("--main %q: %s is not a main package", named, dir)
	case moduleOf(dir) == "":
		return mainPackage{}, fmt.Errorf("--main %q: %s is in no Go module; run `go mod init`", named, dir)
	}
	return c.mainAt(dir), nil
}

func (c *code) mainAt(dir string) mainPackage {
	whole := c.whole(dir)
	return mainPackage{module: moduleOf(dir), dir: dir, types: whole.types, paths: whole.paths}
}

// findMain picks the main package under scope that is most surely the operator.
func (c *code) findMain(ctx context.Context, scope string) (mainPackage, error) {
	mains := slices.DeleteFunc(slices.Sorted(maps.Keys(c.goFiles)), func(dir string) bool {
		return !within(scope, dir) || c.under(dir, []string{"testdata"}) || !c.at(dir).isMain || moduleOf(dir) == ""
	})
	if len(mains) == 0 {
		return mainPackage{}, fmt.Errorf("found no operator in %s: it has no main package in a Go module; name one with --main", scope)
	}
	operators := slices.DeleteFunc(slices.Clone(mains), func(dir string) bool { return c.whole(dir).strength == noController })
	if !slices.ContainsFunc(operators, func(dir string) bool { return !c.isAside(dir) }) {
		for _, dir := range mains {
			if !c.isAside(dir) && importsControllers(ctx, dir) {
				operators = append(operators, dir)
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return mainPackage{}, err
	}
	operators = best(operators, func(dir string) int {
		whole := c.whole(dir)
		return points(8, !c.isAside(dir)) + 2*int(whole.strength) + points(1, whole.reconciles)
	})
	if len(operators) > 1 {
		operators = best(operators, c.hints)
	}
	switch len(operators) {
	case 0:
		return mainPackage{}, fmt.Errorf("found no operator in %s: no main package (%s) uses controller-runtime's manager or client-go's informers; name it with --main",
			scope, c.list(mains))
	case 1:
		return c.mainAt(operators[0]), nil
	}
	return mainPackage{}, fmt.Errorf("%s has %d main packages that could be the operator (%s); choose one with --main", scope, len(operators), c.list(operators))
}

func (c *code) list(dirs []string) string {
	var names []string
	for _, dir := range dirs {
		names = append(names, strings.TrimSuffix("./"+c.name(dir), "/."))
	}
	return abridge(names, 8)
}

// best returns the items with the highest score.
func best[T any](items []T, score func(T) int) []T {
	var top []T
	highest := 0
	for _, item := range items {
		if n := score(item); top == nil || n > highest {
			top, highest = []T{item}, n
		} else if n == highest {
			top = append(top, item)
		}
	}
	return top
}

// importsControllers asks the go command, for a main package that leaves everything
// to a library of another module.
func importsControllers(ctx context.Context, dir string) bool {
	requirements, _ := os.ReadFile(filepath.Join(moduleOf(dir), "go.mod"))
	if !strings.Contains(string(requirements), "k8s.io/") {
		return false
	}
	list := exec.CommandContext(ctx, "go", "list", "-e", "-deps", ".")
	// With -mod=mod among the user's GOFLAGS, it would write go.mod.
	list.Dir, list.Env = dir, append(os.Environ(), "GOFLAGS=-buildvcs=false")
	out, _ := list.Output() // Then it lists nothing.
	return slices.ContainsFunc(strings.Fields(string(out)), func(importPath string) bool { return strengthOf(importPath) != noController })
}
