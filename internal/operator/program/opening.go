package program

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/pod"
)

// A life follows from its container and its turns, and from nothing else. So one that begins
// with the same turns as an earlier life needs no process for those: it is given the same
// reports, and then forked from a process that has been through them.

// exchanged is one turn, and what came of it.
type exchanged struct {
	turn []byte
	// files, if not nil, were mounted before it.
	files   pod.Files
	reports []*wire.Report
	printed string
}

func (e *exchanged) sameInput(other *exchanged) bool {
	return bytes.Equal(e.turn, other.turn) && maps.EqualFunc(e.files, other.files, bytes.Equal)
}

// opening is the turns of a life up to where its run's own seed took over.
type opening struct {
	container key
	turns     []*exchanged
}

// keptOpenings allows for a scenario's runs, its fresh installs and its empty cluster, in two releases.
const keptOpenings = 6

// openings has the most recently used one last.
var openings struct {
	sync.Mutex
	all []*opening
}

// recall returns what came of the next turn when another life had the same ones, or nil.
func recall(container key, before []*exchanged, next *exchanged) *exchanged {
	openings.Lock()
	defer openings.Unlock()
	at := len(before)
	for _, o := range openings.all {
		// Openings that begin alike share those turns, so the last of them stands for all.
		if o.container == container && len(o.turns) > at && (at == 0 || o.turns[at-1] == before[at-1]) && o.turns[at].sameInput(next) {
			return o.turns[at]
		}
	}
	return nil
}

// remember keeps an opening, and reports whether it has been seen before.
func remember(container key, turns []*exchanged) (seen bool) {
	openings.Lock()
	defer openings.Unlock()
	count := len(openings.all)
	openings.all = slices.DeleteFunc(openings.all, func(o *opening) bool { return o.container == container && slices.Equal(o.turns, turns) })
	seen = len(openings.all) < count
	if openings.all = append(openings.all, &opening{container, turns}); len(openings.all) > keptOpenings {
		openings.all = slices.Delete(openings.all, 0, 1)
	}
	return seen
}

// after returns the key of a process that has been through some turns.
func (k key) after(turns []*exchanged) key {
	hash := sha256.New()
	hash.Write(k[:])
	for _, e := range turns {
		hash.Write(e.turn)
		hashFiles(hash, e.files)
	}
	return key(hash.Sum(nil))
}
