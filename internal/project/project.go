// Package project reads an operator's repository: its main package, its manifests
// and its samples. It writes them down as scenarios, compiles nothing, and changes
// nothing in the repository unless Save is called.
package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/scenarios"
)

// Options says where to look. Each field but Dir is the flag of the same name, and
// what is left empty is looked for. A path is tried under Dir, then as it is.
type Options struct {
	Dir, Main          string
	Manifests, Samples []string
	From, With         string
}

// Project is what a repository holds. It is not safe for concurrent use.
type Project struct {
	// now is the working tree. old is the revision from, or nil.
	now, old *version
	from     string
	// with is the file that each scenario includes, or empty.
	with     string
	standIns []*standIn
	// workloads is what becomes of the operator's workloads, or empty.
	workloads scenarios.Outcome
	// scheduled is true if the operator has timers that no wait for quiet reaches.
	scheduled bool
	// permissions starts the operator as it was before GrantEveryRight, or is nil.
	permissions *document
}

// version is the operator as one revision has it.
type version struct {
	main mainPackage
	// checkedOut is the folder of main in the working tree, where it need not exist.
	checkedOut string
	*installation
	samples *sampler
}

// Read finds the operator in a folder. An error names the flag that settles it.
func Read(ctx context.Context, options Options) (*Project, error) {
	dir, err := filepath.Abs(options.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil || !isDir(dir) {
		return nil, fmt.Errorf("%s is not a folder; name the folder of an operator's repository", options.Dir)
	}
	if options.Manifests, err = locateAll(dir, "--manifests", options.Manifests); err != nil {
		return nil, err
	}
	if options.Samples, err = locateAll(dir, "--samples", options.Samples); err != nil {
		return nil, err
	}
	if options.With != "" {
		located, err := locateAll(dir, "--with", []string{options.With})
		if err != nil {
			return nil, err
		}
		options.With = located[0]
	}
	t, err := readTree(ctx, dir)
	if err != nil {
		return nil, err
	}
	main, err := t.mainPackage(ctx, options.Main)
	if err != nil {
		return nil, err
	}
	p := &Project{from: options.From, with: options.With}
	if p.now, err = readVersion(ctx, t, main, options); err != nil {
		return nil, err
	}
	if options.From != "" {
		if p.old, err = readOld(ctx, dir, main, options); err != nil {
			return nil, fmt.Errorf("--from %q: %w", options.From, err)
		}
	}
	return p, ctx.Err()
}

func readVersion(ctx context.Context, t *tree, main mainPackage, options Options) (*version, error) {
	installed, err := findInstallation(ctx, t, main, options.Manifests)
	if err != nil {
		return nil, err
	}
	samples, err := findSamples(t, installed, options.Samples, options.With)
	if err != nil {
		return nil, err
	}
	return &version{main, main.dir, installed, samples}, nil
}

// readOld reads the revision options.From. The paths that flags name count for it
// too, if it has them.
func readOld(ctx context.Context, dir string, current mainPackage, options Options) (*version, error) {
	if current.importPath != "" {
		return nil, errors.New("a revision needs --main to be a folder of the repository; go.mod decides the version of a module")
	}
	r, err := extract(ctx, current.dir, options.From)
	if err != nil {
		return nil, err
	}
	if there := r.counterparts([]string{dir}); there != nil {
		dir = there[0]
	} else {
		dir = r.dir
	}
	t, err := readTree(ctx, dir)
	if err != nil {
		return nil, err
	}
	main, err := r.mainPackage(ctx, t, current.dir)
	if err != nil {
		return nil, err
	}
	options.Manifests, options.Samples = r.counterparts(options.Manifests), r.counterparts(options.Samples)
	old, err := readVersion(ctx, t, main, options)
	if err == nil {
		old.checkedOut = filepath.Join(r.repository, relative(r.dir, main.dir))
	}
	return old, err
}

func (p *Project) versions() []*version {
	if p.old == nil {
		return []*version{p.now}
	}
	return []*version{p.now, p.old}
}

// AddWatched says that the operator watches a built-in kind. Where samples select or
// name objects of it, the scenarios gain plain ones that match. It reports whether
// they gained any.
func (p *Project) AddWatched(kind schema.GroupVersionKind) bool {
	added := false
	for _, v := range p.versions() {
		added = v.samples.learn(&v.samples.watched, kind) || added
	}
	return added
}

// AddListed says that a reconcile lists a built-in kind in its sample's namespace, and finds
// none. The scenarios gain a plain one. It reports whether they have.
func (p *Project) AddListed(kind schema.GroupVersionKind) bool {
	added := false
	for _, v := range p.versions() {
		added = v.samples.learn(&v.samples.listed, kind) || added
	}
	return added
}

// Schedule is the name of the scenario that AddSchedule adds.
const Schedule = "schedule"

// AddSchedule is for an operator with work that is hours or days off. One more scenario waits
// for it. It reports false if that is there already, or would have no sample.
func (p *Project) AddSchedule() bool {
	had := p.scheduled
	p.scheduled = len(p.now.samples.chosen.subjects) > 0
	return p.scheduled && !had
}

// Skip leaves out a sample, or an object that was made for one, and reports whether
// the scenarios had it. Another sample of the same kind may take its place, twice at
// most, so the scenarios need another trial.
func (p *Project) Skip(target scenarios.Target, reason string) bool {
	skipped := false
	for _, v := range p.versions() {
		skipped = v.samples.skip(target, reason) || skipped
	}
	return skipped
}

// Permissions is the name of the scenario that GrantEveryRight adds.
const Permissions = "permissions"

// GrantEveryRight is for an operator that cannot start with the rights that its manifests
// give it. One more scenario shows that, and the others go on without RBAC. It reports
// false if it has been done already.
func (p *Project) GrantEveryRight() bool {
	if p.permissions != nil || p.now.operator == nil {
		return false
	}
	p.permissions = &document{
		Metadata: metadata{Permissions, "Starts the operator with the rights that its manifests give it."},
		Programs: []program{p.program(p.now)}, Install: slices.Concat(p.now.manifests, p.standInSources()), Steps: []step{settle},
	}
	for _, v := range p.versions() {
		if v.operator != nil {
			v.grantEveryRight("The operator cannot start with the rights that its manifests give it, so it is given every right. The scenario " + Permissions + " shows what is missing.")
		}
	}
	return true
}

// SetWorkloads says what becomes of workloads in the scenarios. Empty is the default.
func (p *Project) SetWorkloads(outcome scenarios.Outcome) { p.workloads = outcome }

// locate returns the absolute path that a flag names, or "".
func locate(dir, path string) string {
	tries := []string{path}
	if !filepath.IsAbs(path) {
		tries = slices.Insert(tries, 0, filepath.Join(dir, path))
	}
	for _, try := range tries {
		matches, _ := filepath.Glob(try) // A malformed pattern matches nothing.
		if _, err := os.Stat(try); err == nil || len(matches) > 0 {
			absolute, _ := filepath.Abs(try) // On failure it is "".
			if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
				return resolved
			}
			return absolute
		}
	}
	return ""
}

func locateAll(dir, flag string, paths []string) ([]string, error) {
	var all []string
	for _, path := range paths {
		found := locate(dir, path)
		if found == "" || path == "" {
			return nil, fmt.Errorf("%s %q: no such file or folder", flag, path)
		}
		all = append(all, found)
	}
	return all, nil
}
