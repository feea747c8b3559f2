package fakes

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/fakeremote/newrelic"
	"github.com/reconsim/reconsim/internal/remote/openapi"
	"github.com/reconsim/reconsim/sim/trace"
)

type (
	inventory interface{ Inventory() []string }
	contents  interface{ Content(name string) any }
	// journal is a backend that knows what has changed in it.
	journal interface {
		inventory
		contents
		Changed() []string
	}
)

// Holdings follows what a backend holds.
type Holdings struct {
	held map[string]holding
	// listed is the last inventory of a backend that keeps no journal.
	listed  []string
	started bool
}

type holding struct {
	// name is as in a trace.
	name   string
	fields json.RawMessage
}

// Len returns how many resources are held.
func (h *Holdings) Len() int { return len(h.held) }

// Take credits a step with what has changed in a backend. What is new is named after host.
func (h *Holdings) Take(backend http.Handler, host string, step *trace.Step) {
	switch backend.(type) {
	// A handler that embeds one of these may have an inventory of its own, so only they are trusted.
	case *fakeremote.Backend, *newrelic.Server, *openapi.Backend:
		source := backend.(journal)
		names := source.Changed()
		if !h.started { // Another run may have heard of what it holds.
			h.started, names = true, source.Inventory()
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			content := source.Content(name)
			h.note(name, content != nil, content, host, step)
		}
	case inventory:
		now := slices.Clone(backend.(inventory).Inventory())
		slices.Sort(now)
		source, hasContents := backend.(contents)
		if !hasContents && slices.Equal(h.listed, now) {
			return
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.listed, now)))) {
			var content any
			_, exists := slices.BinarySearch(now, name)
			if exists && hasContents {
				content = source.Content(name)
			}
			h.note(name, exists, content, host, step)
		}
		h.listed = now
	}
}

// Drop credits a step with the end of all that was held.
func (h *Holdings) Drop(step *trace.Step) {
	for _, name := range slices.Sorted(maps.Keys(h.held)) {
		h.note(name, false, nil, "", step)
	}
}

func (h *Holdings) note(name string, exists bool, content any, host string, step *trace.Step) {
	was, existed := h.held[name]
	if !exists {
		if delete(h.held, name); existed {
			step.Removed = append(step.Removed, was.name)
		}
		return
	}
	if !existed {
		was.name = host + ": " + name
		step.Made = append(step.Made, was.name)
	}
	// What is no JSON object has no fields to show.
	if fields, err := json.Marshal(content); err == nil && fields[0] == '{' && !bytes.Equal(fields, was.fields) {
		was.fields, step.Written = fields, append(step.Written, trace.Content{Name: was.name, Fields: fields})
	}
	if h.held == nil {
		h.held = map[string]holding{}
	}
	h.held[name] = was
}
