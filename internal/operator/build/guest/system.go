//go:build unix

package guest

import (
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/tools"
	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

// workingDir is where the program believes that it is. The process stays in its root.
var workingDir string

// Path turns a path that a program gives to the system into one within its root. dir is
// the descriptor that the path is relative to, or negative.
func Path(dir int, name string) string {
	switch {
	case name == "" || mounts.copying:
		return name
	case path.IsAbs(name):
		name = path.Clean(name)
	case dir >= 0:
		bringBeneath(dir, name)
		return "." + path.Join("/", name)
	default:
		name = path.Join(Getwd(), name)
	}
	bring(name)
	return "." + name
}

// Getwd takes the place of syscall.Getwd.
func Getwd() string {
	readMounts()
	return path.Join("/", workingDir)
}

// Chdir takes the place of syscall.Chdir.
func Chdir(name string) error {
	info, err := os.Stat(name)
	if failed, ok := err.(*fs.PathError); ok { //nolint:errorlint // os.Stat returns no other.
		return failed.Err
	}
	if !info.IsDir() {
		return syscall.ENOTDIR
	}
	workingDir = Path(-1, name)[1:]
	return nil
}

// Command takes the place of a command of package os/exec, and returns what that prints.
func Command(path string, args, env []string) (string, error) {
	if _, isTest := syscall.Getenv(wire.Mounts); isTest {
		if printed, known := tools.Run(args, env); known {
			return printed, nil
		}
	}
	return "", Execute(path)
}

// Execute is called for a command that a program wants to run. It returns the refusal.
func Execute(command string) error {
	tellNow(wire.Event{Kind: wire.Executed, Text: command})
	return syscall.ENOENT
}
