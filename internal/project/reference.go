package project

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// field is one field of a sample, outside its metadata and status.
type field struct {
	// word is the field's name in lower case, without _ and -. path has its parents' too.
	word, path string
	value      any
	parent     map[string]any
	shape      shape
}

var plainWord = strings.NewReplacer("_", "", "-", "")

// fieldsOf lists the fields of an object, in a fixed order.
func fieldsOf(o *object, of shape) []field {
	var all []field
	var walk func(parent map[string]any, of shape, path string)
	walk = func(parent map[string]any, of shape, path string) {
		for _, name := range slices.Sorted(maps.Keys(parent)) {
			if path == "" && slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name) {
				continue
			}
			f := field{word: plainWord.Replace(strings.ToLower(name)), value: parent[name], parent: parent}
			f.path = path + "." + f.word
			f.shape, _ = fieldShape(of, name)
			all = append(all, f)
			for _, child := range mappings(f.value) {
				walk(child, itemShape(f.shape), f.path)
			}
		}
	}
	walk(o.Object, of, "")
	return all
}

var (
	outputPath        = regexp.MustCompile(`write|output|destination|generated|\.target\.?(secret|configmap)`)
	outputDescription = regexp.MustCompile(`(?i)\b(will|to) be (created|generated|written|stored)|\b(to|will) (create|generate|write|store)\b|\b(created|generated) (secret|by)`)
)

// isOutput reports whether the field names something that the operator makes.
func (f field) isOutput() bool {
	return outputPath.MatchString(f.path) || outputDescription.MatchString(f.shape.Description)
}

// reference names an object that something needs.
type reference struct {
	kind, namespace, name string
	// keys are those of a Secret or a ConfigMap.
	keys []string
	// holdsCertificates is true where the schema says that the values are PEM.
	holdsCertificates bool
}

// referencesTo returns the objects of a kind that a sample's fields name. It goes by
// the fields' names, such as secretRef, tokenSecret and configMapKeyRef.
func referencesTo(kind string, fields []field) []reference {
	naming := regexp.MustCompile(regexp.QuoteMeta(strings.ToLower(kind)) + `(key)?(name|ref|reference|selector)?s?$`)
	var all []reference
	for _, f := range fields {
		named := naming.MatchString(f.word) || kind == "Secret" && strings.HasSuffix(f.word, "credentialsref")
		if f.isOutput() {
			continue
		}
		isPEM := strings.Contains(f.shape.Description, "PEM")
		for _, m := range mappings(f.value) {
			if other := textAt(m, "kind"); other == kind || named && other == "" {
				all = append(all, reference{kind, textAt(m, "namespace"), cmp.Or(textAt(m, "name"), textAt(m, "secretName")), keysIn(m, f), isPEM})
			}
		}
		if named && !strings.HasSuffix(f.word, "key") && !strings.HasSuffix(f.word, "keyname") {
			for _, name := range texts(f.value) {
				all = append(all, reference{kind, cmp.Or(textAt(f.parent, "secretNamespace"), textAt(f.parent, "namespace")), name, keysIn(f.parent, f), isPEM})
			}
		}
	}
	return merged(slices.DeleteFunc(all, func(r reference) bool {
		return !isName(r.name) || r.namespace != "" && !isNamespaceName(r.namespace)
	}))
}

var (
	keyField = regexp.MustCompile(`(?i)key(s|_?name)?$`)
	tlsField = regexp.MustCompile(`tls|cert|\.ca`)
)

// keysIn returns the keys that a reference names, or those that its field suggests.
func keysIn(ref map[string]any, f field) []string {
	var keys []string
	for _, m := range append(mappings(ref["items"]), ref) {
		for name, value := range m {
			if keyField.MatchString(name) || value == name {
				keys = append(keys, texts(value)...)
			}
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return len(validation.IsConfigMapKey(key)) > 0 })
	if len(keys) == 0 && tlsField.MatchString(f.path) {
		return []string{"ca.crt", "tls.crt", "tls.key"}
	}
	return keys
}

// merged returns one reference to each object, with all its keys.
func merged(references []reference) []reference {
	var all []reference
	for _, r := range references {
		i := slices.IndexFunc(all, func(other reference) bool {
			return other.kind == r.kind && other.namespace == r.namespace && other.name == r.name
		})
		if i < 0 {
			i, all = len(all), append(all, r)
		}
		all[i].keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[i].keys, r.keys))))
	}
	return all
}
