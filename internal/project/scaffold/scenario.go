package scaffold

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/scenarios"
)

// toRoot leads from the scenario's folder to the project's.
const toRoot = "../../.."

const scenarioHead = `# Each run creates the samples, then edits, deletes and recreates them while
# faults strike. "reconsim schema" describes every field.
apiVersion: reconsim/v1
kind: Scenario
metadata:
  name: lifecycle
`

// sample is an entry of explore.samples: a file, or else one object.
type sample struct {
	file    string
	objects []scenarios.Object
}

func (p *project) scenario(narrowsCache bool) ([]byte, error) {
	install, installed, err := p.install()
	if err != nil {
		return nil, err
	}
	crds, err := definitionsIn(installed)
	if err != nil {
		return nil, err
	}
	samples := p.samples(crds)
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s has no CRD in config/crd and no object in config/samples; run `make manifests`, or add a sample", p.dir)
	}
	var entries []any
	var objects []scenarios.Object
	for _, s := range samples {
		objects = append(objects, s.objects...)
		if s.file != "" {
			entries = append(entries, path.Join(toRoot, s.file))
		} else {
			entries = append(entries, s.objects[0].Object)
		}
	}
	explore := map[string]any{"samples": entries}
	if content := contentOf(objects); !narrowsCache && !strings.Contains(content, `namespace":`) && !strings.Contains(content, `Namespace":`) {
		explore["namespace"] = "samples"
	}
	p.noteSecrets(objects)
	text := []byte(scenarioHead)
	for _, section := range []map[string]any{{"install": install}, {"explore": explore}} {
		data, err := yaml.Marshal(section)
		if err != nil {
			return nil, err
		}
		text = append(text, data...)
	}
	return text, nil
}

func contentOf(objects []scenarios.Object) string {
	var b strings.Builder
	for _, o := range objects {
		_ = json.NewEncoder(&b).Encode(o.Object) // It was decoded from YAML.
	}
	return b.String()
}

// load reads manifests exactly as the scenario will.
func (p *project) load(name string) ([]scenarios.Object, error) {
	absolute, err := filepath.Abs(p.path(name))
	if err != nil {
		return nil, err
	}
	probe := fmt.Sprintf("{apiVersion: reconsim/v1, kind: Scenario, metadata: {name: probe}, steps: [], install: %q}", absolute)
	all, err := scenarios.Parse(name, []byte(probe))
	if err != nil {
		return nil, err
	}
	return all[0].Install, nil
}

// install returns the paths to install, and their objects.
func (p *project) install() (paths []string, objects []scenarios.Object, err error) {
	paths = []string{}
	for _, part := range []struct{ folder, generated string }{
		{"config/crd", "config/crd/bases"},
		{"config/webhook", "config/webhook/manifests.yaml"},
	} {
		if !p.has(part.folder) {
			continue
		}
		name := part.folder
		found, err := p.load(name)
		switch {
		case err == nil:
		case p.has(part.generated):
			p.notes.add("%s is installed in place of %s: %v", part.generated, part.folder, err)
			name = part.generated
			if found, err = p.load(name); err != nil {
				return nil, nil, err
			}
		case part.folder == "config/webhook" && !p.admits:
			continue // Conversion needs no webhook configuration.
		default:
			return nil, nil, fmt.Errorf("%s does not exist; run `make manifests` first", p.path(part.generated))
		}
		paths, objects = append(paths, path.Join(toRoot, name)), append(objects, found...)
	}
	return paths, objects, nil
}

// samples returns the project's samples, mended where the API server would
// refuse them, and one for each CRD that has none.
func (p *project) samples(crds definitions) []sample {
	var all []sample
	seen := map[string]bool{}
	entries, _ := os.ReadDir(p.path("config/samples"))
	for _, entry := range entries {
		file := "config/samples/" + entry.Name()
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file)) || strings.HasPrefix(entry.Name(), "kustomiz") {
			continue
		}
		objects, err := p.load(file)
		if err != nil {
			p.notes.add("%s was left out: %v", file, err)
			continue
		}
		var usable []scenarios.Object
		for _, object := range objects {
			if mended, ok := p.usable(file, object, crds, seen); ok {
				usable = append(usable, mended)
			}
		}
		if reflect.DeepEqual(usable, objects) {
			all = append(all, sample{file, objects})
			continue
		}
		for _, object := range usable {
			all = append(all, sample{objects: []scenarios.Object{object}})
		}
	}
	for _, crd := range crds {
		if !seen[crd.Name] {
			object, _ := crds.complete(example(crd))
			p.notes.add("config/samples has no %s, so the scenario has a minimal one. Give it a realistic spec.", crd.Spec.Names.Kind)
			all = append(all, sample{objects: []scenarios.Object{object}})
		}
	}
	return all
}

// usable returns a sample as the scenario can create it. seen gathers the
// objects so far, and the names of their CRDs.
func (p *project) usable(file string, object scenarios.Object, crds definitions, seen map[string]bool) (scenarios.Object, bool) {
	kind, target := object.GroupVersionKind(), object.Target()
	crd, _ := crds.find(kind)
	identity := kind.Group + " " + target.String()
	switch {
	case crd == nil && !scheme.Scheme.Recognizes(kind):
		p.notes.add("%s: %s was left out, because config/crd does not serve %s. Add its CRD to install.", file, target, kind.GroupVersion())
	case object.GetName() == "":
		p.notes.add("%s: %s was left out, because it has no name.", file, target)
	case seen[identity]:
		p.notes.add("%s: %s was left out, because an earlier sample is the same object.", file, target)
	default:
		seen[identity] = true
		if crd != nil {
			seen[crd.Name] = true
		}
		completed, added := crds.complete(object)
		if len(added) > 0 {
			p.notes.add("%s lacks %s, which the CRD requires, so the scenario has a completed copy. Give it realistic values.",
				file, strings.Join(added, ", "))
		}
		return completed, true
	}
	return object, false
}

func (p *project) noteSecrets(objects []scenarios.Object) {
	isSecret := func(o scenarios.Object) bool { return o.GetKind() == "Secret" }
	if !slices.ContainsFunc(objects, isSecret) && strings.Contains(strings.ToLower(contentOf(objects)), "secret") {
		p.notes.add("A sample seems to refer to a Secret, and none is among the samples. Add it to %s.", scenarioFile)
	}
}
