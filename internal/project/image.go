package project

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// imageArguments returns the arguments that the module's Dockerfile gives the program,
// such as a subcommand, less those that a container replaces. w may be nil.
func imageArguments(main mainPackage, w *workload) []string {
	text, _ := os.ReadFile(filepath.Join(main.module, "Dockerfile")) // Without one there are none.
	var entrypoint, command []string
	for line := range strings.Lines(string(text)) {
		// Only the form that is a list has arguments which no shell reads first.
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "FROM":
			entrypoint, command = nil, nil
		case "ENTRYPOINT":
			if json.Unmarshal([]byte(rest), &entrypoint) != nil {
				entrypoint = []string{"sh"}
			}
		case "CMD":
			_ = json.Unmarshal([]byte(rest), &command)
		}
	}
	if w == nil || len(w.container.Args) == 0 {
		entrypoint = append(entrypoint, command...)
	}
	if w != nil && len(w.container.Command) > 0 || len(entrypoint) < 2 || slices.Contains(launchers, path.Base(entrypoint[0])) || path.Ext(entrypoint[0]) == ".sh" {
		return nil
	}
	return slices.DeleteFunc(entrypoint[1:], func(word string) bool { return word == "--help" || word == "-h" || word == "help" })
}

// launchers start another program, so their arguments are not the operator's.
var launchers = []string{"sh", "bash", "env", "tini", "dumb-init", "dlv", "entrypoint"}
