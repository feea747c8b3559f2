package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/scenarios"
)

// Release is a scenario's program, with all that it left open worked out.
type Release struct {
	// Dir is the module to build in. Package names the main package to a go command
	// that runs there, as "./cmd" or as an import path.
	Dir, Package string
	// Deployment is "namespace/name" of a Deployment or a StatefulSet, or empty.
	// Container is empty where it has only one.
	Deployment, Container string
	// Args follow the container's. They include the program's own.
	Args []string
	// Install holds the manifests that come with this version.
	Install []scenarios.Object
}

// Resolve says what to build and install for a program. It extracts a ref to the
// user's cache, and finds there what the program does not name.
func Resolve(ctx context.Context, program scenarios.Program) (Release, error) {
	release := Release{Deployment: program.Deployment, Container: program.Container, Args: program.Args, Install: program.Install}
	main, err := resolveMain(ctx, program, &release)
	if err != nil {
		return Release{}, cmp.Or[error](ctx.Err(), &scenarios.Error{Pos: program.Pos, Cause: err.Error()})
	}
	release.Dir, release.Package = main.module, main.argument()
	return release, nil
}

func resolveMain(ctx context.Context, program scenarios.Program, release *Release) (mainPackage, error) {
	dir, err := filepath.Abs(filepath.Dir(program.Pos.File))
	if err != nil {
		return mainPackage{}, err
	}
	if importPath, ok := strings.CutPrefix(program.Main, modulePrefix); ok {
		// A scenario outside any module takes that of the working directory.
		here, _ := os.Getwd()
		if module := cmp.Or(moduleOf(dir), moduleOf(here)); module != "" {
			return mainPackage{module: module, importPath: importPath}, nil
		}
		return mainPackage{}, fmt.Errorf("%s needs a go.mod that requires it, and %s is in no Go module", program.Main, dir)
	}
	if dir = filepath.Join(dir, program.Main); filepath.IsAbs(program.Main) {
		dir = filepath.Clean(program.Main)
	}
	if program.Ref != "" {
		main, err := resolveRef(ctx, dir, program.Ref, release)
		if err != nil {
			return mainPackage{}, fmt.Errorf("ref %q: %w", program.Ref, err)
		}
		return main, nil
	}
	if moduleOf(dir) == "" {
		return mainPackage{}, fmt.Errorf("%s is in no Go module; run `go mod init`", dir)
	}
	return mainPackage{module: moduleOf(dir), dir: dir}, nil
}

func resolveRef(ctx context.Context, dir, ref string, release *Release) (mainPackage, error) {
	r, err := extract(ctx, dir, ref)
	if err != nil {
		return mainPackage{}, err
	}
	t, err := readTree(ctx, r.dir)
	if err != nil {
		return mainPackage{}, err
	}
	main, err := r.mainPackage(ctx, t, dir)
	if err != nil || len(release.Install) > 0 {
		return main, err
	}
	in, err := findInstallation(ctx, t, main, nil)
	if err != nil {
		return mainPackage{}, err
	}
	for _, s := range in.manifests {
		for _, o := range s.objects {
			release.Install = append(release.Install, scenarios.Object{Unstructured: o, Pos: scenarios.Position{File: cmp.Or(s.location(), r.dir), Line: 1}})
		}
	}
	if release.Deployment == "" {
		name, container := in.deployment()
		release.Deployment, release.Container, release.Args = name, cmp.Or(release.Container, container), slices.Concat(in.args, release.Args)
	}
	return main, nil
}
