package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build/tools"
)

// drivable lists the versions of Go whose runtime the patches are known to fit.
var drivable = []string{"go1.26", "go1.27"}

// toolchain is the Go that builds a program, as the go command sees it in the
// program's folder.
type toolchain struct {
	GOVERSION, GOROOT, GOFLAGS, GOTOOLCHAIN, GOMOD, GOWORK, GOPATH, GOMODCACHE string
}

func findToolchain(ctx context.Context, dir string) (t toolchain, err error) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		return t, fmt.Errorf("programs run on Linux and macOS, not on %s", runtime.GOOS)
	}
	ask := func(env ...string) error {
		cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOVERSION", "GOROOT", "GOFLAGS", "GOTOOLCHAIN", "GOMOD", "GOWORK", "GOPATH", "GOMODCACHE")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		out, err := output(cmd, nil)
		if err != nil {
			return err
		}
		err = json.Unmarshal(out, &t)
		t.GOVERSION, _, _ = strings.Cut(t.GOVERSION, " ")
		return err
	}
	if err = ask(); err == nil && version.Compare(t.GOVERSION, drivable[0]) < 0 && strings.HasSuffix(t.GOTOOLCHAIN, "auto") {
		err = ask("GOTOOLCHAIN=" + runtime.Version()) // Installing reconsim has fetched it.
	}
	if err != nil {
		return t, err
	}
	return t, t.check()
}

func (t toolchain) check() error {
	if slices.Contains(drivable, version.Lang(t.GOVERSION)) {
		return nil
	}
	return fmt.Errorf("reconsim cannot drive %s: it runs programs on %s. Choose one with GOTOOLCHAIN, such as GOTOOLCHAIN=%s.0",
		t.GOVERSION, strings.Join(drivable, " and "), drivable[len(drivable)-1])
}

// flag returns the value that the user's GOFLAGS gives a flag.
func (t toolchain) flag(name string) (value string) {
	for word := range strings.FieldsSeq(t.GOFLAGS) {
		if v, ok := strings.CutPrefix(strings.TrimLeft(word, "-"), name+"="); ok {
			value = v
		}
	}
	return value
}

// command runs this very toolchain, for this machine. A C library would bring threads
// of its own, so there is no cgo.
func (t toolchain) command(ctx context.Context, dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(t.GOROOT, "bin", "go"), args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = slices.Concat(os.Environ(), env, []string{
		"GOROOT=" + t.GOROOT, "GOTOOLCHAIN=local", "GOFLAGS=-trimpath -buildvcs=false", "CGO_ENABLED=0",
		"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH,
	})
	endWithChildren(cmd)
	return cmd
}

// output runs a go command. Its error has what the command printed, but for the lines
// that take wants.
func output(cmd *exec.Cmd, take func(line string) bool) ([]byte, error) {
	var out bytes.Buffer
	printed := &lines{take: take}
	cmd.Stdout, cmd.Stderr = &out, printed
	if err := cmd.Run(); err != nil {
		if text := strings.TrimSpace(printed.kept.String()); text != "" {
			return nil, fmt.Errorf("%s", text)
		}
		return nil, fmt.Errorf("go %s: %w", cmd.Args[1], err)
	}
	return out.Bytes(), nil
}

type lines struct {
	take    func(string) bool
	partial []byte
	kept    strings.Builder
}

func (l *lines) Write(p []byte) (int, error) {
	for l.partial = append(l.partial, p...); ; {
		line, rest, whole := bytes.Cut(l.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		if l.partial = rest; !bytes.HasPrefix(line, []byte("go: downloading ")) && (l.take == nil || !l.take(string(line))) {
			fmt.Fprintf(&l.kept, "%s\n", line)
		}
	}
}

// goPackage is what "go list" says of a package.
type goPackage struct {
	ImportPath, Name, Dir, Export string
	GoFiles, Deps, Match          []string
	Standard, DepOnly             bool
	Module                        *tools.Module
	Error                         *struct{ Err string }
}

const listFields = "-json=ImportPath,Name,Dir,GoFiles,Standard,DepOnly,Module"

func listed(out []byte, err error) ([]goPackage, error) {
	var all []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil; {
		var p goPackage
		if err = decoder.Decode(&p); err == io.EOF { //nolint:errorlint // The decoder returns it bare.
			return all, nil
		}
		all = append(all, p)
	}
	return nil, err
}
