package scenarios

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/scenarios/catalog"
)

// Load reads scenarios. Each ref is a file, a folder, a glob, "file#name" for
// one of several scenarios in a file, or a catalogue name such as
// "webhook-denial" or "webhook-denial/bug". An existing path wins over a
// catalogue name.
//
// Folders and globs skip Kubernetes manifests and replay files. A ref that
// yields no scenario is an error, and so are two scenarios of the same name.
func Load(refs ...string) ([]*Scenario, error) {
	if len(refs) == 0 {
		return nil, errors.New("no scenario was named")
	}
	l := newLoader()
	var all []*Scenario
	for _, ref := range refs {
		before := l.count
		found := l.ref(ref)
		if len(found) == 0 && l.count == before {
			l.add(Position{File: ref}, "holds no scenario")
		}
		all = append(all, found...)
	}
	return l.finish(all)
}

// Catalog reads the scenarios that ship with reconsim, in the order of their
// names.
func Catalog() ([]*Scenario, error) {
	l := newLoader()
	var all []*Scenario
	for _, file := range catalogFiles() {
		all = append(all, l.file(file, false)...)
	}
	return l.finish(all)
}

// Parse reads the scenarios in data as if it were the content of file, against
// which their paths are resolved.
func Parse(file string, data []byte) ([]*Scenario, error) {
	l := newLoader()
	return l.finish(l.parse(place{path: file}, data, false))
}

// loader holds what the files of one call share.
type loader struct {
	mistakes
	read map[string]manifest
	// built holds the objects that came from kustomize or helm.
	built map[*unstructured.Unstructured]bool
	// converted holds each installed object in a version that is served.
	converted map[*unstructured.Unstructured]*unstructured.Unstructured
	// origins tells a scenario that two refs reach from two of the same name.
	origins map[*Scenario]Position
}

// manifest is what a file or folder held.
type manifest struct {
	objects []Object
	failed  bool
}

func newLoader() *loader {
	return &loader{
		read:      map[string]manifest{},
		built:     map[*unstructured.Unstructured]bool{},
		converted: map[*unstructured.Unstructured]*unstructured.Unstructured{},
		origins:   map[*Scenario]Position{},
	}
}

func (l *loader) finish(all []*Scenario) ([]*Scenario, error) {
	var distinct []*Scenario
	byName := map[string]*Scenario{}
	for _, s := range all {
		first, repeated := byName[s.Name]
		switch {
		case !repeated:
			byName[s.Name] = s
			distinct = append(distinct, s)
		case s.Name != "" && l.origins[first] != l.origins[s]:
			l.add(s.Pos, "the scenario name %q is already used at %s", s.Name, first.Pos)
		}
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	return distinct, nil
}

func (l *loader) ref(ref string) []*Scenario {
	p := place{path: ref}
	_, err := p.stat()
	switch {
	case p.isDir():
		return l.folder(p)
	case err == nil:
		return l.file(p, false)
	case errors.Is(err, fs.ErrPermission):
		l.add(Position{File: ref}, "%v", reason(err))
		return nil
	}
	if i := strings.LastIndex(ref, "#"); i > 0 && (place{path: ref[:i]}).exists() {
		return l.named(Position{File: ref[:i]}, l.file(place{path: ref[:i]}, false), ref[i+1:])
	}
	var all []*Scenario
	matches := p.glob()
	if len(matches) == 0 {
		matches = catalogMatches(ref)
	}
	if len(matches) == 0 {
		hint := didYouMean(ref, catalogNames())
		if hint == "" {
			hint = didYouMean(filepath.Base(ref), p.siblings())
		}
		l.add(Position{File: ref}, "no such file, folder or catalogue scenario%s", hint)
	}
	for _, match := range matches {
		if match.isDir() {
			all = append(all, l.folder(match)...)
		} else if isYAML(match.path) {
			all = append(all, l.file(match, true)...)
		}
	}
	return all
}

// named picks one of a file's scenarios.
func (l *loader) named(pos Position, all []*Scenario, name string) []*Scenario {
	var known []string
	for _, s := range all {
		if s.Name == name {
			return []*Scenario{s}
		}
		known = append(known, s.Name)
	}
	if len(all) > 0 {
		l.add(pos, "there is no scenario %q%s", name, nearest.Hint(name, known))
	}
	return nil
}

func (l *loader) folder(folder place) []*Scenario {
	entries, err := folder.entries()
	if err != nil {
		l.add(Position{File: folder.path}, "%v", err)
	}
	var all []*Scenario
	for _, entry := range entries {
		if !entry.IsDir() && isYAML(entry.Name()) {
			all = append(all, l.file(folder.join(entry.Name()), true)...)
		}
	}
	return all
}

// file reads a file's scenarios. One that was swept up by a folder or a glob
// need not hold any.
func (l *loader) file(file place, swept bool) []*Scenario {
	data, err := file.read()
	if err != nil {
		l.add(Position{File: file.path}, "%v", err)
		return nil
	}
	return l.parse(file, data, swept)
}

func (l *loader) parse(file place, data []byte, swept bool) []*Scenario {
	docs, ok := (&reader{loader: l, file: file}).documents(data)
	if !ok || swept && !slices.ContainsFunc(docs, meantAsScenario) {
		return nil
	}
	if len(docs) == 0 {
		l.add(Position{file.path, 1}, "the file is empty; a scenario starts with apiVersion: %s and kind: %s", apiVersion, scenarioKind)
	}
	var all []*Scenario
	for _, doc := range docs {
		r := &reader{loader: l, file: file}
		if !r.header(doc, scenarioKind) {
			continue
		}
		s := r.scenario(doc)
		switch {
		case !file.onDisk():
			s.Name = catalogName(file)
			s.Path = s.Name
		case len(docs) > 1:
			s.Path = file.path + "#" + s.Name
		default:
			s.Path = file.path
		}
		l.origins[s] = Position{file.key(), doc.Line}
		all = append(all, s)
	}
	return all
}

// meantAsScenario tells a scenario, however misspelt, from the other YAML that
// lives beside scenarios.
func meantAsScenario(doc *yaml.Node) bool {
	version, kind := peek(doc, "apiVersion"), peek(doc, "kind")
	group, _, _ := strings.Cut(version, "/")
	switch {
	case nearest.Suggest(group, []string{apiGroup}) != "":
		return kind != replayKind
	case nearest.Suggest(kind, []string{scenarioKind}) != "" && !strings.Contains(group, "."):
		return true
	}
	hasSteps := lookup(doc, "steps") != nil || lookup(doc, "explore") != nil
	return hasSteps && (version == "" || kind == "" || kind == scenarioKind)
}

func catalogFiles() []place { return place{catalog.FS, "*/*.yaml"}.glob() }

func catalogName(file place) string { return strings.TrimSuffix(file.path, ".yaml") }

func catalogMatches(ref string) []place {
	ref = strings.TrimSuffix(ref, "/")
	return slices.DeleteFunc(catalogFiles(), func(file place) bool {
		byName, _ := path.Match(ref, catalogName(file))
		byFolder, _ := path.Match(ref, file.dir().path)
		return !byName && !byFolder
	})
}

func catalogNames() []string {
	var all []string
	for _, file := range catalogFiles() {
		all = append(all, file.dir().path, catalogName(file))
	}
	return all
}
