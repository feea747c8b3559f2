package scenarios

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/secret"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var (
	// placeholder stands for the first, or the nth, distinct value that the
	// scenario has in the same slot. A hash would let a weak secret be guessed.
	placeholder     = regexp.MustCompile(`^\(redacted(?: (\d+))?\)$`)
	credentialQuery = regexp.MustCompile(`(?i)(key|token|secret|password|auth|sig)[^=&]*=`)
	harmlessHeaders = []string{"accept", "content-type", "user-agent"}
)

// replacer returns what to put in place of a secret value. The slot says where
// the value is, such as "data.password of Secret db".
type replacer func(pos Position, slot string, value any) any

// secrets holds the distinct values of each slot, in the scenario's order.
type secrets map[string][]any

func (s secrets) index(slot string, value any) int {
	return slices.IndexFunc(s[slot], func(known any) bool { return reflect.DeepEqual(known, value) })
}

func secretsOf(s *Scenario) secrets {
	steps := append(slices.Clone(s.Steps), Step{Objects: s.Given}, Step{Objects: s.Install})
	if s.Explore != nil {
		steps = append(steps, Step{Objects: s.Explore.Samples})
	}
	found := secrets{}
	for _, p := range s.Programs {
		steps = append(steps, Step{Objects: p.Install})
		// A replay file has no variables, but its message may quote one.
		for name, value := range p.Env {
			if credentialQuery.MatchString(name + "=") {
				found["the variable "+name] = append(found["the variable "+name], value)
			}
		}
	}
	replaceSecrets(steps, func(_ Position, slot string, value any) any {
		if found.index(slot, value) < 0 {
			found[slot] = append(found[slot], value)
		}
		return value
	})
	return found
}

// redact returns a scenario's steps and a message without secret values.
func redact(s *Scenario, message string) ([]Step, string, error) {
	own := secretsOf(s)
	if len(own) == 0 {
		return s.Steps, message, nil
	}
	// Shrinking may have removed steps, and placeholders count in the original.
	source, err := Load(s.Path)
	if err != nil {
		return nil, "", err
	}
	known := secretsOf(source[0])
	steps := replaceSecrets(s.Steps, func(_ Position, slot string, value any) any {
		if value == objects.Edited || value == objects.EditedData {
			return value // A generated step made it up, so the scenario does not have it.
		}
		if i := known.index(slot, value); i != 0 {
			return fmt.Sprintf("(redacted %d)", i+1)
		}
		return "(redacted)"
	})
	// What comes before the first value is still a substring of the violation's message.
	if first, found := secret.Of(append(own.values(), known.values()...)).Find(message, 0); found {
		message = message[:first.From]
	}
	return steps, message, nil
}

// Secrets returns the values that the scenario has in Secrets, in credentials of remote steps
// and in variables that are named like credentials. No report shows them.
func (s *Scenario) Secrets() []string { return secretsOf(s).values() }

func (s secrets) values() (all []string) {
	for _, slot := range slices.Sorted(maps.Keys(s)) {
		for _, value := range s[slot] {
			text, _ := value.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && strings.HasPrefix(strings.TrimPrefix(slot, "/"), "data") {
				text = string(decoded)
			}
			if text != objects.Edited && !strings.HasPrefix(slot, "the last applied") {
				all = append(all, text)
			}
		}
	}
	return all
}

// restore reverses redact. A value that was typed into the file stays.
func (r *reader) restore(steps []Step, known secrets) []Step {
	return replaceSecrets(steps, func(pos Position, slot string, value any) any {
		written, _ := value.(string)
		match := placeholder.FindStringSubmatch(written)
		if match == nil {
			return value
		}
		nth := 1
		if match[1] != "" {
			nth, _ = strconv.Atoi(match[1])
		}
		if nth < 1 || nth > len(known[slot]) {
			r.add(pos, "%s is redacted, and the scenario does not have its value; write one in place of %s", slot, written)
			return value
		}
		return known[slot][nth-1]
	})
}

// replaceSecrets returns a copy of steps with each secret value replaced.
func replaceSecrets(steps []Step, replace replacer) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		step := &steps[i]
		step.Objects = slices.Clone(step.Objects)
		for j, object := range step.Objects {
			if object.GetKind() == "Secret" {
				step.Objects[j].Unstructured = object.DeepCopy()
				replaceInSecret(object.Pos, object.Target(), step.Objects[j].Object, replace)
			}
		}
		if step.Verb == Patch && step.Target.Kind == "Secret" {
			step.Patch = replaceInPatch(*step, replace)
		}
		if step.Verb == CallRemote {
			step.Request = replaceInRequest(*step, replace)
		}
		step.Steps = replaceSecrets(step.Steps, replace)
	}
	return steps
}

func replaceInSecret(pos Position, target Target, content map[string]any, replace replacer) {
	for _, field := range []string{"data", "stringData"} {
		values, _ := content[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if values[key] != nil {
				values[key] = replace(pos, field+"."+key+" of Secret "+target.Name, values[key])
			}
		}
	}
	metadata, _ := content["metadata"].(map[string]any)
	if annotations, _ := metadata["annotations"].(map[string]any); annotations[lastApplied] != nil {
		annotations[lastApplied] = replace(pos, "the last applied configuration of Secret "+target.Name, annotations[lastApplied])
	}
}

func replaceInPatch(step Step, replace replacer) json.RawMessage {
	var patch any
	if utiljson.Unmarshal(step.Patch, &patch) != nil {
		return nil
	}
	switch patch := patch.(type) {
	case map[string]any:
		replaceInSecret(step.Pos, step.Target, patch, replace)
	case []any:
		for _, item := range patch {
			if operation, _ := item.(map[string]any); operation["value"] != nil {
				slot := fmt.Sprintf("%v of Secret %s", operation["path"], step.Target.Name)
				operation["value"] = replace(step.Pos, slot, operation["value"])
			}
		}
	}
	data, _ := json.Marshal(patch) // It has just been decoded from JSON.
	return data
}

func replaceInRequest(step Step, replace replacer) Request {
	request := step.Request
	request.Headers = maps.Clone(request.Headers)
	address, query, _ := strings.Cut(request.URL, "?")
	for _, name := range slices.Sorted(maps.Keys(request.Headers)) {
		if !slices.Contains(harmlessHeaders, strings.ToLower(name)) {
			request.Headers[name] = fmt.Sprint(replace(step.Pos, "the header "+name, request.Headers[name]))
		}
	}
	if credentialQuery.MatchString(query) || placeholder.MatchString(query) {
		request.URL = fmt.Sprint(address, "?", replace(step.Pos, "the query of "+address, query))
	}
	return request
}
