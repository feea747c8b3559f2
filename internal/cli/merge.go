package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reconsim/reconsim/internal/search/hunt"
)

func mergeCommand() *cobra.Command {
	var output huntOutput
	var strict bool
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the results of a hunt's shards",
		Long: "Read what `reconsim hunt --shard I/N --json` printed on each machine, and report it as one hunt.\n" +
			"A missing shard is no verdict. A repeated shard, or one of another hunt, is bad input.",
		Example: "  reconsim merge shard-*.json --junit hunt.xml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			results, err := hunt.Merge(paths)
			if err != nil {
				return err
			}
			for _, r := range results {
				if strict {
					r.Strict()
				}
			}
			if err := output.write(cmd, results); err != nil {
				return err
			}
			return statusOfHunt(results)
		},
	}
	output.addFlags(cmd)
	addStrictFlag(cmd, &strict)
	return cmd
}

// huntOutput is how hunt and merge give their results.
type huntOutput struct {
	json  bool
	junit string
}

func (o *huntOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print one line of JSON for each scenario")
	cmd.Flags().StringVar(&o.junit, "junit", "", "also write the results to this `file` as JUnit XML")
}

// write starts with the file: Ctrl-C may have ended the reader of a pipe, and a write
// to that ends this process.
func (o *huntOutput) write(cmd *cobra.Command, results []*hunt.Result) error {
	err, show := o.writeJUnit(results), hunt.WriteText
	if o.json {
		show = hunt.WriteJSON
	}
	err = errors.Join(err, show(cmd.OutOrStdout(), results))
	if os.Getenv("GITHUB_ACTIONS") != "" {
		// The runner reads commands from both streams, and standard output may be JSON.
		hunt.Annotate(cmd.ErrOrStderr(), results, os.Getenv("GITHUB_WORKSPACE"))
	}
	return err
}

func (o *huntOutput) writeJUnit(results []*hunt.Result) error {
	if o.junit == "" {
		return nil
	}
	var xml bytes.Buffer
	err := errors.Join(hunt.WriteJUnit(&xml, results), os.MkdirAll(filepath.Dir(o.junit), 0o755)) //nolint:gosec // A report is for others to read.
	if err == nil {
		err = os.WriteFile(o.junit, xml.Bytes(), 0o644) //nolint:gosec // As above.
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}

func statusOfHunt(results []*hunt.Result) status {
	exit := asExpected
	for _, r := range results {
		switch r.Trouble() {
		case hunt.None:
		case hunt.Unexpected:
			exit = exit.and(unexpected)
		case hunt.NoVerdict:
			exit = exit.and(noVerdict)
		}
	}
	return exit
}
