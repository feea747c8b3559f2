package project

import (
	"bytes"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

// strength is how surely some code runs controllers.
type strength int

const (
	noController strength = iota
	// informs is code that watches objects, as many a command-line tool does too.
	informs
	// manages is code that makes a manager or a work queue.
	manages
)

// goPackage is what the text of a package tells.
type goPackage struct {
	isMain     bool
	imports    []string
	strength   strength
	reconciles bool
	// types holds the names of the exported structs that it declares.
	types []string
	// paths holds the absolute paths of files that it spells out.
	paths []string
}

// code reads the packages of a tree as they are asked for.
type code struct {
	*tree
	// folders holds the folder of each import path.
	folders  map[string]string
	packages map[string]*goPackage
}

var (
	makesManager = regexp.MustCompile(`\.NewManager\(|anager\.New\(`)
	structType   = regexp.MustCompile(`type ([A-Z]\w*) struct`)
	filePath     = regexp.MustCompile(`"(/[\w./-]+\.\w+)"`)
)

func readCode(t *tree) *code {
	c := &code{t, map[string]string{}, map[string]*goPackage{}}
	paths := map[string]string{}
	for dir := range t.goFiles {
		module := moduleOf(dir)
		if _, known := paths[module]; !known {
			paths[module] = modulePath(module)
		}
		// Of two modules with one path, the outer is the real one.
		importPath := path.Join(paths[module], relative(module, dir))
		if other, taken := c.folders[importPath]; module != "" && (!taken || len(dir) < len(other)) {
			c.folders[importPath] = dir
		}
	}
	return c
}

func modulePath(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // The go command says what is wrong with it.
	return modfile.ModulePath(data)
}

func (c *code) at(dir string) *goPackage {
	if c.packages[dir] == nil {
		files, listed := c.goFiles[dir]
		if !listed {
			files = goFilesIn(dir)
		}
		c.packages[dir] = readPackage(files)
	}
	return c.packages[dir]
}

func goFilesIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // What is not a folder has no files.
	var files []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

func readPackage(files []string) *goPackage {
	p := &goPackage{}
	linux := build.Default
	linux.GOOS = "linux"
	for _, name := range files {
		if built, err := linux.MatchFile(filepath.Split(name)); err == nil && !built {
			continue
		}
		text, _ := os.ReadFile(name)
		// Code that does not compile is for the compiler to report.
		parsed, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		p.isMain = p.isMain || parsed.Name.Name == "main"
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			p.imports = append(p.imports, imported)
			p.strength = max(p.strength, strengthOf(imported))
			if strings.Contains(imported, "controller-runtime") && makesManager.Match(text) {
				p.strength = manages
			}
		}
		p.reconciles = p.reconciles || bytes.Contains(text, []byte(") Reconcile(")) || slices.Contains(p.imports, workqueue)
		for _, match := range structType.FindAllSubmatch(text, -1) {
			p.types = append(p.types, string(match[1]))
		}
		for _, match := range filePath.FindAllSubmatch(text, -1) {
			p.paths = append(p.paths, string(match[1]))
		}
	}
	return p
}

const (
	workqueue      = "k8s.io/client-go/util/workqueue"
	managerPackage = "sigs.k8s.io/controller-runtime/pkg/manager"
)

func strengthOf(importPath string) strength {
	switch {
	case importPath == workqueue:
		return manages
	case importPath == managerPackage, importPath == "k8s.io/client-go/tools/cache",
		strings.HasPrefix(importPath, "k8s.io/client-go/") && strings.Contains(importPath, "informer"):
		return informs
	}
	return noController
}

// whole returns a package together with all that it imports from the tree.
func (c *code) whole(dir string) goPackage {
	sum := goPackage{isMain: c.at(dir).isMain}
	seen := map[string]bool{dir: true}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		p := c.at(queue[0])
		sum.strength, sum.reconciles = max(sum.strength, p.strength), sum.reconciles || p.reconciles
		sum.types, sum.paths = append(sum.types, p.types...), append(sum.paths, p.paths...)
		for _, imported := range p.imports {
			if next, ok := c.folders[imported]; ok && !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return sum
}
