package project

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/reconsim/reconsim/internal/output/usercache"
)

// revision is a commit of a repository, extracted to the user's cache.
type revision struct{ repository, dir string }

// extract takes a revision from the repository that holds path, which need not exist.
func extract(ctx context.Context, path, ref string) (revision, error) {
	for !isDir(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	up, err := git(ctx, path, "rev-parse", "--show-cdup")
	if errors.Is(err, exec.ErrNotFound) {
		return revision{}, errors.New("git is not on the PATH")
	} else if err != nil {
		return revision{}, cmp.Or(ctx.Err(), fmt.Errorf("%s is not in a git repository: %w", path, err))
	}
	r := revision{repository: filepath.Join(path, up)}
	commit, err := git(ctx, r.repository, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return revision{}, cmp.Or(ctx.Err(), fmt.Errorf("%s has no such tag, branch or commit; in a shallow clone, `git fetch --unshallow --tags` brings them", r.repository))
	}
	cache, err := usercache.Folder("src")
	if err != nil {
		return revision{}, err
	}
	if cache, err = filepath.EvalSymlinks(cache); err != nil {
		return revision{}, err
	}
	if r.dir = filepath.Join(cache, commit); usercache.Use(r.dir) {
		return r, nil
	}
	return r, r.archive(ctx, commit)
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(firstLine(string(failed.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

// archive fills r.dir, which appears whole or not at all.
func (r revision) archive(ctx context.Context, commit string) error {
	work, err := os.MkdirTemp(filepath.Dir(r.dir), ".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	archive, files := filepath.Join(work, "archive.tar"), filepath.Join(work, "files")
	if _, err := git(ctx, r.repository, "archive", "--format=tar", "--output="+archive, commit); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("git archive: %w", err))
	}
	if err := untar(ctx, archive, files); err != nil {
		return err
	}
	// Another process may have been quicker.
	if err := os.Rename(files, r.dir); err != nil && !isDir(r.dir) {
		return err
	}
	return nil
}

func untar(ctx context.Context, archive, dir string) error {
	in, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for entries := tar.NewReader(in); ctx.Err() == nil; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = extractEntry(root, header, entries)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func extractEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(filepath.Clean(header.Name), 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	case tar.TypeReg:
		out, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, header.FileInfo().Mode().Perm()&0o755)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, content)
		return errors.Join(err, out.Close())
	}
	return nil
}

// counterparts returns the revision's copies of paths in the working tree, or nil
// unless it has them all.
func (r revision) counterparts(paths []string) []string {
	var all []string
	for _, path := range paths {
		there := locate(r.dir, filepath.Join(r.dir, relative(r.repository, path)))
		if there == "" || !within(r.repository, path) {
			return nil
		}
		all = append(all, there)
	}
	return all
}

// mainPackage returns the revision's copy of a main package. If it has none there, it
// is the operator of the module that would hold it, or else of the whole tree.
func (r revision) mainPackage(ctx context.Context, t *tree, checkedOut string) (mainPackage, error) {
	c, dir := readCode(t), filepath.Join(r.dir, relative(r.repository, checkedOut))
	module := moduleOf(dir)
	switch {
	case !within(r.dir, module) && len(t.modules) == 0:
		return mainPackage{}, errors.New("that revision has no go.mod, and only Go modules are built")
	case !within(r.dir, module):
		return c.findMain(ctx, t.root)
	case c.at(dir).isMain:
		return c.mainAt(dir), nil
	}
	return c.findMain(ctx, module)
}
