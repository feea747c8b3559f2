package scenarios

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var programFields = []string{"name", "version", "main", "ref", "deployment", "container", "args", "env", "install"}

// programs reads a scenario's programs. shared is what the scenario itself installs.
func (r *reader) programs(n *yaml.Node, shared []Object) []Program {
	all := each(n, func(n *yaml.Node) Program { return r.program(n, shared) })
	first := map[Operator]Position{}
	for _, p := range all {
		id := Operator{Name: p.Name, Version: p.Version}
		if pos, repeated := first[id]; repeated && p.Name != "" {
			r.add(p.Pos, "the program %q is already defined on line %d; give each a version of its own", id, pos.Line)
		}
		first[id] = p.Pos
	}
	return all
}

func (r *reader) program(n *yaml.Node, shared []Object) Program {
	c := r.record(n, "a program", programFields)
	p := Program{
		Name: c.required("name"), Version: c.optional("version"),
		Main: c.required("main"), Ref: c.optional("ref"),
		Deployment: c.optional("deployment"), Container: c.optional("container"),
		Args:    each(c.get("args"), func(n *yaml.Node) string { return r.text(n, "an argument") }),
		Env:     r.environment(c.get("env")),
		Install: r.installable(r.manifests(c.get("install"), "install"), shared),
		Pos:     r.pos(n),
	}
	if strings.ContainsAny(p.Name, "@/") {
		r.fail(c.get("name"), `a program's name has no @ or /, unlike %q; the version has a field of its own`, p.Name)
	}
	if strings.HasPrefix(p.Ref, "-") || strings.ContainsFunc(p.Ref, unicode.IsControl) {
		r.fail(c.get("ref"), "ref must be a git tag, branch or commit, not %q", p.Ref)
	}
	if parts := strings.Split(p.Deployment, "/"); p.Deployment != "" && (len(parts) != 2 || slices.Contains(parts, "")) {
		r.fail(c.get("deployment"), "deployment must be namespace/name, not %q", p.Deployment)
	}
	// A revision brings its own Deployment.
	if p.Container != "" && p.Deployment == "" && p.Ref == "" {
		r.fail(c.get("container"), `container needs "deployment" beside it`)
	}
	if p.Main != "" {
		r.checkMain(c.get("main"), p)
	}
	return p
}

func (r *reader) checkMain(n *yaml.Node, p Program) {
	if importPath, ok := strings.CutPrefix(p.Main, modulePrefix); ok {
		switch {
		case !isImportPath(importPath):
			r.fail(n, "write the import path of a main package, with no version, such as module:example.com/widgets/cmd")
		case p.Ref != "":
			r.fail(n, "ref needs main to be a folder of a git repository; go.mod decides the version of a module")
		}
		return
	}
	if p.Ref != "" {
		return // The folder may exist in that revision only.
	}
	folder := r.file.dir().join(p.Main)
	if info, err := folder.stat(); err != nil {
		r.fail(n, "cannot read the main package %s: %v%s", folder.path, reason(err), didYouMean(filepath.Base(folder.path), folder.siblings()))
	} else if !info.IsDir() {
		r.fail(n, "main is the folder of a main package, and %s is a file", folder.path)
	}
}

func isImportPath(path string) bool {
	return fs.ValidPath(path) && path != "." && !strings.HasPrefix(path, "-") && !strings.Contains(path, "...") && !strings.ContainsAny(path, "@ ")
}

func (r *reader) environment(n *yaml.Node) map[string]string {
	if n != nil && n.Kind != yaml.MappingNode {
		r.fail(n, "env must be a mapping, such as {REGION: eu}, not %s", describe(n))
	}
	var env map[string]string
	for key, value := range pairs(n) {
		if key.Value == "" || strings.ContainsAny(key.Value, "=\x00") {
			r.fail(key, "a variable's name must not be empty or have = in it; write NAME: value")
		}
		if env == nil {
			env = map[string]string{}
		}
		env[key.Value] = r.text(value, "the variable "+key.Value)
	}
	return env
}
