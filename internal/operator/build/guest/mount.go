//go:build unix

package guest

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

// mounts are folders of the machine, such as a repository, that a test binary sees at their
// own paths. What it touches there is first copied into its root, so it changes nothing.
var mounts struct {
	read bool
	tops []string
	// copying lets paths through to the machine as they are.
	copying bool
	// waiting has each name that has been placed. It is true until that is touched.
	waiting map[string]bool
	folders []folder
}

type folder struct {
	name  string
	inode uint64
}

func readMounts() {
	if mounts.read {
		return
	}
	mounts.read = true
	if list, set := syscall.Getenv(wire.Mounts); set {
		mounts.tops, mounts.waiting = filepath.SplitList(list), map[string]bool{}
		workingDir, _ = syscall.Getenv("PWD")
		for _, top := range mounts.tops {
			mounts.waiting[top] = true
		}
	}
}

// bring copies a file, or lists a folder, the first time that it is touched. The folders
// above it are not listed, so that a new file there does not change a run.
func bring(name string) {
	readMounts()
	if !slices.ContainsFunc(mounts.tops, func(top string) bool { return strings.HasPrefix(name+"/", top+"/") }) {
		return
	}
	mounts.copying = true
	defer func() { mounts.copying = false }()
	if place(name); !mounts.waiting[name] {
		return
	}
	mounts.waiting[name] = false
	// After an error the test finds less than there is, and says so itself.
	if source, err := os.Stat(name); err == nil && source.IsDir() {
		list(name)
	} else if err == nil {
		_ = fill(name, source.Mode())
	}
}

// place makes an empty file or folder for a name, once. It fails if the test has moved or
// removed the folder above.
func place(name string) {
	if _, placed := mounts.waiting[name]; placed {
		return
	}
	place(path.Dir(name))
	source, err := os.Stat(name)
	mounts.waiting[name] = err == nil && ((source.IsDir() && os.Mkdir("."+name, 0o755) == nil) ||
		(source.Mode().IsRegular() && os.WriteFile("."+name, nil, 0o644) == nil))
}

// bringBeneath is bring for a name that is relative to an open folder.
func bringBeneath(dir int, name string) {
	var stat syscall.Stat_t
	if len(mounts.folders) == 0 || syscall.Fstat(dir, &stat) != nil {
		return
	}
	for _, f := range slices.Backward(mounts.folders) {
		if f.inode == stat.Ino {
			bring(path.Join(f.name, name))
			return
		}
	}
}

func list(name string) {
	var stat syscall.Stat_t
	if syscall.Stat("."+name, &stat) != nil {
		return // The test has moved or removed a folder above it.
	}
	mounts.folders = append(mounts.folders, folder{name, stat.Ino})
	entries, _ := os.ReadDir(name)
	for _, entry := range entries {
		place(path.Join(name, entry.Name()))
	}
}

func fill(name string, mode fs.FileMode) error {
	source, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	copied, err := os.OpenFile("."+name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = copied.Close() }()
	if _, err := io.Copy(copied, source); err != nil {
		return err
	}
	return copied.Chmod(mode.Perm() | 0o600)
}
