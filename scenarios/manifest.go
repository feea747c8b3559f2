package scenarios

import (
	"io/fs"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/output/nearest"
)

// manifests reads a path, an inline object or a list of those.
func (r *reader) manifests(n *yaml.Node, what string) []Object {
	var all []Object
	for _, item := range items(n) {
		var found []Object
		switch module := peek(item, "module"); {
		case module != "" && len(item.Content) == 2:
			found = r.referenced(item, modulePrefix+module)
		case isSource(item):
			found = r.sourceObjects(item)
		case item.Kind == yaml.MappingNode:
			found = r.objectsIn(item)
		case item.Kind == yaml.ScalarNode && !isNull(item) && item.Value != "":
			found = r.referenced(item, item.Value)
		default:
			r.fail(item, "%s takes a path or an object, not %s", what, describe(item))
		}
		if r.objects += len(found); r.objects > maxObjects {
			r.fail(item, "the scenario has more than the limit of %d objects", maxObjects)
			return nil
		}
		all = append(all, found...)
	}
	return all
}

// locate finds a path that n gives, relative to this file or in a module.
func (r *reader) locate(n *yaml.Node, ref string) (place, bool) {
	importPath, ok := strings.CutPrefix(ref, modulePrefix)
	if !ok || !r.file.onDisk() {
		return r.file.dir().join(ref), true
	}
	path, err := resolveModule(r.file.dir().path, strings.TrimSpace(importPath))
	if err != nil {
		r.fail(n, "%s: %v", ref, err)
	}
	return place{path: path}, err == nil
}

// referenced reads the file, folder or glob that n names.
func (r *reader) referenced(n *yaml.Node, ref string) []Object {
	target, ok := r.locate(n, ref)
	if !ok {
		return nil
	}
	before := r.count
	var found []Object
	if _, err := target.stat(); err == nil {
		found = r.objectsAt(n, target)
	} else if matches := target.glob(); len(matches) > 0 {
		for _, match := range matches {
			if match.isDir() || isManifestName(match.path) {
				found = append(found, r.objectsAt(n, match)...)
			}
		}
	} else {
		r.fail(n, "cannot read %s: %v%s", target.path, reason(err), didYouMean(filepath.Base(target.path), target.siblings()))
	}
	if len(found) == 0 && r.count == before {
		r.fail(n, "%s holds no Kubernetes object", target.path)
	}
	return found
}

func didYouMean(name string, valid []string) string {
	if nearest.Suggest(name, valid) == "" {
		return ""
	}
	return nearest.Hint(name, valid)
}

func isManifestName(path string) bool {
	name := filepath.Base(path)
	return isYAML(name) && !isKustomization(name) && name != "kustomizeconfig.yaml"
}

// objectsAt reads a place once for each call of Load. Scenarios then share its
// objects, and with them whatever the API server has compiled from them.
func (r *reader) objectsAt(n *yaml.Node, p place) []Object {
	if name := filepath.Base(p.path); isKustomization(name) || name == chartFile {
		p = p.dir()
	}
	known, ok := r.read[p.key()]
	if !ok {
		before := r.count
		switch {
		case !p.isDir():
			known.objects = r.manifestFile(n, p)
		case p.onDisk() && kustomizationIn(p) != "":
			known.objects = r.kustomize(n, p)
		case isChart(p):
			known.objects = r.chart(n, release{chart: p, namespace: "default"})
		default:
			known.objects = r.manifestFolder(n, p)
		}
		known.failed = r.count > before
		r.read[p.key()] = known
	} else if known.failed {
		r.count++
	}
	return known.objects
}

func (r *reader) manifestFolder(n *yaml.Node, folder place) []Object {
	entries, err := folder.entries()
	if err != nil {
		r.fail(n, "cannot read %s: %v", folder.path, err)
	}
	var all []Object
	for _, entry := range entries {
		child := folder.join(entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 && child.isDir() {
			continue // It may lead back here.
		}
		if entry.IsDir() || isManifestName(entry.Name()) {
			all = append(all, r.objectsAt(n, child)...)
		}
		if len(all) > maxObjects || r.count > maxErrors {
			break
		}
	}
	return all
}

func (r *reader) manifestFile(n *yaml.Node, file place) []Object {
	data, err := file.read()
	if err != nil {
		r.fail(n, "cannot read %s: %v", file.path, err)
		return nil
	}
	inner := &reader{loader: r.loader, file: file}
	docs, _ := inner.documents(data)
	var all []Object
	for _, doc := range docs {
		if peek(doc, "apiVersion") == apiVersion {
			continue // A scenario beside the manifests that it installs.
		}
		for _, item := range items(doc) {
			all = append(all, inner.objectsIn(item)...)
		}
	}
	return all
}

// objectsIn reads an object, or the items of a List.
func (r *reader) objectsIn(n *yaml.Node) []Object {
	itemKind, isList := strings.CutSuffix(peek(n, "kind"), "List")
	if lookup(n, "items") == nil || peek(lookup(n, "metadata"), "name") != "" {
		return []Object{r.object(n)}
	}
	if !isList {
		r.fail(n, "a list of items needs kind: List, not %q", itemKind)
		return nil
	}
	var all []Object
	for _, item := range items(lookup(n, "items")) {
		if itemKind != "" && item.Kind == yaml.MappingNode && lookup(item, "kind") == nil && lookup(item, "apiVersion") == nil {
			// The API server leaves the type out of the items of a typed list.
			typed := mapping("apiVersion", text(peek(n, "apiVersion")), "kind", text(itemKind))
			typed.Line, typed.Content = item.Line, append(typed.Content, item.Content...)
			item = typed
		}
		all = append(all, r.objectsIn(item)...)
	}
	return all
}
