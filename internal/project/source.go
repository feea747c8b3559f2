package project

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/scenarios"
)

// source is an entry of a scenario's list of manifests: a path with its options, or
// an object that is written out.
type source struct {
	Path      string   `yaml:"path,omitempty"`
	Helm      string   `yaml:"helm,omitempty"`
	Namespace string   `yaml:"namespace,omitempty"`
	Only      []string `yaml:"only,omitempty,flow"`
	Without   []string `yaml:"without,omitempty,flow"`
	// objects is what the entry yields.
	objects []*object
	// remark is a comment on an object that is written out.
	remark string
}

func inline(o *object, remark string) source { return source{objects: []*object{o}, remark: remark} }

// location is empty for an object that is written out.
func (s source) location() string { return cmp.Or(s.Path, s.Helm) }

// MarshalYAML implements yaml.Marshaler.
func (s source) MarshalYAML() (any, error) {
	type withOptions source
	node := &yaml.Node{}
	switch {
	case s.location() == "":
		err := node.Encode(s.objects[0].Object)
		node.HeadComment = s.remark
		return node, err
	case s.Helm == "" && s.Namespace == "" && s.Only == nil && s.Without == nil:
		return s.Path, nil
	}
	return withOptions(s), nil
}

// installed reads the source as a scenario's `install` will.
func (s source) installed() (source, error) { return s.load("install") }

// verbatim reads the source as a scenario's samples will.
func (s source) verbatim() (source, error) { return s.load("given") }

func (s source) load(field string) (source, error) {
	entry, err := yaml.Marshal(map[string][]source{field: {s}})
	if err != nil {
		return s, err
	}
	const head = "apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: probe}\nsteps: []\n"
	loaded, err := scenarios.Parse(os.DevNull, append([]byte(head), entry...))
	if err != nil {
		return s, withoutProbe(err)
	}
	s.objects = nil
	for _, o := range slices.Concat(loaded[0].Install, loaded[0].Given) {
		s.objects = append(s.objects, o.Unstructured)
	}
	return s, nil
}

// withoutProbe takes off the positions that are not in the user's files.
func withoutProbe(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []error
		for _, err := range joined.Unwrap() {
			all = append(all, withoutProbe(err))
		}
		return errors.Join(all...)
	}
	if placed, ok := errors.AsType[*scenarios.Error](err); ok && placed.Pos.File == os.DevNull {
		return errors.New(placed.Cause)
	}
	return err
}

// sourceAt returns the entry for a path. A chart gets a namespace of its own.
func sourceAt(path string, main mainPackage) source {
	if filepath.Base(path) == "Chart.yaml" {
		path = filepath.Dir(path)
	}
	if isFile(filepath.Join(path, "Chart.yaml")) {
		return source{Helm: path, Namespace: main.projectName() + "-system"}
	}
	return source{Path: path}
}

// installedAt reads a path. A chart whose values put a Role in some other namespace
// expects to be installed there.
func installedAt(path string, main mainPackage) (source, error) {
	s, err := sourceAt(path, main).installed()
	for _, o := range s.objects {
		other := o.GetNamespace()
		if s.Helm != "" && o.GetKind() == "Role" && other != s.Namespace && other != "default" && !strings.HasPrefix(other, "kube-") {
			s.Namespace = other
			return s.installed()
		}
	}
	return s, err
}

// sources is a list of manifests.
type sources []source

func (all sources) objects() []*object {
	var objects []*object
	for _, s := range all {
		objects = append(objects, s.objects...)
	}
	return objects
}

// without returns the list less some of its objects. It asks about each once, in order.
func (all sources) without(unwanted func(*object) bool) sources {
	var kept sources
	for _, s := range all {
		s.Without = slices.Clone(s.Without)
		for _, o := range s.objects {
			if unwanted(o) && !slices.Contains(s.Without, selector(o)) {
				s.Without = append(s.Without, selector(o))
			}
		}
		s.objects = slices.DeleteFunc(slices.Clone(s.objects), func(o *object) bool { return slices.Contains(s.Without, selector(o)) })
		if len(s.objects) > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

// inNamespace returns the list with a namespace for the objects that name none.
func (all sources) inNamespace(namespace string, c *cluster) (sources, error) {
	moved := slices.Clone(all)
	for i, s := range moved {
		if s.Path == "" || !slices.ContainsFunc(s.objects, func(o *object) bool { return o.GetNamespace() == "" && c.isNamespaced(o) }) {
			continue
		}
		s.Namespace = namespace
		var err error
		if moved[i], err = s.installed(); err != nil {
			return nil, err
		}
	}
	return moved, nil
}
