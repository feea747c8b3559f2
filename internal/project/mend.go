package project

import (
	"encoding/base64"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	// blank is a whole value that the reader is meant to fill in.
	blank = regexp.MustCompile(`^(<[^<>]+>|\$\{?[A-Z][A-Z0-9_]*\}?)$`)
	// blankName is one where a name is expected, such as SECRET_NAME.
	blankName = regexp.MustCompile(`^([A-Z]+_)*NAME(SPACE)?(_[A-Z0-9]+)*$`)
)

// mender makes a copy of a sample that a user could apply. It says what it changed.
type mender struct{ changes notes }

func mend(original *object, of shape) (*object, notes) {
	m, o := &mender{}, original.DeepCopy()
	m.metadata(o)
	if o.GetKind() == "Secret" && o.GetAPIVersion() == "v1" {
		m.secret(o)
	}
	for name, value := range o.Object {
		if name != "apiVersion" && name != "kind" && name != "metadata" {
			m.field(o.Object, name, value, of)
		}
	}
	if fill(o.Object, of) {
		m.changes.add("required fields added")
	}
	return o, m.changes
}

func (m *mender) metadata(o *object) {
	if name := o.GetName(); !isName(name) && !strings.Contains(name, ":") {
		o.SetName(asName(name + o.GetGenerateName()))
		m.changes.add("placeholders filled in")
	}
	if namespace := o.GetNamespace(); namespace != "" && !isNamespaceName(namespace) {
		o.SetNamespace(asName(namespace))
		m.changes.add("placeholders filled in")
	}
	// Documents show objects as kubectl printed them.
	for _, name := range []string{"uid", "resourceVersion", "ownerReferences", "managedFields", "deletionTimestamp", "finalizers"} {
		if _, found, _ := unstructured.NestedFieldNoCopy(o.Object, "metadata", name); found {
			unstructured.RemoveNestedField(o.Object, "metadata", name)
			m.changes.add("server's fields removed")
		}
	}
}

func (m *mender) secret(o *object) {
	for _, data := range mappings(o.Object["data"]) {
		for key, value := range data {
			text, _ := value.(string)
			if _, err := base64.StdEncoding.DecodeString(text); err != nil || text == "" {
				data[key] = base64.StdEncoding.EncodeToString([]byte(placeholder(key)))
				m.changes.add("placeholders filled in")
			}
		}
	}
}

func (m *mender) field(in map[string]any, name string, value any, of shape) {
	if field, known := fieldShape(of, name); known {
		in[name] = m.value(name, value, field)
	} else {
		delete(in, name)
		m.changes.add("unknown fields removed")
	}
}

func (m *mender) value(name string, value any, of shape) any {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			m.field(value, name, child, of)
		}
	case []any:
		for i, item := range value {
			value[i] = m.value(name, item, itemShape(of))
		}
	case string:
		isBlank, isNumber := blank.MatchString(value), of.Type == "integer" || of.Type == "number"
		namesSomething := strings.HasSuffix(strings.ToLower(name), "name") || strings.HasSuffix(strings.ToLower(name), "namespace")
		switch {
		case namesSomething && of.Pattern == "" && (isBlank || blankName.MatchString(value)):
			m.changes.add("placeholders filled in")
			return asName(value)
		case isBlank && of.Type == "":
			m.changes.add("placeholders filled in")
			return leastString(name, of)
		case isBlank, isNumber && value == strings.ToUpper(value) && value != strings.ToLower(value):
			m.changes.add("placeholders filled in")
			return least(name, of)
		}
	}
	return value
}
