package conformance

import "regexp"

// rewordings lists the messages that upstream libraries changed after
// Kubernetes 1.34. The server keeps the libraries' words, so comparisons
// accept either. docs/differences.md lists them too.
var rewordings = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`a valid label key must consist`), "a qualified name must consist"},
	{regexp.MustCompile(`(must be no more than \d+) bytes`), "$1 characters"},
	// A failed CEL rule used to show the field's type, and now shows its value.
	{regexp.MustCompile(`(Invalid value: )\\"\w+\\"(: color is immutable)`), `$1\"string\"$2`},
	// From k8s.io v0.37, an empty field of an owner reference is "required", and has an index.
	{regexp.MustCompile(`(metadata\.ownerReferences)\[\d+\](\.\w+: )Required value`), `$1${2}Invalid value: \"\"`},
	{regexp.MustCompile(`(metadata\.ownerReferences)\[\d+\](\.\w+","reason":")FieldValueRequired`), `$1${2}FieldValueInvalid`},
}

// reword returns JSON text with its messages as Kubernetes 1.34 words them.
func reword(text string) string {
	for _, r := range rewordings {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return text
}
