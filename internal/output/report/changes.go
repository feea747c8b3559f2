package report

import (
	"encoding/json"
	"errors"
	"sort"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/sim/trace"
)

// change is what a step did to one object.
type change struct {
	Object string `json:"object"`
	// How is "created", "changed", "removed", or "attempted" for a write that failed.
	How  string       `json:"how"`
	Diff []difference `json:"diff,omitempty"`
	// Text is the object after the step, or before its removal.
	Text textID `json:"text,omitempty"`
}

type difference struct {
	Path string `json:"path"`
	Old  textID `json:"old,omitempty"`
	New  textID `json:"new,omitempty"`
}

// history has each object's changes, in order.
type history map[trace.Ref][]trace.Change

func historyOf(t *trace.Trace) history {
	h := history{}
	for _, c := range t.Changes {
		ref := trace.RefOf(c.Object())
		h[ref] = append(h[ref], c)
	}
	return h
}

// through returns an object's changes up to and including a step.
func (h history) through(ref trace.Ref, step int) []trace.Change {
	changes := h[ref]
	return changes[:sort.Search(len(changes), func(i int) bool { return changes[i].At > step })]
}

// at returns an object as it stood after a step, or nil.
func (h history) at(ref trace.Ref, step int) *unstructured.Unstructured {
	if changes := h.through(ref, step); len(changes) > 0 {
		return changes[len(changes)-1].New
	}
	return nil
}

func (b *builder) diff(before, after *unstructured.Unstructured) []difference {
	var out []difference
	for _, d := range objects.Diff(before, after) {
		out = append(out, difference{Path: d.Path, Old: b.texts.value(d.Old), New: b.texts.value(d.New)})
	}
	return out
}

func (b *builder) addChanges() {
	for _, c := range b.trace.Changes {
		out := change{Object: trace.RefOf(c.Object()).String()}
		switch {
		case c.Old == nil:
			out.How = "created"
		case c.New == nil:
			out.How = "removed"
		default:
			out.How, out.Diff = "changed", b.diff(c.Old, c.New)
		}
		// Installed schemas would outweigh the rest of the page.
		if c.Step > 0 || c.Object().GetKind() != "CustomResourceDefinition" {
			out.Text = b.texts.object(c.Object())
		}
		b.Steps[c.Step].Changes = append(b.Steps[c.Step].Changes, out)
	}
}

// addAttempts shows what each failed update or patch would have changed.
func (b *builder) addAttempts() {
	imagined := trace.Trace{Steps: b.trace.Steps}
	for i, s := range b.trace.Steps {
		stored := b.history.at(s.Object, i)
		if s.Error == "" || s.Kind == trace.Webhook || s.Call == nil || stored == nil || b.Steps[i].Changes != nil {
			continue
		}
		wanted, err := requested(s.Call, stored)
		if err != nil {
			continue // The page still shows the request.
		}
		diff := b.diff(stored, wanted)
		if len(diff) > 0 {
			imagined.Changes = append(imagined.Changes, trace.Change{Step: i, Old: stored, New: wanted})
		}
		b.Steps[i].Changes = []change{{Object: s.Object.String(), How: "attempted", Diff: diff, Text: b.texts.object(stored)}}
	}
	effects := explain.Effects(&imagined)
	for _, c := range imagined.Changes {
		b.Steps[c.Step].Attempt = effects[c.Step]
	}
}

var errNoObject = errors.New("the request does not spell out an object")

// requested returns the object that a write asks for.
func requested(c *trace.Call, stored *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if c.Subresource != "" && c.Subresource != "status" {
		return nil, errNoObject
	}
	body, err := requestedJSON(c, stored)
	if err != nil {
		return nil, err
	}
	var sent map[string]any
	if err := utiljson.Unmarshal(body, &sent); err != nil || sent == nil {
		return nil, errNoObject
	}
	wanted := &unstructured.Unstructured{Object: sent}
	if c.Subresource == "status" {
		wanted = stored.DeepCopy()
		wanted.Object["status"] = sent["status"]
	}
	wanted.SetGroupVersionKind(stored.GroupVersionKind()) // Typed clients may leave it out.
	return wanted, nil
}

func requestedJSON(c *trace.Call, stored *unstructured.Unstructured) ([]byte, error) {
	if strings.EqualFold(c.Verb, "update") || c.Verb == "PUT" {
		return c.Request, nil
	}
	current, _ := json.Marshal(stored.Object) // It was decoded from JSON.
	switch types.PatchType(c.ContentType) {
	case types.MergePatchType:
		return jsonpatch.MergePatch(current, c.Request)
	case types.JSONPatchType:
		patch, err := jsonpatch.DecodePatch(c.Request)
		if err != nil {
			return nil, err
		}
		return patch.Apply(current)
	default:
		return nil, errNoObject
	}
}
