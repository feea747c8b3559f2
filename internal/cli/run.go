package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/sim/trace"
)

type runFlags struct {
	target
	search  search.Options
	seed    int64
	json    bool
	verbose bool
	mermaid bool
	report  string
	shrink  time.Duration
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Run scenarios until a seed breaks a property",
		Long: "Run each scenario's seeds in order until one breaks a property, then shrink and explain that run.\n" +
			"A scenario is a file, a folder or a catalogue name. With none, run the whole catalogue, or with --pkg\n" +
			"the scenarios of the package's tests.",
		Example: "  reconsim run webhook-denial\n  reconsim run --pkg ./test/sim --runs 1000 --report out",
		RunE:    f.run,
	}
	f.addFlags(cmd)
	addStrictFlag(cmd, &f.strict)
	flags := cmd.Flags()
	flags.Int64Var(&f.seed, "seed", 1, "the first seed; 0 is the plain order")
	flags.IntVar(&f.search.Runs, "runs", 0, "number of seeds (default: the scenario's)")
	flags.BoolVar(&f.search.Serial, "serial", false, "one reconcile at a time, for operators that hold a mutex across calls")
	flags.BoolVar(&f.json, "json", false, "print one line of JSON for each scenario")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print every step of the failing run, or of the last one")
	flags.StringVar(&f.report, "report", "", "write each finding's replay file, HTML timeline and Markdown report to this `folder`")
	flags.DurationVar(&f.shrink, "shrink", search.ShrinkBudget, "time allowed for shrinking a failure; 0 shows the run as it was")
	flags.BoolVar(&f.mermaid, "mermaid", false, "also print each finding as a Mermaid sequence diagram")
	cmd.MarkFlagsMutuallyExclusive("json", "verbose")
	cmd.MarkFlagsMutuallyExclusive("json", "mermaid")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, refs []string) error {
	if cmd.Flags().Changed("runs") && f.search.Runs < 1 {
		return errors.New("--runs must be at least 1")
	}
	if cmd.Flags().Changed("seed") {
		f.search.Seed = &f.seed
	}
	defer f.close()
	if err := f.open(cmd.Context()); err != nil {
		return err
	}
	tasks, err := f.tasks(cmd.Context(), refs, false)
	if err != nil {
		return err
	}
	exit := asExpected
	for _, t := range tasks {
		result, err := f.runOne(cmd, t)
		if err != nil {
			return err
		}
		if exit = exit.and(statusOf(result)); cmd.Context().Err() != nil {
			return exit.and(noVerdict)
		}
	}
	return exit
}

func (f *runFlags) runOne(cmd *cobra.Command, t task) (*search.Result, error) {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	stop := f.progress.FollowRuns(t.scenario.Name, t.pool.Jobs)
	result, err := t.pool.Search(ctx, t.scenario, f.search)
	stop()
	if err != nil {
		return nil, err
	}
	if !f.json || f.report != "" {
		stop = f.progress.FollowRuns("shrinking "+t.scenario.Name, t.pool.Jobs)
		t.pool.Investigate(ctx, result, f.shrink)
		stop()
	}
	if f.report != "" {
		err = artifact.Save(f.report, result, f.words()...) // The result is printed all the same.
	}
	if f.json {
		_, printErr := out.Write(result.JSON())
		return result, cmp.Or(err, printErr)
	}
	if f.verbose {
		f.printSteps(cmd, t, result)
	}
	explain.Result(out, result, f.repeat(result.Scenario, result.Seed, result.Serial != ""))
	if f.mermaid && result.Finding != nil {
		err = cmp.Or(err, report.Mermaid(out, result.Finding))
	}
	return result, err
}

func (f *runFlags) printSteps(cmd *cobra.Command, t task, result *search.Result) {
	var shown *trace.Trace
	if result.Finding != nil {
		shown = result.Finding.Outcome.Trace
	} else if result.Verdict == search.Pass {
		shown = t.pool.Trace(cmd.Context(), result)
	}
	if shown != nil {
		explain.Steps(cmd.OutOrStdout(), shown, shown.Last())
	}
}
