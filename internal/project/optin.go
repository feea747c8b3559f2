package project

import (
	"bytes"
	"encoding/base64"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// maxOptedIn bounds the objects that are made only for their labels or annotations.
const maxOptedIn = 2

// markCommand is a kubectl command in a document that sets a label or an annotation.
var markCommand = regexp.MustCompile(`(?m)kubectl .*\b(label|annotate) +(\w+)[ /].* ([\w.-]+/[\w.-]+)="?([\w.-]+)"? *$`)

// addOptedIn makes objects of watched kinds beside the subjects, with the labels or annotations
// by which the repository shows that such an object asks for the operator's attention.
func (s *sampler) addOptedIn(subjects []*sample) {
	at := slices.IndexFunc(subjects, func(c *sample) bool { return s.cluster.isNamespaced(c.object) })
	if s.named || at < 0 {
		return
	}
	added := 0
	for _, find := range []func(schema.GroupVersionKind) *object{s.markedByCommand, s.markedByExample} {
		for _, kind := range s.watched {
			if added == maxOptedIn || plainBodies[kind.Kind] == "" {
				continue
			}
			if o := find(kind); o != nil && s.cluster.isNamespaced(o) {
				o.SetNamespace(subjects[at].GetNamespace())
				added += points(1, s.add(&s.chosen.support, &sample{object: o}))
			}
		}
	}
}

func optedIn(kind schema.GroupVersionKind) *object {
	o := plainObject(kind, "", "opted-in-"+asName(kind.Kind), nil)
	if kind.Kind == "Secret" || kind.Kind == "ConfigMap" {
		value := base64.StdEncoding.EncodeToString([]byte("placeholder"))
		delete(o.Object, "stringData")
		o.Object["data"] = map[string]any{"first": value, "second": value} // So that one can be taken away.
	}
	return o
}

// isOwnMark reports whether a key is of one of the operator's API groups.
func (s *sampler) isOwnMark(key, value string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return len(validation.IsValidLabelValue(value)) == 0 && slices.ContainsFunc(s.own, func(crd definition) bool { return crd.Spec.Group == prefix })
}

// markCommands returns the matches of markCommand in all documents.
func (t *tree) markCommands() [][]string {
	if t.commands == nil {
		t.commands = [][]string{}
		for _, path := range t.documents {
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("kubectl")) { // What cannot be read has none.
				t.commands = append(t.commands, markCommand.FindAllStringSubmatch(lineEnds.Replace(string(text)), -1)...)
			}
		}
	}
	return t.commands
}

func (s *sampler) markedByCommand(kind schema.GroupVersionKind) *object {
	for _, match := range s.tree.markCommands() {
		verb, resource, marks := match[1], match[2], map[string]string{match[3]: match[4]}
		if !strings.EqualFold(strings.TrimSuffix(resource, "s"), kind.Kind) || !s.isOwnMark(match[3], match[4]) {
			continue
		}
		o := optedIn(kind)
		if verb == "label" {
			o.SetLabels(marks)
		} else {
			o.SetAnnotations(marks)
		}
		return o
	}
	return nil
}

// markedByExample passes over the operator's own manifests, and tests, which show what it is to make.
func (s *sampler) markedByExample(kind schema.GroupVersionKind) *object {
	own := func(marks map[string]string) map[string]string {
		if maps.DeleteFunc(marks, func(key, value string) bool { return !s.isOwnMark(key, value) }); len(marks) == 0 {
			return nil
		}
		return marks
	}
	for _, f := range s.tree.files {
		if rank := s.tree.sampleRank(f); rank == elsewhere || rank == inTests {
			continue
		}
		for _, shown := range f.of(kind.Kind) {
			o := optedIn(kind)
			o.SetLabels(own(shown.GetLabels()))
			o.SetAnnotations(own(shown.GetAnnotations()))
			if len(o.GetLabels())+len(o.GetAnnotations()) > 0 && len(shown.GetOwnerReferences()) == 0 {
				return o
			}
		}
	}
	return nil
}
