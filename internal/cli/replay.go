package cli

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/explain"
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
	json, quiet bool
	until       int
	report      string
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:     "replay FILE",
		Short:   "Play a saved failure, step by step",
		Long:    "Play a saved failure and print its steps. The exit status is 1 if it fails again.",
		Example: "  reconsim replay testdata/reconsim/widgets-terminates-3fa2c1.yaml --pkg .",
		Args:    cobra.ExactArgs(1),
		RunE:    f.run,
	}
	f.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.json, "json", false, "print the result as one line of JSON")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only the verdict and its explanation")
	flags.IntVar(&f.until, "until", math.MaxInt, "stop at this `step`; with --in-process, first call the breakpoint function engine.Stopped")
	flags.Lookup("until").DefValue = "0"
	flags.StringVar(&f.report, "report", "", "write the run's HTML timeline to this `folder`")
	cmd.MarkFlagsMutuallyExclusive("json", "until")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	defer f.close()
	file, pool, err := f.load(cmd, args[0])
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	replayed := pool.Replay(cmd.Context(), file)
	if f.json {
		_, err = out.Write(replayed.JSON())
	} else {
		if t := replayed.Outcome.Trace; t != nil && !f.quiet {
			explain.Steps(out, t, f.until)
			fmt.Fprintln(out)
		}
		explain.Replayed(out, replayed)
	}
	if err != nil {
		return err
	}
	return statusOf(replayed.Result)
}
