package project

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reconsim/reconsim/scenarios"
)

// maxFlaws is how many unreadable files are named.
const maxFlaws = 5

// Describe says what was found, what was made, and what was left out and why.
func (p *Project) Describe() string {
	var b strings.Builder
	p.now.describe(&b)
	var standIns []string
	for _, s := range p.standIns {
		standIns = append(standIns, s.kind.String())
	}
	section(&b, "stand-ins", abridge(standIns, len(standIns)))
	section(&b, "workloads", map[scenarios.Outcome]string{
		scenarios.Hold: "never become ready: the operator then talks to them, and nothing would answer. What it does from there on is not tested",
		scenarios.Run:  "never complete: the operator replaces those that do",
	}[p.workloads])
	if p.old != nil {
		b.WriteString("\n")
		section(&b, "from", p.from)
		p.old.describe(&b)
	}
	return b.String()
}

func (v *version) describe(b *strings.Builder) {
	main := v.main.importPath
	if main == "" {
		main = v.tree.name(v.main.dir)
	}
	section(b, "main", main)
	if w := v.operator; w != nil {
		section(b, "runs as", fmt.Sprintf("%s %s/%s, container %s", w.GetKind(), w.namespace(), w.GetName(), w.container.Name))
	}
	var paths, kinds, made, samples []string
	for _, s := range v.manifests {
		if s.location() != "" {
			paths = append(paths, v.tree.name(s.location()))
		} else if o := s.objects[0]; o.GetKind() != "Namespace" {
			made = append(made, label(o))
		}
	}
	for _, crd := range v.crds {
		kinds = append(kinds, crd.Spec.Names.Kind)
	}
	c := v.samples.chosen
	for _, s := range slices.Concat(c.subjects, c.support, c.standing) {
		if s.path != "" || v.crds.of(s.kind()) != nil {
			samples = append(samples, fmt.Sprintf("%s (%s)", label(s.object), s.origin(v.tree)))
		} else {
			made = append(made, label(s.object))
		}
	}
	if len(samples) == 0 && len(c.subjects) == 0 {
		samples = []string{"none; name some with --samples"}
	}
	section(b, "manifests", abridge(paths, 6))
	section(b, "CRDs", abridge(kinds, 8))
	section(b, "samples", samples...)
	section(b, "made", abridge(made, len(made)))
	section(b, "skipped", v.samples.refusals()...)
	section(b, "left out", v.samples.leftOut())
	var flaws []string
	for _, f := range v.tree.files {
		if f.flaw != "" && len(flaws) < maxFlaws {
			flaws = append(flaws, v.tree.name(f.path)+": "+f.flaw)
		}
	}
	section(b, "unreadable", flaws...)
	section(b, "notes", v.notes...)
}

// refusals lists the samples that were tried and refused.
func (s *sampler) refusals() []string {
	var lines notes
	for _, c := range s.all {
		if c.refusal != "" {
			lines.add("%s (%s): %s", label(c.object), c.origin(s.tree), c.refusal)
		}
	}
	for _, k := range s.skipped {
		lines.add("%s (%s): %s", label(k.object), k.origin(s.tree), k.reason)
	}
	return lines
}

// leftOut says where the samples are that were neither used nor refused.
func (s *sampler) leftOut() string {
	var places notes
	count := 0
	for _, c := range s.all {
		isSkipped := slices.ContainsFunc(s.skipped, func(k skipped) bool { return k.sample == c })
		if c.path != "" && c.refusal == "" && !isSkipped && !slices.Contains(s.chosen.subjects, c) && !slices.Contains(s.chosen.support, c) {
			count++
			if dir := filepath.Dir(c.path); dir != s.tree.root {
				places.add("%s", s.tree.name(dir))
			} else {
				places.add("%s", s.tree.name(c.path))
			}
		}
	}
	switch {
	case count == 0:
		return ""
	case s.named:
		return fmt.Sprintf("%d that repeat an earlier object", count)
	}
	return fmt.Sprintf("%d more in %s, to keep runs short; --samples chooses others", count, abridge(places, 3))
}

// section writes lines beside a heading, or nothing if they are empty.
func section(b *strings.Builder, heading string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(b, "%-10s %s\n", heading, strings.Map(printable, line))
			heading = ""
		}
	}
}

func printable(c rune) rune {
	if unicode.IsControl(c) {
		return ' '
	}
	return c
}

// abridge joins the first few of some names, and counts the rest.
func abridge(names []string, few int) string {
	if len(names) > few+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
