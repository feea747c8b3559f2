package ci

import (
	"strconv"
	"strings"
	"testing"
)

func TestAnnotationsPastTheTenthAreListedInIt(t *testing.T) {
	var all []Annotation
	for i := range 12 {
		all = append(all, Annotation{Title: "spec " + strconv.Itoa(i)}, Annotation{Warning: true})
	}
	var out strings.Builder
	Annotate(&out, all[:len(all)-1], t.TempDir())
	text := out.String()
	if strings.Count(text, "::error ") != 10 || strings.Count(text, "::warning ") != 10 ||
		!strings.Contains(text, "::error title=3 more%2C in full in the log::spec 9%0Aspec 10%0Aspec 11\n") {
		t.Errorf("got\n%s", text)
	}
}
