package hunt

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// GitHub's workflow commands are lines, so what would end a line, or a property
// within one, is percent-encoded.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotate writes a GitHub Actions error for each thing that is not as expected, and
// passes the warnings on. It points at the scenario, if that is a file in the workspace.
func Annotate(w io.Writer, results []*Result, workspace string) {
	for _, r := range results {
		annotate := func(level, title, message string) {
			fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, r.place(workspace), escapeProperty.Replace(r.Scenario+": "+title), escapeMessage.Replace(message))
		}
		list := func(level string, findings []*Finding) {
			for _, f := range findings {
				annotate(level, f.Property, fmt.Sprintf("%s\nSeen in %s.\nRepeat: %s", f.Message, strings.TrimPrefix(r.frequency(f), "only in "), f.Repeat))
			}
		}
		switch r.Trouble() {
		case None:
		case NoVerdict:
			annotate("error", "no verdict", strings.Join(r.doubts(), "\n"))
		case Unexpected:
			if unmet := r.unmet(); unmet != "" {
				annotate("error", "not found", unmet)
			}
			list("error", r.Findings)
		}
		list("warning", r.tolerated())
	}
}

// place returns the properties that name the scenario's file and line, or nothing.
func (r *Result) place(workspace string) string {
	root, errRoot := filepath.Abs(workspace)
	file, errFile := filepath.Abs(r.File)
	relative, err := filepath.Rel(root, file)
	if errRoot != nil || errFile != nil || err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return "" // The catalogue is in the binary.
	}
	return fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(filepath.ToSlash(relative)), max(r.FileLine, 1))
}
