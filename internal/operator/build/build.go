// Package build compiles an operator's own main package into a program: a binary that has
// one thread, a virtual clock, seeded chance and no way to the machine, and that the
// simulator drives over a pipe.
//
// It does so by patching a few packages of the standard library and of Kubernetes'
// libraries as they are compiled, and by linking in package guest. The operator's own
// source, go.mod and versions stay as they are.
package build

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed guest/*.go wire/wire.go swap/main.go hooks
var embedded embed.FS

// The embedded packages are built as a module of their own, under a name that no program has.
const (
	ownPath     = "github.com/reconsim/reconsim/internal/operator/build"
	guestModule = "reconsim.invalid/program"
	guestPath   = guestModule + "/guest"
)

// Binary is a program that has been built.
type Binary struct {
	Path string
	// Module is the path of the main package's module.
	Module string
}

// Progress hears how many packages a build has compiled, of at most how many.
type Progress func(compiled, total int)

type builder struct {
	ctx       context.Context
	toolchain toolchain
	cache     cache
	// temp is removed after the build.
	temp             string
	env, moduleFlags []string
}

// Program builds the main package pkg, as the go command finds it from dir, into a new
// file in the folder into.
func Program(ctx context.Context, dir, pkg, into string, progress Progress) (binary Binary, err error) {
	b := &builder{ctx: ctx}
	if b.toolchain, err = findToolchain(ctx, dir); err != nil {
		return Binary{}, err
	}
	if b.cache, err = openCache(); err != nil {
		return Binary{}, err
	}
	if b.temp, err = os.MkdirTemp(into, "build-"); err != nil {
		return Binary{}, err
	}
	defer func() { _ = os.RemoveAll(b.temp) }() // The caller removes what is left.
	b.env = []string{"GOTMPDIR=" + b.temp}
	if err := b.privateModules(); err != nil {
		return Binary{}, err
	}
	// The tags bring a clock that only the simulator moves, time zones, and lookups in Go.
	flags := []string{"-tags=" + strings.Trim("faketime,timetzdata,netgo,osusergo,"+b.toolchain.flag("tags"), ","), "-pgo=off"}
	packages, main, err := b.list(dir, pkg, flags)
	if err != nil {
		return Binary{}, err
	}
	patches, err := b.patch(packages)
	if err != nil {
		return Binary{}, err
	}
	compiled := 0
	count := func(line string) bool {
		isPackage := slices.ContainsFunc(packages, func(p goPackage) bool { return p.ImportPath == line })
		if isPackage {
			compiled++
			progress(compiled, len(packages))
		}
		return isPackage
	}
	if flags, err = b.withGuest(slices.Concat(flags, patches), main, count); err != nil {
		return Binary{}, fmt.Errorf("reconsim's own part of it does not build with %s: %w", b.toolchain.GOVERSION, err)
	}
	binary = Binary{Path: b.temp + ".program", Module: main.Module.Path}
	return binary, b.keepingLatest(binary.Path, main.Dir, func() error {
		_, err := output(b.toolchain.command(ctx, dir, b.env, slices.Concat([]string{"build", "-v", "-o", binary.Path}, b.moduleFlags, flags, []string{pkg})...), count)
		return err
	})
}

// list returns the packages of the program and of its guest.
func (b *builder) list(dir, pkg string, flags []string) (all []goPackage, main goPackage, err error) {
	args := slices.Concat([]string{"list", "-deps", listFields}, b.moduleFlags, flags, []string{"--", pkg}, slices.Sorted(maps.Keys(standardPatches)))
	if all, err = listed(output(b.toolchain.command(b.ctx, dir, b.env, args...), nil)); err != nil {
		return nil, main, err
	}
	at := slices.IndexFunc(all, func(p goPackage) bool { return p.Name == "main" && !p.DepOnly && p.Module != nil })
	if at < 0 {
		return nil, main, errors.New("it is not a main package")
	}
	return all, all[at], nil
}

// noDebugger saves the compiler a tenth of its time. Stacks do not need what it leaves out.
const noDebugger = "-dwarf=false"

// patch returns the flags that have packages compiled with their patches.
func (b *builder) patch(packages []goPackage) ([]string, error) {
	flags := []string{"-gcflags=all=" + noDebugger}
	for _, p := range packages {
		patchFor := libraryPatches[p.ImportPath]
		if c, standard := standardPatches[p.ImportPath]; standard {
			patchFor = always(c)
		} else if patchFor == nil {
			continue
		}
		original, err := readSources(p)
		if err != nil {
			return nil, err
		}
		files, err := patchFor(original).apply(p, original)
		if err != nil {
			version := b.toolchain.GOVERSION
			if p.Module != nil {
				version = p.Module.Path + " " + p.Module.Version
			}
			return nil, fmt.Errorf("reconsim cannot drive %s: %w", version, err)
		}
		swap, err := b.swapFlag(files)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-gcflags="+p.ImportPath+"="+noDebugger+" "+swap)
	}
	return flags, nil
}

func (b *builder) swapFlag(files sources) (string, error) {
	folder, err := b.cache.folder(files)
	return "-swap=" + filepath.Base(folder), err
}

// withGuest builds the swap command and the guest, and adds the flags that bring them in.
func (b *builder) withGuest(flags []string, main goPackage, count func(string) bool) ([]string, error) {
	module, err := b.guestModule()
	if err != nil {
		return nil, err
	}
	env := slices.Concat(b.env, []string{"GOWORK=off"})
	swap := filepath.Join(module, "swap-"+b.toolchain.GOVERSION)
	if _, err := os.Stat(swap); err != nil {
		draft := filepath.Join(b.temp, "swap")
		if _, err := output(b.toolchain.command(b.ctx, module, env, "build", "-o", draft, "./swap"), nil); err != nil {
			return nil, err
		}
		if err := copyFile(draft, swap); err != nil {
			return nil, err
		}
	}
	flags = append(flags, `-toolexec="`+swap+`"`)
	args := slices.Concat([]string{"list", "-v", "-deps", "-export", "-json=ImportPath,Export"}, flags, []string{"./guest"})
	archives, err := listed(output(b.toolchain.command(b.ctx, module, env, args...), count))
	if err != nil {
		return nil, err
	}
	var imports strings.Builder
	for _, p := range archives {
		if p.Export != "" {
			fmt.Fprintf(&imports, "packagefile %s=%s\n", p.ImportPath, p.Export)
		}
	}
	// The file comes after the package's own, so its init is the program's last.
	start := fmt.Sprintf("//line %s/start.go:1\npackage main\n\nimport reconsimGuest %[1]q\n\nfunc init() { reconsimGuest.Live() }\n", guestPath)
	compile, err := b.swapFlag(sources{"importcfg": imports.String(), addedFile: start})
	if err != nil {
		return nil, err
	}
	link, err := b.swapFlag(sources{"importcfg": imports.String()})
	return append(flags, "-gcflags="+main.ImportPath+"="+noDebugger+" "+compile, "-ldflags=-s -w -checklinkname=0 "+link), err
}

func (b *builder) guestModule() (string, error) {
	files := sources{"go.mod": "module " + guestModule + "\n\ngo " + strings.TrimPrefix(drivable[0], "go") + "\n"}
	paths, _ := fs.Glob(embedded, "*/*.go") // The pattern is well formed.
	for _, path := range paths {
		text, err := embedded.ReadFile(path)
		if err != nil {
			return "", err
		}
		files[path] = strings.ReplaceAll(string(text), ownPath, guestModule)
	}
	return b.cache.folder(files)
}

// keepingLatest has build start from the binary that it made last time for the same
// folder, which the go command then does not link again.
func (b *builder) keepingLatest(binary, dir string, build func() error) error {
	folder, err := b.cache.folder(sources{"source": dir + "\n" + b.toolchain.GOVERSION})
	if err != nil {
		return err
	}
	latest := filepath.Join(folder, "program")
	if err := copyIfThere(latest, binary); err != nil {
		return err
	}
	before, _ := os.Stat(binary) // It is nil the first time.
	if err := build(); err != nil {
		return err
	}
	if after, err := os.Stat(binary); err != nil || (before != nil && os.SameFile(before, after)) {
		return err
	}
	return copyFile(binary, latest)
}
