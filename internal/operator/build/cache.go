package build

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconsim/reconsim/internal/output/usercache"
)

// cache is the folder that keeps what Go's own cache does not: patched files, the swap
// command and the latest binary of each program.
type cache string

func openCache() (cache, error) {
	dir, err := usercache.Folder("build")
	return cache(dir), err
}

// folder returns the entry that holds these files. Its name is their hash.
func (c cache) folder(files sources) (string, error) {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q %d %s", name, len(files[name]), files[name])
	}
	dir := filepath.Join(string(c), fmt.Sprintf("%x", hash.Sum(nil)[:12]))
	if usercache.Use(dir) {
		return dir, nil
	}
	draft, err := os.MkdirTemp(string(c), "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	for name, text := range files {
		path := filepath.Join(draft, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return "", err
		}
	}
	if err := os.Rename(draft, dir); err != nil && !os.IsExist(err) { // Another build may have been first.
		return "", err
	}
	return dir, nil
}

// copyFile replaces a file at one stroke, since another process may be running it.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	draft, err := os.CreateTemp(filepath.Dir(to), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Chmod(0o755), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}
