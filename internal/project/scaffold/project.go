package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
	"sigs.k8s.io/yaml"
)

const (
	controllerRuntime       = "sigs.k8s.io/controller-runtime"
	oldestControllerRuntime = "v0.23.0"
)

type project struct {
	dir    string
	name   string
	module string
	// requiresUs says that go.mod already requires reconsim.
	requiresUs bool
	// admits says that PROJECT lists an admission webhook.
	admits bool
	// upgraded says that reconsim needs a later controller-runtime than go.mod has.
	upgraded bool
	notes    notes
}

// projectFile is the part of kubebuilder's PROJECT that matters here.
type projectFile struct {
	ProjectName string `json:"projectName"`
	Resources   []struct {
		Webhooks struct {
			Defaulting bool `json:"defaulting"`
			Validation bool `json:"validation"`
			Conversion bool `json:"conversion"`
		} `json:"webhooks"`
	} `json:"resources"`
}

var notInName = regexp.MustCompile(`[^a-zA-Z0-9._-]+`)

func readProject(dir string) (*project, error) {
	p := &project{dir: dir}
	if err := p.readModule(); err != nil {
		return nil, err
	}
	var file projectFile
	switch data, err := os.ReadFile(p.path("PROJECT")); {
	case errors.Is(err, fs.ErrNotExist):
		p.notes.add("There is no PROJECT file, so kubebuilder's layout was assumed.")
	case err != nil:
		return nil, err
	default:
		if err := yaml.Unmarshal(data, &file); err != nil {
			return nil, fmt.Errorf("%s: %w", p.path("PROJECT"), err)
		}
	}
	p.name = notInName.ReplaceAllString(cmp.Or(file.ProjectName, guessPackageName(p.module)), "-")
	for _, resource := range file.Resources {
		p.admits = p.admits || resource.Webhooks.Defaulting || resource.Webhooks.Validation
		if p.upgraded && (p.admits || resource.Webhooks.Conversion) {
			p.notes.add("After the upgrade, webhooks compile once you write NewWebhookManagedBy(mgr, &Kind{}) for NewWebhookManagedBy(mgr).For(&Kind{}), " +
				"WithCustomValidator for WithValidator, and WithCustomDefaulter for WithDefaulter.")
		}
	}
	return p, nil
}

func (p *project) readModule() error {
	data, err := os.ReadFile(p.path("go.mod"))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; run init in the root of a kubebuilder or operator-sdk project in Go", p.path("go.mod"))
	} else if err != nil {
		return err
	}
	file, err := modfile.ParseLax(p.path("go.mod"), data, nil)
	if err != nil {
		return err
	}
	if file.Module == nil {
		return fmt.Errorf("%s names no module", p.path("go.mod"))
	}
	p.module = file.Module.Mod.Path
	for _, required := range file.Require {
		switch version := required.Mod.Version; {
		case required.Mod.Path == ownModule:
			p.requiresUs = true
		case required.Mod.Path == controllerRuntime && semver.Compare(version, oldestControllerRuntime) < 0:
			p.upgraded = true
			p.notes.add("go.mod has controller-runtime %s. reconsim needs %s or later, so `go mod tidy` will upgrade it.",
				version, semver.MajorMinor(oldestControllerRuntime))
		}
	}
	return nil
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

var majorVersion = regexp.MustCompile(`^v[0-9]+$`)

// guessPackageName goes by convention, since the package may not be downloaded.
func guessPackageName(importPath string) string {
	parts := strings.Split(importPath, "/")
	name := parts[len(parts)-1]
	if majorVersion.MatchString(name) && name != "v1" && len(parts) > 1 {
		name = parts[len(parts)-2]
	}
	name, _, _ = strings.Cut(name, ".")
	return strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go")
}
