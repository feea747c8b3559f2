// Command swap is given to "go build -toolexec". It does what -overlay does, also for
// the files beneath the module cache, where Go refuses an overlay.
//
// A compiler or linker that has the flag -swap=NAME gets the files of the folder NAME,
// beside swap's own: each replaces the source file of the same name or is added, and
// the lines of "importcfg" are added to the tool's own. NAME is a hash of those files,
// so Go's build cache knows when they change.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func main() {
	args, err := swap(filepath.Dir(filepath.Dir(os.Args[0])), os.Args[1:])
	if err == nil {
		err = syscall.Exec(args[0], args, os.Environ())
	}
	fmt.Fprintln(os.Stderr, "swap:", err)
	os.Exit(1)
}

func swap(folders string, args []string) ([]string, error) {
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-swap=") })
	if at < 0 {
		return args, nil
	}
	folder := filepath.Join(folders, strings.TrimPrefix(args[at], "-swap="))
	args = slices.Delete(args, at, at+1)
	files, err := os.ReadDir(folder)
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		if file.Name() == "importcfg" {
			at := slices.Index(args, "-importcfg") + 1
			if args[at], err = joined(args[at], path); err != nil {
				break
			}
		} else if at := slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == file.Name() }); at >= 0 {
			args[at] = path
		} else {
			args = append(args, path)
		}
	}
	return args, err
}

// joined writes two files as one, beside the first.
func joined(first, second string) (string, error) {
	var all []byte
	for _, path := range []string{first, second} {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		all = append(append(all, text...), '\n')
	}
	return first + ".swapped", os.WriteFile(first+".swapped", all, 0o600)
}
