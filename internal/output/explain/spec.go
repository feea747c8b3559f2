package explain

import (
	"io"
	"slices"

	"github.com/reconsim/reconsim/sim/trace"
)

// Story writes the few steps that led to a violation, from those that come after one.
func Story(w io.Writer, t *trace.Trace, v trace.Violation, from int) {
	part := *t
	part.Steps = slices.Clone(t.Steps)
	for i := range from {
		part.Steps[i] = &trace.Step{Index: i, Kind: trace.Delivery} // No story tells of a delivery unasked.
	}
	writeStory(w, story(&part, v))
}
