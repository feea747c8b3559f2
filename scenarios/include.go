package scenarios

import (
	"maps"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

var includeFields = []string{"remotes", "containers", "install", "samples", "args", "env", "rules", "waive", "faults", "within", "workloads", "statuses", "strict"}

// IncludedSamples checks a file that a scenario can include, and returns its samples, which
// including it does not apply: they are for the commands that write scenarios.
func IncludedSamples(path string) ([]Object, error) {
	l := newLoader()
	var samples []Object
	if c, ok := l.included(place{path: path}, Position{File: path}); ok {
		c.addTo(&Scenario{})
		samples = c.manifests(c.get("samples"), "samples")
	}
	return samples, l.err()
}

// include adds to a scenario the files that it names.
func (r *reader) include(n *yaml.Node, s *Scenario) {
	for _, item := range items(n) {
		if name := r.text(item, "the file to include"); name != "" {
			if c, ok := r.included(r.file.dir().join(name), r.pos(item)); ok {
				c.addTo(s)
			}
		}
	}
}

func (l *loader) included(file place, named Position) (record, bool) {
	doc, r := l.soleDocument(file, named)
	if doc == nil {
		return record{}, false
	}
	return r.record(doc, "an included file", includeFields), true
}

// soleDocument reads a file that must have one document. It returns nil after an error.
func (l *loader) soleDocument(file place, named Position) (*yaml.Node, *reader) {
	data, err := file.read()
	if err != nil {
		l.add(named, "cannot read %s: %v%s", file.path, err, didYouMean(filepath.Base(file.path), file.siblings()))
		return nil, nil
	}
	r := &reader{loader: l, file: file}
	switch docs, ok := r.documents(data); {
	case !ok:
	case len(docs) == 0:
		l.add(Position{file.path, 1}, "the file is empty")
	case len(docs) > 1:
		r.fail(docs[1], "the file must hold one document, and a second starts here")
	default:
		return docs[0], r
	}
	return nil, nil
}

// addTo adds an included file's lists to a scenario's, and puts its settings in place of the scenario's.
func (c record) addTo(s *Scenario) {
	s.Remotes = append(s.Remotes, c.remotes(c.get("remotes"), s.Remotes)...)
	s.Containers = append(s.Containers, each(c.get("containers"), c.container)...)
	s.Install = slices.Concat(s.Install, c.installable(c.manifests(c.get("install"), "install"), s.Install))
	s.Statuses = append(s.Statuses, each(c.get("statuses"), c.statusRule)...)
	s.Rules = append(s.Rules, c.rules(c.get("rules"))...)
	s.Waive = append(s.Waive, each(c.get("waive"), func(n *yaml.Node) Waiver { return c.waiver(n, s.Rules) })...)
	args, env := each(c.get("args"), func(n *yaml.Node) string { return c.text(n, "an argument") }), c.environment(c.get("env"))
	for i := range s.Programs {
		p := &s.Programs[i]
		if p.Args = append(p.Args, args...); p.Env == nil {
			p.Env = maps.Clone(env)
		} else {
			maps.Copy(p.Env, env)
		}
	}
	if n := c.get("faults"); n != nil {
		s.Faults = c.faults(n)
	}
	if n := c.get("within"); n != nil {
		s.Within = c.period(n, "within")
	}
	if n := c.get("workloads"); n != nil {
		s.Workloads = oneOf(c.reader, n, "outcome", outcomes)
	}
	if n := c.get("strict"); n != nil {
		s.Strict = c.boolean(n, "strict")
	}
}
