package scenarios

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// place is a file or folder on disk or, when fsys is set, in the catalogue.
type place struct {
	fsys fs.FS
	path string
}

func (p place) onDisk() bool { return p.fsys == nil }

func (p place) dir() place {
	if p.onDisk() {
		return place{path: filepath.Dir(p.path)}
	}
	return place{p.fsys, path.Dir(p.path)}
}

func (p place) join(name string) place {
	switch {
	case !p.onDisk():
		return place{p.fsys, path.Join(p.path, name)}
	case filepath.IsAbs(name):
		return place{path: filepath.Clean(name)}
	default:
		return place{path: filepath.Join(p.path, name)}
	}
}

// key is the same for every spelling of a place's path.
func (p place) key() string {
	if !p.onDisk() {
		return "catalogue:" + p.path
	}
	if abs, err := filepath.Abs(p.path); err == nil {
		return abs
	}
	return p.path
}

func (p place) stat() (fs.FileInfo, error) {
	if p.onDisk() {
		return os.Stat(p.path)
	}
	return fs.Stat(p.fsys, p.path)
}

func (p place) exists() bool {
	_, err := p.stat()
	return err == nil
}

func (p place) isDir() bool {
	info, err := p.stat()
	return err == nil && info.IsDir()
}

// entries lists a folder by name, without its hidden files.
func (p place) entries() (entries []fs.DirEntry, err error) {
	if p.onDisk() {
		entries, err = os.ReadDir(p.path)
	} else {
		entries, err = fs.ReadDir(p.fsys, p.path)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return isHidden(e.Name()) }), reason(err)
}

// glob returns the places that p matches as a pattern. A malformed pattern
// matches nothing.
func (p place) glob() []place {
	var names []string
	if p.onDisk() {
		names, _ = filepath.Glob(p.path)
	} else {
		names, _ = fs.Glob(p.fsys, p.path)
	}
	var matches []place
	for _, name := range names {
		if !isHidden(filepath.Base(name)) {
			matches = append(matches, place{p.fsys, name})
		}
	}
	return matches
}

// siblings returns the names that a misspelt place may have been meant to have.
func (p place) siblings() []string {
	entries, _ := p.dir().entries()
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func (p place) read() (data []byte, err error) {
	var f fs.File
	if p.onDisk() {
		f, err = os.Open(p.path)
	} else {
		f, err = p.fsys.Open(p.path)
	}
	if err != nil {
		return nil, reason(err)
	}
	defer func() { _ = f.Close() }()
	data, err = io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, reason(err)
}

var errTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB", maxFileBytes>>20)

// reason strips the operation and path that our own messages already give.
func reason(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}
