// Package build compiles an operator's own main package into a program: a binary that has
// one thread, a virtual clock, seeded chance and no way to the machine, and that the
// simulator drives over a pipe.
//
// It does so by patching a few packages of the standard library and of Kubernetes'
// libraries as they are compiled, and by linking in package guest. The operator's own
// source, go.mod and versions stay as they are.
package build

import (
	"cmp"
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

//go:embed guest/*.go tools/tools.go wire/codec.go wire/stream.go wire/wire.go swap/main.go hooks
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
	// Source, for a test binary, is the folder of that module, as its stacks give it.
	Source string `json:",omitempty"`
}

// Progress hears how many packages a build has compiled, of at most how many.
type Progress func(compiled, total int)

type builder struct {
	ctx       context.Context
	toolchain toolchain
	cache     cache
	// dir is where the go command runs, and temp is removed after the build.
	dir, temp string
	// flags are those that the go command needs both to list packages and to build them.
	env, moduleFlags, flags []string
}

// newBuilder readies builds from dir, with more build tags. The caller must call close.
func newBuilder(ctx context.Context, dir, into, tags string) (b *builder, err error) {
	b = &builder{ctx: ctx, dir: dir}
	if b.toolchain, err = findToolchain(ctx, dir); err != nil {
		return b, err
	}
	if b.cache, err = openCache(); err != nil {
		return b, err
	}
	if b.temp, err = os.MkdirTemp(into, "build-"); err != nil {
		return b, err
	}
	b.env = []string{"GOTMPDIR=" + b.temp}
	// The tags bring a clock that only the simulator moves, time zones, and lookups in Go.
	b.flags = []string{"-tags=" + strings.Trim("faketime,timetzdata,netgo,osusergo,"+cmp.Or(tags, b.toolchain.flag("tags")), ","), "-pgo=off"}
	return b, b.privateModules()
}

func (b *builder) close() { _ = os.RemoveAll(b.temp) } // The caller removes what is left.

// Program builds the main package pkg, as the go command finds it from dir, into a new
// file in the folder into.
func Program(ctx context.Context, dir, pkg, into string, progress Progress) (Binary, error) {
	b, err := newBuilder(ctx, dir, into, "")
	defer b.close()
	if err != nil {
		return Binary{}, err
	}
	packages, err := b.list("--", pkg)
	if err != nil {
		return Binary{}, err
	}
	at := slices.IndexFunc(packages, func(p goPackage) bool { return p.Name == "main" && !p.DepOnly && p.Module != nil })
	if at < 0 {
		return Binary{}, errors.New("it is not a main package")
	}
	main, count := packages[at], counting(packages, progress)
	// The file comes after the package's own, so its init is the program's last.
	start := "package main\n\nimport reconsimGuest \"" + guestPath + "\"\n\nfunc init() { reconsimGuest.Live() }\n"
	flags, err := b.patched(packages, libraryPatches, main.ImportPath, start, count)
	if err != nil {
		return Binary{}, err
	}
	binary := Binary{Path: b.temp + ".program", Module: main.Module.Path}
	return binary, b.keepingLatest(binary.Path, main.Dir, func(bool) error {
		return b.compile(slices.Concat([]string{"build", "-v", "-o", binary.Path}, b.moduleFlags, b.flags, flags, []string{pkg}), count)
	})
}

func (b *builder) compile(args []string, count func(string) bool) error {
	_, err := output(b.toolchain.command(b.ctx, b.dir, b.env, args...), count)
	return err
}

// counting returns a function that takes the lines in which the go command names a
// package that it compiles.
func counting(packages []goPackage, progress Progress) func(line string) bool {
	compiled := 0
	return func(line string) bool {
		isPackage := slices.ContainsFunc(packages, func(p goPackage) bool { return p.ImportPath == line })
		if isPackage {
			compiled++
			progress(compiled, len(packages))
		}
		return isPackage
	}
}

// list returns the packages that the arguments name, and those that they and the guest need.
func (b *builder) list(args ...string) ([]goPackage, error) {
	list := func(args []string) ([]goPackage, error) {
		return listed(output(b.toolchain.command(b.ctx, b.dir, b.env, slices.Concat([]string{"list", "-deps", listFields}, b.moduleFlags, b.flags, args)...), nil))
	}
	all, err := list(args)
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(standardPatches)), func(path string) bool {
		return slices.ContainsFunc(all, func(p goPackage) bool { return p.ImportPath == path })
	})
	if err != nil || len(missing) == 0 {
		return all, err
	}
	more, err := list(missing)
	for _, p := range more {
		if !slices.ContainsFunc(all, func(known goPackage) bool { return known.ImportPath == p.ImportPath }) {
			all = append(all, p)
		}
	}
	return all, err
}

// patched returns the flags that patch the packages, and that link the guest in by a
// file, start, which joins the package host.
func (b *builder) patched(packages []goPackage, libraries map[string]func(sources) patch, host, start string, count func(string) bool) ([]string, error) {
	flags, err := b.patch(packages, libraries)
	if err != nil {
		return nil, err
	}
	if flags, err = b.withGuest(flags, host, start, count); err != nil {
		return nil, fmt.Errorf("reconsim's own part of it does not build with %s: %w", b.toolchain.GOVERSION, err)
	}
	return flags, nil
}

// noDebugger saves the compiler a tenth of its time. Stacks do not need what it leaves out.
const noDebugger = "-dwarf=false"

// patch returns the flags that have packages compiled with their patches.
func (b *builder) patch(packages []goPackage, libraries map[string]func(sources) patch) ([]string, error) {
	flags := []string{"-gcflags=all=" + noDebugger}
	for _, p := range packages {
		patchFor := libraries[p.ImportPath]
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
func (b *builder) withGuest(flags []string, host, start string, count func(string) bool) ([]string, error) {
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
	args := slices.Concat([]string{"list", "-v", "-deps", "-export", "-json=ImportPath,Export"}, b.flags, flags, []string{"./guest"})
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
	compile, err := b.swapFlag(sources{"importcfg": imports.String(), addedFile: "//line " + guestPath + "/start.go:1\n" + start})
	if err != nil {
		return nil, err
	}
	link, err := b.swapFlag(sources{"importcfg": imports.String()})
	return append(flags, "-gcflags="+host+"="+noDebugger+" "+compile, "-ldflags=-s -w -checklinkname=0 "+link), err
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

// keepingLatest has build start from the binary that it made last time from the same
// source, if there is one, which the go command then does not link again.
func (b *builder) keepingLatest(binary, source string, build func(again bool) error) error {
	folder, err := b.cache.folder(sources{"source": source + "\n" + b.toolchain.GOVERSION})
	if err != nil {
		return err
	}
	latest := filepath.Join(folder, "program")
	if err := copyIfThere(latest, binary); err != nil {
		return err
	}
	before, _ := os.Stat(binary) // It is nil the first time.
	if err := build(before != nil); err != nil {
		return err
	}
	if after, err := os.Stat(binary); err != nil || (before != nil && os.SameFile(before, after)) {
		return err
	}
	return copyFile(binary, latest)
}
