// Package scaffold writes a first test and a first scenario for a kubebuilder or
// operator-sdk project, from its main function and its config folder.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	testFile     = "test/sim/sim_test.go"
	scenarioFile = "test/sim/testdata/lifecycle.yaml"
	ownModule    = "github.com/reconsim/reconsim"
)

// Report says what Init did. Its paths are relative to the project.
type Report struct {
	Written []string
	// Kept lists the files that already existed, and were left as they are.
	Kept []string
	// Notes says what Init assumed, or could not work out.
	Notes []string
	// Next holds the commands that lead to a verdict.
	Next []string
}

// String returns the report as it is shown to the user.
func (r Report) String() string {
	var b strings.Builder
	for _, path := range r.Written {
		fmt.Fprintf(&b, "wrote %s\n", path)
	}
	for _, path := range r.Kept {
		fmt.Fprintf(&b, "kept %s, which already exists\n", path)
	}
	if len(r.Notes) > 0 {
		fmt.Fprintf(&b, "\nTo check:\n  - %s\n", strings.Join(r.Notes, "\n  - "))
	}
	fmt.Fprintf(&b, "\nNext:\n  %s\n", strings.Join(r.Next, "\n  "))
	return b.String()
}

// notes collects remarks, each once.
type notes []string

func (n *notes) add(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// Init writes a test and a scenario into the project in dir. It overwrites
// nothing, and writes nothing if the project cannot be read.
func Init(dir string) (Report, error) {
	p, err := readProject(dir)
	if err != nil {
		return Report{}, err
	}
	test, err := p.test()
	if err != nil {
		return Report{}, err
	}
	scenario, err := p.scenario(test.narrowsCache)
	if err != nil {
		return Report{}, err
	}
	report := Report{Notes: p.notes, Next: []string{"go test ./test/sim"}}
	if !p.requiresUs {
		report.Next = slices.Insert(report.Next, 0, "go mod tidy")
	}
	for _, file := range []struct {
		path    string
		content []byte
	}{{testFile, test.source}, {scenarioFile, scenario}} {
		switch err := create(p.path(file.path), file.content); {
		case errors.Is(err, fs.ErrExist):
			report.Kept = append(report.Kept, file.path)
		case err != nil:
			return report, err
		default:
			report.Written = append(report.Written, file.path)
		}
	}
	if len(report.Written) == 0 {
		report.Notes = nil // They are about files that were not written.
	}
	return report, nil
}

func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		// Half a file would be kept by the next attempt.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
