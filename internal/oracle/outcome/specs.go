package outcome

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// deploys reports whether a step of the user's changes what runs or what is installed.
func deploys(s *trace.Step) bool {
	verb, _, _ := strings.Cut(s.Action, " ")
	return s.Role == trace.User && s.Kind == trace.Act && slices.Contains([]string{"install", "upgrade", "uninstall", "workload"}, verb)
}

// declares reports whether a step is one by which the user says what is wanted.
func declares(s *trace.Step) bool { return s.Role == trace.User && s.Index > 0 && !deploys(s) }

// Specs returns the objects that the user's steps made or edited, as they would be after
// a step had nobody else written to them, in the order of their creation.
func Specs(h *lineage.History, step int) (all []*unstructured.Unstructured, err error) {
	for _, l := range h.Lives {
		isOwn := func(c trace.Change) bool { return c.At <= step && declares(h.Trace.Steps[c.Step]) }
		if l.Maker.Role != trace.User || !l.Lives(step) || !slices.ContainsFunc(l.Changes, isOwn) {
			continue
		}
		spec, err := json.Marshal(l.Changes[0].New.Object)
		for _, c := range l.Changes[1:] {
			if err == nil && isOwn(c) {
				spec, err = edited(spec, c)
			}
		}
		o := &unstructured.Unstructured{}
		if err == nil {
			err = o.UnmarshalJSON(spec)
		}
		if err != nil {
			return nil, err
		}
		metadata, _ := o.Object["metadata"].(map[string]any)
		maps.DeleteFunc(metadata, func(field string, _ any) bool { return objects.Stamped(field) })
		if l.Kind != "Node" { // Only a Node is created with its status.
			delete(o.Object, "status")
		}
		all = append(all, o)
	}
	return all, nil
}

// edited makes to a spec the edit that a change made to the stored object.
func edited(spec []byte, c trace.Change) ([]byte, error) {
	before, err := json.Marshal(c.Old.Object)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(c.New.Object)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(spec, patch)
}
