package inprocess

import (
	"strconv"
	"sync"
	_ "unsafe" // For go:linkname.

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/config"
)

// controller-runtime refuses a controller whose name the process has used, unless its options
// say otherwise. Each life is a process of its own, so each has its own set.
var (
	//go:linkname usedNames sigs.k8s.io/controller-runtime/pkg/controller.usedNames
	usedNames sets.Set[string]
	//go:linkname nameLock sigs.k8s.io/controller-runtime/pkg/controller.nameLock
	nameLock sync.Mutex
)

// checkNamesAgainst sets the names that count as used, and returns those that did.
func checkNamesAgainst(names sets.Set[string]) (before sets.Set[string]) {
	nameLock.Lock()
	defer nameLock.Unlock()
	before, usedNames = usedNames, names
	return before
}

// GetControllerOptions is called just before the name of a new controller is checked.
func (m *manager) GetControllerOptions() config.Controller {
	checkNamesAgainst(m.process.names)
	return m.Manager.GetControllerOptions()
}

// actorFor names a new controller in the trace, where no two may have one name.
func (p *life) actorFor(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.namesakes[name]++; p.namesakes[name] > 1 {
		name += "." + strconv.Itoa(p.namesakes[name])
	}
	return p.Actor + "/" + name
}
