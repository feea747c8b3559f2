package sarif

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Place is a line of a file, whose path is from the top of the repository, with slashes.
type Place struct {
	File string
	Line int
}

// Source is the operator's code.
type Source struct {
	// Root is the top of the repository.
	Root string
	// Module is the go.mod, which stands for the operator as a whole.
	Module Place
	// files has the paths of the Go files by their names.
	files func() map[string][]string
}

// OpenSource returns the repository that a folder is in, or else the folder.
func OpenSource(dir string) *Source {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	s := &Source{Root: above(dir, ".git")}
	s.Module = Place{"go.mod", 1}
	if module, err := filepath.Rel(s.Root, filepath.Join(above(dir, "go.mod"), "go.mod")); err == nil && filepath.IsLocal(module) {
		s.Module.File = filepath.ToSlash(module)
	}
	s.files = sync.OnceValue(s.list)
	return s
}

// above returns the nearest folder from dir upwards that holds a name, or else dir.
func above(dir, name string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, name)); err == nil {
			return at
		} else if at == filepath.Dir(at) {
			return dir
		}
	}
}

func (s *Source) list() map[string][]string {
	files := map[string][]string{}
	// A folder that cannot be read just has no files.
	_ = fs.WalkDir(os.DirFS(s.Root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir() && (entry.Name() == "vendor" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go"):
			files[entry.Name()] = append(files[entry.Name()], path)
		}
		return nil
	})
	return files
}

// Find returns the place of a call that a trace gives as "file.go:line", with no folder.
// Of several files of that name with a call on that line, it takes the one whose folder
// the finding's text names.
func (s *Source) Find(site, text string) (place Place, found bool) {
	name, number, _ := strings.Cut(site, ":")
	line, err := strconv.Atoi(number)
	if err != nil || line < 1 {
		return Place{}, false
	}
	paths := slices.DeleteFunc(slices.Clone(s.files()[name]), func(path string) bool {
		content, _ := os.ReadFile(filepath.Join(s.Root, path)) // What cannot be read has no such line.
		lines := strings.Split(string(content), "\n")
		return line > len(lines) || !strings.Contains(lines[line-1], "(")
	})
	if len(paths) > 1 {
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return !strings.Contains(strings.ToLower(text), "/"+strings.ToLower(filepath.Base(filepath.Dir(path)))+" ")
		})
	}
	if len(paths) != 1 {
		return Place{}, false
	}
	return Place{paths[0], line}, true
}
