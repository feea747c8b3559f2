package explain

import (
	"fmt"
	"io"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

const logLines = 3

// writeLogs shows the last that the operator logged in the reconcile that the last fault
// struck, or else in the latest one of the evidence that logged anything.
func writeLogs(w io.Writer, t *trace.Trace, v trace.Violation) {
	near := slices.Clone(v.Evidence)
	for _, s := range t.Steps[:min(v.Step, t.Last())+1] {
		if s.Fault != "" {
			near = append(near, s.Index)
		}
	}
	for _, index := range slices.Backward(near) {
		step := t.Steps[index]
		if reconcile := t.ReconcileOf(step); reconcile != nil {
			step = reconcile
		}
		if len(step.Logs) > 0 {
			fmt.Fprintf(w, "\n  %s logged, from step %d:\n", Plain(step.Actor), step.Index)
			for _, line := range step.Logs[max(0, len(step.Logs)-logLines):] {
				fmt.Fprintf(w, "    | %s\n", Plain(objects.Shorten(line, 200)))
			}
			return
		}
	}
}
