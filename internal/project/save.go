package project

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

//go:embed sim_test.go.txt
var testTemplate string

// Saved says what Save did. Its paths are relative to the folder that was read.
type Saved struct {
	Written []string
	// Kept lists the files that already existed, and were left as they are.
	Kept []string
}

// Save writes the scenarios of the working tree, and a Go test that runs them, to test/sim in the
// operator's module. It overwrites nothing. Where no reconsim is installed, the test
// runs the given version of it, or the latest if that is not a published one.
func (p *Project) Save(reconsimVersion string) (Saved, error) {
	root := p.now.tree.root
	if within(root, p.now.main.module) {
		root = p.now.main.module
	}
	testDir := filepath.Join(root, "test", "sim")
	if !semver.IsValid(reconsimVersion) || semver.Build(reconsimVersion) != "" || module.IsPseudoVersion(reconsimVersion) {
		reconsimVersion = "latest"
	}
	test := strings.NewReplacer("@VERSION", "@"+reconsimVersion, "MODULE_ROOT", relative(testDir, p.now.main.module)).Replace(testTemplate)
	type file struct{ name, content string }
	files, documents := []file{{"sim_test.go", test}}, p.ofWorkingTree()
	if p.permissions != nil {
		documents = append(documents, *p.permissions)
	}
	for _, d := range documents {
		d.Include = p.with
		text, err := d.relativeTo(filepath.Join(testDir, "testdata")).text()
		if err != nil {
			return Saved{}, err
		}
		files = append(files, file{"testdata/" + d.Metadata.Name + ".yaml", string(text)})
	}
	var saved Saved
	for _, f := range files {
		path := filepath.Join(testDir, f.name)
		switch err := create(path, f.content); {
		case errors.Is(err, fs.ErrExist):
			saved.Kept = append(saved.Kept, p.now.tree.name(path))
		case err != nil:
			return saved, err
		default:
			saved.Written = append(saved.Written, p.now.tree.name(path))
		}
	}
	return saved, nil
}

// relativeTo returns a scenario whose paths lead from dir.
func (d document) relativeTo(dir string) document {
	way := func(path string) string {
		if filepath.IsAbs(path) {
			return relative(dir, path)
		}
		return path
	}
	moved := func(all sources) sources {
		all = slices.Clone(all)
		for i := range all {
			all[i].Path, all[i].Helm = way(all[i].Path), way(all[i].Helm)
		}
		return all
	}
	d.Programs, d.Include = slices.Clone(d.Programs), way(d.Include)
	d.Programs[0].Main, d.Install = way(d.Programs[0].Main), moved(d.Install)
	if d.Explore != nil {
		d.Explore.Samples = moved(d.Explore.Samples)
	}
	return d
}

func create(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Close()); err != nil {
		// Half a file would be kept by the next attempt.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
