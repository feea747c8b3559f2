package hunt

import (
	"fmt"
	"time"

	"github.com/reconsim/reconsim/internal/output/explain"
)

// Status says in a line how far a hunt has come, over all its scenarios. It may be called
// while the hunt runs.
func (h *Hunt) Status(elapsed time.Duration) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var runs, findings, unjudged int
	var states uint64
	for _, q := range h.scenarios {
		runs, findings, unjudged = runs+q.result.Runs, findings+len(q.result.Findings), unjudged+q.result.Unjudged
		states += q.states()
	}
	line := fmt.Sprintf("%s: %s (%.0f/s), about %d states, %s", elapsed.Round(time.Second), explain.Count(runs, "run"),
		float64(runs)/max(elapsed, time.Millisecond).Seconds(), states, explain.Count(findings, "finding"))
	if unjudged > 0 {
		line += fmt.Sprintf(", %d with no verdict", unjudged)
	}
	return line
}

// Announcement says in a line that a finding is new.
func (f Finding) Announcement(scenario string) string {
	line := fmt.Sprintf("found in %s at seed %d: %s", scenario, f.Seed, f.Property)
	if f.Expected {
		line += ", as expected"
	}
	if f.Replay != "" {
		line += "; saved as " + f.Replay
	}
	return line
}
