package scenarios

import (
	"io"
	"log"
	"os"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

// deprecatedFields are those that kustomize warns of, each time that it reads one.
var deprecatedFields = []string{"bases", "commonLabels", "imageTags", "patchesJson6902", "patchesStrategicMerge", "vars"}

func isDeprecated(kustomization *yaml.Node) bool {
	return slices.ContainsFunc(deprecatedFields, func(field string) bool { return !isNull(lookup(kustomization, field)) })
}

// renameOldPatches rewrites "patches" as kustomize 2 had it, a list of files, and
// reports whether it did.
func renameOldPatches(kustomization *yaml.Node) bool {
	changed := false
	for key, value := range pairs(kustomization) {
		if key.Value != "patches" || value.Kind != yaml.SequenceNode {
			continue
		}
		for i, patch := range value.Content {
			if patch.Kind == yaml.ScalarNode {
				value.Content[i], changed = mapping("path", patch), true
			}
		}
	}
	return changed
}

// muffled is held while the process's standard error is swapped.
var muffled sync.Mutex

// muffler keeps kustomize's warnings off the terminal. kustomize has no switch for
// them, and "vars" has no equivalent to rewrite it to. Since os.Stderr belongs to
// the whole process, it is swapped only in a build that has met such a field.
type muffler struct{ restore func() }

func (m *muffler) start() {
	if m.restore != nil {
		return
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	muffled.Lock()
	stderr, logs := os.Stderr, log.Writer()
	os.Stderr = nowhere
	log.SetOutput(io.Discard)
	m.restore = func() {
		os.Stderr = stderr
		log.SetOutput(logs)
		muffled.Unlock()
		_ = nowhere.Close()
	}
}

func (m *muffler) stop() {
	if m.restore != nil {
		m.restore()
	}
}
