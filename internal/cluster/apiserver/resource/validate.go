package resource

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var metadataPath = field.NewPath("metadata")

// ValidateMeta checks the metadata of one object.
func ValidateMeta(obj Object, namespaced bool, name validation.ValidateNameFunc) field.ErrorList {
	return validation.ValidateObjectMeta(Meta(obj), namespaced, name, metadataPath)
}

// ValidateMetaUpdate checks a change of metadata.
func ValidateMetaUpdate(obj, old Object) field.ErrorList {
	return validation.ValidateObjectMetaUpdate(Meta(obj), Meta(old), metadataPath)
}

// NameIsPathSegment is the rule that the names of all kinds obey.
func NameIsPathSegment(name string, prefix bool) (problems []string) {
	if !prefix && (name == "." || name == "..") {
		return []string{"may not be '" + name + "'"}
	}
	for _, character := range []string{"/", "%"} {
		if strings.Contains(name, character) {
			problems = append(problems, "may not contain '"+character+"'")
		}
	}
	return problems
}
