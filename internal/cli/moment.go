package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

// moment is one step of a saved run.
type moment struct {
	trace *trace.Trace
	step  int
	// died is true if the run took its process down, and its objects with it.
	died bool
}

// playTo plays a replay file for the sake of one step, which is a number or "last".
func (f *replayFile) playTo(cmd *cobra.Command, path, step string) (moment, error) {
	number, err := strconv.ParseUint(step, 10, 31)
	if err != nil && step != "last" {
		return moment{}, fmt.Errorf("step %q: want a number from 0 up, or last", step)
	}
	defer f.close()
	file, pool, err := f.load(cmd, path)
	if err != nil {
		return moment{}, err
	}
	if err := pool.Check(cmd.Context(), file.Scenario, false); err != nil {
		return moment{}, err
	}
	job := search.JobFor(file)
	if f.inProcess {
		job.BreakAt = int(number)
	}
	outcome, _ := search.Play(cmd.Context(), pool.Executors[0], file.Scenario, &job)
	if outcome.Trace == nil || len(outcome.Trace.Steps) == 0 {
		cmd.PrintErrf("NO VERDICT  %s: the run left no steps. %s\n", path, outcome.NoVerdict)
		return moment{}, noVerdict
	}
	for _, i := range outcome.Unapplied {
		cmd.PrintErrf("note: this is not the run that was saved, since this no longer applies: %q\n", file.Departures[i].String())
	}
	m := moment{trace: outcome.Trace, step: int(number), died: outcome.Died}
	if step == "last" {
		m.step = m.trace.Last()
	} else if m.step > m.trace.Last() {
		return moment{}, fmt.Errorf("%s has no step %d: its last is %d", path, m.step, m.trace.Last())
	}
	return m, nil
}

func (f *replayFlags) runUntil(cmd *cobra.Command, path string) error {
	m, err := f.playTo(cmd, path, f.until)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if !f.quiet {
		explain.Steps(out, m.trace, m.step)
		fmt.Fprintln(out)
	}
	if m.died {
		fmt.Fprintln(out, "# The run takes its process down, so its objects are lost.")
	} else if err := m.writeObjects(out); err != nil {
		return err
	}
	cmd.PrintErrf("\nNO VERDICT  %s: stopped at step %d of %d\n", path, m.step, m.trace.Last())
	return noVerdict
}

// writeObjects prints as YAML the objects that the run changes at some time, and
// lists what the remotes hold.
func (m moment) writeObjects(w io.Writer) error {
	changed := map[trace.Ref]bool{}
	for _, c := range m.trace.Changes {
		if ref := trace.RefOf(c.Object()); c.Step > 0 && ref.IsState() {
			changed[ref] = true
		}
	}
	fmt.Fprintf(w, "# After step %d, without Events, Leases and objects that the run never changes\n", m.step)
	for _, name := range slices.Sorted(maps.Keys(m.trace.Inventory(m.step))) {
		fmt.Fprintf(w, "# A remote holds %q\n", name)
	}
	for _, o := range m.trace.Objects(m.step) {
		if !changed[trace.RefOf(o)] {
			continue
		}
		o = o.DeepCopy()
		o.SetManagedFields(nil)
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "---\n%s", text)
	}
	return nil
}
