package generate

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

// editedKey is a label or an annotation that means nothing to any operator.
const editedKey = "example.com/edited"

// interest is what says that an operator reads a label or an annotation.
type interest struct {
	// selected has the labels that the samples' selectors ask for.
	selected map[string]string
	groups   []string
}

func interestOf(samples []scenarios.Object, crds definitions) interest {
	in := interest{selected: map[string]string{}}
	for kind := range crds {
		in.groups = append(in.groups, kind.Group)
	}
	for _, sample := range samples {
		for _, leaf := range objects.Leaves(objects.Content(sample.Object)) {
			text, isText := leaf.Value.(string)
			parent := ""
			if len(leaf.Path) > 1 {
				parent, _ = leaf.Path[len(leaf.Path)-2].(string)
			}
			inSelector := slices.ContainsFunc(leaf.Path, func(part any) bool { name, _ := part.(string); return mentions(name, []string{"selector"}) })
			switch {
			case !isText || !inSelector || crds.find(sample) == nil:
			case parent == "matchLabels", endsIn(parent, []string{"selector"}) && leaf.Key != "kind" && leaf.Key != "name" && leaf.Key != "apiVersion":
				in.selected[leaf.Key] = text
			case leaf.Key == "key" && in.selected[text] == "":
				in.selected[text] = "true"
			}
		}
	}
	return in
}

func (in interest) reads(key string) bool {
	_, selected := in.selected[key]
	prefix, _, _ := strings.Cut(key, "/")
	return selected || slices.ContainsFunc(in.groups, func(group string) bool { return strings.HasSuffix(prefix, group) })
}

// readMarks returns the labels and annotations of an object that an operator is known to read.
func (in interest) readMarks(o scenarios.Object) []field {
	return slices.DeleteFunc(ownMarks(o), func(f field) bool { return !in.reads(f.path[2]) })
}

// ownMarks returns the labels and annotations that an object has, each with the option to remove it.
func ownMarks(o scenarios.Object) (all []field) {
	for _, kind := range []string{"labels", "annotations"} {
		marks := node(o.Object).child("metadata").child(kind)
		for _, key := range slices.Sorted(maps.Keys(marks)) {
			if !mentions(key[strings.LastIndex(key, "/")+1:], switches) {
				all = append(all, field{[]string{"metadata", kind, key}, marks[key], []option{{nil, true}}})
			}
		}
	}
	return all
}

// marks returns edits that leave an object's generation alone. Those that are read come most often.
func (in interest) marks(o scenarios.Object, isSubject bool) []field {
	all := slices.Concat(slices.Repeat(in.readMarks(o), 3), ownMarks(o))
	for _, key := range slices.Sorted(maps.Keys(in.selected)) {
		if _, has := o.GetLabels()[key]; !has && !isSubject {
			all = append(all, field{[]string{"metadata", "labels", key}, nil, []option{{in.selected[key], true}}})
		}
	}
	for _, kind := range []string{"labels", "annotations"} {
		all = append(all, field{[]string{"metadata", kind, editedKey}, nil, []option{{"once", !isSubject}, {"twice", !isSubject}}})
	}
	return all
}

// builtInFields returns what users edit in an object of a built-in kind: the entries of a
// Secret or a ConfigMap, and the replicas of a workload.
func builtInFields(o scenarios.Object, isSubject bool) (all []field) {
	if replicas, ok := node(o.Object).child("spec")["replicas"]; ok {
		return []field{{[]string{"spec", "replicas"}, replicas, []option{{numberOr(replicas, 1) + 1, !isSubject}}}}
	}
	if (!isCore(o, "Secret") && !isCore(o, "ConfigMap")) || o.Object["immutable"] == true {
		return nil
	}
	edited := map[string]string{"stringData": objects.Edited, "data": objects.Edited}
	if isCore(o, "Secret") {
		edited["data"] = objects.EditedData
	}
	for _, in := range []string{"data", "stringData"} {
		entries := node(o.Object).child(in)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			text := entries.text(key)
			if edited[in] == objects.EditedData {
				decoded, _ := base64.StdEncoding.DecodeString(text) // What is malformed is no token.
				text = string(decoded)
			}
			if token.MatchString(text) && !mentions(key, []string{"host", "hostname", "namespace", "region"}) {
				f := field{[]string{in, key}, entries[key], []option{{edited[in], !isSubject}}}
				all = append(all, f, f)
			}
			if len(entries) > 1 && in == "data" {
				all = append(all, field{[]string{in, key}, entries[key], []option{{nil, true}}})
			}
		}
	}
	return append(all, field{[]string{"data", "edited"}, nil, []option{{edited["data"], !isSubject}}})
}
