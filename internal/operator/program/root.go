package program

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/pod"
)

// outputs are the names under which programs open their own output.
var outputs = []string{"dev/stdout", "dev/stderr"}

func linkOutput(root, log string) (err error) {
	for _, name := range outputs {
		err = errors.Join(err, os.Link(log, filepath.Join(root, name)))
	}
	return err
}

// snapshot reads a root. What is neither a folder nor a plain file counts as an empty file.
func snapshot(root string) (pod.Files, error) {
	files := pod.Files{}
	return files, filepath.WalkDir(root, func(at string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(at[len(root):], string(filepath.Separator)))
		switch {
		case err != nil || name == "" || slices.Contains(outputs, name):
		case entry.IsDir():
			files[name+"/"] = nil
		case entry.Type().IsRegular():
			files[name], err = os.ReadFile(at)
		default:
			files[name] = nil
		}
		return err
	})
}

// update changes a root from one set of files to another. It follows no link out of it.
func update(dir string, from, to pod.Files) error {
	if from != nil && maps.EqualFunc(from, to, bytes.Equal) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for name := range from {
		if _, stays := to[name]; !stays {
			_ = root.RemoveAll(path.Clean(name)) // Its folder may have gone first.
		}
	}
	for name, content := range to {
		if before, there := from[name]; there && bytes.Equal(before, content) {
			continue
		}
		if err = root.MkdirAll(path.Dir(name), 0o755); err == nil && !strings.HasSuffix(name, "/") {
			err = root.WriteFile(name, content, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
