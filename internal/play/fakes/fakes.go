// Package fakes lists the fake backends that ship with reconsim, under the names
// that a scenario's remotes use.
package fakes

import (
	"maps"
	"net/http"
	"slices"

	"github.com/reconsim/reconsim/fakeremote/newrelic"
)

var shipped = map[string]struct {
	hosts []string
	new   func() http.Handler
}{
	"newrelic": {newrelic.Hosts(), func() http.Handler { return newrelic.New() }},
}

// New returns an empty backend, or false if no fake has that name.
func New(name string) (http.Handler, bool) {
	fake, ok := shipped[name]
	if !ok {
		return nil, false
	}
	return fake.new(), true
}

// Hosts returns the hosts of the service that a fake stands for.
func Hosts(name string) []string { return slices.Clone(shipped[name].hosts) }

// Names returns the name of every fake, in order.
func Names() []string { return slices.Sorted(maps.Keys(shipped)) }
