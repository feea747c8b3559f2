package project

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/scenarios"
)

// document is a scenario as it is written.
type document struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   metadata          `yaml:"metadata"`
	Include    string            `yaml:"include,omitempty"`
	Programs   []program         `yaml:"programs"`
	Install    sources           `yaml:"install,omitempty"`
	Workloads  scenarios.Outcome `yaml:"workloads,omitempty"`
	Steps      []step            `yaml:"steps,omitempty"`
	Explore    *explore          `yaml:"explore,omitempty"`
}

type metadata struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

type program struct {
	Name       string   `yaml:"name"`
	Version    string   `yaml:"version,omitempty"`
	Main       string   `yaml:"main"`
	Ref        string   `yaml:"ref,omitempty"`
	Deployment string   `yaml:"deployment,omitempty"`
	Container  string   `yaml:"container,omitempty"`
	Args       []string `yaml:"args,omitempty,flow"`
	Install    sources  `yaml:"install,omitempty"`
}

type step struct {
	Apply   sources   `yaml:"apply,omitempty"`
	Settle  *struct{} `yaml:"settle,omitempty"`
	Timer   *struct{} `yaml:"timer,omitempty"`
	Upgrade string    `yaml:"upgrade,omitempty"`
}

type explore struct {
	Namespace string  `yaml:"namespace,omitempty"`
	Samples   sources `yaml:"samples"`
}

var settle = step{Settle: &struct{}{}}

// Scenarios writes lifecycle.yaml into dir, and upgrade.yaml if Options had From, and
// loads them. It replaces what an earlier call wrote. Their paths are absolute.
func (p *Project) Scenarios(dir string) ([]*scenarios.Scenario, error) {
	documents := p.ofWorkingTree()
	if p.old != nil {
		documents = append(documents, p.upgrade())
	}
	if p.permissions != nil {
		documents = append(documents, *p.permissions)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	var paths []string
	for _, d := range documents {
		d.Include = p.with
		text, err := d.text()
		if err != nil {
			return nil, err
		}
		path := filepath.Join(dir, d.Metadata.Name+".yaml")
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return scenarios.Load(paths...)
}

func (p *Project) ofWorkingTree() []document {
	if p.scheduled {
		return []document{p.lifecycle(), p.schedule()}
	}
	return []document{p.lifecycle()}
}

// schedule waits for two timers, since such work often comes in pairs: putting to sleep, and waking.
func (p *Project) schedule() document {
	d, c, timer := p.lifecycle(), p.now.samples.chosen, step{Timer: &struct{}{}}
	d.Metadata, d.Explore = metadata{Schedule, "Creates the samples, and lets faults strike the work that the operator has scheduled."}, nil
	if !p.now.hasNamespace(c.namespace) {
		d.Install = append(d.Install, inline(newNamespace(c.namespace), ""))
	}
	for _, s := range p.now.placed(slices.Concat(c.support, c.subjects), c.namespace) {
		d.Steps = append(d.Steps, step{Apply: sources{s}}, settle)
	}
	d.Steps = append(d.Steps, timer, timer)
	return d
}

// placed returns the sources of samples, with a namespace for those that name none.
func (v *version) placed(samples []*sample, namespace string) sources {
	var moved []*sample
	for _, s := range samples {
		if namespace != "" && s.GetNamespace() == "" && v.cluster.isNamespaced(s.object) {
			s = &sample{object: s.DeepCopy(), path: s.path, changes: s.changes}
			s.SetNamespace(namespace)
		}
		moved = append(moved, s)
	}
	return v.sources(moved)
}

func (p *Project) lifecycle() document {
	v, c := p.now, p.now.samples.chosen
	d := document{
		Metadata: metadata{"lifecycle", "Creates the samples, then edits, deletes and recreates them while faults strike."},
		Programs: []program{p.program(v)}, Workloads: p.workloads,
		Install: slices.Concat(v.manifests, p.standInSources(), v.sources(c.standing)),
	}
	if len(c.subjects) == 0 {
		d.Metadata.Description, d.Steps = "Starts the operator. There is no sample for it to reconcile.", []step{settle}
	} else {
		d.Explore = &explore{c.namespace, v.sources(slices.Concat(c.support, c.subjects))}
	}
	return d
}

func (p *Project) upgrade() document {
	old, now, c := p.program(p.old), p.program(p.now), p.old.samples.chosen
	old.Version, old.Ref, old.Install = "old", p.from, p.old.manifests
	now.Version, now.Install = "new", p.now.manifests
	// Both versions must see the samples.
	namespace := cmp.Or(p.old.watchedNamespace(), p.now.watchedNamespace())
	placed := func(samples []*sample) sources { return p.old.placed(samples, namespace) }
	d := document{
		Metadata: metadata{"upgrade", "Creates an earlier release's samples under that release, upgrades to the working tree, and deletes them."},
		Programs: []program{old, now}, Workloads: p.workloads,
		Install: slices.Concat(p.standInSources(), placed(c.standing), placed(c.support)),
	}
	if !p.old.hasNamespace(namespace) {
		d.Install = append(d.Install, inline(newNamespace(namespace), ""))
	}
	for _, s := range placed(c.subjects) {
		d.Steps = append(d.Steps, step{Apply: sources{s}})
	}
	d.Steps = append(d.Steps, settle, step{Upgrade: now.Name + "@" + now.Version})
	return d
}

func (p *Project) program(v *version) program {
	written := program{Name: p.now.main.projectName(), Main: v.checkedOut, Args: v.args}
	if v.main.importPath != "" {
		written.Main = modulePrefix + v.main.importPath
	}
	written.Deployment, written.Container = v.deployment()
	return written
}

func (v *version) sources(samples []*sample) sources {
	var all sources
	for _, s := range samples {
		all = append(all, s.source(v.tree))
	}
	return all
}

func (p *Project) standInSources() sources {
	var all sources
	for _, s := range p.standIns {
		all = append(all, inline(s.object(), "A stand-in for another project's CRD. It accepts anything."))
	}
	slices.SortFunc(all, func(a, b source) int { return cmp.Compare(a.objects[0].GetName(), b.objects[0].GetName()) })
	return all
}

func (d document) text() ([]byte, error) {
	d.APIVersion, d.Kind = "reconsim/v1", "Scenario"
	text := bytes.NewBufferString("# Edit this as you like. \"reconsim schema\" describes every field.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := encoder.Encode(d); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}
