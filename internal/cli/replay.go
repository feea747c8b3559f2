package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/output/artifact"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
)

// replayFile is the flags of the commands that play a saved failure.
type replayFile struct {
	target
	swaps []string
}

func (f *replayFile) addFlags(cmd *cobra.Command) {
	f.target.addFlags(cmd)
	cmd.Flags().StringArrayVar(&f.swaps, "operator", nil,
		"play it with another version: `name@version` replaces the last version of that name, old@v=new@v a given one")
}

// load reads a replay file and opens the pool that can play it. The caller must
// call close, whatever load returns.
func (f *replayFile) load(cmd *cobra.Command, path string) (*scenarios.Replay, *search.Pool, error) {
	file, err := scenarios.LoadReplay(path)
	if err != nil {
		return nil, nil, err
	}
	for _, swap := range f.swaps {
		if err := swapOperator(file.Scenario, swap); err != nil {
			return nil, nil, err
		}
	}
	if err := f.open(cmd.Context()); err != nil {
		return nil, nil, err
	}
	pool, _ := f.poolFor(cmd.Context(), file.Scenario, false) // Playing it says what is wrong.
	return file, pool, nil
}

// wordsWithSwaps returns the flags that another command needs to play the file as this one does.
func (f *replayFile) wordsWithSwaps() []string {
	words := f.words()
	for _, swap := range f.swaps {
		words = append(words, "--operator", swap)
	}
	return words
}

func swapOperator(s *scenarios.Scenario, swap string) error {
	from, to, explicit := strings.Cut(swap, "=")
	if !explicit {
		to = from
	}
	name, version, _ := strings.Cut(to, "@")
	var uses []*scenarios.Operator
	for i := range s.Operators {
		uses = append(uses, &s.Operators[i])
	}
	for i := range s.Steps {
		if s.Steps[i].Verb == scenarios.Upgrade {
			uses = append(uses, &s.Steps[i].Operator)
		}
	}
	for _, use := range slices.Backward(uses) {
		if (explicit && use.String() == from) || (!explicit && use.Name == name) {
			use.Name, use.Version = name, version
			return nil
		}
	}
	if len(s.Operators) == 0 && !explicit {
		s.Operators = []scenarios.Operator{{Name: name, Version: version}}
		return nil
	}
	return fmt.Errorf("--operator %s: the file runs no such operator", swap)
}

type replayFlags struct {
	replayFile
	json, quiet, mermaid bool
	until, report        string
	shrink               time.Duration
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Play a saved failure, step by step",
		Long:  "Play a saved failure and print its steps. The exit status is 1 if it fails again.",
		Example: "  reconsim replay testdata/reconsim/widgets-terminates-3fa2c1.yaml --pkg .\n" +
			"  reconsim replay testdata/reconsim/widgets-terminates-3fa2c1.yaml --pkg . --until 40",
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.addFlags(cmd)
	addStrictFlag(cmd, &f.strict)
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the result as one line of JSON")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "leave out the list of steps")
	flags.StringVar(&f.until, "until", "", "print the run up to this `step` (a number, or last) and the objects then, with no verdict;\n"+
		"with --in-process, call engine.Breakpoint at that step")
	flags.StringVar(&f.report, "report", "", "write the run's HTML timeline, and a failure's Markdown report, to this `folder`")
	flags.BoolVar(&f.mermaid, "mermaid", false, "also print the run as a Mermaid sequence diagram")
	flags.DurationVar(&f.shrink, "shrink", 0, "go on shrinking the failure for this long, and write the file again")
	cmd.MarkFlagsMutuallyExclusive("json", "mermaid")
	cmd.MarkFlagsMutuallyExclusive("shrink", "operator")
	for _, whole := range []string{"json", "report", "mermaid", "shrink"} {
		cmd.MarkFlagsMutuallyExclusive("until", whole)
	}
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("until") {
		return f.runUntil(cmd, args[0])
	}
	defer f.close()
	file, pool, err := f.load(cmd, args[0])
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	stop := f.progress.FollowRuns(args[0], pool.Jobs)
	replayed := pool.Replay(cmd.Context(), file)
	if f.shrink > 0 && pool.Shrink(cmd.Context(), replayed, f.shrink) {
		err = replayed.Finding.Replay.Write(file.Path)
	}
	if stop(); err != nil {
		return err
	}
	// A run that passes is worth drawing too: it shows what a fix changed.
	drawn := cmp.Or(replayed.Finding, &search.Finding{Outcome: replayed.Outcome, Replay: file})
	if f.report != "" && replayed.Finding != nil && replayed.Nearby > 0 {
		err = artifact.Save(f.report, replayed.Result, f.words()...) // It is another run than the file's.
	} else if f.report != "" {
		replayed.Report, err = artifact.WritePage(f.report, drawn, f.wordsWithSwaps()...)
	}
	if f.json {
		_, printErr := out.Write(replayed.JSON())
		return cmp.Or(err, printErr, error(statusOf(replayed.Result)))
	}
	if t := replayed.Outcome.Trace; t != nil && !f.quiet {
		explain.Steps(out, t, t.Last())
		fmt.Fprintln(out)
	}
	explain.Replayed(out, replayed)
	if f.mermaid {
		fmt.Fprintln(out)
		err = cmp.Or(err, report.Mermaid(out, drawn))
	}
	return cmp.Or(err, error(statusOf(replayed.Result)))
}
