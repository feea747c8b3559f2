package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/oracle/builtin"
	"github.com/reconsim/reconsim/internal/output/nearest"
)

const (
	apiGroup     = "reconsim"
	apiVersion   = apiGroup + "/v1"
	scenarioKind = "Scenario"
	replayKind   = "Replay"

	defaultRuns     = 100
	defaultWithin   = time.Hour
	defaultMaxSteps = 8

	// customPrefix starts the name of a property that is written in Go, and that
	// the loader therefore cannot know.
	customPrefix = "custom/"
)

var (
	scenarioFields = []string{
		"apiVersion", "kind", "metadata", "programs", "operators", "install", "given", "remotes", "containers", "faults", "runs", "within", "workloads",
		"statuses", "steps", "explore", "script", "rules", "sameOutcome", "strict", "waive", "expect", "include",
	}
	metadataFields = []string{"name", "description"}
	operatorFields = []string{"name", "serviceAccount", "leaderElection"}
	exploreFields  = []string{"samples", "namespace", "upgrades", "maxSteps"}
	ruleFields     = []string{"name", "kind", "always", "eventually"}
	waiverFields   = []string{"property", "kind", "name", "message", "reason"}
	expectFields   = []string{"violation", "message"}
)

// BuiltinProperties returns the names of the properties that judge every run.
func BuiltinProperties() []string {
	names := make([]string, len(builtin.List))
	for i, property := range builtin.List {
		names[i] = property.Name
	}
	return names
}

// header checks a document's apiVersion and kind, and reports whether the rest
// is worth reading.
func (r *reader) header(doc *yaml.Node, want string) bool {
	version, kind := peek(doc, "apiVersion"), peek(doc, "kind")
	switch {
	case doc.Kind != yaml.MappingNode:
		r.fail(doc, "expected a mapping with apiVersion: %s and kind: %s, not %s", apiVersion, want, describe(doc))
	case version == "" || kind == "":
		return true // The check of the fields says which is missing or misspelt.
	case version != apiVersion && strings.HasPrefix(version, apiGroup+"/v"):
		r.fail(lookup(doc, "apiVersion"), "this reconsim reads the format %s, not %q; a newer format needs a newer reconsim", apiVersion, version)
	case version != apiVersion && kind == want:
		r.fail(lookup(doc, "apiVersion"), "apiVersion must be %s, not %q", apiVersion, version)
	case version == apiVersion && kind == replayKind && want != replayKind:
		r.fail(lookup(doc, "kind"), "this is a replay file, not a scenario; play it with `reconsim replay`")
	case version == apiVersion && kind == scenarioKind && want != scenarioKind:
		r.fail(lookup(doc, "kind"), "this is a scenario, not a replay file; run it with `reconsim run`")
	case kind != want:
		r.fail(lookup(doc, "kind"), "expected apiVersion: %s and kind: %s, not %q and %q", apiVersion, want, version, kind)
	default:
		return true
	}
	return false
}

func (r *reader) scenario(doc *yaml.Node) *Scenario {
	c := r.record(doc, "the scenario", scenarioFields)
	c.required("apiVersion")
	c.required("kind")
	s := &Scenario{Pos: r.pos(doc)}
	if n := c.need("metadata"); n != nil {
		metadata := r.record(n, "metadata", metadataFields)
		s.Name = metadata.required("name")
		s.Description = strings.TrimSpace(metadata.optional("description"))
		if strings.ContainsFunc(s.Name, func(c rune) bool { return c == '#' || unicode.IsControl(c) }) {
			r.fail(metadata.get("name"), "a scenario's name must be one line, without #")
		}
	}
	s.Operators = r.operators(c.get("operators"))
	s.Install = r.installable(r.manifests(c.get("install"), "install"), nil)
	s.Programs = r.programs(c.get("programs"), s.Install)
	s.Given = r.manifests(c.get("given"), "given")
	s.Remotes = r.remotes(c.get("remotes"), nil)
	s.Containers = each(c.get("containers"), r.container)
	s.Faults = r.faults(c.get("faults"))
	s.Runs = r.positive(c.get("runs"), "runs", defaultRuns)
	s.Within = cmp.Or(r.period(c.get("within"), "within"), defaultWithin)
	if n := c.get("workloads"); n != nil {
		s.Workloads = oneOf(r, n, "outcome", outcomes)
	}
	s.Statuses = each(c.get("statuses"), r.statusRule)
	s.Steps = r.stepList(c.get("steps"), false)
	s.Explore = r.explore(c.get("explore"))
	if c.get("steps") == nil && c.get("explore") == nil && c.get("given") == nil && len(c.excused) == 0 {
		r.fail(doc, `the scenario needs "steps", "explore" or "given"`)
	}
	s.Script = each(c.get("script"), r.departure)
	s.Rules = r.rules(c.get("rules"))
	s.SameOutcome = r.boolean(c.get("sameOutcome"), "sameOutcome")
	s.Strict = r.boolean(c.get("strict"), "strict")
	r.include(c.get("include"), s)
	s.Waive = slices.Concat(s.Waive, each(c.get("waive"), func(n *yaml.Node) Waiver { return r.waiver(n, s.Rules) }))
	if n := c.get("expect"); n != nil {
		expect := r.record(n, "expect", expectFields)
		s.Expect = &Expectation{r.property(expect.need("violation"), s.Rules), expect.optional("message"), r.pos(n)}
	}
	return s
}

func (r *reader) operators(n *yaml.Node) []Operator {
	all := each(n, r.operator)
	listed := map[string]bool{}
	for _, o := range all {
		if listed[o.Name] && o.Name != "" {
			r.add(o.Pos, "the operator %q is listed twice; an upgrade step changes its version", o.Name)
		}
		listed[o.Name] = true
	}
	return all
}

func (r *reader) operator(n *yaml.Node) Operator {
	if n.Kind != yaml.MappingNode {
		return r.operatorName(n)
	}
	c := r.record(n, "an operator", operatorFields)
	o := r.operatorName(c.need("name"))
	o.ServiceAccount = c.optional("serviceAccount")
	o.LeaderElection = r.boolean(c.get("leaderElection"), "leaderElection")
	if parts := strings.Split(o.ServiceAccount, "/"); o.ServiceAccount != "" && (len(parts) != 2 || slices.Contains(parts, "")) {
		r.fail(c.get("serviceAccount"), "serviceAccount must be namespace/name, not %q", o.ServiceAccount)
	}
	return o
}

func (r *reader) operatorName(n *yaml.Node) Operator {
	if n == nil {
		return Operator{}
	}
	name, version, versioned := strings.Cut(n.Value, "@")
	if isNull(n) || name == "" || versioned && version == "" {
		r.fail(n, "an operator is written as name or name@version, not %s", shown(n))
	}
	return Operator{Name: name, Version: version, Pos: r.pos(n)}
}

func (r *reader) faults(n *yaml.Node) []Fault {
	if n == nil {
		return AllFaults()
	}
	chosen := each(n, func(n *yaml.Node) Fault { return oneOf(r, n, "fault", append(AllFaults(), "all", "none")) })
	if len(chosen) > 1 && (slices.Contains(chosen, "all") || slices.Contains(chosen, "none")) {
		r.fail(n, "faults is all, none or a list of faults, not a mixture")
	}
	var faults []Fault
	for _, f := range AllFaults() {
		if slices.Contains(chosen, f) || slices.Contains(chosen, "all") {
			faults = append(faults, f)
		}
	}
	return faults
}

func (r *reader) explore(n *yaml.Node) *Explore {
	if n == nil {
		return nil
	}
	before := r.count
	c := r.record(n, "explore", exploreFields)
	e := &Explore{
		Samples:   r.manifests(c.need("samples"), "samples"),
		Namespace: c.optional("namespace"),
		Upgrades:  each(c.get("upgrades"), r.operatorName),
		MaxSteps:  r.positive(c.get("maxSteps"), "maxSteps", defaultMaxSteps),
	}
	if len(e.Samples) == 0 && r.count == before {
		r.fail(n, "explore needs at least one sample")
	}
	for _, sample := range e.Samples {
		if sample.GetName() == "" && sample.GetGenerateName() != "" {
			r.add(sample.Pos, "a sample needs metadata.name, by which it is edited and deleted")
		}
	}
	if e.MaxSteps > maxSteps {
		r.fail(c.get("maxSteps"), "maxSteps is above the limit of %d", maxSteps)
	}
	return e
}

func (r *reader) rules(n *yaml.Node) []Rule {
	taken := map[string]bool{}
	for _, name := range BuiltinProperties() {
		taken[name] = true
	}
	return each(n, func(n *yaml.Node) Rule {
		c := r.record(n, "a rule", ruleFields)
		rule := Rule{Name: c.required("name"), Kind: c.optional("kind"), Pos: r.pos(n)}
		switch c.either("always", "eventually") {
		case "always":
			rule.Always = c.required("always")
		case "eventually":
			rule.Eventually = c.required("eventually")
		}
		if taken[rule.Name] && rule.Name != "" {
			r.fail(n, "there is already a property named %q", rule.Name)
		}
		taken[rule.Name] = true
		return rule
	})
}

func (r *reader) waiver(n *yaml.Node, rules []Rule) Waiver {
	c := r.record(n, "a waiver", waiverFields)
	return Waiver{
		Property: r.property(c.need("property"), rules),
		Kind:     c.optional("kind"),
		Name:     c.optional("name"),
		Message:  c.optional("message"),
		Reason:   c.required("reason"),
		Pos:      r.pos(n),
	}
}

func (r *reader) property(n *yaml.Node, rules []Rule) string {
	name := r.text(n, "a property's name")
	valid := BuiltinProperties()
	for _, rule := range rules {
		valid = append(valid, rule.Name)
	}
	if name != "" && !slices.Contains(valid, name) && !strings.HasPrefix(name, customPrefix) {
		r.fail(n, "unknown property %q%s", name, nearest.Hint(name, append(valid, customPrefix+"NAME")))
	}
	return name
}
