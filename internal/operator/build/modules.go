package build

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// privateModules has the go command work on copies of the files that it may want to
// bring up to date, so that the user's stay as they are.
func (b *builder) privateModules() error {
	t := b.toolchain
	workspace := t.GOWORK != "" && t.GOWORK != "off"
	root := filepath.Dir(t.GOMOD)
	if workspace {
		root = filepath.Dir(t.GOWORK)
	}
	_, err := os.Stat(filepath.Join(root, "vendor", "modules.txt"))
	switch mode := t.flag("mod"); {
	case mode == "vendor" || (mode == "" && err == nil):
		b.moduleFlags = []string{"-mod=vendor"}
		return nil
	case workspace:
		b.moduleFlags = []string{"-mod=readonly"}
		return b.privateWorkspace(root)
	case t.GOMOD == "" || t.GOMOD == os.DevNull:
		return errors.New("it is in no Go module: there is no go.mod in its folder or above")
	default:
		private := filepath.Join(b.temp, "go.mod")
		b.moduleFlags = []string{"-mod=mod", "-modfile=" + private}
		return errors.Join(copyFile(t.GOMOD, private), copyIfThere(filepath.Join(root, "go.sum"), filepath.Join(b.temp, "go.sum")))
	}
}

func (b *builder) privateWorkspace(root string) error {
	original := b.toolchain.GOWORK
	text, err := os.ReadFile(original)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(original, text, nil)
	if err != nil {
		return err
	}
	anchor := func(line *modfile.Line, at int, path string) {
		if !filepath.IsAbs(path) {
			line.Token[at] = modfile.AutoQuote(filepath.Join(root, path))
		}
	}
	for _, use := range work.Use {
		anchor(use.Syntax, len(use.Syntax.Token)-1, use.Path)
	}
	for _, replace := range work.Replace {
		if strings.HasPrefix(replace.New.Path, ".") {
			anchor(replace.Syntax, len(replace.Syntax.Token)-1, replace.New.Path)
		}
	}
	private := filepath.Join(b.temp, "go.work")
	b.env = append(b.env, "GOWORK="+private)
	return errors.Join(os.WriteFile(private, modfile.Format(work.Syntax), 0o600), copyIfThere(original+".sum", private+".sum"))
}

func copyIfThere(from, to string) error {
	if err := copyFile(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
