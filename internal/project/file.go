package project

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

type object = unstructured.Unstructured

// file may hold Kubernetes objects. It is parsed only once one of its kinds is wanted.
type file struct {
	path string
	// kinds holds every word that follows "kind:".
	kinds   map[string]bool
	parsed  bool
	objects []*object
	// flaw is the first mistake in a file that is neither prose nor a template, or empty.
	flaw string
}

const maxFileBytes = 32 << 20

var (
	kindField = regexp.MustCompile(`kind"?: *["']?(\w+)`)
	lineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// boundary ends a document, in YAML or in Markdown and the shell commands that it quotes.
	boundary      = regexp.MustCompile(`(?m)^---.*$`)
	proseBoundary = regexp.MustCompile("(?m)^[ \t]*(---|```|~~~|EOF|.*<<-? *['\"]?EOF).*$")
)

// readFile returns nil for a file that has no object.
func readFile(path string) *file {
	if info, err := os.Stat(path); err != nil || info.Size() > maxFileBytes {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(data, []byte("apiVersion")) {
		return nil
	}
	f := &file{path: path, kinds: map[string]bool{}}
	for _, match := range kindField.FindAllSubmatch(data, -1) {
		f.kinds[string(match[1])] = true
	}
	return f
}

func (f *file) isProse() bool { return strings.EqualFold(filepath.Ext(f.path), ".md") }

// of returns the file's objects of these kinds.
func (f *file) of(kinds ...string) []*object {
	if !slices.ContainsFunc(kinds, func(kind string) bool { return f.kinds[kind] }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.all()), func(o *object) bool { return !slices.Contains(kinds, o.GetKind()) })
}

// all returns the file's objects. A document that cannot be parsed, such as a
// template, is passed over.
func (f *file) all() []*object {
	if f.parsed {
		return f.objects
	}
	f.parsed = true
	data, _ := os.ReadFile(f.path) // It was read a moment ago.
	text := lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff"))
	separator := boundary
	if f.isProse() {
		separator = proseBoundary
	}
	linesBefore := 0
	for _, document := range separator.Split(text, -1) {
		if strings.Contains(document, "apiVersion") {
			o := parse(document)
			if f.objects = append(f.objects, itemsOf(o)...); o.Object == nil && f.flaw == "" && !f.isProse() && !strings.Contains(text, "{{") {
				// The blank lines have the parser count as the file does.
				if _, err := yaml.YAMLToJSON([]byte(strings.Repeat("\n", linesBefore) + document)); err != nil {
					f.flaw = strings.TrimPrefix(firstLine(err.Error()), "yaml: ")
				}
			}
		}
		linesBefore += strings.Count(document, "\n")
	}
	return f.objects
}

// parse returns an object that is empty if the text is not a YAML mapping.
func parse(text string) *object {
	o := &object{}
	if data, err := yaml.YAMLToJSON([]byte(text)); err != nil || utiljson.Unmarshal(data, &o.Object) != nil {
		return &object{}
	}
	return o
}

func itemsOf(o *object) []*object {
	if o.IsList() && strings.HasSuffix(o.GetKind(), "List") {
		var all []*object
		for _, item := range mappings(o.Object["items"]) {
			all = append(all, itemsOf(&object{Object: item})...)
		}
		return all
	}
	if o.GetKind() == "" || o.GetAPIVersion() == "" {
		return nil
	}
	return []*object{o}
}
