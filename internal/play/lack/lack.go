// Package lack records what operators asked for and the simulator does not have.
package lack

import (
	"slices"
	"strings"
	"sync"

	"github.com/reconsim/reconsim/sim/trace"
)

// Kind says what sort of thing was asked for. Its text goes before the thing's name.
type Kind string

// The kinds.
const (
	Host    Kind = "the host"
	Address Kind = "the address"
	// API is a group or a version that the cluster does not serve, and APICall a verb that it does not.
	API     Kind = "the API"
	APICall Kind = "the API call"
	Command Kind = "the command"
	// Operation is "METHOD host/path (why)", for a call that a remote does not model, and
	// Resource is "host/path", for what an operator expects a remote to hold.
	Operation Kind = "the operation"
	Resource  Kind = "the remote resource"
	// PodStream has no name.
	PodStream Kind = "exec, attach or port-forward on a Pod"
)

// Lack is one thing that was asked for in vain.
type Lack struct {
	Kind Kind
	Name string `json:",omitempty"`
	// OwnDialer is true if the call went past the simulator, so that no remote could take it.
	OwnDialer bool `json:",omitempty"`
	// AtWork is true if a reconcile or a webhook asked for it.
	AtWork bool `json:",omitempty"`
	// Key, for an API, is that of a reconcile that it failed.
	Key string `json:",omitempty"`
}

func (l Lack) String() string {
	text := strings.TrimSpace(string(l.Kind) + " " + l.Name)
	if l.OwnDialer {
		text += " (through a dialer of the operator's own; give its transport sim.Dial)"
	}
	return text
}

// Hinder reports whether any of these kept a reconcile or a webhook from its work.
func Hinder(lacks []Lack) bool {
	return slices.ContainsFunc(lacks, func(l Lack) bool { return l.AtWork })
}

// List names each once, in order.
func List(lacks []Lack) string {
	var names []string
	for _, l := range lacks {
		names = append(names, l.String())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// Log holds the lacks of one run. It is safe for concurrent use.
type Log struct {
	mu     sync.Mutex
	lacks  []Lack
	missed []missedAPI
}

type missedAPI struct {
	name      string
	reconcile *trace.Step
}

// Add notes a lack.
func (g *Log) Add(l Lack) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if l.Kind == Host && l.OwnDialer {
		// The resolver also tries a name within each of this machine's search domains.
		g.lacks = slices.DeleteFunc(g.lacks, func(known Lack) bool { return known.Kind == Host && strings.HasPrefix(known.Name, l.Name+".") })
		for _, known := range g.lacks {
			if known.Kind == Host && known.OwnDialer && strings.HasPrefix(l.Name, known.Name+".") {
				l.Name = known.Name
			}
		}
	}
	if at := slices.IndexFunc(g.lacks, func(known Lack) bool { return known.String() == l.String() }); at >= 0 {
		g.lacks[at].AtWork = g.lacks[at].AtWork || l.AtWork
	} else {
		g.lacks = append(g.lacks, l)
	}
}

// MissAPI notes that a reconcile asked discovery for an API in vain. To ask for an optional
// one is no lack, so it counts only if the reconcile fails.
func (g *Log) MissAPI(name string, reconcile *trace.Step) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.missed = append(g.missed, missedAPI{name, reconcile})
}

// Hindered is Hinder for what Add has been told so far.
func (g *Log) Hindered() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Hinder(g.lacks)
}

// All returns the lacks of a run that has ended.
func (g *Log) All() []Lack {
	all := slices.Clone(g.lacks)
	for _, m := range g.missed {
		if l := (Lack{Kind: API, Name: m.name, AtWork: true, Key: m.reconcile.Object.Key()}); m.reconcile.Error != "" && !slices.Contains(all, l) {
			all = append(all, l)
		}
	}
	return all
}
