package ci

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Annotation is an error or a warning on a line of a file.
type Annotation struct {
	Warning        bool
	File           string
	Line           int
	Title, Message string
}

// shown is how many errors GitHub shows of one step, and how many warnings. It drops the
// rest without a word.
const shown = 10

// GitHub's workflow commands are lines, so what would end a line, or a property
// within one, is percent-encoded.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotate writes annotations for GitHub Actions. If there are more of a level than it
// shows, the last one lists the rest. A file outside the workspace is not named.
func Annotate(w io.Writer, annotations []Annotation, workspace string) {
	for _, level := range []string{"error", "warning"} {
		list := slices.DeleteFunc(slices.Clone(annotations), func(a Annotation) bool { return a.Warning != (level == "warning") })
		if len(list) > shown {
			rest := Annotation{Title: fmt.Sprintf("%d more, in full in the log", len(list)-shown+1)}
			for _, a := range list[shown-1:] {
				rest.Message += a.Title + "\n"
			}
			list = append(list[:shown-1], rest)
		}
		for _, a := range list {
			place := ""
			if file, inside := Within(workspace, a.File); inside {
				place = fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(file), max(a.Line, 1))
			}
			fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, place, escapeProperty.Replace(a.Title), escapeMessage.Replace(strings.TrimSuffix(a.Message, "\n")))
		}
	}
}

// Within returns the path of a file from a folder, with slashes, if it is a file in there.
func Within(folder, file string) (relative string, inside bool) {
	root, errRoot := filepath.Abs(folder)
	file, errFile := filepath.Abs(file)
	relative, err := filepath.Rel(root, file)
	if errRoot != nil || errFile != nil || err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	info, err := os.Stat(file)
	return filepath.ToSlash(relative), err == nil && !info.IsDir()
}
