package scenarios

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// modulePrefix starts a path inside one of the Go modules that the scenario's
// own module requires.
const modulePrefix = "module:"

// resolveModule finds importPath on disk, as the go command run in dir sees it.
func resolveModule(dir, importPath string) (string, error) {
	importPath = strings.TrimSuffix(importPath, "/")
	if !fs.ValidPath(importPath) || importPath == "." || strings.Contains(importPath, "...") || strings.Contains(importPath, "@") {
		return "", errors.New("write the module's path and then a folder, with no version, such as module:example.com/widgets/config/crd")
	}
	// Any prefix may be the module's path. The longest comes first, and wins.
	args := []string{"list", "-m", "-e", "-mod=readonly", "-f", "{{if .Dir}}{{.Path}} {{.Dir}}{{end}}", "--"}
	for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
		args = append(args, prefix)
	}
	var stderr bytes.Buffer
	list := exec.CommandContext(context.Background(), "go", args...)
	list.Dir, list.Stderr = dir, &stderr
	list.Env = append(os.Environ(), "GOPROXY=off", "GONOPROXY=none")
	out, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("go list -m: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	for line := range strings.Lines(string(out)) {
		module, root, _ := strings.Cut(strings.TrimSpace(line), " ")
		if rest, ok := strings.CutPrefix(importPath+"/", module+"/"); ok && root != "" {
			return filepath.Join(root, rest), nil
		}
	}
	return "", errors.New("no downloaded module provides it; require the module in go.mod and run `go mod download`")
}
