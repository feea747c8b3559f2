package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/build/tools"
)

// TestOptions is how test binaries are built.
type TestOptions struct {
	// Dir is where the go command runs, and Into the folder that takes the binaries.
	Dir, Into string
	// Tags takes the place of those in GOFLAGS. Cover has the go command's flags for coverage.
	Tags  string
	Cover []string
}

// Package is one that a pattern names.
type Package struct {
	ImportPath, Dir string
	// Tested says that it has test files, and Envtest that those import envtest, directly or not.
	Tested, Envtest bool
}

// Packages returns those that the patterns name, in the go command's order.
func Packages(ctx context.Context, options TestOptions, patterns []string) ([]Package, error) {
	b, err := newBuilder(ctx, options.Dir, options.Into, options.Tags)
	defer b.close()
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"list", "-e", "-test", "-json=ImportPath,Name,Dir,Deps,Match,Error"}, b.moduleFlags, b.flags, []string{"--"}, patterns)
	all, err := listed(output(b.toolchain.command(ctx, b.dir, b.env, args...), nil))
	var named []Package
	for _, p := range all {
		switch {
		case p.Match == nil || strings.HasSuffix(p.ImportPath, "]"): // It is part of a test binary.
		case p.Error != nil && p.Name == "":
			err = errors.Join(err, errors.New(p.Error.Err))
		default:
			at := slices.IndexFunc(all, func(main goPackage) bool { return main.ImportPath == p.ImportPath+".test" })
			named = append(named, Package{p.ImportPath, p.Dir, at >= 0, at >= 0 && slices.Contains(all[at].Deps, envtest)})
		}
	}
	if err == nil && named == nil {
		err = fmt.Errorf("no package matches %s", strings.Join(patterns, " "))
	}
	return named, err
}

// TestBinary is the tests of one package, built as a program.
type TestBinary struct {
	Binary
	// Ginkgo says that it has Ginkgo's flags.
	Ginkgo bool
	// Variables are the words in the module's source that may be names of variables.
	Variables []string
	// GoPath and ModuleCache are the go command's.
	GoPath, ModuleCache string
	// Modules are those that it is built from.
	Modules []tools.Module
}

// Test builds the test binary of a package.
func Test(ctx context.Context, options TestOptions, pkg Package, progress Progress) (TestBinary, error) {
	b, err := newBuilder(ctx, options.Dir, options.Into, options.Tags)
	defer b.close()
	if err != nil {
		return TestBinary{}, err
	}
	packages, err := b.list("-test", "--", pkg.ImportPath)
	if err != nil {
		return TestBinary{}, err
	}
	at := slices.IndexFunc(packages, func(p goPackage) bool { return p.ImportPath == pkg.ImportPath && p.Module != nil })
	if at < 0 {
		return TestBinary{}, errors.New("it is in no module")
	}
	module, count := packages[at].Module, counting(packages, progress)
	test := TestBinary{
		Binary: Binary{Path: b.temp + ".test", Module: module.Path, Source: module.Dir},
		Ginkgo: slices.ContainsFunc(packages, func(p goPackage) bool { return p.ImportPath == ginkgo || p.ImportPath == ginkgoV2 }),
		GoPath: b.toolchain.GOPATH, ModuleCache: b.toolchain.GOMODCACHE,
	}
	for _, p := range packages {
		if p.Module != nil && !slices.Contains(test.Modules, *p.Module) {
			test.Modules = append(test.Modules, *p.Module)
		}
	}
	if test.Variables, err = variablesIn(packages); err != nil {
		return TestBinary{}, err
	}
	// Only the generated main package imports testdeps.
	flags, err := b.patched(packages, testPatches(), "testing/internal/testdeps", "package testdeps\n\nimport _ \""+guestPath+"\"\n", count)
	if err != nil {
		return TestBinary{}, err
	}
	// Tests find their data by runtime.Caller, so their own files keep their real paths.
	// The folder is in the flag so that Go's cache knows of it.
	flags = slices.Insert(flags, 1, fmt.Sprintf(`-gcflags=work=%s "-trimpath=%s=>%[2]s"`, noDebugger, module.Dir))
	source := fmt.Sprint(pkg.Dir, test.Modules, b.flags, flags, options.Cover)
	overlay, err := b.freePorts(packages)
	if err != nil {
		return TestBinary{}, err
	}
	flags = slices.Concat(b.moduleFlags, b.flags, flags, overlay)
	// "go test" does not say what it compiles, so dependencies that may be new go first.
	var dependencies []string
	for _, p := range packages {
		if (p.Module == nil || !p.Module.Main) && !strings.HasSuffix(p.ImportPath, "]") && !strings.HasPrefix(p.ImportPath, "vendor/") {
			dependencies = append(dependencies, p.ImportPath)
		}
	}
	return test, b.keepingLatest(test.Path, source, func(again bool) error {
		if !again {
			if err := b.compile(slices.Concat([]string{"list", "-v", "-export"}, flags, dependencies), count); err != nil {
				return err
			}
		}
		return b.compile(slices.Concat([]string{"test", "-c", "-vet=off", "-o", test.Path}, flags, options.Cover, []string{pkg.ImportPath}), count)
	})
}

var variableName = regexp.MustCompile("[\"`][A-Za-z][A-Za-z0-9]*_\\w+[\"`]|[\"`][A-Z][A-Z0-9]+[\"`]")

func variablesIn(packages []goPackage) (names []string, err error) {
	for _, p := range packages {
		if p.Module == nil || !p.Module.Main || strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		for _, file := range p.GoFiles {
			text, err := os.ReadFile(filepath.Join(p.Dir, file))
			if err != nil {
				return nil, err
			}
			for _, quoted := range variableName.FindAll(text, -1) {
				names = append(names, string(quoted[1:len(quoted)-1]))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
