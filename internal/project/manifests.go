package project

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// installKinds are what is taken from plain files, beside the operator's workload.
var installKinds = []string{
	crdKind, "Namespace", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "Service", "ConfigMap", "Secret",
	"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// form is a way to write manifests. The earlier are preferred.
type form int

const (
	defaultKustomization form = iota
	kustomization
	plainFiles
	helmChart
	// kustomizeParts are the files of a kustomization that cannot be built.
	kustomizeParts
)

// offer is a place that may hold the operator's manifests.
type offer struct {
	path string
	form form
}

// offers lists the places to try, the likeliest first.
func (t *tree) offers(main mainPackage) []offer {
	var all []offer
	for _, dir := range t.kustomizations {
		if filepath.Base(dir) == "default" {
			all = append(all, offer{dir, defaultKustomization})
		} else {
			all = append(all, offer{dir, kustomization})
		}
	}
	for _, dir := range t.charts {
		all = append(all, offer{dir, helmChart})
	}
	for _, f := range t.files {
		switch {
		case f.isProse() || t.inChart(f.path) || operatorIn(f.of(workloadKinds...), main) == nil:
		case slices.Contains(t.kustomizations, filepath.Dir(f.path)):
			all = append(all, offer{f.path, kustomizeParts})
		default:
			all = append(all, offer{f.path, plainFiles})
		}
	}
	all = slices.DeleteFunc(all, func(o offer) bool { return t.inChart(o.path) })
	slices.SortStableFunc(all, func(a, b offer) int {
		return cmp.Or(t.remoteness(a.path, main)-t.remoteness(b.path, main), int(a.form-b.form), depth(a.path)-depth(b.path))
	})
	return all
}

// remoteness is higher for a path that is less likely to belong to a main package.
func (t *tree) remoteness(path string, main mainPackage) int {
	return points(2, t.isAside(path)) + points(1, moduleOf(path) != main.module)
}

// findManifests returns the first set that has the operator's workload and binds a role
// to it. Failing that, it returns the first with the workload, or none.
func (t *tree) findManifests(ctx context.Context, main mainPackage, remarks *notes) (sources, error) {
	var partial sources
	var lacksHelm error
	for _, o := range t.offers(main) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if _, err := exec.LookPath("helm"); err != nil && o.form == helmChart {
			if lacksHelm == nil && !t.isAside(o.path) {
				lacksHelm = fmt.Errorf("the operator's manifests are the Helm chart %s, and helm is not on the PATH; install helm, or name rendered manifests with --manifests", o.path)
			}
			continue
		}
		set, err := t.take(o, main)
		if err != nil && !t.isAside(o.path) && (o.form == defaultKustomization || o.form == helmChart) {
			remarks.add("%s was passed over: %s", t.name(o.path), firstLine(err.Error()))
		}
		objects := set.objects()
		switch w := operatorIn(objects, main); {
		case w == nil, t.isAside(o.path) && !w.runs(main.binaryName()) && !w.runs(main.projectName()):
		case len(w.bindings(objects)) > 0:
			return set, nil
		case partial == nil:
			partial = set
		}
	}
	return partial, lacksHelm
}

func (t *tree) take(o offer, main mainPackage) (sources, error) {
	first, err := installedAt(o.path, main)
	if err != nil {
		return nil, err
	}
	set := sources{first}
	w := operatorIn(first.objects, main)
	if w == nil || o.form != plainFiles && o.form != kustomizeParts {
		return set, nil
	}
	// The rest of a plain set is beside the workload, or in the folders beside its own.
	for _, dir := range []string{filepath.Dir(o.path), filepath.Dir(filepath.Dir(o.path))} {
		if len(w.bindings(set.objects())) == 0 && within(t.root, dir) {
			set = t.gather(first, dir)
		}
	}
	return set, nil
}

// gather adds to a file what the other plain files under dir install, each object once.
func (t *tree) gather(first source, dir string) sources {
	set := sources{first}
	files := slices.Clone(t.files)
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(points(1, isPatch(a.path))-points(1, isPatch(b.path)), depth(a.path)-depth(b.path))
	})
	for _, f := range files {
		if !within(dir, f.path) || f.path == first.Path || f.isProse() || t.inChart(f.path) || t.isAside(f.path) && !t.isAside(first.Path) {
			continue
		}
		// CRDs are chosen apart, since a folder often has those of several releases.
		if !slices.ContainsFunc(f.of(installKinds[1:]...), func(o *object) bool { return o.GetName() != "" }) {
			continue
		}
		if s, err := (source{Path: f.path}).installed(); err == nil {
			have := set.objects()
			set = append(set, sources{s}.without(func(o *object) bool {
				return !slices.Contains(installKinds, o.GetKind()) || slices.ContainsFunc(have, func(h *object) bool { return label(h) == label(o) })
			})...)
		}
	}
	return set
}

func isPatch(path string) bool {
	matched, _ := filepath.Match("*patch*", filepath.Base(path))
	return matched || filepath.Base(filepath.Dir(path)) == "patches"
}

// namedManifests reads what --manifests names.
func namedManifests(paths []string, main mainPackage) (sources, error) {
	var set sources
	for _, path := range paths {
		s, err := installedAt(path, main)
		if err != nil {
			return nil, fmt.Errorf("--manifests: %w", err)
		}
		set = append(set, s)
	}
	return set, nil
}
