package project

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// tree lists the files of a repository that matter. Every path is absolute.
type tree struct {
	root string
	// goFiles holds the Go files of each folder, without tests.
	goFiles map[string][]string
	// modules holds the folders with a go.mod.
	modules        []string
	charts         []string
	kustomizations []string
	// buildFiles are Dockerfiles, Makefiles and the like.
	buildFiles []string
	// files holds the YAML, JSON and Markdown that has Kubernetes objects.
	files []*file
	// documents holds the paths of all Markdown, and commands what markCommands has found there.
	documents []string
	commands  [][]string
}

var (
	unreadFolders = []string{"vendor", "node_modules"}
	testFolders   = []string{"test", "tests", "testdata", "testing", "e2e", "integration", "fixtures", "snapshots", "benchmark", "benchmarks"}
	sampleFolders = []string{"sample", "samples"}
	demoFolders   = []string{"example", "examples", "demo", "demos", "quickstart"}
	otherFolders  = []string{"hack", "tools", "scripts", "dev", "doc", "docs", "design", "site", "website", "contrib", "third_party"}
)

func readTree(ctx context.Context, root string) (*tree, error) {
	t := &tree{root: root, goFiles: map[string][]string{}}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == root:
			return err
		case err != nil:
			return nil // What cannot be read is not looked at.
		case !entry.IsDir():
			t.add(path)
		case strings.HasPrefix(entry.Name(), "."), slices.Contains(unreadFolders, entry.Name()):
			return filepath.SkipDir
		}
		return ctx.Err()
	})
	return t, err
}

func (t *tree) add(path string) {
	dir, name := filepath.Dir(path), strings.ToLower(filepath.Base(path))
	switch extension := filepath.Ext(name); {
	case !isFile(path):
	case name == "go.mod":
		t.modules = append(t.modules, dir)
	case extension == ".go":
		if !strings.HasSuffix(name, "_test.go") {
			t.goFiles[dir] = append(t.goFiles[dir], path)
		}
	case name == "chart.yaml":
		t.charts = append(t.charts, dir)
	case strings.TrimSuffix(name, extension) == "kustomization":
		t.kustomizations = append(t.kustomizations, dir)
	case isImageFile(name), name == "makefile", extension == ".mk", strings.Contains(name, "goreleaser"), name == ".ko.yaml":
		t.buildFiles = append(t.buildFiles, path)
	case slices.Contains([]string{".yaml", ".yml", ".json", ".md"}, extension):
		if extension == ".md" {
			t.documents = append(t.documents, path)
		}
		if f := readFile(path); f != nil {
			t.files = append(t.files, f)
		}
	}
}

func isImageFile(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "dockerfile") || strings.Contains(name, "containerfile")
}

// name returns a path as the user knows it.
func (t *tree) name(path string) string {
	if within(t.root, path) {
		return relative(t.root, path)
	}
	return path
}

// under reports whether a path leads through a folder of one of these names.
func (t *tree) under(path string, names ...[]string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(relative(t.root, path)), "/"), func(part string) bool {
		return slices.Contains(slices.Concat(names...), strings.TrimPrefix(part, "_"))
	})
}

// isAside reports whether a path is among tests, examples, documents or tools.
func (t *tree) isAside(path string) bool {
	return t.under(path, testFolders, sampleFolders, demoFolders, otherFolders)
}

func (t *tree) inChart(path string) bool {
	return slices.ContainsFunc(t.charts, func(chart string) bool { return chart != path && within(chart, path) })
}

// moduleOf returns the nearest folder at or above dir that has a go.mod, or "".
func moduleOf(dir string) string {
	for ; !isFile(filepath.Join(dir, "go.mod")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// relative returns the way from dir to path, with forward slashes.
func relative(dir, path string) string {
	if way, err := filepath.Rel(dir, path); err == nil {
		path = way
	}
	return filepath.ToSlash(path)
}

func within(dir, path string) bool { return filepath.IsLocal(relative(dir, path)) }

func depth(path string) int { return strings.Count(filepath.ToSlash(path), "/") }

// points is n if a condition holds, and otherwise 0.
func points(n int, holds bool) int {
	if holds {
		return n
	}
	return 0
}
