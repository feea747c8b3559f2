package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
)

// BuildFile returns the file in a job's Builds that holds a program as an engine.Program.
func BuildFile(builds string, program scenarios.Program) string {
	encoded, _ := json.Marshal(program) // It has been sent to a worker in this form.
	return filepath.Join(builds, fmt.Sprintf("%016x.json", objects.Hash(encoded)))
}

// loadPrograms gives the subject its own programs and the scenario's, or returns those
// that are not built yet. A check of schemas does without their binaries.
func (r *Runner) loadPrograms(job Job) (unbuilt []scenarios.Program) {
	if r.built {
		return nil
	}
	subject, wanted := *r.subject, slices.Clone(r.scenario.Programs)
	subject.Operators, subject.Programs = nil, nil
	for _, p := range wanted {
		subject.Operators = append(subject.Operators, process.Spec{Name: p.Name, Version: p.Version, Main: p.Main})
	}
	for _, spec := range r.subject.Operators {
		if slices.ContainsFunc(r.scenario.Programs, func(p scenarios.Program) bool { return p.Name == spec.Name && p.Version == spec.Version }) {
			continue
		}
		if subject.Operators = append(subject.Operators, spec); spec.Main != "" {
			here, _ := filepath.Abs("harness") // If the folder has gone, the build says so.
			wanted = append(wanted, scenarios.Program{Name: spec.Name, Version: spec.Version, Main: spec.Main, Pos: scenarios.Position{File: here}})
		}
	}
	for _, p := range wanted {
		var built engine.Program
		text, err := os.ReadFile(BuildFile(job.Builds, p))
		if job.Builds == "" || err != nil || json.Unmarshal(text, &built) != nil || (built.Binary.Path == "" && !job.Schemas) {
			unbuilt = append(unbuilt, p)
		}
		subject.Programs = append(subject.Programs, built)
	}
	if unbuilt == nil {
		r.subject, r.built = &subject, !job.Schemas
	}
	return unbuilt
}
