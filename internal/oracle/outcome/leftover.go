package outcome

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// Leftover is a key that the user took from one object, and that an operator had put into
// another and has left there.
type Leftover struct {
	Object trace.Ref
	Path   string
	// Written is the operator's step, and Removed the user's.
	Written, Removed int

	pair pair
}

type pair struct{ key, value string }

// leavesOf returns the plain values of an object by their path, which has no indexes. It
// leaves out status and what the server stamps.
func leavesOf(o *unstructured.Unstructured) map[string][]pair {
	leaves := map[string][]pair{}
	var walk func(path, key string, value any)
	walk = func(path, key string, value any) {
		switch v := value.(type) {
		case nil:
		case map[string]any:
			for field, item := range v {
				if (path != "" || field != "status") && (path != "metadata" || !objects.Stamped(field)) {
					walk(strings.TrimPrefix(path+"."+field, "."), field, item)
				}
			}
		case []any:
			for _, item := range v {
				walk(path, key, item)
			}
		default:
			leaves[path] = append(leaves[path], pair{key, objects.Show(value)})
		}
	}
	if o != nil {
		walk("", "", o.Object)
	}
	return leaves
}

// Leftovers returns what looks left behind after the last step. Only a fresh install can tell.
func Leftovers(t *trace.Trace) (all []Leftover) {
	removed := removedByUser(t)
	if len(removed) == 0 {
		return nil
	}
	for _, o := range t.Objects(t.Outcome) {
		if !trace.RefOf(o).IsState() || objects.Marks(o) > 0 || o.GetGenerateName() != "" {
			continue
		}
		leaves := leavesOf(o)
		for _, path := range slices.Sorted(maps.Keys(leaves)) {
			for _, p := range leaves[path] {
				if step, was := removed[p]; was {
					left := Leftover{Object: trace.RefOf(o), Path: path, Removed: step, pair: p}
					if left.Written = left.writer(t); left.Written < step && t.Steps[left.Written].Role == trace.Operator {
						all = append(all, left)
					}
				}
			}
		}
	}
	return all
}

// removedByUser returns the keys that the user's edits took away and none brought back, each with its step.
func removedByUser(t *trace.Trace) map[pair]int {
	removed := map[pair]int{}
	for _, c := range t.Changes {
		if c.At > t.Outcome || t.Steps[c.Step].Role != trace.User || c.New == nil || (c.Old == nil && len(removed) == 0) {
			continue
		}
		now := leavesOf(c.New)
		for path, pairs := range leavesOf(c.Old) {
			for _, p := range pairs {
				if now[path] == nil {
					removed[p] = c.Step
				}
			}
		}
		for _, pairs := range now {
			for _, p := range pairs {
				delete(removed, p)
			}
		}
	}
	return removed
}

func (l Leftover) in(o *unstructured.Unstructured) bool {
	return slices.Contains(leavesOf(o)[l.Path], l.pair)
}

func (l Leftover) writer(t *trace.Trace) int {
	for _, c := range slices.Backward(t.Changes) {
		if c.At <= t.Outcome && trace.RefOf(c.Object()) == l.Object && !l.in(c.Old) {
			return c.Step
		}
	}
	return 0
}

// AbsentFrom reports whether another run ends with the same object, and without the key.
func (l Leftover) AbsentFrom(t *trace.Trace) bool {
	return slices.ContainsFunc(t.Objects(t.Outcome), func(o *unstructured.Unstructured) bool { return trace.RefOf(o) == l.Object && !l.in(o) })
}

// FinalSpecs returns the objects that the user's steps made or edited, as they would be after
// the last step had nobody else written to them, in the order of their creation.
func FinalSpecs(t *trace.Trace) ([]*unstructured.Unstructured, error) {
	var order []types.UID
	specs, touched := map[types.UID][]byte{}, map[types.UID]bool{}
	for _, c := range t.Changes {
		uid, byUser := c.Object().GetUID(), t.Steps[c.Step].Role == trace.User
		var err error
		switch {
		case c.At > t.Outcome:
		case c.New == nil || objects.Marks(c.New) > 0:
			delete(specs, uid)
		case byUser && c.Old == nil:
			order, touched[uid] = append(order, uid), c.Step > 0
			specs[uid], err = json.Marshal(c.New.Object)
		case byUser && specs[uid] != nil:
			touched[uid] = true
			specs[uid], err = edited(specs[uid], c)
		}
		if err != nil {
			return nil, err
		}
	}
	var all []*unstructured.Unstructured
	for _, uid := range order {
		if specs[uid] == nil || !touched[uid] {
			continue
		}
		o := &unstructured.Unstructured{}
		if err := o.UnmarshalJSON(specs[uid]); err != nil {
			return nil, err
		}
		metadata, _ := o.Object["metadata"].(map[string]any)
		maps.DeleteFunc(metadata, func(field string, _ any) bool { return objects.Stamped(field) })
		delete(o.Object, "status")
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
